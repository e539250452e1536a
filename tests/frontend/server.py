"""A real server under a `base_url`, and what a test puts in its store."""

import json
import shutil
import urllib.parse
import urllib.request
import uuid

from tests.harness.local_server import STORE, LocalServer
from tests.support import PROJECT, needs

BASE_URL = "user/ada/"


class Server(LocalServer):
    """Serves the working tree's bundle, unless `installed_bundle` asks for the package's copy."""

    def __init__(self, folder, model_url="http://127.0.0.1:9", installed_bundle=False, **options):
        config = {
            "ServerApp": {"base_url": f"/{BASE_URL}"},
            "ChatStore": {"timeout": 2},
            "FileContentsManager": {"delete_to_trash": False},
        }
        super().__init__(folder, model_url, config, **options)
        self.configure("notification", fetchNews="false")
        if not installed_bundle:
            # Even an editable install only copies the bundle, so its copy may be out of date.
            bundle = folder / "first" / "labextensions" / "jupyter-chat-store"
            shutil.copytree(PROJECT / "frontend" / "labextension", bundle)
            self.environment["JUPYTER_PATH"] = str(folder / "first")

    @property
    def url(self):
        return f"http://{self.address}/{BASE_URL}"

    def request(self, method, path, body=None):
        return super().request(method, BASE_URL + path, body)

    def restart(self, meanwhile):
        self.__exit__()
        meanwhile()
        self.__enter__()

    def store(self, method, route, body=None):
        return self.request(method, STORE + route, body)

    def add(self, *messages, **fields):
        """Store a conversation, and give its route."""
        route = f"/conversations/{self.store('POST', '/conversations', fields)['id']}"
        for start in range(0, len(messages), 1000):
            self.store("POST", f"{route}/messages", {"messages": messages[start : start + 1000]})
        return route

    def attach(self, route, message_id, name, mime_type, data):
        query = urllib.parse.urlencode({"name": name, "message_id": message_id})
        headers = {"Authorization": f"token {self.token}", "Content-Type": mime_type}
        url = f"{self.url}{STORE}{route}/attachments?{query}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(urllib.request.Request(url, data, headers)).close()

    def add_notebook(self, path, *cell_ids):
        cells = [
            {"id": id_, "cell_type": "raw", "metadata": {}, "source": f"source of {id_}"}
            for id_ in cell_ids
        ]
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}
        (self.root / path).write_text(json.dumps(notebook))

    def configure(self, plugin, **settings):
        """Write a user's settings for one of JupyterLab's own plugins."""
        folder = self.folder / "config/lab/user-settings/@jupyterlab/apputils-extension"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{plugin}.jupyterlab-settings").write_text(json.dumps(settings))

    def clear(self):
        for archived in ("true", "false"):
            page = self.store("GET", f"/conversations?archived={archived}&limit=1000")
            for conversation in page["conversations"]:
                self.store("DELETE", f"/conversations/{conversation['id']}")


def quick_server(folder):
    """A server without Jupyter AI's back end, which takes most of the time to start one."""
    needs("jupyterlab")
    server = Server(folder)
    server.enable_only("jupyterlab", "notebook", "notebook_shim", "jupyter_chat_store")
    return server


def user(body, **fields):
    return {"role": "user", "body": body, **fields}


def reply(body, call=None, **fields):
    """An assistant's message. `call` is the summary of its model call."""
    generations = [{"id": str(uuid.uuid4()), **call}] if call else []
    return {"role": "assistant", "body": body, "generations": generations, **fields}
