"""The report of an import, whose lists stay short however many files there were."""

from msgspec import Struct

from ..errors import InvalidInputError
from ..jsonsafe import safe_text
from .reading import Skipped

MOST_LISTED = 1000


class Warned(Struct):
    """Something in a file that was imported but not understood, and how often the file has it."""

    name: str
    reason: str
    count: int = 1


class ImportReport(Struct):
    """What an import did or, in a dry run, would do. The first three figures count conversations.

    `branches` counts hidden branches, whether imported or not. `skipped` and `warnings` are cut
    short after 1,000 entries, but `skipped_count` and `warning_count` count everything. `id` is
    for undoing the import. `timed_out` means that a search for chat files ran out of time.
    """

    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = []
    branches: int = 0
    skipped_count: int = 0
    warnings: list[Warned] = []
    warning_count: int = 0
    id: str | None = None
    dry_run: bool = False
    timed_out: bool = False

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
