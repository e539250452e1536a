"""Gives the recall tools to Jupyter AI's personas."""

from .adapter import Recall

__all__ = ["Recall"]
