"""Seeded messages: 600 bytes of invented words, as uneven as a language's, and 400 of metadata."""

import itertools
import json
import random
from typing import Any

Json = dict[str, Any]

BODY_BYTES = 600
METADATA_BYTES = 400
COMMON_WORD = "notebook"
RARE_WORD = "chinstrap"

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmprstvz" for vowel in "aeiou"]
_spelling = random.Random(0)
_WORDS = ["".join(_spelling.choices(_SYLLABLES, k=_spelling.randint(2, 4))) for _ in range(30_000)]
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def messages(count: int, seed: str, *, rare: bool = False) -> list[Json]:
    """All have the common word. With `rare`, the first has the rare one too."""
    rng = random.Random(seed)
    return [
        {
            "role": "assistant" if number % 2 else "user",
            "body": _body(rng, [RARE_WORD] if rare and number == 0 else []),
            "metadata": _metadata(rng),
        }
        for number in range(count)
    ]


def question(message: Json) -> str:
    """Ten words: the common word, and nine from all through a message."""
    return " ".join([COMMON_WORD, *message["body"].split()[1:-1][::7][:9]])


def _body(rng: random.Random, planted: list[str]) -> str:
    words = rng.choices(_WORDS, cum_weights=_ZIPF, k=BODY_BYTES // 5)
    words.insert(rng.randrange(50), COMMON_WORD)
    return " ".join(planted + words)[:BODY_BYTES]


def _metadata(rng: random.Random) -> Json:
    metadata = {
        "model": "scripted-model",
        "request_id": rng.randbytes(16).hex(),
        "finish_reason": "stop",
        "usage": {"input": rng.randrange(9000), "output": rng.randrange(900)},
        "options": {"temperature": 0.7, "stream": True, "tools": ["read", "run", "edit"]},
        "trace": "",
    }
    room = METADATA_BYTES - len(json.dumps(metadata, separators=(",", ":")))
    return metadata | {"trace": rng.randbytes(room).hex()[:room]}
