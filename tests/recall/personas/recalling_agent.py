"""An ACP agent that reads the conversation its prompt names, and says what it was given.

With the argument `loads` it can load a session. It has no support for MCP over HTTP.
"""

import json
import subprocess
import sys
from pathlib import Path

MODES = [{"id": name, "name": name} for name in ("usual", "plan")]

servers, modes = {}, {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(session, kind, **fields):
    change = {"sessionUpdate": kind, **fields}
    send(method="session/update", params={"sessionId": session, "update": change})


def say(session, text):
    update(session, "agent_message_chunk", content={"type": "text", "text": text})


def read_chat(server, arguments):
    params = {"name": "read_chat", "arguments": arguments}
    answer = subprocess.run(
        [server["command"], *server["args"]],
        env={variable["name"]: variable["value"] for variable in server["env"]},
        input=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        + "\n",
        capture_output=True,
        text=True,
    )
    return json.loads(answer.stdout)["result"]["content"]


def reply(session, prompt):
    for server in servers[session]:
        if server["name"] == "chat-store-recall":
            arguments, tool = {"conversation_id": prompt.split()[-1]}, {"toolCallId": "tool-1"}
            update(session, "tool_call", **tool, title="mcp__read_chat", rawInput=arguments)
            output = read_chat(server, arguments)
            update(session, "tool_call_update", **tool, status="completed", rawOutput=output)
    say(session, json.dumps({"session": session, "mode": modes[session], "prompt": prompt}))


for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request["params"]
    session, result = params.get("sessionId", f"session-{request.get('id')}"), {}
    if method == "initialize":
        result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": "loads" in sys.argv}}
    elif method in ("session/new", "session/load"):
        servers[session] = params["mcpServers"]
        with Path(sys.argv[1]).open("a") as given:
            print(json.dumps(params["mcpServers"]), file=given)
        if method == "session/load":
            say(session, "Replayed history.")
        modes[session] = "usual"
        result = {
            "sessionId": session,
            "modes": {"currentModeId": "usual", "availableModes": MODES},
        }
    elif method == "session/set_mode":
        modes[session] = params["modeId"]
    elif method == "session/prompt":
        reply(session, params["prompt"][0]["text"])
        result = {"stopReason": "end_turn"}
    if "id" in request:
        send(id=request["id"], result=result)
