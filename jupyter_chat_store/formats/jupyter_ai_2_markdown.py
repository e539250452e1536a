"""Imports the Markdown file that Jupyter AI 2's `/export` command writes.

Each message there is `**Name**: body`, with an empty line between messages. Nothing is escaped, so
a body can have a paragraph that looks the same, such as `**Note**: ...`. A *label* of that form
starts a message only if it is outside code, and names the assistant or a person whom it answers.
"""

import re
from collections import Counter
from dataclasses import dataclass

from ..records import Author, Message
from .code_blocks import OPENING, closes
from .growing_ids import assign_ids
from .jupyter_ai_2 import SOURCE
from .transcript import OtherFormatError, Transcript, conversation_from

NAME = "Jupyter AI 2's Markdown export"

_LABEL = re.compile(r"\*\*([^*\n]{1,100})\*\*:(?:\s|$)")
_ASSISTANTS = ("Jupyternaut", "Agent")
_COMMAND = re.compile(r"/export(\s|$)")


@dataclass
class _Label:
    line: int
    name: str


def matches(start: str) -> bool:
    """Whether a file that begins with this text may be an export."""
    return bool(_LABEL.match(start.lstrip()))


def read(text: str) -> Transcript:
    lines = text.strip().split("\n")
    labels = _labels(lines)
    ends_with_command = bool(labels and _COMMAND.match(_LABEL.sub("", lines[labels[-1].line], 1)))
    names = {label.name for label in labels}
    # The file opens with the assistant's greeting, which gives its name if that was changed.
    greeter = labels[0].name if ends_with_command and len(names) > 1 else None
    assistant = next((name for name in _ASSISTANTS if name in names), greeter)
    if assistant == "Agent" and not (ends_with_command or labels[0].name == assistant):
        assistant = None  # Other notes use this word too.
    people = _people(labels, assistant, {labels[-1].name} if ends_with_command else set())
    starts = [label for label in labels if label.name == assistant or label.name in people]
    if assistant is None or not starts or starts[0].line != 0:
        raise OtherFormatError(
            "It looks like Markdown, but not like the chat that Jupyter AI 2's `/export` writes."
        )
    messages = [
        Message(
            role="assistant" if label.name == assistant else "user",
            author=Author(name=label.name),
            body=_LABEL.sub("", "\n".join(lines[label.line : end]), 1).rstrip("\n"),
        )
        for label, end in zip(starts, [*(s.line for s in starts[1:]), len(lines)], strict=True)
    ]
    if len(messages) > 1 and messages[0].role == "assistant":
        del messages[0]
    if ends_with_command:
        del messages[-1]
    messages = [message for message in messages if message.body.strip()]
    return Transcript(conversation_from(SOURCE, assign_ids(messages, seed=SOURCE)), messages)


def _labels(lines: list[str]) -> list[_Label]:
    """The labels that begin a paragraph outside code.

    A reply that was cut can leave a code block open. That shows when the file ends, or when
    another block opens. The labels that it seemed to hold then count after all.
    """
    labels: list[_Label] = []
    in_code: list[_Label] = []
    fence = None
    for number, line in enumerate(lines):
        opening = OPENING.fullmatch(line)
        if fence and closes(line, fence):
            fence, in_code = None, []
        elif opening and (fence is None or (in_code and opening[3] and opening[2] == fence)):
            labels += in_code
            fence, in_code = opening[2], []
        elif (found := _LABEL.match(line)) and (number == 0 or not lines[number - 1].strip()):
            (in_code if fence else labels).append(_Label(number, found[1]))
            # A body that opens with a code block has its fence on the label's line.
            opening = OPENING.fullmatch(line, found.end())
            if opening and (fence is None or opening[3]):
                labels += in_code
                fence, in_code = opening[2], []
    return labels + in_code


def _people(labels: list[_Label], assistant: str | None, known: set[str]) -> set[str]:
    """The names of the people. Between two of the assistant's labels, one name is a person's."""
    gaps: list[list[str]] = [[]]
    for label in labels:
        if label.name == assistant:
            gaps.append([])
        else:
            gaps[-1].append(label.name)
    answered = [gap for gap in gaps[:-1] if gap]
    times_answered = Counter(name for gap in answered for name in set(gap))
    # Jupyter calls a user without a name "Anonymous" and a moon of Jupiter.
    people = known | {label.name for label in labels if label.name.startswith("Anonymous ")}
    for gap in sorted(answered, key=len):
        if people.isdisjoint(gap):
            people.add(max(reversed(gap), key=times_answered.__getitem__))
    return people
