"""Fills the store at a URL with so many conversations of 1,000 messages, and indexes them."""

import asyncio
import json
import random
import sys

import jupyter_chat_store
from jupyter_chat_store.store import ChatStore

WORDS = [f"word{number}" for number in range(20_000)]


def message(chance, number):
    body = " ".join(chance.choices(WORDS, k=60))
    if number % 2 == 0:
        return {"role": "user", "body": body}
    call = {"model": "gpt-4o", "input_tokens": number, "output_tokens": 60}
    return {"role": "assistant", "body": body, "generations": [call]}


async def main(url, files, conversations):
    store, chance = ChatStore(db_url=url, attachments_url=files), random.Random(0)
    for id_ in (f"c{number}" for number in range(int(conversations))):
        await store.create_conversation({"id": id_})
        await store.add_messages(id_, [message(chance, number) for number in range(1000)])
    await store.search("word0")
    await store.close()
    print(json.dumps({"package": jupyter_chat_store.__file__}))


asyncio.run(main(*sys.argv[1:]))
