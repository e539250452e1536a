"""Jupyternaut's memory, a LangGraph checkpoint. Import this only once LangGraph is loaded.

LangGraph announces a run to its callbacks, and waits for them, before it reads the checkpoint.
So a callback can put the history there in time for any prompt, whatever carried it to the server.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks.base import AsyncCallbackHandler
from langchain_core.messages import convert_to_messages
from langchain_core.tracers.context import register_configure_hook
from langgraph.graph import START, MessagesState, StateGraph

from ..providers.langchain import content
from ..providers.shapes.openai_chat import tool_call
from ..records import JsonObject
from ..resume.context import estimate_tokens

_GRAPH = StateGraph(MessagesState).add_node("history", lambda _: None).add_edge(START, "history")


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


async def remember(persona: Any, history: list[JsonObject], max_tokens: int) -> None:
    """Make `history` the persona's memory. One that already says the same is richer, and stays."""
    saver, thread = await persona.get_memory_store(), persona.chat.get_id()
    graph = _GRAPH.compile(checkpointer=saver)
    config = {"configurable": {"thread_id": thread}}
    held = (await graph.aget_state(config)).values.get("messages", [])
    wanted = convert_to_messages([_loadable(message) for message in history])
    is_too_long = estimate_tokens([{"content": str(m.content)} for m in held]) > max_tokens
    if is_too_long or _gist(held) != _gist(wanted) or _has_open_call(held):
        # Earlier checkpoints go too, and with them any text that has since been deleted.
        await saver.adelete_thread(thread)
        if wanted:
            await graph.aupdate_state(config, {"messages": wanted}, as_node="history")


def _loadable(message: JsonObject) -> JsonObject:
    """LangChain refuses tool arguments that aren't a JSON object, and a model may write any."""
    for call in message.get("tool_calls", ()):
        if not isinstance(tool_call(None, None, call["function"]["arguments"]).arguments, dict):
            call["function"]["arguments"] = "{}"
    return message


def _gist(messages: list[Any]) -> list[list[str]]:
    """Each prompt, with all the text that answered it."""
    gist: list[list[str]] = [["", ""]]
    for message in messages:
        if message.type == "human":
            gist.append([content(message)[0], ""])
        elif message.type == "ai":
            gist[-1][1] += content(message)[0]
    return gist


def _has_open_call(messages: list[Any]) -> bool:
    answered = {getattr(message, "tool_call_id", None) for message in messages}
    return any(call.id not in answered for message in messages for call in content(message)[1])
