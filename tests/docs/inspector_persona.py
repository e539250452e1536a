"""A persona that replies with the names of the store's hooks that are in its server."""

import json

from jupyter_ai_persona_manager import BasePersona, PersonaDefaults

from jupyter_chat_store.listeners.registry import LISTENERS


def any_is_ours(hooks):
    return any(getattr(hook, "__module__", "").startswith("jupyter_chat_store") for hook in hooks)


class Inspector(BasePersona):
    @property
    def defaults(self):
        return PersonaDefaults(
            name="Inspector", description="", avatar_path=__file__, system_prompt=""
        )

    async def process_message(self, message):
        import httpx2
        import litellm
        from langchain_core.tracers.context import _configure_hooks

        server = self.parent.parent.serverapp
        modified = [
            name for name, hooks in server.event_logger._modifiers.items() if any_is_ours(hooks)
        ]
        langchain = [variable.name for variable, *_ in _configure_hooks]
        hooks = {
            "room event": any("jupyterlab_chat/room" in name for name in modified),
            "persona event": any("persona_state" in name for name in modified),
            "contents event": any("contents_service" in name for name in modified),
            "pre-save hook": any_is_ours(server.contents_manager._pre_save_hooks),
            "chat observer": any_is_ours(self.chat._message_observers),
            "saving": any_is_ours([self.chat.save]),
            "import hook": any(listener.attached for listener in LISTENERS),
            "langchain": "chat_store_handler" in langchain,
            "litellm": any_is_ours(litellm.callbacks),
            "wire": "jupyter_chat_store" in httpx2.Client.send.__code__.co_filename,
            "memory": "chat_store_memory" in langchain,
        }
        self.send_message(json.dumps({"hooks": [name for name, is_on in hooks.items() if is_on]}))
