"""A log may be imported at any moment while its agent writes it."""

import pytest

from jupyter_chat_store.transfer import import_path
from tests.formats.files import ids, read, sample, usage


@pytest.mark.parametrize("name", ["claude-code-replies.jsonl", "codex-rollout.jsonl"])
async def test_importing_after_every_line_ends_as_one_import_does(store, tmp_path, name):
    lines, file = sample(name).splitlines(keepends=True), tmp_path / name
    for count in range(2, len(lines) + 1):
        torn = b"".join(lines[count : count + 1])[:40]
        file.write_bytes(b"".join(lines[:count]) + torn)
        await import_path(store, file, name=name, max_bytes=10**7, limit="")
    whole = read(sample(name))
    assert await store.archive.ids() == sorted(["c", whole.conversation.id])
    stored = await store.all_messages(whole.conversation.id)
    assert [message.id for message in stored] == ids(whole)[1:]
    for field in ("body", "reasoning", "status", "tool_calls"):
        assert [getattr(m, field) for m in stored] == [getattr(m, field) for m in whole.messages]
    conversation = await store.get_conversation(whole.conversation.id)
    for total in (conversation.usage, (await store.usage()).total):
        assert (total.calls, total.input_tokens, total.output_tokens) == usage(whole)
