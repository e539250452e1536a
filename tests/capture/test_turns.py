"""Turns, against a real store, for the cases that are hard to bring about in a real host."""

import asyncio
from contextlib import nullcontext

import pytest

from jupyter_chat_store import Message, record_generation
from jupyter_chat_store.capture import ChatCapture, Opening, manager, turn
from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.listeners.calls import Call, current_recorder
from jupyter_chat_store.records import Author
from tests.support import eventually, locked, sql

BOT = Author(id="bot")
RESPONSE = {"model": "m", "done_reason": "stop", "prompt_eval_count": 5, "eval_count": 2}


class ListChat:
    """The smallest host: a list of messages."""

    source = "test"
    host_id = "chat"
    slot = None
    kept_open = nullcontext

    def __init__(self, capture):
        self.all, self.written_back = [], []
        self.live = capture.open(self)

    def path(self):
        return "a.chat"

    def metadata(self):
        return {}

    def messages(self):
        return [Message(id=m.id, role=m.role, body=m.body) for m in self.all]

    def opening(self):
        return Opening.of(self.messages())

    def write_back(self, message, generation_info):
        self.written_back.append(generation_info)

    def send(self, body):
        self.all.append(Message(role="assistant", author=BOT, body=body))
        self.live.message_changed(self.all[-1], is_new=True, by_server=True)

    async def turn(self, work):
        async def run():
            self.live.begin_turn(BOT, "prompt")
            try:
                work()
            finally:
                current_recorder.get().end()

        await asyncio.create_task(run())
        await asyncio.sleep(0.01)

    def answer(self):
        record_generation(RESPONSE)
        self.send("Hello")


@pytest.fixture
def make_capture(make_store, jp_asyncio_loop, monkeypatch):
    monkeypatch.setattr(manager, "RETRY_INTERVAL", 0.02)
    store = make_store(timeout=0.05)
    jp_asyncio_loop.run_until_complete(store.start())
    made = []
    yield lambda **traits: made.append(ChatCapture(store, **traits)) or made[-1]
    jp_asyncio_loop.run_until_complete(made[0].stop())


async def stored(capture):
    await eventually(lambda: not capture.pending)
    return (await capture.store.list_messages("chat")).messages


def test_record_generation_outside_a_turn_does_nothing():
    assert record_generation(RESPONSE) is None


@pytest.mark.parametrize("write_back", [True, False])
async def test_the_store_has_generation_info_with_or_without_write_back(make_capture, write_back):
    capture = make_capture(write_back=write_back)
    chat = ListChat(capture)
    await chat.turn(chat.answer)
    assert (await stored(capture))[0].metadata == {"generation_info": RESPONSE}
    assert chat.written_back == [RESPONSE] * write_back


async def test_a_streaming_reply_names_its_model_and_its_call_counts_once(make_capture, db_url):
    capture = make_capture()
    chat = ListChat(capture)
    live = chat.live.begin_turn(BOT, "prompt")
    call = Call(live, "litellm", "ollama", "asked-for")
    chat.send("")
    (reply,) = await stored(capture)
    assert (reply.status, reply.metadata) == ("streaming", {})
    assert [(c.model, c.input_tokens) for c in reply.generations] == [("asked-for", None)]

    call.read(RESPONSE)
    call.finish()
    live.end()
    await asyncio.sleep(0.01)
    assert [c.model for c in (await stored(capture))[0].generations] == ["m"]
    assert sql(db_url, "SELECT input_tokens FROM chat_ledger") == [(5,)]


async def test_a_notice_of_an_exception_that_no_model_caused_is_an_error(make_capture):
    capture = make_capture()
    chat = ListChat(capture)

    def fail():
        try:
            raise KeyError("model")
        except KeyError as error:
            chat.send(f"Error: {error}")

    await chat.turn(fail)
    assert (await stored(capture))[0].status == "error"


async def test_a_reply_deleted_before_its_end_stays_deleted_and_its_tokens_count(
    make_capture, db_url
):
    capture = make_capture()
    chat = ListChat(capture)

    def answer_and_delete():
        chat.answer()
        deleted = Message(id=chat.all[0].id, role="assistant", deleted=True)
        chat.live.message_changed(deleted, is_new=False, by_server=False)

    await chat.turn(answer_and_delete)
    assert await stored(capture) == []
    assert sql(db_url, "SELECT input_tokens FROM chat_ledger") == [(5,)]


async def test_a_commit_whose_answer_was_lost_makes_no_second_conversation(make_capture):
    capture = make_capture()
    chats = capture.store.live_chats

    async def unanswered(*arguments):
        del chats.apply_unless_gone
        await chats.apply_unless_gone(*arguments)
        raise UnavailableError("The connection was lost.")

    chats.apply_unless_gone = unanswered
    ListChat(capture).send("Hello")
    assert len(await stored(capture)) == 1
    assert len((await capture.store.list_conversations()).conversations) == 1


async def test_a_full_backlog_loses_no_message_and_counts_the_generations(make_capture, db_url):
    capture = make_capture(max_backlog=3)
    chat = ListChat(capture)
    with locked(db_url):
        for _ in range(10):
            await chat.turn(chat.answer)
        await eventually(lambda: capture.lost_generations == 7)
    assert [message.usage.calls for message in await stored(capture)] == [0] * 7 + [1] * 3


async def test_reading_a_chat_again_masks_its_keys_and_keeps_its_prompts(make_capture, db_url):
    capture = make_capture(max_backlog=1)
    chat = ListChat(capture)

    def fail():
        call = Call(current_recorder.get(), "litellm", None, None)
        call.secrets.append("a-key-from-its-own-config")
        call.finish(ValueError())
        chat.send("Bad key: a-key-from-its-own-config")

    with locked(db_url):
        await chat.turn(lambda: chat.send("Hello"))
        await chat.turn(fail)
    last = (await stored(capture))[-1]
    assert (last.body, last.reply_to) == ("Bad key: [redacted]", "prompt")


async def test_a_long_turn_redacts_each_tool_result_once(make_capture, monkeypatch):
    capture, redacted = make_capture(), []
    monkeypatch.setattr(turn, "redact", lambda value, secrets: redacted.append(value) or value)
    chat = ListChat(capture)
    live = chat.live.begin_turn(BOT, None)
    chat.send("")
    for n in range(10):
        uses = [{"id": f"t{n}", "function": {"name": "f"}}]
        record_generation(RESPONSE | {"message": {"tool_calls": uses}})
        live.tool_returned(f"t{n}", f"result {n}")
        await asyncio.sleep(0)
    live.abandon()
    assert [value for value in redacted if value] == [f"result {n}" for n in range(10)]
