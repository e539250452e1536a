"""An ACP agent that says a word, uses a tool, says another, and reports what it has used."""

import json
import sys

turns = 0
waiting = None


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(session, kind, **fields):
    send(
        method="session/update",
        params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}},
    )


for line in sys.stdin:
    request = json.loads(line)
    method, session = request["method"], request["params"].get("sessionId")
    if method == "initialize":
        send(id=request["id"], result={"protocolVersion": 1, "agentCapabilities": {}})
    elif method == "session/new":
        turns = 0
        send(id=request["id"], result={"sessionId": f"session-{request['id']}"})
    elif method == "session/cancel":
        send(id=waiting, result={"stopReason": "cancelled"})
    elif method == "session/prompt":
        prompt = request["params"]["prompt"][0]["text"]
        update(session, "agent_message_chunk", content={"type": "text", "text": "Looking."})
        if prompt.endswith("Take your time."):
            waiting = request["id"]
            continue
        turns += 1
        is_secret = prompt.endswith("Show the key.")
        output = "sk-" + "a1" * 20 if is_secret else "penguins"
        tool = {"toolCallId": f"tool-{turns}"}
        update(session, "tool_call", **tool, title="Read a.txt", rawInput={"path": "a.txt"})
        update(session, "tool_call_update", **tool, status="completed", rawOutput=output)
        update(session, "agent_message_chunk", content={"type": "text", "text": "Penguins."})
        cost = {"amount": 0.25 * turns**2, "currency": "USD"}
        usage = {"inputTokens": 100, "outputTokens": 10, "cachedReadTokens": 40, "totalTokens": 150}
        if "Report " in prompt:
            cost, usage = json.loads(prompt.partition("Report ")[2])
        update(session, "usage_update", used=500, size=9000, cost=cost)
        send(id=request["id"], result={"stopReason": "end_turn", "usage": usage})
