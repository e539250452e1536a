"""The REST routes. Each handler parses the request, calls the store, and sends the answer."""

from typing import Any

from ..queries import PREFIX
from . import attachments, conversations, messages, notebooks, recall, reports, status, transfer
from .allocator import watch_stores
from .base import ApiHandler, UnknownRouteHandler
from .events import ChangeEvents
from .limits import ChatStoreLimits
from .openapi import OpenApiHandler

__all__ = ["ChangeEvents", "ChatStoreLimits", "handlers", "watch_stores"]

_C = "/conversations/{conversation_id}"
_M = _C + "/messages/{message_id}"
_A = _C + "/attachments/{attachment_id}"

ROUTES: dict[str, type[ApiHandler]] = {
    "/status": status.StatusHandler,
    "/openapi.json": OpenApiHandler,
    "/conversations": conversations.ConversationsHandler,
    _C: conversations.ConversationHandler,
    _C + "/context": conversations.ContextHandler,
    _C + "/restore": conversations.RestoreHandler,
    _C + "/messages": messages.MessagesHandler,
    _M: messages.MessageHandler,
    _M + "/deltas": messages.DeltasHandler,
    _M + "/revisions": messages.RevisionsHandler,
    _M + "/feedback": messages.FeedbackHandler,
    _C + "/fork": conversations.ForkHandler,
    _C + "/attachments": attachments.AttachmentsHandler,
    _A: attachments.AttachmentHandler,
    _A + "/content": attachments.ContentHandler,
    "/notebook": notebooks.NotebookHandler,
    "/spool": notebooks.SpoolHandler,
    _C + "/export": transfer.ExportHandler,
    "/import": transfer.ImportHandler,
    "/import/discover": transfer.DiscoverHandler,
    "/import/offer": transfer.OfferHandler,
    "/imports": transfer.ImportsHandler,
    "/imports/{import_id}/undo": transfer.UndoHandler,
    "/tags": reports.TagsHandler,
    "/search": reports.SearchHandler,
    "/replies": reports.RepliesHandler,
    "/usage": reports.UsageHandler,
    "/mcp": recall.McpHandler,
    "/recall": recall.RecallHandler,
}


def handlers() -> list[tuple[Any, ...]]:
    found: list[tuple[Any, ...]] = []
    for path, handler in ROUTES.items():
        pattern = path.replace(".", r"\.").replace("{", "(?P<").replace("}", ">[^/]+)")
        found.append(
            (PREFIX + pattern, handler, {"routes": ROUTES} if handler is OpenApiHandler else {})
        )
    return [*found, (PREFIX + "(?:/.*)?", UnknownRouteHandler)]
