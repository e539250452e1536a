"""Clients that write without pause, and remember what the store may hold as a result."""

import itertools
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import sha256
from http.client import HTTPException

from tests.harness.local_server import Json, wait_for

from .checks import CheckError, check
from .server import PATIENCE, Body, Latencies, Server

KINDS = ("append", "stream", "upload")
_WORDS = ("penguin", "krill", "é", "企鹅", "🐧", "\0", '"', "\n")
_UPLOAD_SIZES = (0, 100, 5_000, 5_000, 300_000)


class Traffic:
    """Writes to one conversation.

    An acknowledged write must be there, a refused one must not, and one whose reply never came
    may be either, but never in part.
    """

    def __init__(self, server: Server, conversation_id: str, seed: int) -> None:
        server.ok("POST", "/conversations", {"id": conversation_id})
        self.acknowledged: Counter[tuple[Server, str]] = Counter()
        self.refused: Counter[tuple[Server, str]] = Counter()
        self.unanswered = 0
        self.latencies = Latencies()
        self._route = f"/conversations/{conversation_id}"
        self._seed = f"{seed} {conversation_id}"
        self._numbers = itertools.count()
        self._clients: list[Future[None]] = []
        self._allowed: dict[str, set[str | None]] = {}

    @contextmanager
    def through(self, *servers: Server, clients: int = 1) -> Iterator[None]:
        """Keep that many clients of each kind busy on each server."""
        stop = threading.Event()

        def keep_writing(server: Server, kind: str) -> None:
            write: Callable[[Server, str, random.Random], None] = getattr(self, f"_{kind}")
            while not stop.is_set():
                key = f"{kind}-{next(self._numbers)}"
                write(server, key, random.Random(f"{self._seed} {key}"))

        jobs = list(itertools.product(servers, KINDS * clients))
        with ThreadPoolExecutor(len(jobs)) as pool:
            self._clients += [pool.submit(keep_writing, *job) for job in jobs]
            try:
                yield
            finally:
                stop.set()
        self._raise_clients_errors()

    def await_each(
        self, outcome: Counter[tuple[Server, str]], *servers: Server, kinds: tuple[str, ...] = KINDS
    ) -> None:
        """Wait until one more write of each kind has had this outcome on each server."""
        before = {job: outcome[job] for job in itertools.product(servers, kinds)}

        def happened() -> bool:
            self._raise_clients_errors()
            return all(outcome[job] > count for job, count in before.items())

        name = "refused" if outcome is self.refused else "acknowledged"
        wait_for(happened, f"each kind of write to be {name}", PATIENCE / 5)

    def verify(self, server: Server) -> None:
        stored = defaultdict[str, bytes](bytes)
        messages = self.messages(server)
        for message in messages:
            # A batch is joined into one value, so that a part of it or a second copy shows.
            stored[message["id"].partition(".")[0]] += message["body"].encode()
        for record in server.ok("GET", f"{self._route}/attachments").json["attachments"]:
            content = server.ok("GET", f"{self._route}/attachments/{record['id']}/content")
            stored[record["id"]] += content.body
        for key in {*stored, *self._allowed}:
            found = _digest(stored.get(key))
            state = "missing" if found is None else "not as it was acknowledged"
            check(found in self._allowed.get(key, ()), f"{key} of {self._route} is {state}.")
        count = server.ok("GET", self._route).json["message_count"]
        in_sequence = [message["seq"] for message in messages] == list(range(1, count + 1))
        check(in_sequence, f"The `seq` and `message_count` of {self._route} don't agree.")

    def messages(self, server: Server) -> list[Json]:
        found: list[Json] = []
        while True:
            after = found[-1]["seq"] if found else 0
            page = server.ok("GET", f"{self._route}/messages?limit=1000&after={after}").json
            found += page["messages"]
            if not page["has_more"]:
                return found

    def _append(self, server: Server, key: str, chance: random.Random) -> None:
        bodies = [_text(chance, 300) for _ in range(chance.choice((1, 1, 3)))]
        batch = [{"id": f"{key}.{n}", "role": "user", "body": b} for n, b in enumerate(bodies)]
        request = batch[0] if len(batch) == 1 else {"messages": batch}
        self._write(server, key, "/messages", request, "".join(bodies).encode())

    def _stream(self, server: Server, key: str, chance: random.Random) -> None:
        start = {"id": key, "role": "assistant", "status": "streaming"}
        is_open, body = self._write(server, key, "/messages", start, b""), ""
        for index in range(chance.randint(1, 20)):
            if is_open:
                body += (text := _text(chance, 5))
                delta = {"index": index, "text": text}
                is_open = self._write(server, key, f"/messages/{key}/deltas", delta, body.encode())

    def _upload(self, server: Server, key: str, chance: random.Random) -> None:
        content = chance.randbytes(chance.choice(_UPLOAD_SIZES))
        self._write(server, key, f"/attachments?id={key}", content, content)

    def _write(self, server: Server, key: str, route: str, request: Body, result: bytes) -> bool:
        """Whether it was acknowledged."""
        job, began = (server, key.partition("-")[0]), time.monotonic()
        allowed = self._allowed.setdefault(key, {None})
        try:
            reply = server.call("POST", self._route + route, request)
        except (OSError, HTTPException):
            allowed.add(_digest(result))
            self.unanswered += 1
        else:
            self.latencies.append(time.monotonic() - began)
            if reply.code in (200, 201):
                self._allowed[key] = {_digest(result)}
                self.acknowledged[job] += 1
                return True
            if reply.code != 503:
                raise CheckError(f"POST {route} gave {reply}")
            self.refused[job] += 1
        time.sleep(0.05)
        return False

    def _raise_clients_errors(self) -> None:
        for client in self._clients:
            if client.done():
                client.result()


def _text(chance: random.Random, most_words: int) -> str:
    return " ".join(chance.choices(_WORDS, k=chance.randint(1, most_words)))


def _digest(content: bytes | None) -> str | None:
    return None if content is None else sha256(content).hexdigest()
