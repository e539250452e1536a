"""The reason that is given for a file in no known format: what it looks like, and what we read."""

from typing import Any

from ..formats import FORMAT_NAMES
from ..jsonsafe import safe_text
from ..providers.payload import Payload

KNOWN_FORMATS = (
    f"These formats can be imported: {', '.join(FORMAT_NAMES[:-1])} and {FORMAT_NAMES[-1]}."
)
_MOST_KEYS = 8

# Files that people may bring, by a key that their JSON has or by how their text begins.
_BY_KEY = {
    "nbformat": "a Jupyter notebook",
    "chunkedPrompt": "a prompt from Google AI Studio",
    "preferred_output": "an example for preference tuning",
    "choices": "a single response from a model",
    "candidates": "a single response from a model",
}
_BY_START = {
    "<": "HTML or XML",
    "%PDF": "a PDF",
    "SQLite format": "an SQLite database",
    "# ": "Markdown",
    "\x1f": "a gzip archive, which must be unpacked first",
}


def of_entry(entry: Any) -> str:
    """The reason for a JSON value that no reader claims."""
    kind = _describe(Payload(entry))
    return safe_text(
        f"It looks like {kind}. That is not a conversation in a known format. {KNOWN_FORMATS}"
    )


def of_text(start: str, problem: str) -> str:
    """The reason for a file that begins with `start`, and is not JSON because of `problem`."""
    kinds = (kind for prefix, kind in _BY_START.items() if start.startswith(prefix))
    kind = next(kinds, "binary data" if "\0" in start else "plain text")
    return f"It looks like {kind}. {problem} {KNOWN_FORMATS}"


def of_near_miss(problem: str) -> str:
    """The reason for an entry that resembles a known format, but is not in it."""
    return f"{problem} {KNOWN_FORMATS}"


def _describe(entry: Payload) -> str:
    if not isinstance(entry.value, dict):
        return "a plain JSON value, such as a number or a text"
    if kind := next((kind for key, kind in _BY_KEY.items() if key in entry), None):
        return kind
    if isinstance(first := entry.get("messages.0"), dict):
        return f"a list of messages with {_keys(first)}"
    return f"a JSON object with {_keys(entry.value)}"


def _keys(fields: dict[str, Any]) -> str:
    shown = ", ".join(repr(key[:40]) for key in list(fields)[:_MOST_KEYS])
    more = " and more" if len(fields) > _MOST_KEYS else ""
    return f"the keys {shown}{more}" if fields else "no keys"
