"""Fills the tables about imports, for the tests that go through every table."""

from jupyter_chat_store.store import Marker, Remains


async def fill_journal(store):
    remains = Remains(deleted=[Marker("gone", "m", "host", "0" * 32)])
    await store.archive.load_remains(remains, await store.archive.begin_import("all.zip"))
    await store.archive.answer_offer()
