"""Prints results. Stored text is escaped, so it can't act on a terminal or a spreadsheet."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

import msgspec
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The last four signs are the full-width forms of the first four.
_FORMULA = re.compile(r"^(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_WIDTH_IN_A_PIPE = 200


def harmless(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def plain(value: object) -> str:
    """Format a value as safe text on one line. An unknown figure becomes a dash."""
    if isinstance(value, datetime):
        return (
            f"{value.astimezone():%Y-%m-%d %H:%M}" if 1 < value.year < 9999 else str(value.date())
        )
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.4f}"
    return "-" if value is None else harmless(" ".join(str(value).split()))


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Leave a closed pipe to `main`. Rich would exit with status 1."""
        raise BrokenPipeError


def console() -> Console:
    width = None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
    return _Console(markup=False, highlight=False, emoji=False, width=width)


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], if_empty: str) -> None:
    """Print rows as a table. Ids are never wrapped, so that they can be copied."""
    found = list(rows)
    if not found:
        if if_empty:
            print(if_empty)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, heading in enumerate(headings):
        is_figure = any(isinstance(row[number], int | float) for row in found)
        table.add_column(
            heading,
            justify="right" if is_figure else "left",
            no_wrap=heading in ("ID", "Conversation"),
            overflow="fold",
        )
    for row in found:
        table.add_row(*(cell if isinstance(cell, Text) else Text(plain(cell)) for cell in row))
    console().print(table)


def print_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write = csv_writer()
    for row in (headings, *rows):
        write(row)


def csv_writer() -> Callable[[Iterable[object]], None]:
    """A function that prints one row of CSV. In a file or a pipe, that is always UTF-8."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    return lambda row: writer.writerow(map(_cell, row))


def _cell(value: object) -> object:
    """Format a CSV cell, escaping text that a spreadsheet would take for a formula."""
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    return _FORMULA.sub("'", harmless(value)) if isinstance(value, str) else value


@contextmanager
def progress_bar(label: str, *, hidden: bool = False) -> Iterator[Callable[[int, int], None]]:
    errors = Console(stderr=True)
    with Progress(console=errors, transient=True, disable=hidden or not errors.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
