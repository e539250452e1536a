"""Imports files, folders and archives, and accounts for every file in the report."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec

from ..errors import ChatStoreError, InvalidInputError, UnavailableError
from ..formats import chat_file
from ..formats.transcript import Transcript
from ..records import Conversation
from ..store import ChatStore, Remains, Rules, location_of
from ..tag_limit import within_limit
from .loading import Loader
from .memory_budget import MemoryLimit
from .reading import Skipped, is_training_set, readings
from .report import MOST_LISTED, ImportReport, nothing_to_import
from .server_root import ServerRoot
from .sources import ARCHIVE_ERRORS, Member, Source

Progress = Callable[[int, int], None]

# A data set may have any columns, even a title or a date, so its content alone can't always tell.
_TRAINING_NAME = re.compile(r"(^|[-_.])(train|val|valid|validation|eval)($|[-_.\d])", re.IGNORECASE)
_TRAINING_SET = "It looks like a training set, not like chats. To import it, name it on its own."
_DELETED = "It was deleted from the store. To bring it back, name its file on its own."
_EXTRA_TAGS = "Tags beyond the first {:,} (`ChatStore.max_tags`) are kept in `metadata.extra_tags`."
_EXCLUDED = "`ChatCapture.exclude` covers it. To import it, name it on its own."


async def import_path(
    store: ChatStore,
    path: Path,
    *,
    name: str,
    max_bytes: int,
    limit: str,
    with_branches: bool = False,
    progress: Progress = lambda done, total: None,
    dry_run: bool = False,
    root: ServerRoot | None = None,
    memory: MemoryLimit | None = None,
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
        dry_run: Write nothing, and report what the import would do.
        root: The folder under which a `.chat` file keeps its path. By default, the store's root.
        memory: A conversation that needs more memory than this is skipped.

    Returns:
        The report, with the import's `id`.

    Raises:
        InvalidInputError: No conversation could be read, or the archive is damaged.
        TooLargeError: The archive unpacks to more than `max_bytes`.
    """
    run = Import(
        store, name=name, with_branches=with_branches, dry_run=dry_run, root=root, memory=memory
    )
    await run.add(path, name, max_bytes, limit, progress)
    if not run.read:
        raise nothing_to_import(run.report)
    return run.report


class Import:
    """One import, of any number of paths, with one id and one report."""

    def __init__(
        self,
        store: ChatStore,
        *,
        name: str = "",
        with_branches: bool = False,
        dry_run: bool = False,
        root: ServerRoot | None = None,
        memory: MemoryLimit | None = None,
    ) -> None:
        """The arguments are those of `import_path`. `name` is for the list of imports."""
        self.report = ImportReport(dry_run=dry_run)
        self.read = 0
        """How many entries were in a known format, whatever then became of them."""
        self._max_tags = store.max_tags
        self._loader = Loader(store, name, dry_run=dry_run)
        self._memory = memory
        self._with_branches, self._root = with_branches, root or ServerRoot(store.root)

    async def add(
        self, path: Path, name: str, max_bytes: int, limit: str, progress: Progress
    ) -> None:
        """Import a file, a folder or an archive that the user named. See `import_path`."""
        with await asyncio.to_thread(Source, path, name, max_bytes, limit) as source:
            total, done = sum(member.size for member in source.texts), 0
            # These go last in the report, so that they never crowd out a chat that failed.
            without_chats = []
            for member in source.texts:
                reason = await self._add_file(source, member, _shifted(progress, done, total))
                if reason:
                    without_chats.append((member, reason))
                done += member.size
            for shown, reason in await asyncio.to_thread(source.passed_over, without_chats):
                self.report.skip(shown, reason)

    async def add_found(self, file: Path, name: str) -> None:
        """Import a file that a search found, as if it were in a folder."""
        try:
            with await asyncio.to_thread(Source, file, name, 0, "", is_found=True) as source:
                for member in source.texts:
                    if reason := await self._add_file(source, member, lambda done, total: None):
                        self.report.skip(name, reason)
        except OSError as error:
            self.report.skip(name, f"It can't be read: {error.strerror}.")

    async def _add_file(self, source: Source, member: Member, progress: Progress) -> str | None:
        """Import the conversations in one file. If it has none, return the reason to give."""
        path, reason = await asyncio.to_thread(self._examine, source, member)
        if reason:
            return reason
        # A folder is often imported again and again, so it must not undo the user's deletions.
        revives = member.is_asked_for or member.file is None
        rules = Rules(revives, partial(_has_other_file, than=str(member.file)))
        # Until a file has shown a conversation, it may be any JSON. Then it gets only one reason.
        is_chats, refusals, warnings = member.is_asked_for, list[Skipped](), Counter[str]()
        found = readings(
            source.narrowed_to(replace(member, is_asked_for=True)), progress, self._memory
        )
        while item := await asyncio.to_thread(next, found, None):
            label, reading = item
            if isinstance(reading, Skipped):
                refusals.append(reading)
            else:
                is_chats, self.read = True, self.read + 1
            if is_chats:
                for refusal in refusals:
                    self.report.skip(refusal.name, refusal.reason)
                refusals.clear()
            elif len(refusals) >= MOST_LISTED:
                return f"None of its first {MOST_LISTED:,} entries is a chat. {refusals[0].reason}"
            if isinstance(reading, Transcript):
                warnings += await self._add_transcript(label, reading, path, rules)
            elif isinstance(reading, Remains):
                await self._loader.load_remains(reading)
            self.report.id = self._loader.import_id
            del item, reading  # Free this conversation before the next is read.
        for sentence, count in warnings.items():
            self.report.warn(str(member.path), sentence, count)
        if is_chats:
            return None
        return refusals[0].reason if refusals else "It is empty, or holds no conversation."

    def _examine(self, source: Source, member: Member) -> tuple[str | None, str | None]:
        """The path that a `.chat` file is to keep, and any reason to pass the file over."""
        path = self._root.path_of(member.file) if member.file else None
        if path and self._root.excludes(path):
            return None, None if member.is_asked_for else _EXCLUDED
        may_be_data = not member.is_asked_for and member.path.suffix != chat_file.SUFFIX
        if may_be_data and (
            is_training_set(member, self._memory)
            or _is_named_training_set(source, member, self._memory)
        ):
            return path, _TRAINING_SET
        return path, None

    async def _add_transcript(
        self, label: str, transcript: Transcript, path: str | None, rules: Rules
    ) -> Counter[str]:
        """Store a transcript, or report why not. Returns the warnings about what was stored."""
        self.report.branches += len(transcript.branches)
        warnings = Counter[str]()
        try:
            if not (transcript.messages or transcript.exact):
                raise InvalidInputError("It has no messages.")
            if path and transcript.conversation.source == chat_file.SOURCE and not transcript.exact:
                await asyncio.to_thread(self._keep_path, transcript, path)
            await self._load(transcript, rules)
            warnings = Counter(transcript.warnings)
            if not self._with_branches:
                await self._loader.load_hidden_calls(transcript, rules)
            for read_branch in transcript.branches if self._with_branches else ():
                # The store sees where a branch leaves the visible conversation, and forks there.
                if (branch := await asyncio.to_thread(read_branch)).messages:
                    await self._load(branch, rules, label)
                    warnings |= branch.warnings  # It repeats those of the messages that it shares.
        except UnavailableError:
            raise
        except (ChatStoreError, msgspec.ValidationError, *ARCHIVE_ERRORS, OSError) as error:
            self.report.skip(label, str(error))
        return warnings

    async def _load(self, transcript: Transcript, rules: Rules, branch_of: str = "") -> None:
        if len(transcript.conversation.tags) > self._max_tags and not transcript.exact:
            transcript.conversation = within_limit(transcript.conversation, self._max_tags)
            transcript.warnings[_EXTRA_TAGS.format(self._max_tags)] += 1
        result = await self._loader.load(transcript, rules)
        if result != "deleted":
            setattr(self.report, result, getattr(self.report, result) + 1)
        elif branch_of:
            self.report.skip(f"A branch of {branch_of}", _DELETED)
        else:
            raise InvalidInputError(_DELETED)

    def _keep_path(self, transcript: Transcript, path: str) -> None:
        transcript.conversation.root, transcript.conversation.path = self._root.folder, path
        # As in capture: a reference to an excluded file can hold text that was selected in it.
        for message in transcript.messages:
            message.references = [
                one for one in message.references if not self._root.excludes(str(one.get("value")))
            ]


def _is_named_training_set(source: Source, member: Member, memory: MemoryLimit | None) -> bool:
    """Whether a file is named like a part of a data set, and begins with several conversations."""
    if not _TRAINING_NAME.search(member.path.stem):
        return False
    first = islice(readings(source.narrowed_to(member), lambda done, total: None, memory), 5)
    return sum(isinstance(reading, Transcript) for _, reading in first) > 1


def _has_other_file(conversation: Conversation, than: str) -> bool:
    place = location_of(conversation)
    is_there = chat_file.state_of(place, conversation.host_id) != "absent"
    return is_there and not chat_file.is_same_file(place, than)


def _shifted(progress: Progress, start: int, total: int) -> Progress:
    """Turn the progress within one file into that of the whole import."""
    return lambda done, _: progress(start + done, total)
