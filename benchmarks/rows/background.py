"""What the store's background work costs those who use it."""

import asyncio
import time

from .. import corpus
from ..plan import Plan
from ..result import OURS, Result
from ..stores import finish_indexing

_PAUSE = 0.05


async def large_message(plan: Plan) -> list[Result]:
    # 30 MiB at the full size.
    parts = corpus.messages(plan.sizes.long * 21 // 4, "large", rare=True)
    body = " ".join(part["body"] for part in parts)
    async with plan.stores.open(plan.stores.url()) as store:
        for id_ in ("large", "small"):
            await store.create_conversation({"id": id_})
        await store.add_message("large", {"role": "user", "body": body})
        began, waits = time.perf_counter(), list[float]()
        search = asyncio.create_task(store.search(corpus.RARE_WORD, match="best"))
        while not search.done():
            # The pause is timed too, because a stalled event loop would delay a real request.
            start = time.perf_counter()
            await asyncio.sleep(_PAUSE)
            await store.add_message("small", {"role": "user", "body": "Hello."})
            waits.append(time.perf_counter() - start - _PAUSE)
        figures = {OURS: max(waits), "the indexing": time.perf_counter() - began}
        assert len(search.result().results) == 1
    measure = f"Longest append while a message of {len(body) / 2**20:.0f} MiB is indexed"
    return [Result(measure, figures, "the indexing", "time")]


async def erasure(plan: Plan) -> list[Result]:
    sizes, stores = plan.sizes, plan.stores
    tenth = sizes.searched // 10
    base = f"at {tenth * sizes.length:,}"
    figures = {}
    for name, conversations in {OURS: sizes.searched, base: tenth}.items():
        async with stores.open(await stores.filled(conversations, sizes.length)) as store:
            message, _ = await store.add_message("c0", corpus.messages(1, "erased")[0])
            await finish_indexing(store)
            began = time.perf_counter()
            await store.delete_message("c0", message.id)
        figures[name] = time.perf_counter() - began
    measure = f"Deleting a message and shutting down, at {sizes.searched * sizes.length:,} messages"
    return [Result(measure, figures, base, "time")]
