"""Usage reports give the same figures whether or not the ledger's hours have been summed."""

import random

import msgspec
import pytest

from jupyter_chat_store.store import LedgerEntry, Remains
from jupyter_chat_store.store.usage import hourly_sums
from tests.store.plain_usage import check_reports, random_call, random_query
from tests.support import eventually, sql

UNSUMMED = "SELECT hour FROM chat_ledger_hours WHERE unsummed IS NOT NULL"


@pytest.fixture
def store(make_store, jp_asyncio_loop):
    """A store whose hours are summed only when a test asks for that."""
    store = make_store(housekeeping=False)
    jp_asyncio_loop.run_until_complete(store.create_conversation({"id": "c", "tags": ["x"]}))
    return store


async def add_calls(store, *times):
    calls = [{"created_at": time, "model": "m", "input_tokens": 1} for time in times]
    await store.add_message("c", {"role": "assistant", "generations": calls})


class History:
    """Makes random changes of each kind that reaches the ledger, or a report's labels."""

    def __init__(self, store, rng):
        self.store, self.rng, self.replies, self.imports = store, rng, [], []
        self.prompts = []

    async def add(self):
        rng, name = self.rng, f"c{self.rng.getrandbits(32)}"
        await self.store.create_conversation({"id": name, **self.labels()})
        for _ in range(3):
            prompt, _ = await self.store.add_message(name, {"role": "user", **self.author()})
            self.prompts.append((name, prompt.id))
            calls = [random_call(rng) for _ in range(rng.randrange(1, 8))]
            reply, _ = await self.store.add_message(
                name, {"role": "assistant", "generations": calls}
            )
            self.replies.append((name, reply.id, calls[0]["id"]))

    def labels(self):
        rng = self.rng
        tags, path = rng.sample("xyz", rng.randrange(3)), rng.choice([None, "a.ipynb", "b.ipynb"])
        return {"tags": tags, "source": rng.choice(["api", "x"]), "path": path}

    def author(self):
        return {"author": self.rng.choice([None, {"name": "Ada"}, {"name": "Bob"}])}

    async def relabel(self):
        await self.store.update_conversation(self.rng.choice(self.replies)[0], self.labels())

    async def change_author(self):
        await self.store.update_message(*self.rng.choice(self.prompts), self.author())

    async def delete_prompt(self):
        await self.store.delete_message(*self.prompts.pop(self.rng.randrange(len(self.prompts))))

    async def correct(self):
        conversation, reply, call_id = self.rng.choice(self.replies)
        calls = [random_call(self.rng) | {"id": call_id}]
        await self.store.update_message(conversation, reply, {"generations": calls})

    async def fork(self):
        await self.store.fork(self.rng.choice(self.replies)[0], {})

    async def delete_reply(self):
        conversation, reply, _ = self.replies.pop(self.rng.randrange(len(self.replies)))
        await self.store.delete_message(conversation, reply)

    async def delete_conversation(self):
        name = self.rng.choice(self.replies)[0]
        self.replies = [reply for reply in self.replies if reply[0] != name]
        self.prompts = [prompt for prompt in self.prompts if prompt[0] != name]
        await self.store.delete_conversation(name)

    async def import_calls(self):
        place = {"conversation_id": "gone", "message_id": "m", "cache_write_tokens": None}
        calls = [random_call(self.rng) for _ in range(10)]
        entries = [call | place | {"generation_id": call["id"]} for call in calls]
        self.imports.append(await self.store.archive.begin_import("all.zip"))
        remains = Remains(ledger=msgspec.convert(entries, list[LedgerEntry]))
        await self.store.archive.load_remains(remains, self.imports[-1])

    async def undo_import(self):
        async for _ in self.store.archive.undo(self.imports.pop(0), ()):
            pass


async def test_reports_equal_a_plain_sum_after_any_change(store):
    rng = random.Random(0)
    history = History(store, rng)
    for change in [history.add] * 6 + [history.import_calls] * 2:
        await change()
    changes = [history.add, history.correct, history.correct, history.fork, history.delete_reply]
    changes += [history.delete_conversation, history.import_calls, history.undo_import]
    changes += [history.relabel, history.change_author, history.delete_prompt]
    for change in rng.sample(changes * 2, 2 * len(changes)):
        await hourly_sums.catch_up(store._database)
        assert sql(store.db_url, UNSUMMED) == []
        await check_reports(store, [random_query(rng) for _ in range(6)])
        await change()
        await check_reports(store, [{"by": by, "tz": "UTC"} for by in ("model", "author")])
        await check_reports(store, [random_query(rng) for _ in range(6)])


async def test_an_hour_is_split_if_its_date_changes_and_changes_back(store):
    await add_calls(store, "2010-11-07T02:00:00Z", "2010-11-07T02:30:00Z", "2010-11-07T02:45:00Z")
    await hourly_sums.catch_up(store._database)
    report = await store.usage(by="day", tz="America/St_Johns")
    assert [(row.key, row.calls) for row in report.rows] == [("2010-11-06", 2), ("2010-11-07", 1)]


async def test_a_report_reads_the_calls_only_of_hours_that_it_must_split(store):
    await add_calls(store, "2026-01-31T10:40:00Z", "2026-01-31T18:40:00Z")
    await hourly_sums.catch_up(store._database)
    # Now each call that is counted from its hour's sums shows as 100 tokens.
    sql(store.db_url, "UPDATE chat_ledger_sums SET input_tokens = 100")
    sql(store.db_url, "UPDATE chat_ledger_conversation_sums SET input_tokens = 1000")
    for query, tokens in (
        *(({"by": by}, 200) for by in ("model", "provider", "day", "month")),
        ({"since": "2026-01-31T10:00:00Z", "until": "2026-01-31T19:00:00Z", "model": "m"}, 200),
        ({"since": "2026-01-31T10:30:00Z"}, 101),
        ({"by": "day", "tz": "Asia/Kolkata"}, 101),
        *(({"by": by}, 2000) for by in ("conversation", "tag", "path", "source", "author")),
        ({"tag": "x"}, 2000),
        ({"by": "day", "tz": "Asia/Kolkata", "source": "api"}, 1001),
        ({"by": "conversation", "since": "2026-01-31T10:30:00Z"}, 1001),
    ):
        assert (await store.usage(**query)).total.input_tokens == tokens, query


async def test_a_call_that_arrives_while_its_hour_is_being_summed_is_counted(store):
    database, hours = store._database, [10, 11]
    await add_calls(store, "1970-01-01T10:00:00Z", "1970-01-01T11:00:00Z")
    claim = await database.write(lambda tx: hourly_sums._claim(tx, hours))
    sums = await database.read(lambda tx: hourly_sums._add_up(tx, hours))
    await add_calls(store, "1970-01-01T11:30:00Z")
    await database.write(lambda tx: hourly_sums._claim(tx, [11]))  # As another server might.
    await database.write(lambda tx: hourly_sums._store(tx, claim, sums))
    assert sql(store.db_url, UNSUMMED) == [(11,)]
    assert (await store.usage()).total.calls == 3


async def ask(store, name, hour):
    """Add a prompt by `name`, which is also its id, and a reply with a call in that hour."""
    await store.add_message("c", {"id": name, "role": "user", "author": {"name": name}})
    await add_calls(store, f"1970-01-01T{hour}:00:00Z")


async def authors(store):
    return {row.key: row.calls for row in (await store.usage(by="author")).rows}


async def test_the_sums_follow_who_asked_and_keep_no_deleted_name(store):
    names = "SELECT asker FROM chat_ledger_conversation_sums ORDER BY hour"
    await ask(store, "Ada", 10)
    await hourly_sums.catch_up(store._database)  # The reply is not in the table of replies yet.
    assert await authors(store) == {"Ada": 1}
    await hourly_sums.catch_up(store._database)
    await ask(store, "Bob", 11)
    assert await authors(store) == {"Ada": 1, "Bob": 1}
    assert sql(store.db_url, UNSUMMED) == [(11,)]  # A new reply leaves the earlier hours summed.

    await hourly_sums.catch_up(store._database)
    await store.update_message("c", "Bob", {"author": {"name": "Rob"}})
    assert await authors(store) == {"Ada": 1, "Rob": 1}
    await hourly_sums.catch_up(store._database)
    await store.delete_message("c", "Bob")
    assert sql(store.db_url, names) == [("Ada",)]
    await store.delete_conversation("c")
    assert sql(store.db_url, names) == []


async def test_a_reply_that_arrives_after_its_call_was_summed_gives_it_an_author(store):
    await store.add_message("c", {"id": "a", "role": "assistant", "generations": [{}]})
    await store.delete_conversation("c")
    await store.create_conversation({"id": "c"})
    await hourly_sums.catch_up(store._database)
    prompt = {"role": "user", "author": {"name": "Ada"}}
    await store.add_messages("c", [prompt, {"id": "a", "role": "assistant"}])
    assert await authors(store) == {"Ada": 1}


async def test_a_prompt_that_is_deleted_while_its_hour_is_being_summed_has_no_author(store):
    database = store._database
    await ask(store, "Ada", 10)
    assert await authors(store) == {"Ada": 1}
    claim = await database.write(lambda tx: hourly_sums._claim(tx, [10]))
    sums = await database.read(lambda tx: hourly_sums._add_up(tx, [10]))
    await store.delete_message("c", "Ada")
    await database.write(lambda tx: hourly_sums._store(tx, claim, sums))
    assert await authors(store) == {None: 1}


async def test_hours_that_do_not_fit_in_one_write_are_summed_in_the_next(store, monkeypatch):
    monkeypatch.setattr(hourly_sums, "_ROWS_PER_STEP", 1)
    await add_calls(store, "1970-01-01T10:00:00Z", "1970-01-01T11:00:00Z")
    await hourly_sums.catch_up(store._database)
    assert sql(store.db_url, UNSUMMED) == []


async def test_tags_with_commas_and_percent_signs_are_reported_as_they_are(store):
    tags = sorted(["a", "a,b", "a%2Cb", "100%", ",", "%C3%A9", "é+ \n"])
    await store.update_conversation("c", {"tags": tags})
    await add_calls(store, "2026-01-31T10:40:00Z")
    report = await store.usage(by="tag")
    assert [(row.key, row.calls) for row in report.rows] == [(tag, 1) for tag in tags]
    assert report.total.calls == 1


async def test_a_conversation_with_a_damaged_record_has_no_path_but_keeps_its_tags(store):
    await store.update_conversation("c", {"path": "a.chat"})
    await add_calls(store, "2026-01-31T10:40:00Z")
    for old, new, path in (
        ('"pinned":false', '"pinned": false', "a.chat"),  # Only its stamp is wrong.
        ('"pinned": false', '"pinned": "what?"', None),
        ('"pinned": "what?"', '"pinned":{{{{{', None),  # Its stamp is right again.
    ):
        sql(
            store.db_url,
            f"UPDATE chat_conversations SET record = replace(record, '{old}', '{new}')",
        )
        assert [row.key for row in (await store.usage(by="path")).rows] == [path]
        assert [row.key for row in (await store.usage(by="tag")).rows] == ["x"]


async def test_the_sums_follow_changes_that_are_made_in_sql(store):
    await add_calls(store, "1970-01-01T10:00:00Z", "1970-01-01T11:00:00Z")
    await hourly_sums.catch_up(store._database)
    sql(store.db_url, "UPDATE chat_ledger SET created_at = created_at + 3600000000")
    assert (await store.usage(until="1970-01-01T12:00:00Z")).total.calls == 1
    await hourly_sums.catch_up(store._database)
    assert sql(store.db_url, "SELECT hour FROM chat_ledger_hours ORDER BY hour") == [(11,), (12,)]
    sql(store.db_url, "DELETE FROM chat_ledger")
    assert sql(store.db_url, "SELECT * FROM chat_ledger_sums") == []


async def test_housekeeping_sums_the_hours(store, make_store):
    await add_calls(store, "2026-01-31T10:40:00Z", "2026-01-31T10:50:00Z")
    await make_store().start()
    sums = await eventually(lambda: sql(store.db_url, "SELECT model, calls FROM chat_ledger_sums"))
    assert sums == [("m", 2)]
