"""The one reader of Gemini's `contents`, whether they come from a file or from a request.

It gives the same form as `openai_messages.py`. Keys are in camelCase over REST. The Python client
writes them in snake_case, with null for each key that is not used.
"""

import json
from itertools import groupby
from typing import Any

from ..records import JsonObject, Message, Role, ToolCall
from .openai_messages import ParsedMessage, UnknownRoleError, read_content
from .payload import Payload
from .shapes.openai_chat import nth_call

_ROLES: dict[str, Role] = {
    "user": "user",
    "model": "assistant",
    "assistant": "assistant",
    "system": "system",
    # Older clients send a function's result under one of these roles.
    "function": "user",
    "tool": "user",
}
_SYSTEM_PROMPT = (
    *("systemInstruction", "system_instruction"),
    *("config.systemInstruction", "config.system_instruction"),
)
_SIGNATURE = ("thoughtSignature", "thought_signature")
_TEXT_KEYS = {"text", "thought", *_SIGNATURE}
_CODE_TOOL = "code_execution"


def is_content(item: Payload) -> bool:
    """Whether a JSON value looks like one turn of Gemini's `contents`."""
    return _role(item) is not None and "parts" in item and item.get("content") is None


def read_request(request: Payload) -> list[ParsedMessage]:
    """Read a request's system instruction and its `contents`.

    The model's neighbouring turns become one message, because a client's history has a turn for
    each chunk of a streamed reply. A call without an id gets the same one each time that it is
    read, so that resent history is recognised.

    Raises:
        UnknownRoleError: A turn has a `role` that is not known.
    """
    reader = _Reader()
    if system := next(filter(None, map(request.get, _SYSTEM_PROMPT)), None):
        reader.add_prompt("system", _parts(system), {})
    for role, turns in groupby(map(Payload, _listed(request.get("contents"))), _role):
        if role is None:
            raise UnknownRoleError("The message has no `role` that is known.")
        if role == "assistant":
            reader.add_reply(list(turns))
        else:
            for turn in turns:
                reader.add_prompt(role, _parts(turn.value), _other_fields(turn))
    return reader.messages


class _Reader:
    """Gathers the messages, and pairs each result with its call."""

    def __init__(self) -> None:
        self.messages: list[ParsedMessage] = []
        self._open_calls: list[ToolCall] = []

    def add_prompt(self, role: Role, parts: list[Payload], fields: JsonObject) -> None:
        """Add a tool message for each result in `parts`, and then a message for the rest."""
        rest = []
        for part in parts:
            if result := part.object("functionResponse", "function_response"):
                self._add_result(Payload(result))
            else:
                rest.append(part.value)
        body, other_parts = read_content(rest, role)
        if body or other_parts or len(rest) == len(parts):
            self.messages.append(ParsedMessage(Message(role=role, body=body), other_parts, fields))

    def add_reply(self, turns: list[Payload]) -> None:
        message, texts, thoughts = Message(role="assistant"), [], []
        fields = {key: value for turn in turns for key, value in _other_fields(turn).items()}
        self.messages.append(parsed := ParsedMessage(message, [], fields))
        self._open_calls = []
        for part in (part for turn in turns for part in _parts(turn.value)):
            if signature := part.text(*_SIGNATURE):
                parsed.other_fields.setdefault("thought_signatures", []).append(signature)
            outcome = part.object("codeExecutionResult", "code_execution_result")
            if (text := part.text("text")) and part.get("thought"):
                thoughts.append(text)
            elif text:
                texts.append(text)
            elif (asked := Payload(part.object("functionCall", "function_call"))).value:
                self._add_call(asked.text("id"), asked.text("name"), asked.get("args"))
            elif code := part.object("executableCode", "executable_code"):
                self._add_call(None, _CODE_TOOL, code)
            elif outcome and (answered := self._take_answered(None, _CODE_TOOL)):
                answered.result = outcome
            elif not isinstance(part.value, dict) or set(part.value) - _TEXT_KEYS:
                parsed.other_parts.append(part.value)
        message.body, message.reasoning = "".join(texts), "".join(thoughts) or None

    def _add_call(self, call_id: str | None, name: str | None, arguments: Any) -> None:
        calls = self.messages[-1].message.tool_calls
        calls.append(nth_call(len(calls), call_id, name, arguments))
        self._open_calls.append(calls[-1])

    def _add_result(self, result: Payload) -> None:
        call = self._take_answered(result.text("id"), result.text("name"))
        response = result.get("response")
        # The API takes only an object, so clients wrap a plain result in one.
        if isinstance(response, dict) and list(response) in (["output"], ["result"], ["content"]):
            (response,) = response.values()
        body = response if isinstance(response, str) else json.dumps(response, ensure_ascii=False)
        message = Message(role="tool", body=body)
        message.tool_call_id = call.id if call else result.text("id")
        files = [part.value for part in _parts(result.get("parts"))]
        self.messages.append(ParsedMessage(message, files, {}))

    def _take_answered(self, call_id: str | None, name: str | None) -> ToolCall | None:
        """Remove and return the open call with this id, or else the first one with this name."""
        for field, wanted in (("id", call_id), ("name", name)):
            for number, call in enumerate(self._open_calls):
                if getattr(call, field) == wanted:
                    return self._open_calls.pop(number)
        return None


def _role(turn: Payload) -> Role | None:
    """The API takes a turn without a role for the user's."""
    return _ROLES.get((turn.text("role") or "user").strip().lower())


def _other_fields(turn: Payload) -> JsonObject:
    fields = _without_nulls(turn.value) if "parts" in turn else {}
    return {key: value for key, value in fields.items() if key not in ("role", "parts")}


def _parts(content: Any) -> list[Payload]:
    """The parts of a turn. In a turn's place, the API also takes text, or bare parts."""
    parts = _listed(content["parts"] if "parts" in Payload(content) else content)
    return [Payload({"text": p} if isinstance(p, str) else _without_nulls(p)) for p in parts]


def _listed(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: item for key, item in value.items() if item is not None}
