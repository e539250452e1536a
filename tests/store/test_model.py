"""Random work against the real store and a plain model of it, which must always agree."""

import asyncio
import copy
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from jupyter_chat_store.errors import ConflictError, GoneError
from jupyter_chat_store.store import ChatStore
from tests.support import bytes_in

WORDS = ["ant", "bee", "cow", "doe"]
texts = st.lists(st.sampled_from(WORDS), max_size=3).map(
    lambda words: "".join(f" {w}" for w in words)
)
tokens = st.lists(st.none() | st.integers(0, 9), max_size=2)
picks = st.integers(0, 99)


@dataclass
class Said:
    id: str
    body: str
    status: str
    calls: list
    deltas: int = 0
    deleted: bool = False
    revisions: list = field(default_factory=list)


class Machine(RuleBasedStateMachine):
    def __init__(self, url):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.url = url or f"sqlite:///{self.folder.name}/chat.sqlite"
        self.runner = asyncio.Runner()
        self.run = self.runner.run
        self.ids = (f"id{n}" for n in count())
        self.chats, self.spent = {}, []
        self.open()
        self.create()

    def open(self):
        self.store = ChatStore(db_url=self.url, attachments_url=self.folder.name)

    def teardown(self):
        self.run(self.store.close())
        self.runner.close()
        self.folder.cleanup()

    def chat(self, pick):
        return list(self.chats)[pick % len(self.chats)]

    def message(self, pick):
        everything = [(chat, said) for chat, messages in self.chats.items() for said in messages]
        return everything[pick % len(everything)]

    has_messages = precondition(lambda self: any(self.chats.values()))

    @rule()
    def create(self):
        self.chats[chat := next(self.ids)] = []
        self.run(self.store.create_conversation({"id": chat}))

    @rule(
        pick=picks, batch=st.lists(st.tuples(texts, st.booleans(), tokens), min_size=1, max_size=3)
    )
    def append(self, pick, batch):
        new = [Said(next(self.ids), t, "streaming" if s else "complete", c) for t, s, c in batch]
        requests = [
            {
                "id": said.id,
                "role": "user",
                "body": f"mark{said.id}x{said.body}",
                "status": said.status,
            }
            | {"generations": [{"input_tokens": n, "output_tokens": n} for n in said.calls]}
            for said in new
        ]
        for is_first in (True, False):
            assert self.run(self.store.add_messages(self.chat(pick), requests))[1] == is_first
        for said, request in zip(new, requests, strict=True):
            said.body = request["body"]
            self.spent += said.calls
        self.chats[self.chat(pick)] += new

    @has_messages
    @rule(pick=picks, text=texts, skew=st.sampled_from([0, 0, -1, 1]))
    def delta(self, pick, text, skew):
        chat, said = self.message(pick)
        index = max(said.deltas + skew, 0)
        sending = self.store.append_delta(chat, said.id, {"index": index, "text": text})
        if (
            said.deleted
            or index > said.deltas
            or (index == said.deltas and said.status == "complete")
        ):
            with pytest.raises(GoneError if said.deleted else ConflictError):
                self.run(sending)
            return
        self.run(sending)
        if index == said.deltas:
            said.body, said.status, said.deltas = said.body + text, "streaming", index + 1

    @has_messages
    @rule(pick=picks, body=texts)
    def edit_and_finish(self, pick, body):
        chat, said = self.message(pick)
        if not said.deleted:
            self.run(self.store.update_message(chat, said.id, {"body": body, "status": "complete"}))
            said.revisions += [said.body] * (said.status != "streaming" and body != said.body)
            said.body, said.status = body, "complete"
            assert [
                r.body for r in self.run(self.store.list_revisions(chat, said.id))
            ] == said.revisions

    @has_messages
    @rule(pick=picks)
    def delete_message(self, pick):
        chat, said = self.message(pick)
        self.run(self.store.delete_message(chat, said.id))
        said.deleted = True

    @precondition(lambda self: len(self.chats) > 1)
    @rule(pick=picks)
    def delete_conversation(self, pick):
        self.run(self.store.delete_conversation(self.chat(pick)))
        del self.chats[self.chat(pick)]

    @has_messages
    @rule(pick=picks)
    def fork(self, pick):
        chat, said = self.message(pick)
        if not said.deleted:
            fork, _ = self.run(self.store.fork(chat, {"through": said.id}))
            shared = self.chats[chat][: self.chats[chat].index(said) + 1]
            self.chats[fork.id] = copy.deepcopy([m for m in shared if not m.deleted])
            self.interrupt(self.chats[fork.id])

    @rule()
    def restart(self):
        self.run(self.store.close())
        live = {m.id for messages in self.chats.values() for m in messages if not m.deleted}
        files = bytes_in(Path(self.folder.name))
        erased = {f"id{n}" for n in range(int(next(self.ids)[2:]))} - live
        assert [id_ for id_ in erased if f"mark{id_}x".encode() in files] == []
        self.open()
        for messages in self.chats.values():
            self.interrupt(messages)

    def interrupt(self, messages):
        for said in messages:
            said.status = said.status.replace("streaming", "interrupted")

    @invariant()
    def pages_agree(self):
        for chat, messages in self.chats.items():
            page, found = self.run(self.store.list_messages(chat, limit=3)), []
            while (found := page.messages + found) and page.has_more:
                page = self.run(self.store.list_messages(chat, limit=3, before=found[0].seq))
            wanted = [
                (n + 1, m.id, m.body, m.status) for n, m in enumerate(messages) if not m.deleted
            ]
            assert [(m.seq, m.id, m.body, m.status) for m in found] == wanted

    @invariant()
    def totals_agree(self):
        def totals(calls):
            known = [n for n in calls if n is not None]
            return sum(known) if known else None, len(calls), len(calls) - len(known)

        def reported(usage):
            return usage.input_tokens, usage.calls, usage.calls_without_usage

        assert reported(self.run(self.store.usage()).total) == totals(self.spent)
        listed = {c.id: c for c in self.run(self.store.list_conversations(limit=999)).conversations}
        assert listed.keys() == self.chats.keys()
        for chat, messages in self.chats.items():
            live = [m for m in messages if not m.deleted]
            assert listed[chat].message_count == len(live)
            assert reported(listed[chat].usage) == totals([n for m in live for n in m.calls])

    @rule(words=st.sets(st.sampled_from(WORDS), min_size=1, max_size=2))
    def search(self, words):
        results = self.run(self.store.search(" ".join(sorted(words)), limit=999)).results
        assert sorted((r.conversation_id, r.message_id) for r in results) == sorted(
            (chat, m.id)
            for chat, messages in self.chats.items()
            for m in messages
            if not m.deleted and m.status != "streaming" and words <= set(m.body.split())
        )


@pytest.mark.slow
def test_the_store_agrees_with_a_plain_model(db_url, database, request):
    new_url = request.getfixturevalue("new_users_url") if database == "postgresql" else str
    run_state_machine_as_test(
        lambda: Machine(new_url()), settings=settings(max_examples=20, stateful_step_count=40)
    )
