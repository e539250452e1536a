"""Reports LangChain's model calls to the current recorder.

The handler catches no exceptions, because LangChain logs them and goes on with the call.
"""

import re
from contextvars import ContextVar
from functools import cache
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from langchain_core.callbacks.base import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook

from ..jsonsafe import json_safe
from ..providers.langchain import name_model
from ..providers.requests.parameters import parameters_of
from . import nesting
from .calls import Call, active_recorder

# The tags and the metadata that LangChain and LangGraph add to a run themselves.
_OWN_TAG = re.compile(r"(seq:step|map:key|graph:step|retry:attempt):")
_OWN_KEY = re.compile(r"ls_|lc_|langgraph_|checkpoint_|__")


class Handler(BaseCallbackHandler):  # type: ignore[misc]
    # Run in the caller's context, not on a thread, so LiteLLM's listener sees what `nesting` sets.
    run_inline = True
    ignore_chain = True
    ignore_retriever = True

    def __init__(self) -> None:
        # Weak, because LangChain may never report the end of a cancelled call.
        self._calls: WeakValueDictionary[UUID, Call] = WeakValueDictionary()

    def on_chat_model_start(self, serialized: Any, messages: Any, **run: Any) -> None:
        # The prompt may hold results of tools that LangChain did not run itself.
        for message in messages[0]:
            self.on_tool_end(message)
        self._start(messages[0], messages[0][-1].content if messages[0] else None, **run)

    def on_llm_start(self, serialized: Any, prompts: Any, **run: Any) -> None:
        self._start(prompts, prompts[-1] if prompts else None, **run)

    def _start(self, prompt: object, last_text: object, *, run_id: UUID, **run: Any) -> None:
        if recorder := active_recorder():
            metadata = run.get("metadata") or {}
            names = name_model(metadata.get("ls_provider"), metadata.get("ls_model_name"))
            call = self._calls[run_id] = Call(recorder, "langchain", *names, prompt)
            call.parameters = json_safe(parameters_of(run.get("invocation_params") or {})) or None
            call.tags = (
                json_safe([t for t in run.get("tags") or () if not _OWN_TAG.match(t)]) or None
            )
            own = {key: value for key, value in metadata.items() if not _OWN_KEY.match(str(key))}
            call.metadata = json_safe(own) or None
            nesting.enter(nesting.Entry(call, last_text))

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **run: Any) -> None:
        call = self._calls.get(run_id)
        if call and token and call.first_token_ms is None:
            call.first_token_ms = call.elapsed_ms()

    def on_stream_event(self, event: Any, **run: Any) -> None:
        self.on_llm_new_token(event.get("delta"), **run)

    def on_llm_end(self, response: Any, *, run_id: UUID, **run: Any) -> None:
        call = self._calls.pop(run_id, None)
        if call is None:
            return
        best = next((choice for choices in response.generations for choice in choices), None)
        message = getattr(best, "message", None)
        call.library_id = getattr(message, "id", None)
        call.raw = json_safe(
            {
                "generation_info": getattr(best, "generation_info", None),
                "response_metadata": getattr(message, "response_metadata", None),
                "usage_metadata": getattr(message, "usage_metadata", None),
                "llm_output": response.llm_output,
            }
        )
        if message is None:
            call.text = getattr(best, "text", "")
        else:
            call.read_langchain_output(message)
        call.duration_ms = call.elapsed_ms()
        call.finish()

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> None:
        if call := self._calls.pop(run_id, None):
            call.duration_ms = call.elapsed_ms()
            call.finish(error)

    def on_tool_end(self, output: Any, **run: Any) -> None:
        recorder = active_recorder()
        if recorder and getattr(output, "tool_call_id", None):
            recorder.tool_returned(output.tool_call_id, output.content)


@cache
def attach(_library: object) -> None:
    """Have LangChain give the handler every call in this process."""
    handler = Handler()
    # As the variable's default, the handler is there in every task and thread.
    register_configure_hook(ContextVar("chat_store_handler", default=handler), inheritable=True)
