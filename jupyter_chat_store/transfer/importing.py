"""Imports a file, a folder or an archive. Each conversation goes in whole or is skipped."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import msgspec

from ..errors import ChatStoreError, InvalidInputError, UnavailableError
from ..formats.transcript import Opener, Transcript
from ..jsonsafe import json_safe
from ..store import Bundle, ChatStore, Upload
from .reading import Skipped, readings
from .sources import ARCHIVE_ERRORS, Source

_CHUNK = 2**20
_MOST_REASONS = 1000


class ImportReport(msgspec.Struct):
    """Counts of conversations. `branches` counts hidden branches, whether imported or not."""

    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = []
    branches: int = 0


async def import_path(
    store: ChatStore,
    path: Path,
    *,
    name: str,
    max_bytes: int,
    limit: str,
    with_branches: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ImportReport:
    """Import every conversation in a file, a folder or an archive.

    Args:
        store: The store to import into.
        path: What to import.
        name: What to call the file in the report.
        max_bytes: The most that an archive may unpack to.
        limit: The words for that limit in an error message.
        with_branches: Whether to import hidden branches too, as forks.
        progress: Called with the number of bytes read so far, and the total.

    Raises:
        InvalidInputError: No conversation could be read, or the archive is damaged.
        TooLargeError: The archive unpacks to more than `max_bytes`.
    """
    importer, found_any = _Importer(store, with_branches), False
    with await asyncio.to_thread(Source, path, name, max_bytes, limit) as source:
        found = readings(source, progress)
        while item := await asyncio.to_thread(next, found, None):
            label, reading = item
            if isinstance(reading, Skipped):
                importer.skip(reading)
            elif isinstance(reading, Transcript):
                await importer.add(label, reading)
            else:
                await store.archive.load_ledger(reading)
            found_any |= not isinstance(reading, Skipped)
    report = importer.report
    if not found_any:
        cause = "".join(f" {first.name}: {first.reason}" for first in report.skipped[:1])
        cause = cause or " It is empty, or holds no chat files."
        raise InvalidInputError(f"No conversation could be read.{cause}", "nothing_to_import")
    return report


class _Importer:
    """Stores transcripts one at a time, and keeps the report."""

    def __init__(self, store: ChatStore, with_branches: bool) -> None:
        self.report = ImportReport()
        self._store, self._with_branches = store, with_branches

    def skip(self, skipped: Skipped) -> None:
        if len(self.report.skipped) < _MOST_REASONS:
            self.report.skipped.append(skipped)
        elif len(self.report.skipped) == _MOST_REASONS:
            self.report.skipped.append(Skipped("More", "Too many were skipped to list them all."))

    async def add(self, label: str, transcript: Transcript) -> None:
        self.report.branches += len(transcript.branches)
        try:
            if not (transcript.messages or transcript.exact):
                raise InvalidInputError("It has no messages.")
            await self._load(transcript)
            for read_branch in transcript.branches if self._with_branches else ():
                # The store sees where a branch leaves the visible conversation, and forks there.
                if (branch := await asyncio.to_thread(read_branch)).messages:
                    await self._load(branch)
        except UnavailableError:
            raise
        except (ChatStoreError, msgspec.ValidationError, *ARCHIVE_ERRORS, OSError) as error:
            self.skip(Skipped(label, str(error)))

    async def _load(self, transcript: Transcript) -> None:
        """Store a transcript, with the bytes of those attachments that are new to the store."""
        store, files = self._store, {}
        bundle = transcript.exact or await asyncio.to_thread(_checked, transcript)
        missing = await store.archive.missing_files(bundle) if transcript.files else set()
        try:
            for record, opener in transcript.files:
                if record.id in missing and record.id not in files:
                    files[record.id] = await store.begin_upload()
                    await asyncio.to_thread(_fill, files[record.id], opener)
            arrival = await store.archive.load(bundle, files)
        finally:
            for upload in files.values():
                await asyncio.to_thread(upload.discard)
        setattr(self.report, arrival, getattr(self.report, arrival) + 1)


def _checked(transcript: Transcript) -> Bundle:
    """The transcript's records, made JSON-safe and validated."""
    bundle = Bundle(
        conversation=transcript.conversation,
        messages=transcript.messages,
        attachments=[record for record, _ in transcript.files],
    )
    return msgspec.convert(json_safe(bundle), Bundle)


def _fill(upload: Upload, opener: Opener) -> None:
    with opener() as file:
        while chunk := file.read(_CHUNK):
            upload.write(chunk)
    upload.finish()
