"""How many bytes the store writes while one reply grows. Linux counts them, for SQLite only."""

import psutil

from jupyter_chat_store.records import Generation, Message, Step, ToolCall
from jupyter_chat_store.store import ChatFile, ChatStore, Lineage, Outcome, Seen

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..stores import finish_indexing

_DELTAS = 500
_TEXT = " ".join(message["body"] for message in corpus.messages(170, "written"))


async def written(plan: Plan) -> list[Result]:
    async with plan.stores.open(f"sqlite:///{plan.new_folder() / 'chat.sqlite'}") as store:
        deltas = {
            OURS: await _per_delta(store, _TEXT[:100_000]),
            "an empty body": await _per_delta(store, ""),
        }
        turns = {OURS: await _per_turn(store, 200), "20 tool calls": await _per_turn(store, 20)}
    return [
        Result("Bytes written for a delta at 100 KB", deltas, "an empty body", "bytes", 2, 1.2),
        Result(
            "Bytes written for a turn of 200 tool calls", turns, "20 tool calls", "bytes", 15, 10
        ),
    ]


async def _per_delta(store: ChatStore, body: str) -> float:
    conversation, _ = await store.create_conversation({})
    streaming = {"role": "assistant", "body": body, "status": "streaming"}
    reply, _ = await store.add_message(conversation.id, streaming)
    before = await _written_so_far(store)
    for index in range(_DELTAS):
        await store.append_delta(conversation.id, reply.id, {"index": index, "text": " word"})
    count = await _written_so_far(store) - before
    assert (await store.get_message(conversation.id, reply.id)).body == body + " word" * _DELTAS
    return count / _DELTAS


async def _per_turn(store: ChatStore, calls: int) -> float:
    """As capture stores a turn, in the worst case: with a commit for each tool call's result."""
    reply = Message(role="assistant", status="streaming")
    file = ChatFile("jupyter-chat", reply.id, store.root, f"{reply.id}.chat")
    lineage = await store.live_chats.apply(file, Lineage(), [Seen(reply)])
    generations, tools, steps = [], [], []
    before = await _written_so_far(store)
    for n in range(calls):
        text = _TEXT[n * 100 :]
        raw = {"text": text[:2000]}
        generations.append(Generation(model="gpt-4o", input_tokens=n, output_tokens=9, raw=raw))
        tools.append(ToolCall(id=f"t{n}", name="bash", arguments={"n": n}, result=text[:3000]))
        steps.append(Step(text=text[:200], tool_call_ids=[f"t{n}"]))
        outcome = Outcome(
            message_id=reply.id,
            status="complete" if n == calls - 1 else "streaming",
            generations=list(generations),
            tool_calls=list(tools),
            steps=list(steps),
            generation_info=None,
            reply_to=None,
        )
        await store.live_chats.apply(file, lineage, [outcome])
    count = await _written_so_far(store) - before
    assert len((await store.get_message(lineage.conversation_id, reply.id)).tool_calls) == calls
    return count


async def _written_so_far(store: ChatStore) -> int:
    await finish_indexing(store)  # The index's writes count too.
    return int(psutil.Process().io_counters().write_chars)
