"""The Jupyter Server extension, which connects the store, the routes and the chat hosts."""

from jupyter_server.extension.application import ExtensionApp
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join

from . import api
from .capture import ChatCapture
from .hosts import Hosts
from .queries import PREFIX
from .recall import ChatRecall
from .resume import ChatResume
from .store import ChatStore
from .telemetry import ChatTelemetry
from .transfer.spool_watch import SpoolWatch


class ChatStoreExtension(ExtensionApp):
    """Creates the extension's parts as the server loads, and starts and stops them."""

    name = "jupyter_chat_store"
    description = "Keeps every AI conversation held in Jupyter."

    _hosts: Hosts | None = None

    def initialize_settings(self) -> None:
        assert self.serverapp
        store = ChatStore(
            self.serverapp.root_dir,
            url_path_join(self.settings["base_url"], PREFIX),
            parent=self,
        )
        api.watch_stores()
        self._events = api.ChangeEvents(self.settings["event_logger"])
        store.on_change(self._events.add)
        capture = ChatCapture(store, self.serverapp.contents_manager, parent=self)
        resume, recall = ChatResume(parent=self), ChatRecall(parent=self)
        self._telemetry = ChatTelemetry(
            store,
            chat_changes=lambda: capture.pending,
            spooled_calls=lambda: self._spool.waiting,
            parent=self,
        )
        self._hosts = Hosts(self.serverapp.web_app, capture, resume, recall)
        self._spool = SpoolWatch(self._hosts, self.settings["event_logger"])
        self.settings.update(
            chat_store=store,
            chat_store_hosts=self._hosts,
            chat_store_spool=self._spool,
            chat_store_limits=api.ChatStoreLimits(parent=self),
        )

    def initialize_handlers(self) -> None:
        self.handlers.extend(api.handlers())

    async def _start_jupyter_server_extension(self, serverapp: ServerApp) -> None:
        if self._hosts:
            self._telemetry.start()
            self._hosts.start()
            self._spool.start()
            await self._hosts.capture.store.start()

    async def stop_extension(self) -> None:
        """Store what is queued, and close the database.

        Jupyter calls this even after a failed load. It must not raise, or Jupyter would skip
        shutting down its kernels.
        """
        if self._hosts is None:
            return
        try:
            await self._spool.stop()
            await self._hosts.stop()
            await self._telemetry.stop()
            await self._hosts.capture.store.close()
            self._events.flush()
        except Exception:
            self.log.exception("The chat store did not stop cleanly.")
