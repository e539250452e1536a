"""What capture adds to a streamed reply, in a server with all of Jupyter AI."""

import time
import uuid
from functools import partial
from operator import truediv
from statistics import median

from tests.harness.local_server import Chat, LocalServer, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..timing import in_turns

_OFF = "capture off"
_HOST_SAVES = "the host saving"
_LONG = " ".join(message["body"].strip() for message in corpus.messages(3, "reply"))
_SHORT = "Ready."


async def reply(plan: Plan) -> list[Result]:
    # The model repeats its prompt without a pause: waiting for a real one would hide our cost.
    # With capture off, the host saves its file for each chunk. Our saving is far quicker, and would
    # hide the cost of recording too. So a third server records, but leaves saving to the host.
    with (
        ScriptedModel(_echo) as model,
        LocalServer(plan.new_folder(), model.url) as on,
        LocalServer(plan.new_folder(), model.url, {"ChatResume": {"save_files": False}}) as records,
        LocalServer(plan.new_folder(), model.url, {"ChatCapture": {"enabled": False}}) as off,
    ):
        turns = {
            OURS: partial(_turn, on, captures=True),
            _HOST_SAVES: partial(_turn, records, captures=True),
            _OFF: partial(_turn, off, captures=False),
        }
        samples = await in_turns(turns, plan.sizes.replies)
    measure = "A streamed Jupyternaut reply"
    return [
        _result(measure, samples[OURS], samples[_OFF]),
        _result(f"{measure}, with {_HOST_SAVES}", samples[_HOST_SAVES], samples[_OFF]),
    ]


def _result(measure: str, ours: list[float], off: list[float]) -> Result:
    times = {OURS: median(ours), _OFF: median(off)}
    return Result(measure, times, _OFF, "time", 1.07, 1.02, median(map(truediv, ours, off)))


def _echo(request: corpus.Json) -> Reply:
    return Reply(_LONG if _LONG in str(request["messages"][-1]) else _SHORT)


async def _turn(server: LocalServer, *, captures: bool) -> float:
    # In a long chat, rewriting the file would dwarf our cost, so each reply has a new one.
    with Chat(server, f"{uuid.uuid4().hex}.chat") as chat:

        def exchange(text: str, stored: int) -> float:
            start = time.perf_counter()
            prompt = chat.send(text)
            chat.until(lambda frame: _is_reply(frame.get("message") or {}, prompt, text))
            chat.until(lambda frame: frame.get("action") == "writing" and not frame["state"])
            seconds = time.perf_counter() - start
            if captures:
                wait_for(lambda: _replies(server, chat) == stored, "the reply to be stored")
            else:
                assert not server.messages(chat.path)
            return seconds

        # The first prompt of a chat also waits for its personas to be made.
        exchange(_SHORT, 1)
        return exchange(_LONG, 2)


def _is_reply(message: corpus.Json, prompt: str, text: str) -> bool:
    return message.get("body") == text and message["id"] != prompt


def _replies(server: LocalServer, chat: Chat) -> int:
    messages = server.messages(chat.path)
    return sum(bool(m["generations"]) and m["status"] == "complete" for m in messages)
