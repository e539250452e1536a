"""What a commit tells telemetry: how long it took, and the calls and ratings that it stored."""

from typing import NamedTuple

from ...records import Feedback, Generation


class StoredCall(NamedTuple):
    """A model call that was stored, for the first time or with other figures than before."""

    conversation_id: str
    message_id: str
    call: Generation
    is_new: bool
    """Whether the ledger had no row for it, under any id."""
    earlier_id: str
    """The id under which it may have been reported before. That is usually its own."""
    has_failed: bool
    is_running: bool
    """Whether its reply is still streaming, and the call has no end yet."""
    is_from_listener: bool
    """Whether a listener heard it. Such a call is stored again if another listener adds to it."""


class StoredRating(NamedTuple):
    """Feedback that was given, changed or, if `feedback` is None, removed."""

    conversation_id: str
    message_id: str
    call: Generation | None
    """The call that wrote the rated message, if there is one."""
    feedback: Feedback | None
    earlier_rating: int | None


Activity = StoredCall | StoredRating


class Commit(NamedTuple):
    """A commit that succeeded."""

    seconds: float
    """How long it took, with any wait for the database's lock."""
    history_id: str
    """Identifies the database and the owner. A call's id is unique only within one history."""
    activity: list[Activity]
