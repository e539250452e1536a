"""What `redact_patterns` masks in a chat can't be recovered from the store's hashes or files."""

import pytest

from jupyter_chat_store import Message
from jupyter_chat_store.store import ChatFile, Lineage, Seen
from jupyter_chat_store.store.conversations import host_hashes
from tests.support import bytes_in, eventually, locked, sql

SSN = r"\d{3}-\d{2}-\d{4}"


async def see(store, body, message_id="m"):
    file = ChatFile("jupyter-chat", "chat", store.root, "a.chat")
    await store.live_chats.apply(
        file, Lineage("c"), [Seen(Message(id=message_id, role="user", body=body))]
    )
    return await store.get_message("c", message_id)


async def test_the_host_hash_is_the_same_whatever_was_masked(store, make_store, db_path):
    masking = make_store(redact_patterns=[SSN])
    for message_id, body in enumerate(["Mine is 123-45-6789", "Mine is 987-65-4321", "Other"]):
        await see(masking, body, f"m{message_id}")
    first, second, other = sql(db_path, "SELECT host_hash FROM chat_messages ORDER BY seq")
    assert first == second != other


@pytest.mark.parametrize(("before", "after"), [([], [SSN]), ([SSN], [])])
async def test_a_change_of_patterns_is_no_edit_and_unmasks_nothing(
    store, make_store, before, after
):
    stored = await see(make_store(redact_patterns=before), "Mine is 123-45-6789.")
    later = make_store(redact_patterns=after)
    assert await see(later, "Mine is 123-45-6789.") == stored
    assert (await see(later, "Never mind.")).edited


async def test_a_hash_that_the_migration_cleared_undoes_no_edit(store, make_store, db_path):
    masking = make_store(redact_patterns=[SSN])
    await see(masking, "Mine is 123-45-6789.")
    await masking.update_message("c", "m", {"body": "Edited over REST."})
    sql(db_path, f"UPDATE chat_messages SET host_hash = '{host_hashes.FORGOTTEN}'")
    assert (await see(masking, "Mine is 123-45-6789.")).body == "Edited over REST."
    assert (await see(masking, "Edited in the chat.")).body == "Edited in the chat."


@pytest.mark.parametrize("config", [{"ChatStore": {"redact_patterns": [SSN]}}])
async def test_changes_that_wait_on_disk_are_masked_and_private(lab, db_path, jp_data_dir):
    hosts = lab.settings["chat_store_hosts"]
    with locked(db_path):
        async with lab.open("a.chat") as panel:
            await panel.send("Mine is 123-45-6789.")
            await eventually(lambda: hosts.capture.pending)
            await hosts.stop()
    (file,) = jp_data_dir.glob("chat_store/unsaved-*/*")
    assert b"Mine is [redacted]." in file.read_bytes()
    assert b"123-45-6789" not in bytes_in(jp_data_dir)
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("how", ["edit", "fork", "import"])
async def test_no_hash_of_a_text_outlives_its_being_masked(store, make_store, db_path, how):
    await store.add_message("c", {"id": "r", "role": "user", "body": "Mine is 123-45-6789."})
    await see(store, "Mine is 123-45-6789.")
    hashes = "SELECT request_hash, host_hash FROM chat_messages WHERE record LIKE '%[redacted]%'"
    masking = make_store(redact_patterns=[SSN])
    if how == "edit":
        for message_id in "rm":
            await masking.update_message("c", message_id, {"metadata": {"read": True}})
    elif how == "fork":
        await masking.fork("c")
    else:
        bundle = await store.archive.dump("c")
        await store.delete_conversation("c")
        await masking.archive.load(bundle, {})
    assert set(sql(db_path, hashes)) == {(None, None), (None, host_hashes.FORGOTTEN)}


@pytest.mark.parametrize(("prompt", "is_kept"), [("Mine is 123-45-6789.", False), ("Hello.", True)])
async def test_a_hash_of_the_history_is_kept_only_while_nothing_is_masked(
    store, make_store, prompt, is_kept
):
    masking = make_store(redact_patterns=[SSN])
    await see(masking, prompt)
    signed = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    original = {"additional_kwargs": {"thinking_blocks": [signed | {"prefix": "0f" * 8}]}}
    await masking.add_message(
        "c", {"id": "r", "role": "assistant", "steps": [{"original": original}]}
    )
    (step,) = (await masking.get_message("c", "r")).steps
    assert step.original == (
        original if is_kept else {"additional_kwargs": {"thinking_blocks": [signed]}}
    )
