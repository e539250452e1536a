"""Recall: two read-only tools with which an assistant searches and reads earlier conversations.

- `settings`: the `ChatRecall` traits, and the switch that a user sets in the history panel.
- `protocol`: the Model Context Protocol (MCP), in which the tools are listed and called.
- `tools`: the tools themselves. `scope` says what they may show, and `quoting` how they show it.
- `agent_port` and `relay`: the way in for Jupyter's own assistants, which have no Jupyter login.
"""

from .agent_port import AgentPort
from .scope import Scope
from .settings import ChatRecall

__all__ = ["AgentPort", "ChatRecall", "Scope"]
