"""Personas that run an agent of their own, such as Claude Code or Codex over ACP.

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
    """Gives a turn what the persona's totals have grown by since the turn began."""

    def __init__(self, persona: Any, turn: Turn) -> None:
        self._before = _totals(persona)
        # The turn leads back to the persona, which would then never be freed.
        self._turn = weakref.ref(turn)

    def read(self, persona: Any) -> None:
        turn, totals = self._turn(), _totals(persona)
        if turn and turn.ending:
            used = self._growth(totals, _COUNTERS) | self._growth(totals, ("cost_amount",))
            if "cost_amount" in used:
                used["cost_currency"] = totals.get("cost_currency")
            if used:
                turn.used({"model": persona.get_model(), "turn_usage": used})

    def _growth(self, totals: JsonObject, names: tuple[str, ...]) -> JsonObject:
        """Nothing, rather than 0, if the agent reported nothing new."""
        grown = {n: round(totals[n] - self._before.get(n, 0), 12) for n in names if n in totals}
        if any(amount < 0 for amount in grown.values()):
            return {name: totals[name] for name in grown}  # It has begun to count anew.
        return grown if any(grown.values()) else {}


def _totals(persona: Any) -> JsonObject:
    return dict(persona.get_usage().model_dump(exclude_none=True))


def was_stopped(persona: Any) -> bool:
    """A stopped ACP turn returns as any other does. Only the client's private state tells."""
    try:
        session_id = persona._get_existing_sessions()[persona.id]
        return bool(persona._client_future.result()._cancel_requested[session_id])
    except (Exception, asyncio.CancelledError):
        return False
