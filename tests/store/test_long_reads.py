"""Reads that take long leave threads and connections for the others."""

import asyncio
import threading

from jupyter_chat_store.store.usage import reports
from tests.support import eventually


async def test_a_page_is_read_while_many_reports_are_running(store, monkeypatch):
    begun, may_end, report = [], threading.Event(), reports.report

    def held_report(tx, query):
        begun.append(query)
        may_end.wait()
        return report(tx, query)

    monkeypatch.setattr(reports, "report", held_report)
    await store.add_message("c", {"role": "assistant", "generations": [{"model": "m"}]})
    running = asyncio.gather(*(store.usage() for _ in range(5)))
    try:
        await eventually(lambda: begun)
        page = await asyncio.wait_for(store.list_messages("c"), 10)
        assert (len(page.messages), len(begun)) == (1, 1)
    finally:
        may_end.set()
    assert [each.total.calls for each in await running] == [1] * 5


async def test_closing_finishes_the_long_reads_that_are_waiting(store):
    database, may_end = store._database, threading.Event()
    reads = [database.read_long(lambda tx: may_end.wait()) for _ in range(3)]
    closing = asyncio.create_task(store.close())
    try:
        await eventually(lambda: database._is_closed)
    finally:
        may_end.set()
    await closing
    assert await asyncio.gather(*reads) == [True] * 3
