"""The client's methods name each field, document it, and take what `**fields` took in 0.1.0."""

import inspect
import re

import msgspec
import pytest
from msgspec.structs import asdict

from jupyter_chat_store import Conversation, Message, connect
from jupyter_chat_store.client import Chat, Store
from jupyter_chat_store.client.streams import Stream
from jupyter_chat_store.client.tables import Report
from jupyter_chat_store.errors import ChatStoreError, InvalidInputError

RESPONSE = {"choices": [{"message": {"content": "Three."}}]}
PUBLIC = [connect] + [
    method
    for kind in (Store, Chat, Stream, Report)
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_")
]


def stream(chat, **fields):
    with chat.stream(**fields) as reply:
        return reply.message


WAYS_TO_WRITE_A_MESSAGE = {
    "add": lambda chat, role="user", **fields: chat.add(role, **fields),
    "record": lambda chat, **fields: chat.record(RESPONSE, **fields),
    "edit": lambda chat, **fields: chat.edit(chat.add("user"), **fields),
    "stream": stream,
}


@pytest.fixture(params=WAYS_TO_WRITE_A_MESSAGE)
def write(request):
    return WAYS_TO_WRITE_A_MESSAGE[request.param]


@pytest.mark.parametrize("method", PUBLIC, ids=lambda method: method.__name__)
def test_a_docstring_describes_each_argument_and_the_result(method):
    signature, text = inspect.signature(method), inspect.getdoc(method)
    arguments = text.partition("Args:\n")[2].partition("\n\n")[0]
    assert re.findall(r"^    \**(\w+): ", arguments, re.M) == [
        name for name in signature.parameters if name != "self"
    ]
    assert ("Returns:" in text) == (signature.return_annotation not in (None, "None"))


@pytest.mark.parametrize(
    ("method", "record", "fixed"),
    [
        (Store.create, Conversation, set()),
        (Chat.update, Conversation, {"id"}),
        (Chat.add, Message, set()),
        (Chat.record, Message, set()),
        (Chat.edit, Message, {"id"}),
        (Chat.stream, Message, {"status"}),
    ],
)
def test_each_writable_field_is_an_argument(method, record, fixed):
    writable = {f.name for f in msgspec.structs.fields(record) if "readOnly" not in str(f.type)}
    arguments = set(inspect.signature(method).parameters)
    assert arguments - {"self", "response", "message", "other_fields"} == writable - fixed


def test_each_error_that_a_method_raises_is_in_its_docstring(client, chat):
    kept, erased, deleted = chat.add("user", "Kept"), chat.add("user"), client.create()
    chat.delete_message(erased)
    deleted.delete()
    no_arguments = ("refresh", "update", "delete", "fork", "context", "export", "restore")
    mistakes = [
        *((getattr(deleted, name), {}) for name in (*no_arguments, "messages", "attachments")),
        (client.get, {"id": "absent"}),
        (client.notebook, {}),
        (client.usage, {"tz": "Nowhere"}),
        (client.import_file, {"file": b"{}"}),
        (chat.context, {"last": -1}),
        (chat.export, {"format": "pdf"}),
        (chat.add, {"role": "user", "attachments": [{"id": "absent"}]}),
        (chat.rate, {"message": kept, "rating": 5}),
        (chat.download, {"attachment": "absent"}),
        (chat.delete_attachment, {"attachment": "absent"}),
        (chat.delete_message, {"message": "absent"}),
        *((chat.add, {"role": "user", "id": message.id}) for message in (kept, erased)),
    ]
    for message in ("absent", erased):
        mistakes += [
            *((method, {"message": message}) for method in (chat.edit, chat.revisions)),
            (chat.fork, {"through": message}),
            (chat.rate, {"message": message, "rating": 1}),
            (chat.attach, {"file": b"x", "message": message}),
        ]
    undocumented = []
    for method, arguments in mistakes:
        with pytest.raises(ChatStoreError) as caught:
            method(**arguments)
        if f" {caught.typename}: " not in method.__doc__:
            undocumented.append((method.__name__, arguments, caught.typename))
    assert undocumented == []


def test_none_clears_a_field_and_a_field_that_is_left_out_stays(client):
    chat = client.create("Penguins", tags=["kept"], expires_at="2999-01-01T00:00:00Z")
    message = chat.add("user", "How many?", author={"name": "Ada"}, reasoning="Hmm.")
    edited = chat.edit(message, author=None)
    assert (edited.author, edited.reasoning, edited.body) == (None, "Hmm.", "How many?")
    info = chat.update(title=None, expires_at=None)
    assert (info.title, info.expires_at, info.tags) == ("How many?", None, ["kept"])


def test_all_the_fields_of_a_message_that_was_read_can_be_passed_back(client, chat, write):
    original = client.create().add(
        "assistant", "Hi", author={"name": "Ada"}, metadata={"a": 1}, notice=True, mentions=["bo"]
    )
    copy = write(chat, **asdict(original) | {"seq": 99})
    for name in ("role", "body", "author", "notice", "mentions", "created_at"):
        assert getattr(copy, name) == getattr(original, name)
    assert (copy.metadata["a"], copy.conversation_id, copy.seq) == (1, chat.id, 1)


def test_all_the_fields_of_a_conversation_that_was_read_can_be_passed_back(client, chat):
    fields = asdict(client.create("Terns", pinned=True).info) | {"message_count": 99}
    for info in (client.create(**fields | {"id": "copied"}).info, chat.update(**fields)):
        assert (info.title, info.pinned, info.message_count) == ("Terns", True, 0)


@pytest.mark.parametrize("name", ["colour", "other_fields"])
def test_an_unknown_field_of_a_message_is_refused_by_name(chat, write, name):
    with pytest.raises(InvalidInputError, match=f"Unknown field `{name}`"):
        write(chat, **{name: "red"})


@pytest.mark.parametrize("name", ["colour", "self"])
def test_an_unknown_field_of_a_conversation_is_refused_by_name(client, chat, name):
    for method in (client.create, chat.update):
        with pytest.raises(InvalidInputError, match=f"Unknown field `{name}`"):
            method(**{name: "red"})
