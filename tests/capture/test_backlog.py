"""The changes that wait for the database: their order, and which of them are dropped."""

from operator import length_hint

import pytest

from jupyter_chat_store import Generation, Message
from jupyter_chat_store.capture.backlog import CHANGES_PER_WRITE, Backlog
from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store import Outcome, Seen


@pytest.fixture
def losses():
    return []


@pytest.fixture
def backlog(losses):
    return Backlog(3, losses.append)


def seen(id_, body="", status="complete"):
    return Seen(Message(id=id_, role="assistant", body=body, status=status))


def outcome(id_, calls=1, unseen=None):
    return Outcome(id_, "complete", [Generation()] * calls, [], None, None, unseen)


def add(backlog, *changes):
    for change in changes:
        backlog.add(change)
    return list(changes)


def test_a_chunk_replaces_only_the_queued_text_of_its_own_message(backlog):
    chunks = [seen(id_, body, "streaming") for id_, body in ("a1", "b1", "a2")]
    add(backlog, *chunks)
    assert list(backlog) == [chunks[2], chunks[1]]


def test_an_outcome_replaces_an_earlier_one_unless_that_one_adds_the_message(backlog):
    adding = outcome("a", unseen=seen("a").message)
    *_, newest = add(backlog, adding, outcome("a", calls=2), outcome("a", calls=3))
    assert list(backlog) == [adding, newest]


def test_a_full_backlog_drops_messages_and_then_the_oldest_outcomes(backlog, losses):
    changes = add(backlog, outcome("a", calls=2), seen("m"), *map(outcome, "bcd"))
    assert (list(backlog), backlog.overflowed, sum(losses)) == (changes[2:], True, 2)


def test_a_write_that_meets_an_outage_goes_back_to_the_front(backlog, losses):
    first, second = outcome("a"), seen("b")

    def write():
        with backlog.taking() as taken:
            backlog.add(second)
            assert (taken, list(backlog)) == ([first], [first, second])
            raise UnavailableError("The database is locked.")

    backlog.add(first)
    with pytest.raises(UnavailableError):
        write()
    assert (list(backlog), sum(losses)) == ([first, second], 0)


def test_a_write_that_can_never_work_is_dropped_and_its_calls_are_counted(backlog, losses):
    backlog.add(outcome("a", calls=2))
    with pytest.raises(KeyError), backlog.taking():
        raise KeyError
    assert (list(backlog), sum(losses)) == ([], 2)


def test_a_long_history_is_written_in_parts_and_before_any_newer_change(backlog):
    history = [seen(f"m{n}") for n in range(CHANGES_PER_WRITE + 1)]
    newer = add(backlog, seen("newer"))
    backlog.begin_with(history)
    for part in (history[:-1], history[-1:] + newer):
        with backlog.taking() as taken:
            assert taken == part
    assert len(backlog) == 0


def test_a_lazy_history_is_read_only_as_far_as_it_is_needed(backlog):
    history = [seen(f"m{n}") for n in range(2 * CHANGES_PER_WRITE + 1)]
    unread = iter(history)
    backlog.begin_lazily(unread, len(history))
    newer = add(backlog, seen("newer"))
    with pytest.raises(UnavailableError), backlog.taking():
        raise UnavailableError("down")
    with backlog.taking() as taken:
        assert taken == history[:CHANGES_PER_WRITE]
    assert length_hint(unread) == len(backlog) - 1 == CHANGES_PER_WRITE + 1
    assert list(backlog) == history[CHANGES_PER_WRITE:] + newer
