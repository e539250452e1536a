"""One prompt in Notebook Intelligence's panel, and the frames of the reply to it."""

import re
from contextvars import copy_context

from msgspec.structs import replace

from ...capture import LiveChat
from ...ids import fit_id
from ...providers.payload import Payload
from ...records import Author, JsonObject, Message, ToolCall

_ASSISTANT = Author(id="notebook-intelligence", name="Notebook Intelligence")
# The host reports a failure only by showing a notice that begins with one of these.
_ERROR_NOTICE = re.compile(
    r"\s*(Oops! (There was a problem handling|I am sorry, there was a problem|Failed to find req)"
    r"|\*\*([\w ]{1,40} agent error|Error):\*\* |Error communicating with Claude agent: )"
)


class Exchange:
    """Reports a prompt and its reply to capture. Use it only on the server's event loop.

    The panel shows all of a reply's frames as one message, and so they are stored as one. A notice
    of failure is a message of its own.
    """

    def __init__(
        self, chat: LiveChat, shown: dict[str, Message], request: Payload, user: Author
    ) -> None:
        """`shown` has the chat's messages by their ids, and is kept up to date."""
        prompt = Message(
            role="user",
            body=request.text("data.prompt") or "",
            author=user,
            references=_attached_files(request),
        )
        shown[prompt.id] = prompt
        chat.message_changed(prompt, is_new=True, by_server=False)
        self._chat, self._shown = chat, shown
        # A socket serves many prompts from one task, so each turn needs a context of its own.
        self._context = copy_context()
        self.turn = self._context.run(chat.begin_turn, _ASSISTANT, prompt.id)
        self.is_stopped = False
        self._reply: Message | None = None
        self._text = self._reasoning = ""
        self._tool_calls: dict[str, ToolCall] = {}
        self._is_after_block = False

    def add(self, frame: Payload) -> None:
        """Take a `stream-message` frame. Progress notes, buttons and pictures are left out."""
        delta = Payload(frame.get("data.choices.0.delta"))
        part = Payload(delta.object("nbiContent") or delta.value)
        kind, text = part.text("type"), part.text("content") or ""
        if kind == "tool-call":
            self._add_tool_call(Payload(part.get("content")))
        elif kind and _ERROR_NOTICE.match(text):
            notice = Message(role="assistant", body=text.strip(), author=_ASSISTANT, status="error")
            self._report(notice, is_new=True)
        elif kind in (None, "markdown", "markdown-part"):
            self._add_text(text, part.text("reasoning_content") or "", is_block=kind == "markdown")

    def end(self) -> None:
        self.turn.end(stopped=self.is_stopped)
        if self._reply:
            self._shown[self._reply.id] = replace(self._reply, status="complete")

    def _add_text(self, text: str, reasoning: str, is_block: bool) -> None:
        """Add the next piece of a stream, or a block that the panel shows as a paragraph."""
        if text:
            is_apart = self._text and (is_block or self._is_after_block)
            self._text += f"\n\n{text}" if is_apart else text
            self._is_after_block = is_block
        if reasoning:
            self._reasoning += f"\n\n{reasoning}" if is_block and self._reasoning else reasoning
            self._show()
        elif text and not (self._reply and self._chat.text_changed(self._reply.id, self._text)):
            self._show()

    def _add_tool_call(self, card: Payload) -> None:
        """Add a tool that an agent such as Claude Code used. Each change repeats its card."""
        call_id = fit_id(card.text("id") or "tool")
        known = self._tool_calls.get(call_id) or ToolCall(id=call_id, name="")
        self._tool_calls[call_id] = replace(
            known,
            name=card.text("title") or known.name,
            arguments={"diffs": card.get("diffs")} if card.get("diffs") else known.arguments,
        )
        self._is_after_block = True
        self._show()

    def _show(self) -> None:
        is_new = self._reply is None
        self._reply = replace(
            self._reply or Message(role="assistant", author=_ASSISTANT),
            body=self._text,
            reasoning=self._reasoning or None,
            tool_calls=list(self._tool_calls.values()),
            status="streaming",
        )
        self._report(self._reply, is_new)

    def _report(self, message: Message, is_new: bool) -> None:
        self._shown[message.id] = message
        self._context.run(self._chat.message_changed, message, is_new=is_new, by_server=True)


def _attached_files(request: Payload) -> list[JsonObject]:
    """References to the prompt's files. An upload is left out, as it is not under the root."""
    attached = (
        each for each in request.items("data.additionalContext") if not each.get("isUpload")
    )
    paths = dict.fromkeys(each.text("filePath") for each in attached)
    return [{"type": "file", "value": path} for path in paths if path]
