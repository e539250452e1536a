"""Turns the markers in ChatGPT's replies into plain text and Markdown links.

A marker is U+E200, a kind such as `cite` or `entity`, arguments that each follow a U+E202, and then
U+E201. Older replies have markers such as 【11†source】 instead.
"""

import json
import re
from typing import NamedTuple

from ...providers.payload import Payload
from ...records import JsonObject

_MARKER = re.compile(
    r"(?P<space> ?)(?P<marker>"
    r"\ue200(?P<kind>\w+)(?P<arguments>\ue202[^\ue200\ue201]*)?\ue201"
    # A reply can be cut in the middle of a marker, and may then have been continued.
    r"|\ue200\w*(?:\ue202[^\ue200\ue201\n]*+)?(?=\s*\Z)|\ue200\w+(?:\ue202\w*)+"
    r"|【(?:[\w:]{1,40}|F:[^【】†\n]{1,300})†[^【】\n]{0,200}】"
    r"|&#8203;``【oaicite:\d+】``&#8203;|【oaicite:\d+】"
    r"|\u200b?:contentReference\[oaicite:\d+\]\{index=\d+\})"
)
# Two of these wrap text that stays, and the others are left over from a broken marker.
_STRAY = re.compile(r"[\ue200-\ue206]")
# These kinds only point at sources or pictures, so the text is whole without them.
_POINTERS = (None, "cite", "filecite", "memcite", "navlist", "filenavlist", "i", "image_group")


class CleanText(NamedTuple):
    """A reply's text without its markers."""

    text: str
    sources: list[JsonObject]
    """The web pages that it cites."""
    unknown_markers: list[str]
    """The markers that were removed though they may have stood for something to read."""


def without_markers(text: str, metadata: Payload) -> CleanText:
    """Replace each marker in a text with the words or the link that it stands for.

    Args:
        text: The text, as it is in the export.
        metadata: The message's `metadata`, which says what some of the markers stand for.
    """
    references = metadata.items("content_references")
    replacements = {found.text("matched_text"): found.text("alt") for found in references}
    sources = [source for found in references for source in (found, *found.items("items"))]
    sources += [Payload(found.get("metadata")) for found in metadata.items("citations")]
    by_position = {found.count("start_ix"): found for found in metadata.items("citations")}
    unknown = []

    def replace(found: re.Match[str]) -> str:
        kind, arguments = found["kind"], (found["arguments"] or "")[1:]
        if words := replacements.get(found["marker"]) or _own_words(kind or "", arguments):
            return found["space"] + words
        cited = by_position.get(found.start("marker"), Payload(None))
        if url := cited.text("metadata.url"):
            title = re.sub(r"[\[\]\s]+", " ", cited.text("metadata.title") or "source")
            return f" ([{title}](<{url}>))"
        if kind not in _POINTERS:
            unknown.append(found["marker"])
        is_before_word = text[found.end() : found.end() + 1].isalnum()
        return found["space"] if is_before_word else ""

    titles = {url: source.text("title") for source in sources if (url := source.text("url"))}
    cited = [{"type": "url", "url": url, "title": title} for url, title in titles.items()]
    return CleanText(_STRAY.sub("", _MARKER.sub(replace, text)), cited, unknown)


def without_invisible_markers(output: str) -> str:
    """A tool's output without its private-use markers. The visible ones number its links."""

    def replace(found: re.Match[str]) -> str:
        return "" if found["kind"] and found["kind"] in _POINTERS else found[0]

    return _MARKER.sub(replace, output)


def _own_words(kind: str, arguments: str) -> str | None:
    """The words of the sentence that a marker holds, as that of a place or a link does."""
    first, _, rest = arguments.partition("\ue202")
    if kind in ("url", "link", "link_title", "video"):
        return f"[{first}](<{rest}>)" if rest.startswith("http") else first
    if not (kind.endswith("entity") or kind == "product"):
        return None
    try:
        name = json.loads(first)[1]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return name if isinstance(name, str) else None
