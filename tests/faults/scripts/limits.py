"""The default limits, tried from both sides on a server whose memory is capped."""

import io
import itertools
import zipfile
from collections.abc import Callable, Iterator

from jupyter_chat_store.api import ChatStoreLimits

from .checks import Run, check
from .server import MIB, Body, Reply, Server, heartbeat

MEMORY_CAP = 1024 * MIB
LIMITS = ChatStoreLimits()
MESSAGES = "/conversations/c/messages"
ATTACHMENTS = "/conversations/c/attachments"

_CONVERSATION = b'[{"role": "user", "content": "Hello"}]'


def limits(run: Run) -> str:
    """Meet each limit, pass it by one, and pass it by far: by 64 MiB, doubled each round."""
    far = 32 * MIB * 2**run.rounds
    # Or a short run would spend its time unpacking gigabytes.
    import_bytes = min(far, LIMITS.max_import_bytes)
    server = Server(run.folder)
    server.config["ChatStoreLimits"] = {"max_import_bytes": import_bytes}
    with server:
        server.confine(DATA=MEMORY_CAP)
        server.ok("POST", "/conversations", {"id": "c"})
        with heartbeat(server) as status:
            _counts(server)
            _sizes(server, far)
            _import_size(server, import_bytes)
        server.command("doctor")
        return (
            f"Every limit held. The server's memory peaked at {server.peak_mib()} MiB. "
            f"/api/status took {status}."
        )


def message_of(size: int) -> bytes:
    return b'{"role": "user", "body": "'.ljust(size - 2, b".") + b'"}'


def spaces(size: int) -> Iterator[bytes]:
    whole, rest = divmod(size, MIB)
    return itertools.chain(itertools.repeat(b" " * MIB, whole), [b" " * rest])


def _sizes(server: Server, far: int) -> None:
    server.ok("POST", MESSAGES, message_of(LIMITS.max_request_bytes))
    record = server.ok("POST", ATTACHMENTS, spaces(LIMITS.max_attachment_bytes)).json
    content = server.ok("GET", f"{ATTACHMENTS}/{record['id']}/content").body
    check(content.count(b" ") == LIMITS.max_attachment_bytes, "An attachment came back in part.")
    for route, name in ((MESSAGES, "max_request_bytes"), (ATTACHMENTS, "max_attachment_bytes")):
        _check_too_large(server, route, name, getattr(LIMITS, name), far)


def _counts(server: Server) -> None:
    def nested(depth: int) -> bytes:
        return b'{"role": "user", "metadata":' + b'{"a":' * (depth - 1) + b"1" + b"}" * depth

    def batch(size: int) -> Body:
        return {"messages": [{"role": "user"}] * size}

    cases: list[tuple[str, int, Callable[[int], Reply]]] = [
        # Much further over, `max_request_memory` would refuse these two first.
        ("max_nesting", 10**5, lambda n: server.call("POST", MESSAGES, nested(n))),
        ("max_batch", 10**5, lambda n: server.call("POST", MESSAGES, batch(n))),
        ("max_batch", 10**15, lambda n: server.call("GET", f"{MESSAGES}?limit={n}")),
        # Tornado drops a request whose headers pass 64 KiB.
        ("max_query_length", 60_000, lambda n: server.call("GET", f"/search?q={'x' * n}")),
    ]
    for name, far, ask in cases:
        most = getattr(LIMITS, name)
        check((reply := ask(most)).code < 300, f"`{name}` refused what meets it: {reply}")
        for size in (most + 1, far):
            _check_refused(ask(size), 400, name)


def _import_size(server: Server, most: int) -> None:
    server.ok("POST", "/import", _archive(most))
    _check_refused(server.call("POST", "/import", _archive(most + 1)), 413, "max_import_bytes")
    _check_too_large(server, "/import", "max_import_bytes", most, far=most)


def _archive(size: int) -> bytes:
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as member,
    ):
        member.writelines([_CONVERSATION, *spaces(size - len(_CONVERSATION))])
    return buffer.getvalue()


def _check_too_large(server: Server, route: str, name: str, most: int, far: int) -> None:
    for size in (most + 1, most + far):
        _check_refused(server.call("POST", route, spaces(size)), 413, name)
    _check_refused(server.call("POST", route, [], Content_Length=str(10**15)), 413, name)


def _check_refused(reply: Reply, code: int, name: str) -> None:
    check(reply.code == code and name.encode() in reply.body, f"Passing `{name}` gave {reply}")
