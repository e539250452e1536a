"""Freezes what this release stores, for the upgrade tests: `python -m tests.store.freeze`."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from jupyter_chat_store import __version__
from jupyter_chat_store.records import Conversation, Message
from jupyter_chat_store.spool.entries import Entry, Origin
from jupyter_chat_store.spool.writer import Writer
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.admin import maintenance
from jupyter_chat_store.store.usage import hourly_sums
from jupyter_chat_store.transfer import export_all, import_path
from tests.store.samples import CALL, fill
from tests.support import DATA, local_postgres

RELEASES = DATA / "releases"
IMPORTED = DATA / "imports" / "chatgpt-tool-results.json"
SPOOLED = Entry(
    origin=Origin(file="/home/notes/seals.py", patterns=[r"ID-\d+"]),
    conversation=Conversation(id="spooled"),
    system=[Message(role="system", body="Be brief.")],
    question=[Message(role="user", body="Which seal is ID-7?")],
    reply=Message(role="assistant", body="The grey one."),
)


async def contents(store):
    """All that a caller can read of the sample history."""
    found = {"usage": await store.usage(by="conversation"), "tags": await store.list_tags()}
    for id_ in await store.archive.ids():
        bundle = found[id_] = await store.archive.dump(id_)
        for record in bundle.attachments:
            with (await store.open_attachment(id_, record.id))[1] as file:
                found[f"{id_}/{record.id}"] = file.read()
    for q in ("penguins", "frame", "数据"):
        found[f"search {q}"] = sorted(map(msgspec.json.encode, (await store.search(q)).results))
        found[f"search {q}"] = [json.loads(result) for result in found[f"search {q}"]]
    best = (await store.search("a penguin", match="best")).results
    found["best matches"] = sorted(f"{r.conversation_id}/{r.message_id}" for r in best)
    found["replies"] = (await store.replies()).replies
    found["imports"] = await store.archive.imports(10)
    for by in ("model", "tag", "author"):
        found[f"usage by {by}"] = await store.usage(by=by)
    return json.loads(msgspec.json.encode(found))


async def import_file(store, path):
    return await import_path(store, path, name=path.name, max_bytes=10**7, limit="")


async def add_steps_and_an_import(store):
    call = CALL | {"parameters": {"temperature": 0}, "tags": ["trial"], "metadata": {"run": 1}}
    reply = {
        "role": "assistant",
        "body": "It weighs 5 kg.",
        "generations": [call],
        "tool_calls": [{"id": "t", "name": "weigh", "result": "5"}],
        "steps": [{"reasoning": "Weigh it.", "tool_call_ids": ["t"]}, {"text": "It weighs 5 kg."}],
    }
    await store.create_conversation({"id": "steps"})
    await store.add_messages("steps", [{"role": "user", "author": {"id": "ada"}}, reply])
    await import_file(store, IMPORTED)
    await store.archive.answer_offer()


async def filled(url, attachments, folder):
    store = ChatStore(db_url=url, attachments_url=str(attachments))
    await fill(store)
    await add_steps_and_an_import(store)
    await store.replies()
    await hourly_sums.catch_up(store._database)
    text = json.dumps(await contents(store), indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "export.zip").open("wb") as out:
        await export_all(store, out, lambda *_: None)
    await store.close()
    (folder / "contents.json").write_text(text + "\n")
    return store


async def main():
    from tests.harness.local_postgres import programs

    lite, postgres = (RELEASES / __version__ / kind for kind in ("sqlite", "postgresql"))
    if lite.parent.exists():
        sys.exit(f"{__version__} is frozen already.")
    Writer().write(lite.parent / "spool", SPOOLED, started_ns=1)
    with tempfile.TemporaryDirectory() as scratch, local_postgres() as cluster:
        store = await filled(f"sqlite:///{scratch}/a", Path(scratch, "files"), lite)
        maintenance.back_up(store, copy := Path(scratch, "copy"), lambda *_: None)
        shutil.copytree(copy, lite, dirs_exist_ok=True)
        url = cluster.create_database()
        await filled(url, postgres / "attachments", postgres)
        for claim in list(postgres.rglob("database.json")):  # It names this temporary cluster.
            claim.unlink()
        dump = [programs() / "pg_dump", "--no-owner", f"--file={postgres / 'chat.sql'}", url]
        subprocess.run(dump, check=True)  # noqa: ASYNC221


if __name__ == "__main__":
    asyncio.run(main())
