"""A notebook with a real kernel, driven as JupyterLab drives it."""

import json
import uuid

import websocket

EMPTY = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


class Notebook:
    def __init__(self, server, path):
        self.server, self.path = server, path
        (server.root / path).parent.mkdir(exist_ok=True)
        server.request("PUT", f"api/contents/{path}", {"type": "notebook", "content": EMPTY})
        self.start()

    def start(self):
        model = {"path": self.path, "type": "notebook", "name": "", "kernel": {}}
        self.session = self.server.request("POST", "api/sessions", model)
        self.kernel = f"api/kernels/{self.session['kernel']['id']}"
        self.socket = websocket.create_connection(
            f"ws://{self.server.address}/{self.kernel}/channels",
            header=[f"Authorization: token {self.server.token}"],
            timeout=90,
            http_no_proxy=["127.0.0.1"],
        )

    def stop(self):
        self.socket.close()
        self.server.request("DELETE", f"api/sessions/{self.session['id']}")

    def rename(self, path, *, tell_session):
        self.server.request("PATCH", f"api/contents/{self.path}", {"path": path})
        self.path = path
        if tell_session:
            self.server.request("PATCH", f"api/sessions/{self.session['id']}", {"path": path})

    def send(self, code, cell="cell"):
        content = {"code": code, "silent": False, "stop_on_error": False}
        self._send("execute", content, {"cellId": cell})

    def ask(self, kind, **content):
        """The kernel's reply to a request of a kind such as `inspect` or `complete`."""
        self._send(kind, content, {})
        while True:
            message = json.loads(self.socket.recv())
            is_ours = message["parent_header"].get("msg_id") == self._request
            if is_ours and message["msg_type"] == f"{kind}_reply":
                return message["content"]

    def _send(self, kind, content, metadata):
        self._request = uuid.uuid4().hex
        header = {"msg_id": self._request, "msg_type": f"{kind}_request", "version": "5.3"}
        request = {
            "header": header | {"session": "test", "username": ""},
            "parent_header": {},
            "metadata": metadata,
            "content": content,
            "channel": "shell",
        }
        self.socket.send(json.dumps(request))

    def outputs(self):
        """By stream or MIME type, with any traceback under `error`."""
        found = {}
        while True:
            message = json.loads(self.socket.recv())
            content = message["content"]
            if message["parent_header"].get("msg_id") != self._request:
                continue
            if content.get("execution_state") == "idle":
                return found
            if message["msg_type"] == "stream":
                found[content["name"]] = found.get(content["name"], "") + content["text"]
            elif message["msg_type"] == "error":
                found["error"] = "\n".join(content["traceback"])
            found |= content.get("data", {})

    def run(self, code, cell="cell"):
        self.send(code, cell)
        found = self.outputs()
        assert "error" not in found, found.get("stderr", "") + found["error"]
        return found
