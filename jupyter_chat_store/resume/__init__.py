"""From the store back to live chats and their models, for any host."""

from .settings import ChatResume

__all__ = ["ChatResume"]
