"""The requests that need the most memory, on a server whose memory is capped."""

import json
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from jupyter_chat_store.api.body_memory import Estimate

from .checks import Run, check
from .limits import LIMITS, MEMORY_CAP, MESSAGES, message_of
from .server import MIB, Server

MOST_MEMORY = 600 * 10**6
# The page is larger than the memory that the server may use.
_PAGE_LENGTH, _MESSAGE_SIZE = 80, 8 * MIB

Shape = Callable[[int], bytes]
"""Makes a message that has some part repeated a given number of times."""


def _text(first: str) -> Shape:
    start = f'{{"id": "m", "role": "user", "body": "first {first}'.encode()
    return lambda count: start + b"." * count + b'"}'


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
    """Read a huge page, then store the largest message that is let in, of one shape a round."""
    found = peaks(run.folder, run.rounds)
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
    message = message_of(_MESSAGE_SIZE).replace(b"{", b'{"status": "streaming", ', 1)
    for _ in range(_PAGE_LENGTH):
        server.ok("POST", MESSAGES, message)
    with closing(server.send("GET", f"{MESSAGES}?limit={_PAGE_LENGTH}")) as connection:
        response, size = connection.getresponse(), 0
        while piece := response.read(MIB):
            size += len(piece)
    check(response.status == 200, f"A huge page gave {response.status}.")
    check(size > _PAGE_LENGTH * _MESSAGE_SIZE, f"A huge page had only {size:,} bytes.")


def _refuse_what_cannot_fit(server: Server) -> None:
    """Fill a request of the largest size with dense JSON, and with wide text."""
    for shape in (_payload("{}"), _text("😀")):
        count = (LIMITS.max_request_bytes - len(shape(1))) // (len(shape(2)) - len(shape(1)))
        reply = server.call("POST", MESSAGES, shape(count))
        check(reply.code == 413 and b"max_request_memory" in reply.body, f"It gave {reply}")


def _store_and_edit(server: Server, message: bytes) -> None:
    server.ok("POST", MESSAGES, message)
    server.ok("POST", MESSAGES, message)  # A retry is compared with what is stored.
    server.ok("PATCH", f"{MESSAGES}/m", message.replace(b"first", b"other", 1))
    for route in (MESSAGES, f"{MESSAGES}/m", f"{MESSAGES}/m/revisions", "/replies"):
        server.ok("GET", route)
    check(b"other" in server.ok("GET", "/search?q=other").body, "The edit can't be found.")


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
