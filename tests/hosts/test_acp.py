"""Jupyter AI's real ACP client, with a scripted agent."""

from tests.harness.local_server import wait_for
from tests.hosts.rig import persona


def test_each_turn_has_its_tool_calls_and_its_share_of_the_totals(rig):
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
    assert used == [[140, 40, 10, 0.25], [420, 120, 30, 0.75]]
    sessions = rig.server.conversation(chat.path)["metadata"]["chat_metadata"]["acp_session_ids"]
    assert sessions == rig.file(chat.path)["metadata"]["acp_session_ids"]


def test_a_stopped_turn_is_interrupted(rig):
    with rig.chat() as chat:
        chat.send("Take your time.", persona("Agent"))
        chat.until(lambda frame: frame.get("message", {}).get("body") == "Looking.")
        rig.server.request("POST", f"api/ai/personas/cancel?chat_id={chat.opening['id']}", {})
        assert rig.settled(chat, 2)[1]["status"] == "interrupted"
