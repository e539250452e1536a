"""A damaged chat on a disk that really is full."""

import os

import pytest
import websocket

from tests.faults.scripts import disk
from tests.faults.scripts.checks import UnsupportedError
from tests.harness.local_server import Chat, LocalServer, wait_for
from tests.support import needs, unavailable


@pytest.fixture
def server(tmp_path):
    needs("jupyterlab_chat")
    try:
        with disk.small_disk(tmp_path / "disk"):
            server = LocalServer(tmp_path / "disk", "http://127.0.0.1:1")
            server.log = tmp_path / "server.log"
            server.enable_only("jupyter_chat_store", "jupyterlab_chat")
            with server:
                yield server
    except UnsupportedError as error:
        unavailable(str(error))


@pytest.mark.slow
@pytest.mark.parametrize("size", [5000, 0])
def test_the_chat_is_refused_with_the_cause_and_comes_back_when_there_is_room(server, size):
    with Chat(server, "a.chat") as chat:
        chat.send("long " * 5000, to=None)
        wait_for(lambda: server.messages("a.chat"), "the message")
    wait_for(lambda: "disconnected" in server.log.read_text(), "the chat to close")
    file = server.root / "a.chat"
    os.truncate(file, size)
    damaged = file.read_bytes()
    with disk.filled(server.folder):
        socket = websocket.create_connection(
            f"ws://{server.address}/api/chat/ws/a.chat?token={server.token}",
            http_no_proxy=["127.0.0.1"],
            timeout=30,
        )
        opcode, data = socket.recv_data()
        assert opcode == websocket.ABNF.OPCODE_CLOSE
        assert b"can't be repaired: No space left on device" in data
        assert [each.read_bytes() for each in server.root.glob("a.chat*")] == [damaged]
    with Chat(server, "a.chat") as reopened:
        assert (reopened.opening["id"], len(reopened.opening["messages"])) == (
            chat.opening["id"],
            1,
        )


@pytest.mark.slow
def test_a_save_on_a_full_disk_leaves_the_file_whole(server):
    with Chat(server, "a.chat") as chat:
        chat.send("long " * 5000, to=None)
        wait_for(lambda: server.messages("a.chat"), "the message")
        file = server.root / "a.chat"
        whole = file.read_bytes()
        with disk.filled(server.folder):
            chat.send("longer " * 50_000, to=None)
            wait_for(lambda: "No space left" in server.log.read_text(), "the save to fail")
            assert [each.read_bytes() for each in server.root.iterdir()] == [whole]
