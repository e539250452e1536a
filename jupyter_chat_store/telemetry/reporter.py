"""Hears the store's commits, and passes their calls and ratings to the metrics and the export."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from traitlets import Bool
from traitlets.config import LoggingConfigurable

from ..store import ChatStore, Commit, StoredCall
from . import metrics
from .otel.environment import exporter_names
from .settling import Settling

if TYPE_CHECKING:
    from .otel.export import Export


class ChatTelemetry(LoggingConfigurable):
    """The telemetry settings, and one server's reporting."""

    export = Bool(
        True,
        help="Export calls and ratings with OpenTelemetry, if the OTEL_* variables say where to.",
    ).tag(config=True)
    export_text = Bool(
        False, help="Export prompts, replies, tool calls and ratings' comments too."
    ).tag(config=True)

    def __init__(
        self,
        store: ChatStore,
        *,
        chat_changes: Callable[[], int],
        spooled_calls: Callable[[], int],
        **kwargs: Any,
    ) -> None:
        """`chat_changes` and `spooled_calls` say how many of each are waiting for the database."""
        super().__init__(**kwargs)
        self._backlogs = {
            "chats": chat_changes,
            "spool": spooled_calls,
            "writes": lambda: store.commits.queued_writes,
        }
        self._settling = Settling(self._export_call)
        self._export = self._new_export(store) if self.export else None
        self._history_id = ""
        store.commits.observers.append(self._hear)

    def start(self) -> None:
        metrics.watch(self._backlogs)
        if self._export:
            self._export.start()

    async def stop(self) -> None:
        """Report the calls that are still held. Call this while the store can still be read."""
        metrics.unwatch(self._backlogs)
        self._settling.flush()
        if self._export:
            await self._export.stop()

    def _hear(self, commit: Commit) -> None:
        metrics.COMMIT_TIME.observe(commit.seconds)
        self._history_id = commit.history_id
        for stored in commit.activity:
            if isinstance(stored, StoredCall):
                self._settling.add(stored)
            else:
                metrics.count_rating(stored)
                if self._export:
                    self._export.add(stored, commit.history_id)

    def _export_call(self, stored: StoredCall) -> None:
        if self._export:
            self._export.add(stored, self._history_id)

    def _new_export(self, store: ChatStore) -> "Export | None":
        """The export that the environment asks for. Without one, the SDK is not even imported."""
        if not (exporter_names("traces") or exporter_names("logs")):
            return None
        try:
            from .otel.export import Export

            return Export(store, self.log, with_text=self.export_text)
        except ImportError as error:
            problem = f"{error}. Install `jupyter-chat-store[otel]`"
        except Exception as error:
            problem = str(error).rstrip(".")
        self.log.warning("Model calls are not exported with OpenTelemetry: %s.", problem)
        return None
