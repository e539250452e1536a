"""Our store against itself, in a bigger database."""

import itertools
import random
from functools import partial
from typing import Any

from jupyter_chat_store.store import ChatStore

from .. import corpus
from ..answers import holds
from ..contenders.ours import Ours
from ..plan import Plan
from ..result import OURS, Result
from ..stores import Stores, clone_owner, fill
from ..timing import medians

_OWNERS_CONVERSATIONS = 20
_OWNERS_LENGTH = 50
Times = dict[str, dict[str, float]]


async def scale(plan: Plan) -> list[Result]:
    sizes, stores = plan.sizes, plan.stores
    base = f"at {sizes.small * sizes.length:,}"
    small_url = await stores.filled(sizes.small, sizes.length)
    large_url = await stores.filled(sizes.large, sizes.length)
    async with stores.open(small_url) as small, stores.open(large_url) as large:
        pair = {OURS: (large, sizes.large), base: (small, sizes.small)}
        times = await _append_page_list(pair, sizes.rounds)
    return [
        Result(f"{job} at {sizes.large * sizes.length:,} messages", each, base, "time", 1.3, 1.1)
        for job, each in times.items()
    ]


async def filtered_search(plan: Plan) -> list[Result]:
    sizes, stores = plan.sizes, plan.stores
    tenth = sizes.searched // 10
    base = f"at {tenth * sizes.length:,}"
    small_url = await stores.filled(tenth, sizes.length)
    large_url = await stores.filled(sizes.searched, sizes.length)
    async with stores.open(small_url) as small, stores.open(large_url) as large:
        calls = {
            name: partial(store.search, corpus.COMMON_WORD, conversation_id="c0")
            for name, store in {OURS: large, base: small}.items()
        }
        times = await medians(calls, sizes.rounds, lambda page: len(page.results) == 20)
    measure = f"Search of one conversation at {sizes.searched * sizes.length:,} messages"
    return [Result(measure, times, base, "time", 2, 2)]


async def replies(plan: Plan) -> list[Result]:
    sizes, stores = plan.sizes, plan.stores
    tenth = sizes.searched // 10
    base = f"at {tenth * sizes.length:,}"
    small_url = await stores.filled(tenth, sizes.length)
    large_url = await stores.filled(sizes.searched, sizes.length)
    queries: dict[str, dict[str, Any]] = {
        "Page of 20 replies": {},
        "The 20 replies that were rated down": {"rating": -1, "status": "complete"},
        "Page of 20 replies with a rare tag": {"tag": "rare", "source": "api"},
    }
    results = []
    async with stores.open(small_url) as small, stores.open(large_url) as large:
        pair = {OURS: large, base: small}
        for store in pair.values():  # The oldest conversation, so that every other is in the way.
            await store.update_conversation("c0", {"tags": ["rare"]})
            for message in (await store.list_messages("c0", after=0, limit=40)).messages[1::2]:
                await store.set_feedback("c0", message.id, {"rating": -1})
        for job, query in queries.items():
            calls = {name: partial(each.replies, limit=20, **query) for name, each in pair.items()}
            times = await medians(calls, sizes.rounds, lambda page: len(page.replies) == 20)
            measure = f"{job}, at {sizes.searched * sizes.length:,} messages"
            results.append(Result(measure, times, base, "time", 2, 2))
    return results


async def hub(plan: Plan) -> list[Result]:
    sizes, stores, base = plan.sizes, plan.stores, "a single owner"
    owners = [f"owner{number}" for number in range(sizes.owners)]
    # Neither the oldest rows nor the newest, which an index may favour.
    owner = owners[len(owners) // 2]
    hub_url, single_url = stores.url(f"hub{len(owners)}"), stores.url(f"single{len(owners)}")
    await _fill_owners(stores, single_url, [owner])
    await _fill_owners(stores, hub_url, owners)
    hub_url, single_url = (stores.login(url, owner) for url in (hub_url, single_url))
    async with stores.open(hub_url, owner) as shared, stores.open(single_url, owner) as alone:

        async def search(word: str, hits: int) -> dict[str, float]:
            calls = {OURS: partial(shared.search, word), base: partial(alone.search, word)}
            return await medians(calls, sizes.rounds, lambda page: len(page.results) == hits)

        searches = {
            "Search for a rare word": await search(corpus.RARE_WORD, 1),
            "Search for a word in every message": await search(corpus.COMMON_WORD, 20),
        }
        pair = {OURS: (shared, _OWNERS_CONVERSATIONS), base: (alone, _OWNERS_CONVERSATIONS)}
        times = await _append_page_list(pair, sizes.rounds) | searches
    return [
        Result(f"{job}, as one of {len(owners):,} owners", each, base, "time")
        for job, each in times.items()
    ]


async def _fill_owners(stores: Stores, url: str, owners: list[str]) -> None:
    async with stores.open(url, owners[0]) as first:
        was_kept = bool((await first.list_conversations()).conversations)
        await fill(first, _OWNERS_CONVERSATIONS, _OWNERS_LENGTH)
    if not was_kept:
        clone_owner(url, owners[0], owners[1:])


async def _append_page_list(pair: dict[str, tuple[ChatStore, int]], rounds: int) -> Times:
    """Each store comes with how many conversations it has."""
    ours = {name: Ours(store) for name, (store, _) in pair.items()}
    # Going round all of them keeps a big store from being measured by one warm corner.
    visits = {name: itertools.cycle(_scattered(count)) for name, (_, count) in pair.items()}
    messages = itertools.cycle(corpus.messages(1000, "appended"))

    async def page(name: str) -> bytes:
        return await ours[name].newest(next(visits[name]), 50)

    async def append(name: str) -> bool:
        stored, is_new = await ours[name].store.add_message(next(visits[name]), next(messages))
        return is_new and stored.seq > 50

    # Or the bigger store alone would be read from the disk, as its pages are each read only once.
    for name, (_, count) in pair.items():
        for _ in range(count):
            await page(name)
    lists = {name: partial(each.conversations, 20) for name, each in ours.items()}
    reads = {
        "Page": await medians({name: partial(page, name) for name in pair}, rounds, holds(50)),
        "List": await medians(lists, rounds, holds(20, "conversations")),
    }
    appends = await medians({name: partial(append, name) for name in pair}, rounds, bool)
    return {"Append": appends, **reads}


def _scattered(count: int) -> list[str]:
    return [f"c{number}" for number in random.Random(0).sample(range(count), count)]
