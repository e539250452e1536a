"""Usage of personas that run an agent of their own, such as Claude Code or Codex over ACP.

Their model calls happen in another process. All that reaches Jupyter is what they report: an ACP
agent gives each turn's own tokens and a running total of cost. Any other persona that reports usage
gives running totals of both.
"""

import asyncio
import weakref
from typing import Any

from ..capture import Turn
from ..records import JsonObject

_COUNTERS = (
    *("input_tokens", "output_tokens", "total_tokens"),
    *("cached_read_tokens", "cached_write_tokens", "thought_tokens"),
)


class Meter:
    """Measures what a persona has used during one turn."""

    def __init__(self, persona: Any, turn: Turn) -> None:
        self._before = _totals(persona)
        self._last_turns_tokens = getattr(persona, "acp_session_usage", None)
        # A weak reference, because the turn refers to the persona, which could then never be freed.
        self._turn = weakref.ref(turn)

    def read(self, persona: Any) -> None:
        """Once the turn has ended, tell it what the persona has used since it began."""
        turn, totals = self._turn(), _totals(persona)
        if not (turn and turn.ending):
            return
        is_agent = hasattr(persona, "acp_session_usage")
        used = self._agents_tokens(persona) if is_agent else self._growth(totals, _COUNTERS)
        if cost := self._growth(totals, ("cost_amount",)):
            used |= cost | {"cost_currency": totals.get("cost_currency")}
        if used:
            report = {"model": persona.get_model(), "turn_usage": used}
            # Codex reports no cost, and the tokens of only the last of a turn's model calls.
            if is_agent and not cost and turn.showed_tool_calls:
                report["may_be_partial"] = True
            turn.used(report)

    def _agents_tokens(self, persona: Any) -> JsonObject:
        """The tokens in the agent's answer to this turn's prompt.

        Each answer brings a new object. So two turns may have equal counts, and a turn whose answer
        had none is not given the last turn's.
        """
        usage = persona.acp_session_usage
        if usage is None or usage is self._last_turns_tokens:
            return {}
        return dict(usage.model_dump(include=set(_COUNTERS), exclude_none=True))

    def _growth(self, totals: JsonObject, names: tuple[str, ...]) -> JsonObject:
        """How much the named totals have grown. If none has, the result is empty rather than 0."""
        grown = {n: round(totals[n] - self._before.get(n, 0), 12) for n in names if n in totals}
        if any(amount < 0 for amount in grown.values()):
            return {name: totals[name] for name in grown}  # It has begun to count anew.
        return grown if any(grown.values()) else {}


def _totals(persona: Any) -> JsonObject:
    return dict(persona.get_usage().model_dump(exclude_none=True))


def was_stopped(persona: Any) -> bool:
    """Whether the user stopped the persona's turn.

    A stopped ACP turn returns as any other does, so this has to read the ACP client's private
    state.
    """
    try:
        session_id = persona._get_existing_sessions()[persona.id]
        return bool(persona._client_future.result()._cancel_requested[session_id])
    except (Exception, asyncio.CancelledError):
        return False
