"""A chat panel's connection under real-time collaboration."""

import time
import uuid
from contextlib import contextmanager

import websocket
from pycrdt import (
    Array,
    Doc,
    Map,
    YMessageType,
    YSyncMessageType,
    create_sync_message,
    create_update_message,
    handle_sync_message,
)

from tests.harness.local_server import JUPYTERNAUT


class SharedChat:
    def __init__(self, server, path):
        self.path = path
        if not (server.root / path).exists():
            empty = {"type": "file", "format": "text", "content": ""}
            server.request("PUT", f"api/contents/{path}", empty)
        try:
            kind = {"format": "text", "type": "chat"}
            session = server.request("PUT", f"api/collaboration/session/{path}", kind)
            room = f"{session['fileId']}?sessionId={session['sessionId']}"
        except OSError:  # jupyter-server-documents has no sessions.
            room = server.request("POST", f"api/fileid/index?path={path}", {})["id"]
        self.socket = websocket.create_connection(
            f"ws://{server.address}/api/collaboration/room/text:chat:{room}",
            header=[f"Authorization: token {server.token}"],
            timeout=90,
            http_no_proxy=["127.0.0.1"],
        )
        self.doc = Doc()
        self.messages, self.users = (
            self.doc.get("messages", type=Array),
            self.doc.get("users", type=Map),
        )
        self.socket.send_binary(create_sync_message(self.doc))
        steps = {YSyncMessageType.SYNC_STEP1, YSyncMessageType.SYNC_STEP2}
        while steps:
            steps.discard(self._receive())
        self.until(lambda: JUPYTERNAUT in self.users)
        with self._changing():
            # As the panel does once it has loaded: until then the host routes no message.
            self.doc.get("state", type=Map)["dirty"] = False

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.socket.close()

    def until(self, holds):
        while not holds():
            self._receive()

    def bodies(self):
        return [message["body"] for message in self.messages]

    def send(self, body, to=JUPYTERNAUT):
        message = {"id": str(uuid.uuid4()), "type": "msg", "body": body, "sender": "ada"}
        message |= {"time": time.time(), "raw_time": True, "metadata": {"to_persona": to}}
        with self._changing():
            self.users["ada"] = {"username": "ada", "name": "Ada"}
            self.messages.append(Map(message))
        # The host trips over a message that changes place before it has given it its own time.
        self.until(lambda: not any(m.get("raw_time") for m in self.messages))
        return message["id"]

    def edit(self, message_id, **fields):
        with self._changing():
            next(m for m in self.messages if m["id"] == message_id).update(fields)

    def move_to_end(self, index):
        with self._changing():
            self.messages.append(Map(self.messages.pop(index)))

    @contextmanager
    def _changing(self):
        before = self.doc.get_state()
        with self.doc.transaction():
            yield
        self.socket.send_binary(create_update_message(self.doc.get_update(before)))

    def _receive(self):
        data = self.socket.recv()
        if data[0] != YMessageType.SYNC:
            return None
        if reply := handle_sync_message(data[1:], self.doc):
            self.socket.send_binary(reply)
        return data[1]
