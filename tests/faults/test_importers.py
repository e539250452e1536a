"""Whatever a file holds, importing it gives a clear error or conversations that can be read.

Refusing every file would meet that rule, so each test also says what share must get in: some
damage falls on a part that the rest of the file doesn't need. The shares are under half of what
gets in today, so that they hold for other seeds too.
"""

import copy
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store.errors import InvalidInputError, TooLargeError
from jupyter_chat_store.formats import LOG_READERS, READERS, log_reader_of, reader_of
from jupyter_chat_store.jsonsafe import json_safe
from jupyter_chat_store.providers.payload import Payload
from jupyter_chat_store.transfer import FORMATS, export_one, import_path
from tests.formats.files import IMPORTS
from tests.transfer import samples

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

SAMPLES = {
    "chatgpt": samples.chatgpt(),
    "claude": samples.claude(),
    "openai": {"messages": samples.OPENAI},
    "responses": {"messages": samples.RESPONSES},
    "langchain": {"messages": samples.LANGCHAIN},
    "jupyter-ai-2": samples.JUPYTER_AI_2,
    "chat": samples.CHAT,
}
# JSON Lines are given as an array, so that `mutated` can change them.
FILES = [
    *(json.loads(file.read_bytes()) for file in sorted(IMPORTS.glob("*.json"))),
    *(
        [json.loads(line) for line in file.read_bytes().splitlines()]
        for file in sorted(IMPORTS.glob("*.jsonl"))
    ),
]
ODD = [
    *(None, True, 0, -1, 0.5, 2**63, 10**30, 10**400, 1e300, float("nan"), float("-inf")),
    *("", "x", "\0", "\ud800", "x" * 300, "data:,", "../a", [], [None], [[]], [{}], {}, {"a": {}}),
    *("0001-01-01T00:00:00+09:00", "9999-12-31T23:59:59-09:00", "0001-01-01T00:00:00Z"),
    *("9999-12-31T23:59:59.999999Z", "2026-01-01T00:00:00", -62135596800, 253402300799999),
    json.loads("[" * 250 + "]" * 250),
]


def places(value):
    """Every container in `value`, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@st.composite
def mutated(draw, sample):
    """With a few values made odd, removed, repeated, or taken from elsewhere in it."""
    # Hypothesis's own choices favour the first fields, and the first odd values.
    chance, value = draw(st.randoms(use_true_random=True)), copy.deepcopy(sample)
    spots = list(places(value))
    for parent, key in chance.sample(spots, chance.choice((1, 1, 2, 4))):
        other, name = chance.choice(list(places(sample)))
        new = copy.deepcopy(chance.choice([*chance.sample(ODD, 3), other[name]]))
        if isinstance(parent, list):
            twice = parent[key : key + 1] * 2
            parent[key : key + 1] = chance.choice(([new], [], twice))
        elif chance.random() < 0.2:
            parent.pop(key)
        else:
            parent[key] = new
    return json.dumps(value).encode()


@st.composite
def damaged(draw, files):
    """With a few runs of bytes replaced, and perhaps cut short."""
    chance, content = draw(st.randoms(use_true_random=True)), bytearray(draw(files))
    for _ in range(chance.randint(1, 3)):
        at, length = chance.randrange(len(content) + 1), chance.randint(1, 4)
        content[at : at + length] = chance.choice((chance.randbytes(length), b"\n", b'"', b"]"))
    return bytes(content[: chance.choice((None, None, chance.randrange(len(content))))])


async def check_import(store, file, content):
    """Import one file, and check that the report or the error tells the truth about it."""
    file.write_bytes(content)
    before = set(await store.archive.ids())
    try:
        report = await import_path(
            store, file, name="a", max_bytes=10**7, limit="", with_branches=True
        )
    except (InvalidInputError, TooLargeError) as error:
        imported, reasons = 0, [str(error)]
    else:
        imported, reasons = report.imported, [skipped.reason for skipped in report.skipped]
    assert all(reason.encode() for reason in reasons)
    assert len(set(await store.archive.ids()) - before) == imported


async def use_and_delete_everything(store):
    """Read, export, add to and delete each conversation. Returns how many messages they had."""
    await store.search("a")
    await store.usage(by="day", tz="Asia/Tokyo")
    listed = [await store.list_conversations(archived=archived) for archived in (False, True)]
    ids, messages = await store.archive.ids(), 0
    assert {found.id for page in listed for found in page.conversations} == set(ids)
    for conversation_id in ids:
        messages += len((await store.list_messages(conversation_id)).messages)
        for kind in FORMATS:
            await export_one(store, conversation_id, kind, io.BytesIO())
        await store.add_message(conversation_id, {"role": "user", "generations": [{}]})
        await store.delete_conversation(conversation_id)
    # A stored row that can't be read is left out of each of those answers, without an error.
    assert store.archive.damage_seen() == []
    return messages


@pytest.fixture
def run_imports(store, tmp_path, jp_asyncio_loop, fuzz):
    """Imports each example's files into an empty store. Returns the share that stored messages."""
    wait = jp_asyncio_loop.run_until_complete

    def run(examples, files):
        stored = []

        @fuzz(examples)
        @given(files)
        def check(contents):
            for content in contents:
                wait(check_import(store, tmp_path / "file", content))
            stored.append(wait(use_and_delete_everything(store)) > 0)

        wait(use_and_delete_everything(store))
        check()
        return sum(stored) / len(stored)

    return run


def test_every_reader_has_a_sample():
    own = {"format": "jupyter-chat-store"}
    firsts = [Payload(s[0] if isinstance(s, list) else s) for s in [*SAMPLES.values(), *FILES, own]]
    found = {log_reader_of(first) or reader_of(first) for first in firsts}
    assert found >= {*READERS, *LOG_READERS}


@pytest.mark.parametrize("name", SAMPLES)
def test_another_programs_file_with_odd_fields(run_imports, name):
    assert run_imports(30, st.lists(mutated(SAMPLES[name]), min_size=1, max_size=2)) > 0.15


def test_a_sample_file_with_odd_fields(run_imports):
    assert run_imports(150, st.tuples(st.sampled_from(FILES).flatmap(mutated))) > 0.35


def test_our_own_export_with_odd_fields(run_imports, store, jp_asyncio_loop):
    async def exported():
        await samples.fill(store, size=1)
        await export_one(store, "c", "json", out := io.BytesIO())
        return json.loads(out.getvalue()), await store.archive.ledger_after("", 10)

    export, entries = jp_asyncio_loop.run_until_complete(exported())
    ledger = {"format": export["format"], "format_version": 1, "ledger": json_safe(entries)}
    assert run_imports(100, st.tuples(mutated(export), mutated(ledger))) > 0.1


def test_damaged_bytes_and_noise(run_imports):
    texts = st.sampled_from(
        [
            json.dumps(samples.EVERY_FORMAT[:2], indent=1),
            json.dumps({"conversations": samples.EVERY_FORMAT[2:4]}),
            "\n".join(map(json.dumps, samples.EVERY_FORMAT[4:6])),
        ]
    )
    files = st.builds(str.encode, texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    beside = {"file_0123456789abcdef.png": samples.PNG, "conversation_asset_file_names.json": {}}
    archives = files.map(lambda file: samples.zipped({"conversations.json": file} | beside))
    nested = damaged(archives).map(lambda archive: samples.zipped({"part.zip": archive}))
    noise = st.binary() | st.text('[]{}",:\\\n 1e-').map(str.encode)
    assert run_imports(150, st.tuples(damaged(files) | damaged(archives) | nested | noise)) > 0.03
