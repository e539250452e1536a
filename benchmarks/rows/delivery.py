"""A recorded call's way through the spool: what it adds to the call, and how fast it is stored."""

import logging
import os
import time
from collections.abc import Awaitable, Callable
from functools import partial
from unittest.mock import patch

from jupyter_chat_store import recording
from jupyter_chat_store.listeners.calls import Call, active_recorder
from jupyter_chat_store.spool.entries import Origin
from jupyter_chat_store.transfer.intake import Intake

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..timing import medians

_HISTORY = 200
_APPEND = "a commit for each call"
_SHORT = "a call with no history"


async def delivery(plan: Plan) -> list[Result]:
    count = plan.sizes.length
    texts = [message["body"] for message in corpus.messages(_HISTORY, "delivery")]
    history = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
    with patch.dict(os.environ, JUPYTER_DATA_DIR=str(plan.new_folder())):
        async with plan.stores.open(plan.stores.url()) as store:
            intake = Intake(store, _anywhere, logging.getLogger())
            with recording("timed"):
                calls = {OURS: partial(_call, history), _SHORT: partial(_call, [])}
                spooling = await medians(calls, plan.sizes.rounds)
            await intake.take_in()
            with recording("batch"):
                for _ in range(count):
                    await _call([])
            ours = await _seconds(intake.take_in)
            await intake.close()
            stored = await store.all_messages("batch")
            assert len(stored) == 2 * count

            async def append_each() -> None:
                await store.create_conversation({"id": "appended"})
                for n in range(0, len(stored), 2):
                    await store.add_messages("appended", stored[n : n + 2])

            rates = {OURS: ours / count, _APPEND: await _seconds(append_each) / count}
    return [
        Result(f"Spooling a call that resends {_HISTORY} messages", spooling, _SHORT, "time"),
        Result("Storing spooled calls", rates, _APPEND, "rate"),
    ]


async def _call(history: list[corpus.Json]) -> None:
    """Report a call as a listener does, without a request to wait for."""
    prompt = [*history, {"role": "user", "content": f"What follows {time.time_ns()}?"}]
    call = Call(active_recorder(), "openai", "openai", "gpt-4o-mini", prompt)
    choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": "The next."}}
    usage = {"prompt_tokens": 12, "completion_tokens": 7}
    call.read({"model": "gpt-4o-mini", "choices": [choice], "usage": usage})
    call.finish()


async def _anywhere(origin: Origin) -> Origin:
    return origin


async def _seconds(work: Callable[[], Awaitable[None]]) -> float:
    start = time.perf_counter()
    await work()
    return time.perf_counter() - start
