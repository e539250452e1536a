"""What an import leaves out, what stops it, and which files it takes for a conversation's own."""

import json

import pytest

from jupyter_chat_store.errors import InvalidInputError, TooLargeError, UnavailableError
from jupyter_chat_store.transfer import import_path
from tests.support import locked
from tests.transfer.samples import PNG, chatgpt, node, zipped


@pytest.fixture
def import_(store, tmp_path):
    def run(content, into=store, max_bytes=10**7):
        file = tmp_path / "file"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return import_path(into, file, name="file", max_bytes=max_bytes, limit="the limit")

    return run


async def test_an_outage_stops_the_import_and_is_not_blamed_on_the_file(
    import_, make_store, db_url
):
    with locked(db_url), pytest.raises(UnavailableError):
        await import_([chatgpt()], into=make_store(timeout=0.05))


async def test_a_conversation_without_messages_is_skipped(import_):
    report = await import_([chatgpt(), {"id": "empty", "mapping": {"a": node(None, "user", "")}}])
    assert (report.imported, [s.reason for s in report.skipped]) == (1, ["It has no messages."])


async def test_the_report_lists_a_thousand_reasons_and_says_that_there_were_more(import_):
    report = await import_([chatgpt(), *[{"title": "Bad"}] * 1005])
    assert (len(report.skipped), report.skipped[-1].name) == (1001, "More")


async def test_the_size_limit_is_for_all_of_an_archives_files_together(import_):
    archive = zipped({"conversations.json": [chatgpt()], "a": b" " * 6000, "b": b" " * 6000})
    with pytest.raises(TooLargeError, match="the limit"):
        await import_(archive, max_bytes=10_000)
    assert (await import_(archive, max_bytes=20_000)).imported == 1


async def test_an_encrypted_archive_is_refused_as_such(import_):
    archive = bytearray(zipped({"conversations.json": [chatgpt()]}))
    archive[archive.index(b"PK\1\2") + 8] |= 1  # The flag in the archive's list of files.
    with pytest.raises(InvalidInputError, match="Unpack it first"):
        await import_(bytes(archive))


@pytest.mark.parametrize(("ending", "count"), [("-plot.png", 1), ("0.png", 0)])
async def test_a_file_whose_id_only_begins_alike_is_not_attached(import_, store, ending, count):
    await import_(zipped({"a.json": chatgpt(), f"file_0123456789abcdef{ending}": PNG}))
    assert len(await store.list_attachments("gpt-1")) == count
