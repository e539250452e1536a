"""Retention, masking, and what is left in the files after a deletion."""

from datetime import UTC, datetime, timedelta

import pytest
from traitlets import TraitError

from jupyter_chat_store.store.admin import housekeeping
from jupyter_chat_store.store.conversations.retention import Retention
from tests.support import bytes_in, eventually, sql


def days(count):
    return datetime.now(UTC) + timedelta(count)


CONVERSATIONS = {
    "recent": ({}, -1),
    "old": ({}, -40),
    "pinned": ({"pinned": True}, -40),
    "extended": ({"expires_at": days(5)}, -40),
    "expired": ({"expires_at": days(-1), "pinned": True}, 0),
    "ancient": ({"pinned": True, "expires_at": days(5)}, -400),
}


@pytest.mark.parametrize(
    ("traits", "gone"),
    [
        ({}, {"expired"}),
        ({"retention_days": 30}, {"expired", "old"}),
        ({"retention_days": 30, "max_retention_days": 365}, {"expired", "old", "ancient"}),
    ],
)
async def test_conversations_expire_with_all_that_they_hold(make_store, db_path, traits, gone):
    store = make_store()
    for id_, (_, age) in CONVERSATIONS.items():
        await store.create_conversation({"id": id_})
        await store.add_message(id_, {"role": "user", "body": "word", "created_at": days(age)})
        await store.add_attachment(id_, f"bytes of {id_}".encode(), {})
    await store.search("word")
    for id_, (fields, _) in CONVERSATIONS.items():
        await store.update_conversation(id_, fields)
    await store.close()
    store = make_store(**traits)
    await store.start()
    await eventually(
        lambda: (
            sum(f"bytes of {c}".encode() not in bytes_in(db_path.parent) for c in gone) == len(gone)
        )
    )
    kept = set(CONVERSATIONS) - gone
    assert {c.id for c in (await store.list_conversations()).conversations} == kept
    assert {result.conversation_id for result in (await store.search("word")).results} == kept


async def test_an_old_message_that_arrives_late_does_not_expire_its_conversation(store):
    await store.add_messages("c", [{"role": "user"}, {"role": "user", "created_at": days(-40)}])
    await store.create_conversation({"id": "old", "created_at": days(-40)})
    assert [
        c.id for c in (await store.archive.expired(Retention(30, None), all_owners=False))[None]
    ] == ["old"]


async def test_a_fork_is_kept_from_when_it_was_made_and_a_future_time_buys_none(
    store, make_store, db_url
):
    await store.add_message("c", {"role": "user", "created_at": days(-40)})
    await store.fork("c", {"id": "fork"})
    await store.add_message("fork", {"role": "user", "created_at": days(9999)})
    for limit, left in ((30, [("fork",)]), (1e-9, [])):
        await make_store(max_retention_days=limit).start()
        await eventually(lambda left=left: sql(db_url, "SELECT id FROM chat_conversations") == left)


@pytest.mark.sqlite
@pytest.mark.parametrize("ending", ["stop", "crash", "wait"])
@pytest.mark.parametrize("whole", [False, True])
async def test_deleted_words_are_in_no_file(make_store, db_path, monkeypatch, whole, ending):
    monkeypatch.setattr(housekeeping, "INTERVAL", 0.02 if ending == "wait" else 60)
    store = make_store()
    for id_ in ("c", "other"):
        await store.create_conversation({"id": id_})
    secret = "zqwalrus"
    call = {"name": "f", "result": secret}
    message = {"id": "m", "role": "user", "body": f"{secret} " * 5000, "tool_calls": [call]}
    await store.add_message(
        "c", message | {"metadata": {"a": secret}, "generations": [{"raw": secret}]}
    )
    await store.add_attachment("c", secret.encode(), {"name": secret, "message_id": "m"})
    await store.set_feedback("c", "m", {"rating": 1, "comment": secret})
    for n in range(20):
        await store.update_message("c", "m", {"body": f"{secret} {n}"})
        await store.add_message("other", {"role": "user", "body": f"kept{n} " * 50})
        assert len((await store.search(secret)).results) == 1
    assert b"walrus" in bytes_in(db_path.parent)
    await (store.delete_conversation("c") if whole else store.delete_message("c", "m"))
    if ending == "crash":
        await make_store().start()
    if ending == "stop":
        await store.close()
    # The index may have shared the word's first letters with its neighbour.
    await eventually(
        lambda: b"walrus" not in bytes_in(db_path.parent), 0 if ending == "stop" else 10
    )
    assert len((await make_store().search("kept")).results) == 20
    assert sql(db_path, "SELECT count(*) FROM chat_ledger") == [(1,)]


async def test_patterns_are_masked_in_all_stored_text(make_store, db_path):
    store, secret = make_store(redact_patterns=[r"ID-\d+(-\d+)*", "d?x*(?=acted)"]), "ID-4242-7777"
    text = f"is {secret}!"
    await store.create_conversation(
        {"id": "c", "title": text, "tags": [text], "metadata": {text: text}}
    )
    request = {"id": "m", "role": "user", "body": text, "reasoning": text, "author": {"name": text}}
    request |= {
        "metadata": {"a": [text]},
        "generations": [{"raw": text}],
        "references": [{"a": text}],
        "mime_model": {"text/plain": text},
    }
    request |= {"tool_calls": [{"name": text, "arguments": text, "result": text}]}
    assert (await store.add_message("c", request))[0].body == "is [redacted]!"
    assert (await store.add_message("c", request))[1] is False
    assert not (await store.update_message("c", "m", {"body": text})).edited
    assert (await store.update_conversation("c", {"tags": [secret]})).tags == ["[redacted]"]
    await store.set_feedback("c", "m", {"rating": 1, "comment": text})
    await store.add_attachment(
        "c", b"bytes", {"name": text, "message_id": "m", "metadata": {"a": text}}
    )
    await store.add_message("c", {"id": "s", "role": "assistant", "status": "streaming"})
    for index, piece in enumerate(text):
        streamed = await store.append_delta("c", "s", {"index": index, "text": piece})
    assert streamed.body == "is [redacted]!"
    await store.search("is")
    await store.close()
    assert not any(part in bytes_in(db_path.parent) for part in (b"ID-", b"-7777", b"id 4242"))


async def test_a_masked_stream_goes_on_from_an_edit_of_its_body(store, make_store):
    masking = make_store(redact_patterns=[r"ID-\d"])
    await masking.add_message("c", {"id": "s", "role": "assistant", "status": "streaming"})
    await masking.append_delta("c", "s", {"index": 0, "text": "ID-1"})
    await masking.update_message("c", "s", {"body": "New"})
    assert (
        await masking.append_delta("c", "s", {"index": 1, "text": " ID-2"})
    ).body == "New [redacted]"


async def test_a_new_pattern_loses_no_value_and_reaches_the_revisions_made_after_it(
    store, make_store
):
    for id_ in "ab":
        await store.add_message("c", {"id": id_, "role": "user", "body": "ID-1"})
    masking = make_store(redact_patterns=[r"ID-\d"])
    found = await masking.update_message("c", "a", {"metadata": {"ID-1": 1, "ID-2": 2}})
    assert (found.edited, list(found.metadata.values())) == (False, [1, 2])
    await masking.update_message("c", "b", {"body": "New"})
    assert [revision.body for revision in await masking.list_revisions("c", "b")] == ["[redacted]"]


@pytest.mark.parametrize(
    "traits",
    [{"redact_patterns": ["("]}, {"prices": {"m": {"input": 1}}}, {"retention_days": 0}],
    ids=lambda traits: next(iter(traits)),
)
def test_a_setting_that_cannot_be_right_is_named(make_store, traits):
    with pytest.raises(TraitError, match=next(iter(traits))):
        make_store(**traits)
