"""The report of an import, whose lists stay short however many files there were."""

from msgspec import Struct

from ..errors import InvalidInputError
from ..jsonsafe import safe_text
from .reading import Skipped

MOST_LISTED = 1000


class Warned(Struct):
    """Something in a file that was imported but not understood, and how often the file has it."""

    name: str
    """The file's name."""
    reason: str
    """What was not understood."""
    count: int = 1
    """How often the file has it."""


class ImportReport(Struct):
    """What an import did or, in a dry run, would do."""

    imported: int = 0
    """How many conversations were new."""
    updated: int = 0
    """How many conversations were already stored, and were brought up to date."""
    unchanged: int = 0
    """How many conversations were already stored, and were left as they are."""
    skipped: list[Skipped] = []
    """What was not imported. The list is cut short after 1,000 entries."""
    branches: int = 0
    """How many hidden branches were found, whether or not they were imported."""
    skipped_count: int = 0
    """How many things were not imported, including any that `skipped` leaves out."""
    warnings: list[Warned] = []
    """What was imported but not understood. The list is cut short after 1,000 entries."""
    warning_count: int = 0
    """The sum of the warnings' counts, including any that `warnings` leaves out."""
    id: str | None = None
    """The id by which to undo the import. Null if nothing was stored."""
    dry_run: bool = False
    """Whether this was only a trial, which stored nothing."""
    timed_out: bool = False
    """Whether the search for chat files ran out of time, so that there may be more."""

    def skip(self, name: str, reason: str) -> None:
        self.skipped_count += 1
        if self.skipped_count <= MOST_LISTED:
            self.skipped.append(Skipped(safe_text(name), safe_text(reason)))
        else:
            more = f"The list is cut short: {self.skipped_count - MOST_LISTED:,} more were skipped."
            self.skipped[MOST_LISTED:] = [Skipped("More", more)]

    def warn(self, name: str, reason: str, count: int) -> None:
        self.warning_count += count
        if len(self.warnings) < MOST_LISTED:
            self.warnings.append(Warned(safe_text(name), safe_text(reason), count))
        elif len(self.warnings) == MOST_LISTED:
            self.warnings.append(Warned("More", "The list is cut short here.", count))
        else:
            self.warnings[-1].count += count


def nothing_to_import(report: ImportReport) -> InvalidInputError:
    """The error for an import in which no conversation could be read."""
    cause = "".join(f" {first.name}: {first.reason}" for first in report.skipped[:1])
    if report.skipped_count > 1:
        cause += f" {report.skipped_count - 1:,} more could not be read either."
    cause = cause or " It is empty, or holds no chat files."
    return InvalidInputError(f"No conversation could be read.{cause}", "nothing_to_import")
