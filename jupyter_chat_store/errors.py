"""The errors that callers see. Each has a sentence for people and a stable code for programs."""


class ChatStoreError(Exception):
    """The base of all our errors.

    `str(error)` names the cause, `reason` is a stable code, and `status` is the HTTP status that a
    route answers with.
    """

    status = 500
    reason = "internal_error"

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        if reason:
            self.reason = reason


class InvalidInputError(ChatStoreError):
    """A field, an argument or a file is not valid. The message names it."""

    status = 400
    reason = "invalid_field"


class NotFoundError(ChatStoreError):
    """There is no conversation, message or attachment with the given id."""

    status = 404
    reason = "not_found"


class ConflictError(ChatStoreError):
    """The request doesn't fit what is stored, as when an id is taken by other content."""

    status = 409
    reason = "conflict"


class GoneError(ChatStoreError):
    """The message was deleted, and can't be changed or added again."""

    status = 410
    reason = "message_deleted"


class TooLargeError(ChatStoreError):
    """The request is over one of the server's limits. The message names the limit."""

    status = 413
    reason = "too_large"


class DamagedError(ChatStoreError):
    """One stored record can't be decoded. It can be deleted, and other records are unaffected."""

    reason = "damaged_record"


class UnavailableError(ChatStoreError):
    """The database can't be used now. The same call may succeed later."""

    status = 503
    reason = "database_unavailable"
