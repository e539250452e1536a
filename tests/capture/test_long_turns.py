"""The work of saving a reply grows with its number of model calls, and not with the square."""

import cProfile

import pytest

from jupyter_chat_store import Generation, Message
from jupyter_chat_store.capture.timeline import Shown, attribute
from jupyter_chat_store.listeners.calls import Call
from jupyter_chat_store.store.usage import ledger


def attributing(count):
    calls = [Call(None, "openai", None, None) for _ in range(count)]
    attribute([Shown(Message(role="assistant"), count)], calls, "answered")


def correcting(count):
    new, old = ([Generation(response_id=f"{name}{n}") for n in range(count)] for name in "ab")
    ledger._corrections(new, old)


def function_calls(work, count):
    with cProfile.Profile() as profile:
        work(count)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("work", [attributing, correcting])
def test_twice_the_calls_take_about_twice_the_work(work):
    assert function_calls(work, 400) < 2.5 * function_calls(work, 200)
