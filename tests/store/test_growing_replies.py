"""A large reply's record has room to grow while it streams, which only saves writes."""

from jupyter_chat_store.store.usage import ledger
from tests.support import sql

BODY = 'é "quoted" \n' * 5000


async def stream(store, count):
    metadata = {"spaces": "  kept  ", "empty": {}}
    reply = {"id": "m", "role": "assistant", "body": BODY, "metadata": metadata}
    await store.add_message("c", reply | {"status": "streaming"})
    for index in range(count):
        await store.append_delta("c", "m", {"index": index, "text": " word"})
        yield index + 1


def stored_length(db_url):
    return sql(db_url, "SELECT length(record) FROM chat_messages")[0][0]


async def test_the_record_keeps_its_size_and_reads_back_whole(store, db_url):
    lengths = set()
    async for count in stream(store, 12):
        (reply,) = await store.all_messages("c")
        assert (reply.body, reply.metadata["spaces"]) == (BODY + " word" * count, "  kept  ")
        lengths.add(stored_length(db_url))
    (while_streaming,) = lengths
    await store.update_message("c", "m", {"status": "complete"})
    assert stored_length(db_url) < while_streaming * 0.7


async def test_a_call_that_is_listed_twice_stays_in_the_ledger_as_its_reply_grows(store):
    call = {"id": "a", "input_tokens": 1, "output_tokens": 2}
    await store.add_message("c", {"id": "m", "role": "assistant", "generations": [call]})
    twice = (await store.all_messages("c"))[0].generations * 2
    await store._database.write(lambda tx: ledger.enter(tx, "c", "m", twice, replacing=twice))
    assert (await store.usage()).total.output_tokens == 2
