"""Freezes this release's databases for the upgrade tests: `python -m tests.store.freeze`."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from jupyter_chat_store import __version__
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.admin import maintenance
from tests.store.samples import fill
from tests.support import DATA, local_postgres

RELEASES = DATA / "releases"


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
    return json.loads(msgspec.json.encode(found))


async def filled(url, attachments, folder):
    store = ChatStore(db_url=url, attachments_url=str(attachments))
    await fill(store)
    text = json.dumps(await contents(store), indent=1)
    await store.close()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "contents.json").write_text(text + "\n")
    return store


async def main():
    from tests.harness.local_postgres import programs

    lite, postgres = (RELEASES / __version__ / kind for kind in ("sqlite", "postgresql"))
    if lite.parent.exists():
        sys.exit(f"{__version__} is frozen already.")
    with tempfile.TemporaryDirectory() as scratch, local_postgres() as cluster:
        store = await filled(f"sqlite:///{scratch}/a", Path(scratch, "files"), lite)
        maintenance.back_up(store, copy := Path(scratch, "copy"), lambda *_: None)
        shutil.copytree(copy, lite, dirs_exist_ok=True)
        url = cluster.create_database()
        await filled(url, postgres / "attachments", postgres)
        dump = [programs() / "pg_dump", "--no-owner", f"--file={postgres / 'chat.sql'}", url]
        subprocess.run(dump, check=True)  # noqa: ASYNC221


if __name__ == "__main__":
    asyncio.run(main())
