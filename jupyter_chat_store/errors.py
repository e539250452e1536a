"""What can go wrong, in the terms that a caller sees: a sentence and a stable code."""


class ChatStoreError(Exception):
    """`str(error)` names the cause, `reason` is a stable code and `status` its HTTP status."""

    status = 500
    reason = "internal_error"

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        if reason:
            self.reason = reason


class InvalidInputError(ChatStoreError):
    status = 400
    reason = "invalid_field"


class NotFoundError(ChatStoreError):
    status = 404
    reason = "not_found"


class ConflictError(ChatStoreError):
    status = 409
    reason = "conflict"


class GoneError(ChatStoreError):
    status = 410
    reason = "message_deleted"


class TooLargeError(ChatStoreError):
    status = 413
    reason = "too_large"


class DamagedError(ChatStoreError):
    """One stored record can't be decoded. It can be deleted, and other records are unaffected."""

    reason = "damaged_record"


class UnavailableError(ChatStoreError):
    """The database can't be used now. The same call may succeed later."""

    status = 503
    reason = "database_unavailable"
