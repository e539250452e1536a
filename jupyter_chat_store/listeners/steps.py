"""Turns a finished model call into a `Step`: its output, to be given back to the model later."""

from collections.abc import Sequence
from typing import Any

from ..credentials.redaction import mask_secrets, redact
from ..jsonsafe import json_safe
from ..records import Step
from .calls import Call


def step_of(call: Call) -> Step:
    """The call's output, with its credentials masked."""
    tool_call_ids = [tool.id for tool in call.tool_calls]
    return Step(
        text=mask_secrets(call.text, call.secrets),
        reasoning=call.reasoning and mask_secrets(call.reasoning, call.secrets),
        tool_call_ids=tool_call_ids,
        original=_without_credentials(json_safe(call.original), tool_call_ids, call.secrets),
    )


def _without_credentials(value: Any, tool_call_ids: Sequence[str], secrets: Sequence[str]) -> Any:
    """Mask the credentials in a reply that is in its library's own form.

    Text loses only the keys in use, as a message's body does. A tool call loses all that looks like
    a credential, as a message's `tool_calls` do.
    """
    if isinstance(value, str):
        return mask_secrets(value, secrets)
    if isinstance(value, list):
        return [_without_credentials(item, tool_call_ids, secrets) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("id") in tool_call_ids or "arguments" in value:
        return redact(value, secrets)
    return {key: _without_credentials(item, tool_call_ids, secrets) for key, item in value.items()}
