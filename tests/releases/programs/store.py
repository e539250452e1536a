"""A program written for 0.1.0's `ChatStore`. Never change it to suit a later release.

Its arguments are a database's URL, a folder for attachments, and the id of a conversation to make.
It prints what it finds in the whole store afterwards.
"""

import asyncio
import json
import sys

import jupyter_chat_store
from jupyter_chat_store import ChatStoreError, Conversation, Message
from jupyter_chat_store.store import ChatStore

DB_URL, ATTACHMENTS, ID = sys.argv[1:]
CALL = {"provider": "acme", "model": "m", "input_tokens": 10, "output_tokens": 2}
PROMPT = Message(id="prompt", role="user", body="What is it?")
REPLY = {
    "id": "reply",
    "role": "assistant",
    "body": "A walrus, ID-1234.",
    "generations": [CALL],
    "tool_calls": [{"id": "t", "name": "weigh", "arguments": {"kg": 900}}],
}


async def write(store):
    conversation, is_new = await store.create_conversation(Conversation(id=ID, tags=["zoo"]))
    assert (conversation.id, is_new) == (ID, True)
    prompt, _ = await store.add_message(ID, PROMPT)
    stream = {"id": "stream", "role": "assistant", "status": "streaming"}
    (reply, _), is_new = await store.add_messages(ID, [REPLY, stream])
    assert (reply.seq, reply.body, is_new) == (2, "A walrus, [redacted].", True)
    assert (await store.append_delta(ID, "stream", {"index": 0, "text": "Or"})).body == "Or"
    await store.delete_message(ID, "stream")
    assert (await store.get_message(ID, "stream", include_deleted=True)).deleted
    assert (await store.update_message(ID, prompt.id, {"body": "Who?"})).edited
    assert [revision.body for revision in await store.list_revisions(ID, prompt.id)] == [
        prompt.body
    ]
    assert (await store.set_feedback(ID, "reply", {"rating": -1})).rating == -1
    page = await store.list_messages(ID, limit=1)
    assert ([message.id for message in page.messages], page.has_more) == (["reply"], True)

    for name in ("kept", "dropped"):
        await store.add_attachment(ID, name.encode(), {"id": name, "message_id": "reply"})
    await store.delete_attachment(ID, "dropped")
    assert await store.list_attachments(ID) == [await store.get_attachment(ID, "kept")]

    fork, _ = await store.fork(ID, {"through": prompt.id})
    assert (await store.update_conversation(fork.id, {"title": "Fork"})).message_count == 1
    await store.delete_conversation(fork.id)
    failure = None
    try:
        await store.get_conversation(fork.id)
    except ChatStoreError as error:
        failure = error.status, error.reason
    assert failure == (404, "conversation_not_found")


async def visit(store, conversation_id):
    """Change a conversation that any release may have made, and give its messages' bodies."""
    await store.add_message(conversation_id, {"role": "user", "body": f"Seen by {ID}"})
    assert (await store.add_message(conversation_id, PROMPT))[1] is False
    await store.update_message(conversation_id, "reply", {"metadata": {"seen_by": ID}})
    _, file = await store.open_attachment(conversation_id, "kept")
    with file:
        assert file.read() == b"kept"
    return [message.body for message in await store.all_messages(conversation_id)]


async def main():
    store = ChatStore(db_url=DB_URL, attachments_url=ATTACHMENTS, redact_patterns=[r"ID-\d+"])
    try:
        await write(store)
        assert (await store.add_message(ID, REPLY))[1] is False
        listed = (await store.list_conversations(tag="zoo", limit=10)).conversations
        return {
            "bodies": {found.id: await visit(store, found.id) for found in listed},
            "hits": sorted(hit.conversation_id for hit in (await store.search("walrus")).results),
            "tags": {count.tag: count.conversations for count in await store.list_tags()},
            "input_tokens": (await store.usage(by="model")).total.input_tokens,
        }
    finally:
        await store.close()


print(json.dumps({"package": jupyter_chat_store.__file__, **asyncio.run(main())}))
