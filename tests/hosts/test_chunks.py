"""Chunks take a short cut through capture, which must change nothing that is stored."""

import asyncio
import random

import pytest

from jupyter_chat_store.listeners.calls import Call
from jupyter_chat_store.records import Author

KEY = "a-key-that-the-model-repeats"
STEPS = {"text": 12, "same": 2, "metadata": 1, "call": 2, "key": 1, "message": 1, "look": 2}


async def stream(lab, path, steps, takes_short_cuts):
    """What is stored at each look, and how many chunks took the short cut."""
    from jupyterlab_chat.models import Message, NewMessage

    looks, taken = [], []

    async def look():
        fields = ("body", "status", "metadata", "generations")
        found = [{name: m[name] for name in fields} for m in await lab.messages(path)]
        looks.append([m | {"generations": [g["model"] for g in m["generations"]]} for m in found])

    async def reply(chat):
        model, turn = chat.host.model, chat.begin_turn(Author(id="bot"), None)
        calls, last_chunk = [Call(turn, "other", None, "first")], chat.backlog.last_chunk
        if not takes_short_cuts:
            chat.backlog.last_chunk = lambda: None
        for number, step in enumerate(["message", *steps]):
            if step == "message":
                shown = model.add_message(NewMessage(body="", sender="bot"))
            elif step == "call":
                calls.append(Call(turn, "other", None, f"model-{number}"))
            elif step == "look":
                await look()
            else:
                calls[-1].secrets += [KEY] * (step == "key")
                body = {"key": KEY, "same": model.get_message(shown).body}.get(step, f" {number}")
                metadata = {"step": number} if step == "metadata" else {}
                chunk = Message(id=shown, body=body, time=1, sender="bot", metadata=metadata)
                queued = last_chunk()
                model.update_message(chunk, append=step != "same")
                taken.append(queued is not None and last_chunk() is queued and step != "same")
        await look()
        for call in calls:
            call.finish()
        turn.abandon()
        await look()

    async with lab.open(path):
        (chat,) = lab.settings["chat_store_hosts"].capture._open
        await asyncio.create_task(reply(chat))
    return looks, sum(taken)


@pytest.mark.parametrize("seed", range(8))
async def test_a_reply_is_stored_alike_with_and_without_the_short_cut(lab, monkeypatch, seed):
    monkeypatch.setattr("jupyter_chat_store.capture.manager.STREAM_INTERVAL", 0.01)
    steps = random.Random(seed).choices(list(STEPS), list(STEPS.values()), k=60)
    short, taken = await stream(lab, "a.chat", steps, takes_short_cuts=True)
    long, none = await stream(lab, "b.chat", steps, takes_short_cuts=False)
    assert short == long
    assert KEY not in str(short)
    assert (taken > 0, none) == (True, 0)
