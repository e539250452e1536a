"""Follows the documents that an assistant writes beside a chat: canvases and artifacts.

An export has a document only in the arguments of tool calls, and after its first version often only
the changes. Here a whole version goes in the reply's body. For a change, the new passage goes in
the body, and the document that results is attached.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ...records import Message
from ..code_blocks import fenced
from ..transcript import Transcript, paragraphs

# Each small change makes another copy of its document, so the copies need a limit.
_MOST_ATTACHED_CHARACTERS = 2**26

Change = Callable[[str], str | None]
"""Gives a document's new text from its old text, or None if the change can't be applied."""


@dataclass
class _Document:
    title: str
    language: str | None
    """The language of a document that is code. It is None for prose."""
    text: str | None = None
    """None if a change could not be applied, so that the text is no longer known."""

    def shown(self, text: str) -> str:
        return text if self.language is None else fenced(text, self.language)


class Documents:
    """The documents of one transcript, by their ids."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._documents: dict[str, _Document] = {}
        self._changed: dict[str, _Document] = {}
        self._room = _MOST_ATTACHED_CHARACTERS

    def write(
        self, key: str, text: str, title: str | None = None, language: str | None = None
    ) -> str:
        """Note a whole version of a document, and return the text for the reply's body."""
        document = self._documents.setdefault(key, _Document(title or "Document", language))
        document.title, document.text = title or document.title, text
        self._changed.pop(key, None)
        return paragraphs([f"**{document.title}**", document.shown(text)])

    def update(self, key: str, change: Change, new_passage: str) -> str:
        """Apply a change to a document, and return the text for the reply's body."""
        document = self._documents.setdefault(key, _Document("Document", None))
        self._room -= len(document.text or "")
        can_apply = document.text is not None and self._room > 0
        document.text = change(document.text or "") if can_apply else None
        self._changed[key] = document
        if not new_passage:
            return f"Removed a passage from **{document.title}**."
        return paragraphs(
            [f"Changed a passage of **{document.title}** to:", document.shown(new_passage)]
        )

    def attach_changed(self, message: Message) -> None:
        """Attach to a reply each document that was changed since the last reply."""
        for document in self._changed.values():
            if document.text is None:
                self._transcript.warnings[
                    "A change to a document could not be applied. Its new text is in the reply."
                ] += 1
            elif document.language is None:
                name = f"{document.title.removesuffix('.md')}.md"
                self._transcript.attach(message, name, "text/markdown", document.text.encode())
            else:
                name = document.title
                self._transcript.attach(message, name, "text/plain", document.text.encode())
        self._changed = {}
