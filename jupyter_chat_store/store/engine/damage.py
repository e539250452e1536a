"""Reports damaged rows: those whose record can't be decoded."""

import logging

from ...errors import DamagedError


class DamageLog:
    """Logs each damaged row once, however often it is read."""

    def __init__(self, log: logging.Logger | logging.LoggerAdapter[logging.Logger]) -> None:
        self.seen: set[str] = set()
        """A sentence for each damaged row that has been found."""
        self.conversations: set[str] = set()
        """The ids of the conversations that those rows are in."""
        self._log = log

    def report(self, conversation_id: str, part: str | None = None) -> DamagedError:
        """Log damage to a conversation's record, or to a `part` of it such as `message 'm1'`.

        Returns the error to raise if a caller has asked for that very record.
        """
        row = f"conversation {conversation_id!r}"
        if part:
            row = f"{part} in the {row}"
        found = DamagedError(f"The stored record of the {row} is damaged, and can't be read.")
        if str(found) not in self.seen:
            self.seen.add(str(found))
            self.conversations.add(conversation_id)
            self._log.warning("%s", found)
        return found
