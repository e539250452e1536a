"""The settings for saving and repairing chat files and restoring models' memory."""

from traitlets import Bool, Float, Int
from traitlets.config import Configurable


class ChatResume(Configurable):
    repair_files = Bool(
        True,
        help="""As a `.chat` file is opened, rebuild it if it is damaged, give it its own id if it
        is a copy, and follow it if it was renamed.""",
    ).tag(config=True)
    save_files = Bool(
        True,
        help="""Save open `.chat` files in their host's place: atomically, and once a second
        rather than for each chunk of a reply.""",
    ).tag(config=True)
    restore_memory = Bool(True, help="Give the model the chat's earlier turns.").tag(config=True)
    max_history_tokens = Int(
        None,
        allow_none=True,
        min=0,
        help="""About how many tokens of earlier turns a model is given. If unset, a model's own
        memory is never trimmed, and what is restored to it is sized by its context window.""",
    ).tag(config=True)
    timeout = Float(5.0, min=0, help="Seconds that a chat or a prompt waits for the store.").tag(
        config=True
    )
