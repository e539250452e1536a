"""Writes a conversation in one of several formats, or the whole store as an archive."""

import asyncio
import shutil
import uuid
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO, Literal, NamedTuple

from ..errors import ChatStoreError, NotFoundError
from ..formats import chat_file, markdown, native
from ..formats.json_pieces import Fields, compact
from ..formats.message_lists.openai_layout import OpenFile, line_of
from ..records import Attachment, Conversation, Message
from ..resume.context import ContextQuery, each_of_context
from ..store import COPIED_FROM, Bundle, ChatStore, Remains, Spill

ExportFormat = Literal["json", "markdown", "ipynb", "chat", "openai"]

_RECORDS_PER_LINE = 500


def _chat(conversation: Conversation, messages: Sequence[Message]) -> Iterator[bytes]:
    """The file gets an id of its own, since a host answers in only one of two chats with one id.

    It also names the id that it was made from, by which the store knows it again.
    """
    document = chat_file.to_document(conversation, messages, uuid.uuid4().hex)
    document["metadata"][COPIED_FROM] = conversation.host_id or conversation.id
    return chat_file.pieces(document)


def _openai(
    conversation: Conversation, messages: Sequence[Message], open_file: OpenFile | None = None
) -> Iterator[bytes]:
    """Imported OpenAI-style messages are written as they came, and any others as their context."""
    with Spill() as spill:
        line, others = line_of(conversation, messages, open_file, spill.keep_all)
        line["messages"] = chain(line["messages"], each_of_context(others, ContextQuery(), spill))
        yield from compact(Fields(line))
    yield b"\n"


class Format(NamedTuple):
    """An export format. To add one, add it to `FORMATS` and `ExportFormat`.

    The client's `Chat.export` and the front end's export dialog list the formats too.
    """

    suffix: str
    mime_type: str
    render: Callable[[Conversation, Sequence[Message]], Iterator[bytes]] | None = None
    """Yields the file's pieces from the messages that are not deleted. None for our own format."""


FORMATS: dict[ExportFormat, Format] = {
    "json": Format(".json", "application/json"),
    "markdown": Format(".md", "text/markdown; charset=utf-8", markdown.to_markdown),
    "ipynb": Format(".ipynb", "application/x-ipynb+json", markdown.to_notebook),
    "chat": Format(".chat", "application/json", _chat),
    "openai": Format(".jsonl", "application/jsonl", _openai),
}


async def export_one(
    store: ChatStore, conversation_id: str, kind: ExportFormat, out: IO[bytes]
) -> Conversation:
    """Write one conversation to `out` in the format `kind`, and return its record.

    Only a few of its messages are in memory at a time.
    """
    render, open_file = FORMATS[kind].render, opener(store)
    if kind == "openai":
        render = partial(_openai, open_file=open_file)
    with Spill() as spill:
        if render is None:
            snapshot = await store.archive.snapshot(conversation_id, spill)
            conversation, make = snapshot.conversation, partial(native.pieces, snapshot, open_file)
        else:
            conversation, messages, _ = await store.archive.excerpt(conversation_id, spill)
            make = partial(render, conversation, messages)

        def write() -> None:
            for piece in make():
                out.write(piece)

        await asyncio.to_thread(write)
    return conversation


async def export_all(
    store: ChatStore, out: IO[bytes], progress: Callable[[int, int], None]
) -> tuple[int, list[Attachment]]:
    """Write the whole store to `out` as a zip. Importing that zip gives an equal store.

    Returns the number of conversations, and the attachments whose bytes were missing.
    """
    ids, open_file, written = await store.archive.ids(), opener(store), set[str]()
    lost: list[Attachment] = []

    def write(archive: zipfile.ZipFile, number: int, bundle: Bundle) -> None:
        for record in bundle.attachments:
            if record.sha256 not in written:
                try:
                    file = open_file(record)
                except ChatStoreError:
                    lost.append(record)
                    continue
                with (
                    file,
                    archive.open(f"attachments/{record.sha256}", "w", force_zip64=True) as member,
                ):
                    shutil.copyfileobj(file, member)
                written.add(record.sha256)
        bundle.attachments = [record for record in bundle.attachments if record.sha256 in written]
        archive.writestr(f"conversations/{number:07}.json", native.encode(bundle))

    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, conversation_id in enumerate(ids, 1):
            with suppress(NotFoundError):  # It was deleted meanwhile.
                bundle = await store.archive.dump(conversation_id)
                await asyncio.to_thread(write, archive, number, bundle)
            progress(number, len(ids))
        with archive.open("ledger.jsonl", "w", force_zip64=True) as member:
            await _write_ledger(store, member)
        if markers := await store.archive.markers_after(None, _RECORDS_PER_LINE):
            with archive.open("deleted.jsonl", "w", force_zip64=True) as member:
                while markers:
                    member.write(native.encode_remains(Remains(deleted=markers)) + b"\n")
                    markers = await store.archive.markers_after(markers[-1], _RECORDS_PER_LINE)
    return len(ids), lost


async def _write_ledger(store: ChatStore, out: IO[bytes]) -> None:
    """Write the usage of every model call, as JSON Lines.

    There is always at least one line, so that even an empty store's archive can be imported.
    """
    last = ""
    while True:
        entries = await store.archive.ledger_after(last, _RECORDS_PER_LINE)
        out.write(native.encode_remains(Remains(ledger=entries)) + b"\n")
        if len(entries) < _RECORDS_PER_LINE:
            return
        last = entries[-1].generation_id


def opener(store: ChatStore) -> Callable[[Attachment], IO[bytes]]:
    """A blocking function that opens an attachment. Call it from a thread, not on the loop."""
    loop = asyncio.get_running_loop()

    def open_file(record: Attachment) -> IO[bytes]:
        opening = store.open_attachment(record.conversation_id or "", record.id)
        return asyncio.run_coroutine_threadsafe(opening, loop).result()[1]

    return open_file
