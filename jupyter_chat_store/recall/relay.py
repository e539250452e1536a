"""A program that connects its standard input and output to the port in `agent_port.py`.

Jupyternaut starts it for every tool call. To start quickly, it imports nothing of this package.
"""

import os
import socket
import sys
import threading
from contextlib import suppress

ADDRESS = "127.0.0.1"
SECRET_VARIABLE = "JUPYTER_CHAT_STORE_RECALL_SECRET"
_CHUNK = 65536


def main(port: int) -> None:
    """Relay in both directions until the server closes the connection."""
    with socket.create_connection((ADDRESS, port)) as server, suppress(ConnectionError):
        server.sendall(os.environ[SECRET_VARIABLE].encode() + b"\n")
        threading.Thread(target=_send_input, args=[server], daemon=True).start()
        while data := server.recv(_CHUNK):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


def _send_input(server: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(sys.stdin.fileno(), _CHUNK):
            server.sendall(data)
        server.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(int(sys.argv[1]))
