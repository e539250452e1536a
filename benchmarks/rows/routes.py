"""The routes, on a server with no other extension."""

import itertools
import json
import math
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from urllib.parse import urlencode

from tests.harness.local_server import STORE

from .. import corpus
from ..answers import holds
from ..plan import Plan
from ..result import OURS, Result
from ..servers import US, Client, PlainServer
from ..stores import RARE_EVERY, fill
from ..timing import medians

_MESSAGES = f"{STORE}/conversations/c0/messages"
_STATUS = "`/api/status`"
_PAGE = "HTTP page of 50"


async def page_and_append(plan: Plan) -> list[Result]:
    length, rounds, url = plan.sizes.length, plan.sizes.rounds, plan.stores.url()
    async with plan.stores.open(url) as store:
        await fill(store, 1, length)
    messages, seqs = itertools.cycle(corpus.messages(1000, "appended")), itertools.count(length + 1)

    with PlainServer(plan.new_folder(), [US], url) as server, closing(Client(server)) as client:

        async def against_status(
            call: Callable[[], Awaitable[bytes]], is_right: Callable[[bytes], bool]
        ) -> dict[str, float]:
            calls = {OURS: call, _STATUS: partial(client.get, "api/status")}
            return await medians(
                calls, rounds, {OURS: is_right, _STATUS: lambda a: b"kernels" in a}
            )

        page = await against_status(partial(client.get, _MESSAGES), holds(50))
        append = await against_status(
            lambda: client.post(_MESSAGES, next(messages)),
            lambda answer: json.loads(answer)["seq"] == next(seqs),
        )
    return [
        Result(_PAGE, page, _STATUS, "time", 2.5, 1.5),
        Result("HTTP append", append, _STATUS, "time", 2.5, 2),
    ]


async def search(plan: Plan) -> list[Result]:
    sizes = plan.sizes
    url = await plan.stores.filled(sizes.searched, sizes.length)
    with PlainServer(plan.new_folder(), [US], url) as server, closing(Client(server)) as client:

        async def against_page(
            queries: list[str], is_right: Callable[[bytes], bool]
        ) -> dict[str, float]:
            routes = itertools.cycle(f"{STORE}/search?{query}" for query in queries)
            calls = {OURS: lambda: client.get(next(routes)), _PAGE: partial(client.get, _MESSAGES)}
            return await medians(calls, sizes.rounds, {OURS: is_right, _PAGE: holds(50)})

        async def for_word(word: str, hits: int) -> dict[str, float]:
            return await against_page([f"q={word}"], holds(hits, "results", word))

        rare = await for_word(corpus.RARE_WORD, math.ceil(sizes.searched / RARE_EVERY))
        common = await for_word(corpus.COMMON_WORD, 20)
        # Each question is about a message of the oldest conversation, which must be found.
        questions = map(corpus.question, corpus.messages(20, "local/0", rare=True))
        best = await against_page(
            [urlencode({"q": question, "match": "best"}) for question in questions],
            lambda answer: b'"conversation_id":"c0"' in answer,
        )
    measure = f"Search in {sizes.searched * sizes.length:,} messages"
    return [
        Result(f"{measure}, a rare word", rare, _PAGE, "time", 3, 2, on_postgres=(5, 5)),
        Result(f"{measure}, a word in every one", common, _PAGE, "time", 25, 10),
        Result(
            f"{measure}, a ten-word question", best, _PAGE, "time", 40, 15, on_postgres=(40, 15)
        ),
    ]
