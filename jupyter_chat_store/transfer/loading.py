"""Stores the transcripts of one import, each of them whole or not at all, or rehearses that."""

import asyncio
import hashlib

import msgspec

from ..formats.transcript import Opener, Transcript
from ..jsonsafe import json_safe
from ..store import Bundle, ChatStore, LoadResult, Rehearsal, Remains, Rules, Upload

_CHUNK = 2**20


class Loader:
    """`import_id` is None until something has been loaded, and always in a dry run."""

    def __init__(self, store: ChatStore, name: str, *, dry_run: bool) -> None:
        self.import_id: str | None = None
        self._store, self._name = store, name
        self._rehearsal = Rehearsal() if dry_run else None

    async def load(self, transcript: Transcript, rules: Rules) -> LoadResult:
        """Store a transcript, with the bytes of those attachments that are new to the store."""
        archive, openers = self._store.archive, dict[str, Opener]()
        bundle = transcript.exact or await asyncio.to_thread(_checked, transcript)
        if transcript.files:
            wanted = (await archive.plan(bundle, rules, self._rehearsal)).wanted_files(bundle)
            for record, opener in transcript.files:
                if record.id in wanted:
                    openers.setdefault(record.id, opener)
        if self._rehearsal:
            hashes = {id_: await asyncio.to_thread(_hash, one) for id_, one in openers.items()}
            return await archive.rehearse(bundle, hashes, rules, self._rehearsal)
        files = {}
        try:
            for id_, opener in openers.items():
                files[id_] = await self._store.begin_upload()
                await asyncio.to_thread(_fill, files[id_], opener)
            return await archive.load(bundle, files, rules, await self._begun())
        finally:
            for upload in files.values():
                await asyncio.to_thread(upload.discard)

    async def load_hidden_calls(self, transcript: Transcript, rules: Rules) -> None:
        """Count the model calls of a stored transcript's branches, without storing their text."""
        if transcript.hidden_replies and not self._rehearsal:
            hidden = Transcript(transcript.conversation, transcript.hidden_replies)
            replies = (await asyncio.to_thread(_checked, hidden)).messages
            bundle = await asyncio.to_thread(_checked, transcript)
            await self._store.archive.load_hidden_calls(bundle, replies, rules, await self._begun())

    async def load_remains(self, remains: Remains) -> None:
        if not self._rehearsal:
            await self._store.archive.load_remains(remains, await self._begun())

    async def _begun(self) -> str:
        self.import_id = self.import_id or await self._store.archive.begin_import(self._name)
        return self.import_id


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


def _hash(opener: Opener) -> tuple[str, int]:
    """A file's SHA-256 and its size."""
    digest, size = hashlib.sha256(), 0
    with opener() as file:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
            size += len(chunk)
    return digest.hexdigest(), size
