"""Calls methods of a `ChatStore`, and prints what each search found.

The arguments are the database's URL, the attachments' folder, and a JSON list of calls.
"""

import asyncio
import json
import sys

import jupyter_chat_store
from jupyter_chat_store.store import ChatStore


async def main(db_url, attachments_url, calls):
    store, found = ChatStore(db_url=db_url, attachments_url=attachments_url), []
    for name, *arguments in json.loads(calls):
        if name == "add_attachment":
            arguments[1] = arguments[1].encode()
        answer = await getattr(store, name)(*arguments)
        if name == "search":
            found.append([[r.message_id, r.snippet] for r in answer.results])
    await store.close()
    print(json.dumps({"package": jupyter_chat_store.__file__, "found": found}))


asyncio.run(main(*sys.argv[1:]))
