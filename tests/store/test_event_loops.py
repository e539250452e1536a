"""One store, called from several event loops."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from jupyter_chat_store.store.admin import housekeeping
from tests.support import eventually


def on_new_loop(coroutine):
    """A hang fails the test."""
    return asyncio.run(asyncio.wait_for(coroutine, 20), debug=True)


async def use(store, name):
    await store.create_conversation({"id": name})
    for _ in range(10):
        said = (store.add_message(name, {"role": "user", "body": name}) for _ in range(3))
        await asyncio.gather(*said)
    await store.add_attachment(name, name.encode(), {"id": "a"})
    await store.delete_attachment(name, "a")
    return len((await store.search(name, limit=100)).results)


def test_one_loop_after_another_each_with_housekeeping(make_store, monkeypatch):
    monkeypatch.setattr(housekeeping, "INTERVAL", 0.02)
    store = make_store()

    async def expire(name):
        await store.update_conversation(name, {"expires_at": "2000-01-01T00:00:00Z"})

        async def is_gone():
            # Through the store: one that seems idle looks at PostgreSQL only every five minutes.
            return not (await store.list_conversations()).conversations

        await eventually(is_gone)

    for name in ("first", "second"):
        assert on_new_loop(use(store, name)) == 30
        on_new_loop(expire(name))
    on_new_loop(store.close())


def test_a_loop_that_ends_with_a_write_queued_holds_up_no_other(store):
    loop = asyncio.new_event_loop()

    async def queue_and_stop():
        store._database.write(lambda tx: None).cancel()
        loop.stop()

    task = loop.create_task(queue_and_stop())
    loop.run_forever()
    loop.close()
    assert task.done()
    assert on_new_loop(use(store, "next")) == 30


def test_loops_on_several_threads_at_once(make_store):
    store = make_store()
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda name: on_new_loop(use(store, name)), ["aa", "bb", "cc", "dd"])
        assert list(found) == [30] * 4


async def test_observers_are_called_on_the_loop_that_started_the_store(store):
    threads = []
    store.on_change(lambda _: threads.append(threading.current_thread()))
    await asyncio.to_thread(on_new_loop, store.add_message("c", {"role": "user"}))
    assert await eventually(lambda: threads) == [threading.current_thread()]
