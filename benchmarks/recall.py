"""Measures how often a best-match search finds the evidence for a question in plain words.

The data is from LoCoMo (Maharana et al., "Evaluating Very Long-Term Conversational Memory of LLM
Agents", ACL 2024), whose authors wrote the questions and marked the evidence. Its licence, CC BY-NC
4.0, keeps it out of this project. docs/performance.md describes the files that this reads.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from jupyter_chat_store.store import ChatStore

from .corpus import Json
from .stores import Stores


class Recall(NamedTuple):
    """The shares of questions whose evidence was found."""

    messages: float
    """Among the first 10 results."""
    conversations: float
    """In the first 5 conversations among the first 50 results."""


MUST, GOAL = Recall(0.69, 0.87), Recall(0.75, 0.90)


async def store_dialogue(store: ChatStore, name: str, dialogue: Json) -> dict[str, tuple[str, int]]:
    """Store a dialogue under the tag `name`. Returns each message's conversation and `seq`."""
    places = {}
    for session in dialogue["conversations"]:
        conversation, _ = await store.create_conversation({"tags": [name]})
        said = session["messages"]
        batch = [{"role": "user", "body": f"{each['speaker']}: {each['text']}"} for each in said]
        await store.add_messages(conversation.id, batch)
        places |= {each["id"]: (conversation.id, seq) for seq, each in enumerate(said, 1)}
    return places


async def ask(store: ChatStore, tag: str, question: str, evidence: set[tuple[str, int]]) -> Recall:
    results = (await store.search(question, match="best", tag=tag, limit=50)).results
    conversations = list(dict.fromkeys(result.conversation_id for result in results))
    return Recall(
        any((result.conversation_id, result.seq) in evidence for result in results[:10]),
        any(conversation in conversations[:5] for conversation, _ in evidence),
    )


async def measure(store: ChatStore, dialogues: dict[str, Json]) -> dict[str, Recall]:
    """Each dialogue's recall, with all of them in one store."""
    places = {name: await store_dialogue(store, name, each) for name, each in dialogues.items()}
    figures = {}
    for name, dialogue in dialogues.items():
        answers = []
        for question in dialogue["questions"]:
            evidence = {places[name][id_] for id_ in question["evidence"] if id_ in places[name]}
            answers.append(await ask(store, name, question["question"], evidence))
        figures[name] = _mean(answers)
    return figures


def _mean(recalls: list[Recall]) -> Recall:
    return Recall(*map(fmean, zip(*recalls, strict=True)))


async def report(dialogues: dict[str, Json], postgres: str | None, scratch: Path) -> None:
    print("| Database | Dialogue | messages@10 | conversations@5 |\n| --- | --- | --- | --- |")
    urls = {"SQLite": f"sqlite:///{scratch / 'sqlite'}", "PostgreSQL": postgres}
    for database, url in urls.items():
        if url:
            with Stores(url, scratch, keep=False) as stores:
                async with stores.open(stores.url()) as store:
                    figures = await measure(store, dialogues)
            for name, recall in [*figures.items(), ("Mean", _mean(list(figures.values())))]:
                print("| {} | {} | {:.3f} | {:.3f} |".format(database, name, *recall))
    for name, target in {"Target": MUST, "Goal": GOAL}.items():
        print("| | {} | {:.2f} | {:.2f} |".format(name, *target))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.recall", description=__doc__)
    parser.add_argument("folder", type=Path, help="has a .json file for each dialogue")
    parser.add_argument("--postgres", metavar="URL", help="repeat it on this server")
    args = parser.parse_args()
    files = sorted(args.folder.glob("*.json"))
    if not files:
        parser.error(f"There is no .json file in {args.folder}.")
    dialogues = {file.stem: json.loads(file.read_bytes()) for file in files}
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(report(dialogues, args.postgres, Path(scratch)))


if __name__ == "__main__":
    main()
