"""The routes of recall: the MCP server, and the switch for Jupyter's own assistants."""

from .mcp import McpHandler
from .switch import RecallHandler

__all__ = ["McpHandler", "RecallHandler"]
