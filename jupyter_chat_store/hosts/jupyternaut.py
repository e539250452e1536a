"""Jupyternaut's memory, a LangGraph checkpoint. Import this only once LangGraph is loaded.

LangGraph announces a run to its callbacks, and waits for them, before it reads the checkpoint.
So a callback can put the history there in time for any prompt, whatever carried it to the server.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from langchain_core.callbacks.base import AsyncCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tracers.context import register_configure_hook
from langgraph.graph import START, MessagesState, StateGraph

from ..jsonsafe import as_text
from ..providers import langchain
from ..providers.payload import Payload
from ..records import Role, ToolCall
from ..resume.utterances import Utterance, never_returned

_GRAPH = StateGraph(MessagesState).add_node("history", lambda _: None).add_edge(START, "history")
_ROLES: dict[str, Role] = {"human": "user", "system": "system"}


class _Once(AsyncCallbackHandler):  # type: ignore[misc]
    run_inline = True
    ignore_llm = ignore_chat_model = True

    def __init__(self, work: Callable[[], Awaitable[None]]) -> None:
        self._work: Callable[[], Awaitable[None]] | None = work
        self._loop = asyncio.get_running_loop()

    async def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        # A synchronous chain runs its callbacks on another loop, while it blocks the server's.
        if self._work and asyncio.get_running_loop() is self._loop:
            work, self._work = self._work, None
            await work()


_handler: ContextVar[_Once | None] = ContextVar("chat_store_memory", default=None)
register_configure_hook(_handler, inheritable=False)


def before_next_run(work: Callable[[], Awaitable[None]]) -> None:
    """Await `work` as the current task's next graph starts."""
    _handler.set(_Once(work))


async def correct(persona: Any, correction: Callable[[list[Utterance]], list[Utterance]]) -> None:
    """Pass the persona's memory through `correction`, and write it back if it has changed."""
    saver, thread = await persona.get_memory_store(), persona.chat.get_id()
    graph = _GRAPH.compile(checkpointer=saver)
    config = {"configurable": {"thread_id": thread}}
    held = (await graph.aget_state(config)).values.get("messages", [])
    wanted = await asyncio.to_thread(lambda: list(_to_messages(correction(_from_messages(held)))))
    if list(map(id, wanted)) != list(map(id, held)):
        # Earlier checkpoints go too, and with them any text that has since been deleted.
        await saver.adelete_thread(thread)
        if wanted:
            await graph.aupdate_state(config, {"messages": wanted}, as_node="history")


def _from_messages(messages: Sequence[Any]) -> list[Utterance]:
    said: list[Utterance] = []
    for message in messages:
        if message.type == "tool" and said:
            for call in said[-1].calls:
                if call.id == message.tool_call_id:
                    call.result = message.content
            said[-1] = replace(said[-1], held=[*said[-1].held, message])
        else:
            text, calls = langchain.content(message)
            role, reasoning = _ROLES.get(message.type, "assistant"), langchain.reasoning(message)
            said.append(Utterance(role, text, reasoning, calls, held=[message]))
    return said


def _to_messages(said: Sequence[Utterance]) -> Iterator[Any]:
    for utterance in said:
        if utterance.held:
            yield from utterance.held
        elif utterance.role != "assistant":
            yield (HumanMessage if utterance.role == "user" else SystemMessage)(utterance.text)
        elif not _was_only_an_unanswered_call(utterance):
            yield _reply(utterance)
            for call in utterance.calls:
                if call.result is not None:
                    yield ToolMessage(_result(call), tool_call_id=call.id, name=call.name)


def _was_only_an_unanswered_call(utterance: Utterance) -> bool:
    """A crash while a tool runs leaves this. Without its call, it would be an empty message."""
    calls = utterance.calls
    return bool(calls) and all(map(never_returned, calls)) and not utterance.text


def _reply(utterance: Utterance) -> Any:
    """The message that LangChain gave the agent, as nearly as the store knows it."""
    fields = dict(utterance.original or {})
    if "content" not in fields:
        thought = {"reasoning_content": utterance.reasoning} if utterance.reasoning else {}
        fields = {"content": utterance.text, "additional_kwargs": thought}
    valid, invalid, unanswered = [], [], []
    for call in utterance.calls:
        named = {"id": call.id, "name": call.name}
        if isinstance(call.arguments, str) and utterance.original:
            invalid.append(named | {"args": call.arguments})  # The model's JSON didn't parse.
        elif call.result is None:
            unanswered.append(call.id)  # Providers refuse a call that has no result.
        else:
            valid.append(named | {"args": Payload({"args": call.arguments}).object("args")})
    content = fields["content"]
    if isinstance(content, list):
        content = [block for block in content if Payload(block).get("id") not in unanswered]
    return AIMessage(
        content,
        additional_kwargs=fields.get("additional_kwargs") or {},
        response_metadata=fields.get("response_metadata") or {},
        tool_calls=valid,
        invalid_tool_calls=invalid,
    )


def _result(call: ToolCall) -> Any:
    """LangChain takes text, or a list of content blocks such as MCP tools return."""
    blocks = call.result if isinstance(call.result, list) else None
    is_blocks = blocks is not None and all("type" in Payload(block) for block in blocks)
    return blocks if is_blocks else as_text(call.result)
