"""The schemas of the events that this extension sends, each in a YAML file of this folder."""

from pathlib import Path

CHANGE_EVENT = "https://events.jupyter.org/jupyter_chat_store/conversation/v1"
DISCARD_EVENT = "https://events.jupyter.org/jupyter_chat_store/discard/v1"
FEEDBACK_EVENT = "https://events.jupyter.org/jupyter_chat_store/feedback/v1"
REFUSAL_EVENT = "https://events.jupyter.org/jupyter_chat_store/refusal/v1"

FILES = sorted(Path(__file__).parent.glob("*.yaml"))
