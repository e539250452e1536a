"""What the store makes of the changes that capture reports, without a chat host."""

import re

import msgspec
import pytest

from jupyter_chat_store.records import Generation, Message, Step, ToolCall
from jupyter_chat_store.store import ChatFile, Lineage, Outcome, Seen
from jupyter_chat_store.store.live_chats.changes import fit_for_disk
from jupyter_chat_store.store.masking.masker import Masker


def seen(body="", role="user", secrets=(), **fields):
    return Seen(Message(id="m", role=role, body=body, **fields), secrets)


async def apply(store, *changes, chat="c", path="a.chat"):
    file = ChatFile("jupyter-chat", chat, store.root, path)
    await store.live_chats.apply(file, Lineage(chat), changes)
    return await store.get_message(chat, "m", include_deleted=True)


async def test_a_body_that_grows_is_no_edit_but_one_that_changes_is(store):
    assert not (await apply(store, seen("One"), seen("One more"))).edited
    assert (await apply(store, seen("Two"))).edited
    assert [revision.body for revision in await store.list_revisions("c", "m")] == ["One more"]


async def test_an_edited_message_stays_marked_when_its_host_drops_the_mark(store):
    assert (await apply(store, seen("One", edited=True), seen("One"))).edited


async def test_a_message_that_was_deleted_over_rest_takes_no_later_change(store):
    await apply(store, seen("One"))
    await store.delete_message("c", "m")
    found = await apply(store, seen("Two", edited=True))
    assert (found.deleted, found.body) == (True, "")


async def test_a_change_that_waited_on_disk_does_not_cut_a_reply_that_went_on(store):
    waiting = fit_for_disk(seen("Half", "assistant", status="streaming"), Masker([]))
    assert (await apply(store, seen("Half a reply", "assistant"), waiting)).body == "Half a reply"


def test_an_outcome_that_waits_on_disk_is_masked_in_every_part():
    outcome = Outcome(
        message_id="m",
        status="complete",
        generations=[Generation(raw="walrus")],
        tool_calls=[ToolCall(name="f", result="walrus")],
        generation_info={"a": "walrus"},
        reply_to=None,
        unseen=Message(role="assistant", body="walrus"),
        steps=[Step(text="walrus")],
    )
    written = msgspec.json.encode(fit_for_disk(outcome, Masker([re.compile("walrus")])))
    assert (written.count(b"walrus"), written.count(b"[redacted]")) == (0, 5)


@pytest.mark.parametrize(("role", "body"), [("assistant", "[redacted]"), ("user", "a-key-in-use")])
async def test_a_key_is_masked_in_metadata_and_replies_but_not_in_what_a_person_typed(
    store, role, body
):
    key = "a-key-in-use"
    found = await apply(store, seen(key, role, [key], metadata={"note": key}))
    assert (found.body, found.metadata) == (body, {"note": "[redacted]"})


async def test_a_captured_call_is_priced(store, make_store):
    pricing = make_store(prices={"m": {"input": 1000, "output": 0}})
    calls = [Generation(model="m", input_tokens=2000, output_tokens=1)]
    outcome = Outcome("m", "complete", calls, [], None, None)
    assert (await apply(pricing, seen("A", "assistant"), outcome)).usage.cost_usd == 2


async def test_a_deleted_chat_keeps_no_other_chat_from_using_a_short_message_id(store):
    await apply(store, seen("Deleted"))
    await store.delete_conversation("c")
    assert (await apply(store, seen("Other"), chat="other", path="b.chat")).body == "Other"


async def test_a_short_message_id_alone_makes_no_file_a_relative(store):
    await apply(store, seen("One"))
    for path, relatives in (("a.chat", ["c"]), ("b.chat", [])):
        file = ChatFile("jupyter-chat", "new", store.root, path, ["m"])
        assert [found.id for found in await store.live_chats.candidates(file)] == relatives


async def test_a_file_is_an_older_copy_only_if_it_still_shows_a_deleted_message(store):
    await apply(store, seen("One"), seen(deleted=True))
    for deleted_ids, is_older in (([], True), (["m"], False)):
        file = ChatFile("jupyter-chat", "c", store.root, "a.chat", ["m"], deleted_ids=deleted_ids)
        assert await store.live_chats.has_moved_on(file, "c") == is_older


async def test_a_path_has_one_conversation(store):
    for chat in ("c", "next"):
        await apply(store, seen(), chat=chat)
    assert [found.id for found in await store.live_chats.at("a.chat")] == ["next"]


@pytest.mark.parametrize(("is_excluded", "path"), [(False, "new/a.chat"), (True, None)])
async def test_renaming_a_folder_moves_only_the_chats_inside_it(store, is_excluded, path):
    await apply(store, seen(), path="old/a.chat")
    await apply(store, seen(), chat="beside", path="old.chat")
    await store.live_chats.move("old", "new", lambda _: is_excluded)
    found = [(await store.get_conversation(id_)).path for id_ in ("c", "beside")]
    assert found == [path, "old.chat"]
