"""A call to a persona in another process, which reports the model calls that it made for it."""

from ..providers.generations import generation_info
from ..records import Author, Generation, Message
from .calls import Call, Recorder
from .messages import reply_of

HEADER = "X-Chat-Store-Generations"
"""A request with this header asks for the model calls behind its answer."""
KEY = "generations"
"""Where the answer's JSON has them."""


class RelayedCall(Call):
    """A prompt to a persona. Its reply may have taken any number of model calls."""

    def __init__(self, recorder: Recorder, prompt: str) -> None:
        self.author: Author | None = None
        self.was_served = False
        self.generations: list[Generation] = []
        super().__init__(recorder, "other", None, None, prompt)

    def reply(self) -> Message:
        reply = reply_of(self)
        reply.author = self.author
        if self.generations:
            reply.generations = self.generations
            info = generation_info(self.generations[-1])
            reply.metadata = {"generation_info": info} if info else {}
            if self.generations[-1].finish_reason == "error":
                reply.status = "error"
        return reply
