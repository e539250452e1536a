"""Gives search entries their stems, as a second step after `indexing.py`.

A trigger sets a conversation's `unstemmed` column to "recent" whenever the first step has worked on
it, so this step also follows what release 0.1.0 indexes. The upgrade from that release sets it to
"backlog", which no search waits for.

An entry's stems also cover its *file text*, which only a best-match search sees: the names and the
text of a message's attachments, or for a title, the path of the conversation's file. If there is
file text but no entry, this step adds an entry without words.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import and_, bindparam, select

from ...records import Message
from ..attachments.text import may_be_text
from ..conversations import conversations, rows, totals
from ..engine.prepared import Among, Prepared, Utf8, numbers
from ..engine.schema import conversations as table
from ..engine.schema import messages, search_entries, search_stems
from ..engine.sql_runner import CONVERSATION, insert_into, mine, within
from ..engine.transaction import Transaction, encode
from . import indexing
from .stems import count_stems
from .texts import RECALL_NOTICE_START, RECALL_TOOLS
from .words import to_index

Queue = Literal["recent", "backlog"]

BATCH = 50
"""The most messages that are stemmed in one commit."""
FILES_PER_MESSAGE = 8
"""The text of a message's further attachments is not searched."""
PATH = -1
"""The `seq` of the entry for a conversation's path, if it has no entry for a title."""

_FILE_TEXT_PER_BATCH = 500_000
_NO_WORDS = to_index("")
_SIGNS_OF_RECALL = [to_index(text) for text in (*RECALL_TOOLS, RECALL_NOTICE_START)]

_c, _m, _e, _s = table.c, messages.c, search_entries.c, search_stems.c
_ITS_ENTRY = and_(_e.owner == _m.owner, _e.conversation_id == _m.conversation_id, _e.seq == _m.seq)
_ITS_STEMS = and_(_s.owner == _e.owner, _s.doc == _e.doc)
_WAITING = Prepared(
    select(_c.id, _c.stemmed_version, _c.indexed_version)
    .where(mine(table), _c.unstemmed == bindparam("queue"), _c.id > bindparam("after"))
    .order_by(_c.id)
    .limit(bindparam("limit"))
)
_UNSTEMMED = Prepared(
    select(_m.seq, _m.version, _m.role, _m.has_files, _e.doc, Utf8(_e.words))
    .select_from(messages.outerjoin(search_entries, _ITS_ENTRY).outerjoin(search_stems, _ITS_STEMS))
    .where(within(messages), _m.version > bindparam("since"), _m.version <= bindparam("upto"))
    .where(_s.doc.is_(None))
    .order_by(_m.version)
)
_THIS_RECORD = select(Utf8(_m.record)).where(within(messages), _m.seq == bindparam("seq"))
_RECORD = Prepared(_THIS_RECORD)
_RECORD_WITH_FILES = Prepared(_THIS_RECORD.where(_m.has_files))
_HEADINGS = Prepared(
    select(_e.seq, _e.doc, Utf8(_e.words), _s.doc, Utf8(_s.file_text))
    .outerjoin_from(search_entries, search_stems, _ITS_STEMS)
    .where(within(search_entries), _e.seq <= indexing.TITLE)
)
_FORGET = Prepared(search_entries.delete().where(mine(search_entries), _e.doc == bindparam("doc")))
_ADMIT_TO_INDEX = Prepared(
    search_entries.update()
    .where(mine(search_entries), Among(_e.doc, bindparam("docs")), _e.outside_index.is_not(None))
    .values(outside_index=None)
)
_NOTE = Prepared(table.update().where(mine(table), _c.id == CONVERSATION))


@dataclass
class Progress:
    """How far `catch_up` has come."""

    after: str
    """The conversations up to this id are done. Pass it to the next call."""
    is_done: bool = False
    blocked: str | None = None
    """The id of the conversation that can't go on without the `wanted` attachments."""
    wanted: list[str] = field(default_factory=list)
    """The hashes of the attachments whose text the next call needs."""
    large: indexing.LargeMessage | None = None
    """A message that must be stemmed by `large_messages.py` before the next call."""


def is_waiting(tx: Transaction, queue: Queue) -> bool:
    """Whether any conversation is in the queue."""
    return bool(tx.execute_prepared(_WAITING, queue=queue, after="", limit=1).fetchall())


def postpone(tx: Transaction, conversation_id: str) -> None:
    """Move a conversation to the backlog, so that searches don't wait for it."""
    tx.execute_prepared(_NOTE, conversation_id, unstemmed="backlog")


def admit_to_index(tx: Transaction, docs: list[int]) -> None:
    """Put those of the entries that are older than PostgreSQL's word index into it."""
    tx.execute_prepared(_ADMIT_TO_INDEX, docs=numbers(docs))


def stems_columns(words: str, file_text: str) -> dict[str, Any]:
    """An entry's row of `search_stems`, without its `doc`."""
    counted = count_stems(words + to_index(file_text)[1:])
    return {**counted._asdict(), "file_text": encode(file_text) if file_text else None}


def catch_up(tx: Transaction, queue: Queue, after: str, texts: Mapping[str, str]) -> Progress:
    """Stem one batch of a queue's entries, from the conversations whose id is above `after`.

    Reading an attachment could hold up other writes. So the batch ends at a message that needs
    one, unless `texts` has its masked text by its hash.
    """
    batch, progress = _Batch(tx, texts), Progress(after)
    waiting = tx.execute_prepared(_WAITING, queue=queue, after=after, limit=BATCH).fetchall()
    for conversation_id, stemmed, indexed in waiting:
        upto = batch.add_messages(conversation_id, stemmed or 0, indexed)
        if batch.wanted or batch.large or (batch.room <= 0 and upto < indexed):
            tx.execute_prepared(_NOTE, conversation_id, stemmed_version=upto)
            progress.blocked, progress.wanted = conversation_id, batch.wanted
            progress.large = batch.large
            break
        batch.add_heading(conversation_id)
        tx.execute_prepared(_NOTE, conversation_id, stemmed_version=upto, unstemmed=None)
        progress.after = conversation_id
    else:
        progress.is_done = len(waiting) < BATCH
    batch.write()
    return progress


class _Batch:
    """Gathers the stems that one commit adds."""

    def __init__(self, tx: Transaction, texts: Mapping[str, str]) -> None:
        self.room: float = BATCH
        self.wanted: list[str] = []
        self.large: indexing.LargeMessage | None = None
        self._tx, self._texts = tx, texts
        self._file_room = _FILE_TEXT_PER_BATCH
        self._entries: list[tuple[indexing.Entry, str]] = []
        """Each entry with its file text. An entry without a `doc` is not stored yet."""

    def add_messages(self, conversation_id: str, since: int, indexed: int) -> int:
        """Add the messages that changed after the version `since`. Returns the version reached."""
        upto, self.room, large = indexing.fit_until_large(
            self._tx, conversation_id, since, self.room, indexing.LARGE_MESSAGE
        )
        upto = min(upto, indexed)
        found = self._tx.execute_prepared(_UNSTEMMED, conversation_id, since=since, upto=upto)
        for seq, version, role, has_files, doc, stored_words in found.fetchall():
            entry = None if doc is None else _stored_entry(doc, stored_words)
            file_text = ""
            if has_files or (entry and may_quote_chats(role, entry["words"])):
                [(record,)] = self._tx.execute_prepared(_RECORD, conversation_id, seq=seq)
                message = rows.decode(self._tx, conversation_id, seq, record)
                if message and message.status != "streaming":
                    file_text = self._file_text(message)
                    if self.wanted:
                        return int(version) - 1
                    entry = self._checked(entry, message, len(record), bool(file_text))
            if entry:
                self._entries.append((entry, file_text))
        if large and large.version <= indexed:
            self._stop_at(large)
        return upto

    def add_heading(self, conversation_id: str) -> None:
        """Add the stems of the conversation's title and path, if either has changed."""
        tx = self._tx
        record = conversations.get(tx, conversation_id)
        path = record.path or ""
        held = {seq: rest for seq, *rest in tx.execute_prepared(_HEADINGS, conversation_id)}
        if indexing.TITLE in held and PATH in held:
            tx.execute_prepared(_FORGET, doc=held.pop(PATH)[0])
        for seq, (doc, words, has_stems, file_text) in held.items():
            if has_stems and file_text == (encode(path).encode() if path else None):
                return
            if seq == indexing.TITLE:
                this = search_stems.delete().where(mine(search_stems), _s.doc == doc)
                tx.execute(this)
                self._entries.append((_stored_entry(doc, words), path))
                return
            tx.execute_prepared(_FORGET, doc=doc)
        if path:
            self._entries.append((indexing.heading_entry(record, PATH, ""), path))

    def write(self) -> None:
        tx = self._tx
        docs = [entry["doc"] for entry, _ in self._entries if "doc" in entry]
        admit_to_index(tx, docs)
        if new := [entry for entry, _ in self._entries if "doc" not in entry]:
            indexing.add(tx, new)
        added = [_stems_row(*each) for each in sorted(self._entries, key=lambda e: e[0]["doc"])]
        for row in added:
            tx.execute_later(insert_into(search_stems), **row)
        tx.context.search_engine.add_stems(tx, added)

    def _stop_at(self, large: indexing.LargeMessage) -> None:
        """Set `large`, or first `wanted` if the text of its attachments is lacking."""
        tx, file_text = self._tx, ""
        for (record,) in tx.execute_prepared(
            _RECORD_WITH_FILES, large.conversation_id, seq=large.seq
        ).fetchall():
            if message := rows.decode(tx, large.conversation_id, large.seq, record):
                file_text = self._file_text(message)
        if not self.wanted:
            self.large = large._replace(file_text=file_text)

    def _file_text(self, message: Message) -> str:
        """The names and text of the message's attachments. Sets `wanted` if any text is lacking."""
        hashes = [each.sha256 for each in message.attachments if may_be_text(each)]
        hashes = list(dict.fromkeys(hashes))[:FILES_PER_MESSAGE]
        if hashes and (self._file_room <= 0 or not self._texts.keys() >= set(hashes)):
            self.wanted = hashes
            return ""
        names = [each.name for each in message.attachments]
        text = totals.without_inline_data(
            "\n".join([*names, *map(self._texts.__getitem__, hashes)])
        )
        self._file_room -= len(text)
        return text

    def _checked(
        self, entry: indexing.Entry | None, message: Message, size: int, has_file_text: bool
    ) -> indexing.Entry | None:
        """The entry that the message should have. It replaces `entry` if their words differ."""
        right = indexing.message_entry(self._tx, message, size)
        if entry and entry["words"] == right["words"]:
            return entry
        if entry:
            self._tx.execute_prepared(_FORGET, doc=entry["doc"])
        return right if has_file_text or right["words"] != _NO_WORDS else None


def _stored_entry(doc: int, words: bytes) -> indexing.Entry:
    return {"doc": doc, "words": words.decode(errors="replace")}


def may_quote_chats(role: str, words: str) -> bool:
    """Whether an entry may hold a recall tool's results, as it does if release 0.1.0 made it."""
    return role == "tool" or any(sign in words for sign in _SIGNS_OF_RECALL)


def _stems_row(entry: indexing.Entry, file_text: str) -> dict[str, Any]:
    return {"doc": entry["doc"], **stems_columns(entry["words"], file_text)}
