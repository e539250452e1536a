"""Resume: puts what is stored back into chat files and into models' memory, for any chat host.

For files, see `repair`, `restore` and `copies`. For models, `history` selects a persona's messages,
`utterances` rebuilds what was said from them, `trimming` fits that into a budget, and `context` and
`correction` give it to the model.
"""

from .settings import ChatResume

__all__ = ["ChatResume"]
