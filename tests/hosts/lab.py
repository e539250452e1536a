"""Real jupyterlab-chat in the test's own server, driven as its panel drives it."""

import json
import uuid
from contextlib import asynccontextmanager
from urllib.parse import urlencode

from tests.support import eventually


class Panel:
    def __init__(self, socket, opening):
        self.socket, self.opening = socket, opening
        self.shown = [message["body"] for message in opening["messages"]]

    async def frame(self, action, **fields):
        await self.socket.write_message(json.dumps({"type": "client", "action": action, **fields}))
        while json.loads(await self.socket.read_message()).get("action") != "message":
            pass
        return fields["id"]

    def send(self, body, **fields):
        return self.frame("send", id=str(uuid.uuid4()), body=body, **fields)

    def edit(self, message_id, **fields):
        return self.frame("edit", id=message_id, **fields)


class Lab:
    def __init__(self, api, ws_fetch, root, settings):
        self.api, self.ws_fetch, self.root, self.settings = api, ws_fetch, root, settings

    @asynccontextmanager
    async def open(self, path):
        socket = await self.ws_fetch("api/chat/ws", path)
        yield Panel(socket, json.loads(await socket.read_message()))
        socket.close()
        models = self.settings["chats_by_id"].values()
        await eventually(lambda: not any(m.get_path() == path and m.handlers for m in models))

    async def say(self, path, *bodies):
        async with self.open(path) as panel:
            for body in bodies:
                await panel.send(body)
        return await self.at(path)

    async def shown(self, path):
        async with self.open(path) as panel:
            return panel.shown

    async def conversations(self, query=""):
        capture = self.settings["chat_store_hosts"].capture
        await eventually(lambda: not capture.pending)
        return (await self.api.get(f"/conversations?{query}"))["conversations"]

    async def at(self, path):
        found = await self.conversations(urlencode({"path": path}))
        assert len(found) < 2
        return found[0] if found else None

    async def messages(self, path):
        route = f"/conversations/{(await self.at(path))['id']}/messages?limit=1000"
        return (await self.api.get(route))["messages"]

    async def bodies(self, path):
        return [message["body"] for message in await self.messages(path)]

    def rewrite(self, path, change):
        document = json.loads((self.root / path).read_text())
        change(document)
        (self.root / path).write_text(json.dumps(document))
