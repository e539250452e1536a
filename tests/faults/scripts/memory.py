"""The requests that need the most memory, on a server whose memory is capped."""

import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from jupyter_chat_store.api.body_memory import Estimate
from jupyter_chat_store.transfer import FORMATS

from .checks import Run, check
from .limits import LIMITS, MEMORY_CAP, MESSAGES, message_of
from .server import MIB, Server

MOST_MEMORY = 600 * 10**6
# The conversation is larger than the memory that the server may use.
_MESSAGE_SIZES = [8] * 80
_MIXED_SIZES = [30, 30, 1, 1, 8, 16, 30, 30, 1, 13] * 4
_PROSE = "Words, and more of the same words, fill each line of this long text.\\n"

Shape = Callable[[int], bytes]
"""Makes a message that has some part repeated a given number of times."""


def _text(first: str, filler: str = ".", field: str = "body") -> Shape:
    start = '{"id": "m", "role": "user", ' + ('"body": "first", ' if field != "body" else "")
    return lambda count: f'{start}"{field}": "first {first}{filler * count}"}}'.encode()


def _payload(item: str, text: int = 0) -> Shape:
    start = f'{{"id": "m", "role": "assistant", "body": "first {"." * text}", '
    start += '"generations": [{"raw": {"data": ['
    return lambda count: (start + ",".join([item] * count) + "]}}]}").encode()


def _keys(count: int) -> bytes:
    return _payload("{" + ",".join(f'"{number:07}":0.5' for number in range(count)) + "}")(1)


def _records(field: str, item: str) -> Shape:
    start = f'{{"id": "m", "role": "assistant", "body": "first", "{field}": ['
    return lambda count: (start + ",".join([item] * count) + "]}").encode()


SHAPES: dict[str, Shape] = {
    "text with a euro sign": _text("€"),
    "text with an emoji": _text("😀"),
    "prose": _text("", _PROSE),
    "prose with an emoji": _text("😀 ", _PROSE),
    "reasoning with an emoji": _text("😀", field="reasoning"),
    "text with half an emoji": _text("\\ud83d"),
    "text with an emoji and a half": _text("😀\\ud83d"),
    "nested objects": _payload('{"a":' * 9 + "{}" + "}" * 9),
    "nested arrays": _payload("[" * 10 + "0" + "]" * 10),
    "keys": _keys,
    "steps": _records("steps", "{}"),
    "tool calls": _records("tool_calls", '{"name":"a"}'),
    "empty arrays": _payload("[]"),
    "numbers": _payload("0.5"),
    "short strings": _payload('"ab"'),
    "embeddings": _payload("-0.012345678"),
    "log probabilities": _payload('{"token":" the","logprob":-0.1234567,"bytes":[32,116,104,101]}'),
    "numbers beside a long text": _payload("0.5", text=24 * MIB),
}


def memory(run: Run) -> str:
    """Read a huge page, then store the largest message that is let in, of one shape a round.

    A run of all the shapes goes on to use a huge conversation in every way, and to import.
    """
    found = peaks(run.folder, run.rounds)
    if run.rounds >= len(SHAPES):
        found |= conversation_peaks(run.folder / "conversation") | import_peaks(run.folder)
    result = ", ".join(f"{megabytes:.0f} MB for {name}" for name, megabytes in found.items())
    check(max(found.values()) <= MOST_MEMORY / 1e6, f"The server needed {result}.")
    return f"Memory peaked at {result}."


def peaks(folder: Path, shapes: int) -> dict[str, float]:
    """A new server's peak in MB: for a huge page, and for each of the first few shapes."""
    found = {}
    with Server(folder / "page") as server:
        _begin(server)
        _read_huge_page(server)
        found["a huge page"] = server.peak_mib() * MIB / 1e6
    for number, (name, shape) in enumerate(list(SHAPES.items())[:shapes]):
        with Server(folder / str(number)) as server:
            _begin(server)
            _refuse_what_cannot_fit(server)
            _store_and_edit(server, _largest(shape))
            found[name] = server.peak_mib() * MIB / 1e6
    return found


def _begin(server: Server) -> None:
    server.confine(DATA=MEMORY_CAP)
    server.ok("POST", "/conversations", {"id": "c"})


def _read_huge_page(server: Server) -> None:
    # A message that is still streaming is not indexed, which keeps this quick.
    for size in _MESSAGE_SIZES:
        message = message_of(size * MIB).replace(b"{", b'{"status": "streaming", ', 1)
        server.ok("POST", MESSAGES, message)
    _read_all(server, f"{MESSAGES}?limit={len(_MESSAGE_SIZES)}", sum(_MESSAGE_SIZES))


def _read_all(server: Server, route: str, least_mib: int) -> None:
    with closing(server.send("GET", route)) as connection:
        response, size = connection.getresponse(), 0
        while piece := response.read(MIB):
            size += len(piece)
    check(response.status == 200, f"{route} gave {response.status}.")
    check(size > least_mib * MIB, f"{route} had only {size:,} bytes.")


def conversation_peaks(folder: Path) -> dict[str, float]:
    """The peak in MB of one server that does all that can be done with a huge conversation."""
    with Server(folder) as server:
        _begin(server)
        for number, size in enumerate(_MIXED_SIZES):
            role, first = ("user", "assistant")[number % 2], "😀" * (number % 6 == 0)
            message = {"role": role, "body": f"first {first}\n```\n" + "." * size * MIB}
            server.ok("POST", MESSAGES, message)
            _wait_for_indexing(server)
    # The peak is a new server's, which has been sent nothing large.
    with Server(folder / "again", server.store) as server:
        server.confine(DATA=MEMORY_CAP)
        for route in (*(f"export?format={kind}" for kind in FORMATS), "context", "context?last=99"):
            _read_all(server, f"/conversations/c/{route}", sum(_MIXED_SIZES))
        server.ok("GET", "/conversations/c/context?max_tokens=100000")
        found = server.ok("GET", "/search?q=first&limit=99").json["results"]
        check(len(found) == len(_MIXED_SIZES), f"A search had {len(found)} results.")
        server.ok("POST", "/conversations/c/restore")
        fork = server.ok("POST", "/conversations/c/fork", {}).json
        check(fork["message_count"] == len(_MIXED_SIZES), "The fork lacks messages.")
        server.ok("DELETE", "/conversations/c")
        return {"a huge conversation": server.peak_mib() * MIB / 1e6}


def _wait_for_indexing(server: Server) -> None:
    server.ok("GET", "/search?q=absent&match=best")


def _log(lines: int, size: int) -> Iterator[bytes]:
    """A Claude Code transcript."""
    for n in range(lines):
        role, text = ("user", "assistant")[n % 2], [{"type": "text", "text": "a" + "." * size}]
        message = {"id": f"m{n}", "role": role, "content": text}
        line = {"type": role, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None}
        yield json.dumps(line | {"sessionId": "s", "message": message}).encode() + b"\n"


def _chat(
    title: str, count: int, size: int = 1, first: str = "", items: int = 0
) -> Iterator[bytes]:
    """A conversation to import, of `count` messages that each have `items` empty arrays."""
    yield f'{{"title": "{title}", "messages": [{{"role": "user", "content": "{title}"}}'.encode()
    data = f', "data": [{",".join(["[]"] * items)}]' if items else ""
    message = f', {{"role": "assistant", "content": "{first}{"." * size}"{data}}}'.encode()
    yield from itertools.repeat(message, count)
    yield b"]}\n"


# For each file: how many conversations must go in, and the arguments of `_chat` for each.
_IMPORTS: dict[str, tuple[int, list[dict[str, Any]]]] = {
    "text": (2, [{"count": count, "size": MIB} for count in (190, 190, 250)]),
    "long messages": (1, [{"count": count, "size": 30 * MIB} for count in (5, 8)]),
    "emoji": (1, [{"count": count, "size": MIB, "first": "😀"} for count in (38, 100)]),
    "empty arrays": (1, [{"count": 1, "items": items} for items in (800_000, 3_000_000)]),
    "short messages": (1, [{"count": count} for count in (100_000, 250_000, 1_000_000)]),
}


def import_peaks(folder: Path) -> dict[str, float]:
    """A new server's peak in MB, for files with conversations just within the limit and over it."""
    found = {}
    for name, (fitting, chats) in _IMPORTS.items():
        with Server(folder / f"import of {name}") as server:
            _begin(server)
            lines = (_chat(str(n), **chat) for n, chat in enumerate([*chats, {"count": 1}]))
            report = server.ok("POST", "/import", itertools.chain.from_iterable(lines)).json
            refused = [one for one in report["skipped"] if "max_import_memory" in one["reason"]]
            counts = report["imported"], len(refused)
            check(counts == (fitting + 1, len(chats) - fitting), f"{name} gave {report}.")
            found[f"an import of {name}"] = server.peak_mib() * MIB / 1e6
    with Server(folder / "import of logs") as server:
        _begin(server)
        for lines, size in ((900, MIB), (400_000, 1)):
            reply = server.call("POST", "/import", _log(lines, size))
            check(b"max_import_memory" in reply.body, f"A huge log gave {reply}")
        server.ok("POST", "/import", _log(250, MIB))
        found["an import of logs"] = server.peak_mib() * MIB / 1e6
    return found


def _refuse_what_cannot_fit(server: Server) -> None:
    """Fill a request of the largest size with dense JSON, and with wide text."""
    for shape in (_payload("{}"), _text("😀", field="reasoning")):
        count = (LIMITS.max_request_bytes - len(shape(1))) // (len(shape(2)) - len(shape(1)))
        reply = server.call("POST", MESSAGES, shape(count))
        check(reply.code == 413 and b"max_request_memory" in reply.body, f"It gave {reply}")


def _store_and_edit(server: Server, message: bytes) -> None:
    server.ok("POST", MESSAGES, message)
    server.ok("POST", MESSAGES, message)  # A retry is compared with what is stored.
    server.ok("PATCH", f"{MESSAGES}/m", message.replace(b"first", b"other", 1))
    for route in (MESSAGES, f"{MESSAGES}/m", f"{MESSAGES}/m/revisions", "/replies"):
        server.ok("GET", route)
    for match in ("all", "best"):
        found = server.ok("GET", f"/search?q=other&match={match}")
        check(b"other" in found.body, "The edit can't be found.")


def _largest(shape: Shape) -> bytes:
    """The message of this shape that comes within a hundredth of the first limit that it meets."""
    step = 10_000

    def most(limit: int, measure: Callable[[bytes], int]) -> int:
        one, two = measure(shape(step)), measure(shape(2 * step))
        return step + step * (limit - one) // (two - one)

    count = min(most(LIMITS.max_request_bytes, len), most(LIMITS.max_request_memory, _estimate))
    return shape(count * 99 // 100)


def _estimate(message: bytes) -> int:
    estimate = Estimate()
    estimate.add_chunk(message)
    estimate.add_decoded(json.loads(message))
    return estimate.bytes
