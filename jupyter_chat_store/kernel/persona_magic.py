"""Hears `%%ai @persona`, which sends its prompt to a persona in the Jupyter server.

The model is called there, so no listener in the kernel hears it. The magic's request gets a header,
and `hosts/persona_magic.py` then adds the persona's model calls to the answer.
"""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

import msgspec
import wrapt

from ..listeners.calls import active_recorder
from ..listeners.relay import HEADER, KEY, RelayedCall
from ..records import Author, Generation
from .spooling import log

_asking: ContextVar[RelayedCall | None] = ContextVar("chat_store_asking", default=None)


@cache
def watch() -> None:
    """Hook into the magic when it is first used, or now if it has been."""
    wrapt.register_post_import_hook(_attach, "jupyter_ai_magic_commands.persona_handler")


def _attach(module: Any) -> None:
    try:
        wrapt.wrap_function_wrapper(module, "handle_persona", _ask)
        module.requests = _Requests(module.requests)
    except AttributeError as error:
        log.warning("`%%%%ai @persona` is not recorded: its hooks have changed (%r).", error)


def _ask(handle: Callable[..., Any], _instance: None, args: Any, kwargs: Any) -> Any:
    recorder = active_recorder()
    if recorder is None or len(args) != 2:
        return handle(*args, **kwargs)
    options, prompt = args
    call = RelayedCall(recorder, prompt)
    call.author = Author(name=getattr(options, "model_id", "").rpartition("@")[2])
    token = _asking.set(call)
    try:
        answer = handle(*args, **kwargs)
    except BaseException as error:
        call.finish(error)
        raise
    finally:
        _asking.reset(token)
    call.text = str(answer)
    # The magic returns a failure as text.
    call.finish(None if call.was_served else RuntimeError(call.text))
    return answer


class _Requests(wrapt.ObjectProxy):  # type: ignore[type-arg]
    """Stands in for the `requests` module, in the magic's module alone."""

    def Session(self) -> Any:
        session = self.__wrapped__.Session()
        if call := _asking.get():
            session.headers[HEADER] = "1"
            session.hooks["response"].append(lambda response, **_: _read(call, response))
        return session


def _read(call: RelayedCall, response: Any) -> None:
    call.was_served = response.ok
    with suppress(ValueError, KeyError, TypeError):  # The server doesn't run this extension.
        call.generations = msgspec.convert(response.json()[KEY], list[Generation])
