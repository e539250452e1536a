"""Usage of personas that run an agent of their own, such as Claude Code or Codex over ACP.

Their model calls happen in another process. All that reaches Jupyter is a running total of usage.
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
    """Measures how much a persona's usage totals have grown during one turn."""

    def __init__(self, persona: Any, turn: Turn) -> None:
        self._before = _totals(persona)
        # A weak reference, because the turn refers to the persona, which could then never be freed.
        self._turn = weakref.ref(turn)

    def read(self, persona: Any) -> None:
        """Once the turn has ended, tell it what the persona has used since it began."""
        turn, totals = self._turn(), _totals(persona)
        if turn and turn.ending:
            used = self._growth(totals, _COUNTERS) | self._growth(totals, ("cost_amount",))
            if "cost_amount" in used:
                used["cost_currency"] = totals.get("cost_currency")
            if used:
                turn.used({"model": persona.get_model(), "turn_usage": used})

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
