"""The parts of the Jupyter AI 2 adapter that need its classes. Import this only if it is loaded."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from jupyter_ai.handlers import RootChatHandler
from jupyter_ai.history import HUMAN_MSG_ID_KEY
from jupyter_ai.models import AgentChatMessage, AgentStreamMessage, HumanChatMessage
from langchain_core.messages import AIMessage, HumanMessage

from ..formats import jupyter_ai_2 as form
from ..records import JsonObject, Message

_MODELS = {"human": HumanChatMessage, "agent": AgentChatMessage, "agent-stream": AgentStreamMessage}


class Client(RootChatHandler):  # type: ignore[misc]
    """A chat client without a socket, through which we hear every message.

    Since this client is always connected, the host also finishes a reply after the last tab has
    closed.
    """

    def __init__(self, application: Any, on_frame: Callable[[JsonObject], None]) -> None:
        self.application = application
        self.write_message = on_frame


def restore(
    settings: dict[str, Any], messages: list[Message], with_memory: bool
) -> list[JsonObject]:
    """Add `messages` to the panel's history, after its greeting, and give the new entries."""
    persona = settings["jai_config_manager"].persona.model_dump()
    shown = [m for m in messages if m.body and m.role in ("user", "assistant")]
    restored = []
    for message in shown:
        entry = form.to_entry(message, persona)
        with suppress(KeyError, TypeError, ValueError):  # Its own fields were changed over REST.
            restored.append(_MODELS[entry["type"]](**entry))
    for greeting in settings["chat_history"] if restored else ():
        greeting.time = min(greeting.time, restored[0].time - 1)  # The panel sorts by time.
    settings["chat_history"].extend(restored)
    if with_memory:
        settings["llm_chat_memory"].add_messages(_memory(shown, settings["jai_chat_handlers"]))
    return [message.model_dump() for message in restored]


def _memory(messages: list[Message], commands: dict[str, Any]) -> list[Any]:
    """Select what the host would remember: finished exchanges that weren't slash commands."""
    prompts = {m.id: m.body for m in messages if m.role == "user"}
    memory = []
    for reply in messages:
        prompt = prompts.get(reply.reply_to or "", "")
        is_command = prompt.startswith("/") and prompt.split()[0] in commands
        if prompt and not is_command and reply.status == "complete" and reply.generations:
            for kind, text in ((HumanMessage, prompt), (AIMessage, reply.body)):
                memory.append(kind(text, additional_kwargs={HUMAN_MSG_ID_KEY: reply.reply_to}))
    return memory
