"""The switch that gives the recall tools to Jupyternaut and ACP agents."""

from msgspec import Struct

from ...hosts import AdapterState
from ...recall.settings import Choice
from ...validation import parse
from ..base import ApiHandler, Operation


class RecallState(Struct):
    """Whether recall is switched on, and whether the admin allows it to be."""

    enabled: bool
    """Whether assistants may search and read earlier conversations."""
    allowed: bool
    """Whether the admin lets recall be switched on (`ChatRecall.allowed`)."""
    adapter: AdapterState
    """Whether Jupyter AI's personas can be given the tools."""


class RecallHandler(ApiHandler):
    # The history panel reads this by itself, which must not keep an idle server from being culled.
    _track_activity = False

    @Operation({200: RecallState})
    async def get(self) -> None:
        """Get whether assistants may search and read earlier conversations."""
        await self.hosts.recall.switch.refresh()
        self._answer_with_state()

    @Operation({200: RecallState}, body=Choice)
    async def put(self) -> None:
        """Switch recall on or off. The choice is kept across restarts."""
        choice = parse(await self.body(), Choice)
        await self.hosts.recall.switch.choose(enabled=choice.enabled)
        self._answer_with_state()

    def _answer_with_state(self) -> None:
        recall = self.hosts.recall
        self.answer(RecallState(recall.switch.is_on, recall.switch.allowed, recall.state))
