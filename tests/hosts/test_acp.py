"""Jupyter AI's real ACP client, with a scripted agent."""

import json

from tests.harness.local_server import wait_for
from tests.hosts.rig import persona
from tests.providers.test_figures import LINES


def test_each_turn_has_its_tool_calls_and_its_own_usage(rig):
    with rig.chat() as chat:
        for turns in (1, 2):
            chat.send("What is in a.txt?", persona("Agent"))
            wait_for(
                lambda n=turns: (
                    (rig.server.conversation(chat.path) or {}).get("usage", {}).get("calls") == n
                ),
                "the turn's usage",
            )
        wait_for(
            lambda: rig.server.messages(chat.path)[-1]["usage"]["cost_usd"] == 0.75, "the cost"
        )
        stored = rig.settled(chat, 8)
    assert [m["body"] for m in stored[5:]] == ["Looking.", "", "Penguins."]
    assert {m["status"] for m in stored} == {"complete"}
    assert stored[6]["tool_calls"] == [
        {"id": "tool-2", "name": "Read a.txt", "arguments": {"path": "a.txt"}, "result": "penguins"}
    ]
    names = ("input_tokens", "cached_input_tokens", "output_tokens", "cost_usd")
    used = [[stored[n]["usage"][name] for name in names] for n in (3, 7)]
    assert used == [[140, 40, 10, 0.25], [140, 40, 10, 0.75]]
    sessions = rig.server.conversation(chat.path)["metadata"]["chat_metadata"]["acp_session_ids"]
    assert sessions == rig.file(chat.path)["metadata"]["acp_session_ids"]


def reported(rig, chat, cost, tokens):
    """The generation of one more turn, for which the agent reports `cost` and `tokens`."""
    count = len(rig.server.messages(chat.path)) + 4
    chat.send(f"Report {json.dumps([cost, tokens])}", persona("Agent"))
    return wait_for(lambda: rig.settled(chat, count)[-1]["generations"], "the turn's usage")[0]


def test_tokens_are_each_turns_own_and_cost_is_a_running_total(rig):
    line = LINES["acp-three-turns"]
    frames = iter(line["response"]["ndjson"])
    with rig.chat() as chat:
        for update, answer, turn in zip(frames, frames, line["expected"]["turns"], strict=True):
            found = reported(
                rig, chat, update["params"]["update"]["cost"], answer["result"]["usage"]
            )
            assert {name: found[name] for name in turn["generation"]} == turn["generation"]
            assert found["cost_usd"] == turn["cost"]["usd"]
        without_tokens = reported(rig, chat, {"amount": 1.0831, "currency": "USD"}, None)
        assert (without_tokens["input_tokens"], without_tokens["cost_usd"]) == (None, 1)
        without_cost = reported(rig, chat, None, answer["result"]["usage"])
        assert (without_cost["input_tokens"], without_cost["cost_usd"]) == (18678, None)
        assert without_cost["raw"]["may_be_partial"]


def test_a_stopped_turn_is_interrupted(rig):
    with rig.chat() as chat:
        chat.send("Take your time.", persona("Agent"))
        chat.until(lambda frame: frame.get("message", {}).get("body") == "Looking.")
        rig.server.request("POST", f"api/ai/personas/cancel?chat_id={chat.opening['id']}", {})
        assert rig.settled(chat, 2)[1]["status"] == "interrupted"
