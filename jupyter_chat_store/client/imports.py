"""What the client's methods for importing return."""

from datetime import datetime

from msgspec import Struct


class Skipped(Struct):
    """Something in a file that was not imported.

    Attributes:
        name: The file, and the entry in it.
        reason: Why it was left out, as a sentence.
    """

    name: str | None = None
    reason: str = ""


class Warned(Struct):
    """Something in a file that was imported but not understood.

    Attributes:
        name: The file.
        reason: What it was, as a sentence.
        count: How often the file has it.
    """

    name: str = ""
    reason: str = ""
    count: int = 1


class ImportReport(Struct):
    """What `Store.import_file()` did.

    Attributes:
        imported: How many conversations were new.
        updated: How many were stored already, and gained messages.
        unchanged: How many were stored already, and had nothing new.
        branches: How many hidden branches the file has, whether they were imported or not.
        skipped: What was not imported. The list is cut short after 1,000 entries.
        skipped_count: How many were skipped in all.
        warnings: What was imported but not understood. It is cut short in the same way.
        warning_count: How many such things there were in all.
        id: The id for `Store.undo_import()`. It is None in a dry run.
        dry_run: Whether this only says what would happen.
        timed_out: Whether `Store.import_discovered()` ran out of time, and may have missed files.
    """

    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    branches: int = 0
    skipped: list[Skipped] = []
    skipped_count: int = 0
    warnings: list[Warned] = []
    warning_count: int = 0
    id: str | None = None
    dry_run: bool = False
    timed_out: bool = False


class ImportRecord(Struct):
    """An import that can be undone.

    Attributes:
        id: The id for `Store.undo_import()`.
        name: The file or folder that was imported.
        created_at: When the import began.
        imported: How many conversations it created.
        updated: How many it added to.
    """

    id: str
    name: str
    created_at: datetime
    imported: int = 0
    updated: int = 0


class Imports(Struct):
    """The server's answer to `Store.imports()`."""

    imports: list[ImportRecord]


class Kept(Struct):
    """A conversation that was left as it is, because it has gone on since the import."""

    id: str
    title: str | None = None


class UndoReport(Struct):
    """What `Store.undo_import()` did.

    Attributes:
        removed: How many conversations were removed.
        reverted: How many were there before the import, and have lost what it added to them.
        kept: The conversations that were left as they are.
    """

    removed: int = 0
    reverted: int = 0
    kept: list[Kept] = []
