"""What is put back, and how long to wait for it."""

from traitlets import Bool, Float, Int
from traitlets.config import Configurable


class ChatResume(Configurable):
    repair_files = Bool(True, help="Rebuild a damaged `.chat` file as it is opened.").tag(
        config=True
    )
    restore_memory = Bool(True, help="Give the model the chat's earlier turns.").tag(config=True)
    max_history_tokens = Int(
        64_000, min=0, help="About how many tokens of earlier turns a model is given."
    ).tag(config=True)
    timeout = Float(5.0, min=0, help="Seconds that a chat or a prompt waits for the store.").tag(
        config=True
    )
