"""The samples go through a real store: in, in again when they have grown, and out."""

import base64
import io
import json

import nbformat
import pytest

from jupyter_chat_store.formats.transcript import conversation_from, digest
from jupyter_chat_store.records import Message
from jupyter_chat_store.store import Bundle
from jupyter_chat_store.transfer import export_one, import_path
from tests.formats.files import IMPORTS, as_lines, read, read_all, sample

PICTURE = "data:image/png;base64," + base64.b64encode(b"\x89PNG not really").decode()
TEXTS = [{"type": "text", "text": text} for text in ("One\n", "", "One", " two ")]
ODD_LINES = [
    {"messages": [{"role": "User", "content": TEXTS}, {"role": "assistant", "content": TEXTS}]},
    {
        "messages": [
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": PICTURE}}]},
            {"role": "assistant", "content": "", "tool_calls": None, "weight": 0},
            {"role": "assistant", "content": None, "refusal": "No."},
            {"role": "tool", "tool_call_id": "none", "content": ""},
        ],
        "tools": None,
        "title": "Odd",
        "reference_answer": {"a": [1.5]},
    },
]


@pytest.fixture
def import_(store, tmp_path):
    def run(content, **options):
        (tmp_path / "file").write_bytes(content)
        limits = {"max_bytes": 10**7, "limit": ""}
        return import_path(store, tmp_path / "file", name="file", **limits, **options)

    return run


async def exported(store, conversation_id, kind):
    await export_one(store, conversation_id, kind, out := io.BytesIO())
    return out.getvalue().decode()


async def test_every_sample_is_stored_once_with_no_warning_and_no_empty_reply(store, import_):
    files = sorted(IMPORTS.iterdir())
    for arrival in ("imported", "unchanged"):
        reports = [await import_(file.read_bytes(), with_branches=True) for file in files]
        assert sum(getattr(report, arrival) for report in reports) == 30
        assert [s.reason for report in reports for s in report.skipped] == ["It has no messages."]
    assert not any(one.warnings for file in files for one in read_all(file.read_bytes()))
    for conversation_id in await store.archive.ids():
        for message in await store.all_messages(conversation_id):
            if (message.role, message.status) == ("assistant", "complete"):
                assert message.body or message.tool_calls
    assert len((await store.search("sedum")).results) == 1
    # Open WebUI, Claude Code with each of its branches' calls once, Codex, and LangChain.
    sent = 14 + 68 + 25_960 + (9003 + 9023 + 9023 + 8403) + 6150 + 142
    assert (await store.usage()).total.input_tokens == sent


@pytest.mark.parametrize(
    "name", ["anthropic-messages.json", "gemini-contents.json", "langchain-model-dump.json"]
)
async def test_a_list_that_has_grown_adds_only_its_new_messages(store, import_, name):
    whole, shorter = json.loads(sample(name)), json.loads(sample(name))
    listed = shorter if isinstance(shorter, list) else [*shorter.values()][-1]
    del listed[-2:]
    await import_(json.dumps(shorter).encode())
    assert (await import_(json.dumps(whole).encode())).updated == 1
    assert len(await store.all_messages(read_all(whole)[0].conversation.id)) == 5


async def test_a_fine_tuning_line_comes_back_equal(store, import_):
    content = sample("openai-fine-tuning.jsonl") + as_lines(ODD_LINES)
    await import_(content)
    for line, transcript in zip(content.splitlines(), read_all(content), strict=True):
        back = await exported(store, transcript.conversation.id, "openai")
        assert json.loads(back) == json.loads(line)


async def test_a_line_is_exported_with_what_was_done_to_it_since(store, import_):
    line = sample("openai-fine-tuning.jsonl").splitlines()[2]
    await import_(line)
    expected, id_ = json.loads(line), read_all(line)[0].conversation.id
    _, call, result, _ = await store.all_messages(id_)
    await store.update_message(id_, result.id, {"body": "15:00 sharp"})
    await store.add_message(id_, {"role": "user", "body": "Thanks"})
    expected["messages"][2]["content"] = "15:00 sharp"
    expected["messages"].append({"role": "user", "content": "Thanks"})
    assert json.loads(await exported(store, id_, "openai")) == expected
    await store.delete_message(id_, call.id)
    after = json.loads(await exported(store, id_, "openai"))
    assert [message["role"] for message in after["messages"]] == ["user", "assistant", "user"]
    assert after["functions"] == expected["functions"]


async def test_markdown_and_notebooks_keep_each_body_and_each_tools_output(store):
    texts = [m["content"] for m in json.loads(sample("markdown-bodies.json"))["messages"]]
    texts += ["\n\n  Spaced  \r\nout\n\n\n", "Cut:\n```python\nx ="]
    outputs = ['# Not a heading\n\n```\n"é"\n', 'A "quoted"\nline']
    call = {"name": "f", "result": [{"type": "text", "text": outputs[1]}]}
    messages = [{"role": "assistant", "body": text} for text in texts]
    messages += [{"role": "tool", "body": outputs[0]}, {"role": "assistant", "tool_calls": [call]}]
    await store.add_messages("c", messages)
    markdown = await exported(store, "c", "markdown")
    assert [text for text in texts + outputs if text not in markdown] == []
    assert "x =\n```\n\n## Tool" in markdown
    notebook = nbformat.reads(await exported(store, "c", "ipynb"), 4)
    nbformat.validate(notebook)
    sources = [cell.source for cell in notebook.cells]
    assert [text for text in texts if text not in sources] == []
    assert all(any(output in source for source in sources) for output in outputs)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert code == ["print(1 +)", "print(1 + 1)", "x ="]
    assert notebook.metadata.kernelspec.name == "python3"


async def test_lines_that_differ_only_in_their_tools_both_come_back(store, import_):
    lines = [{"messages": ODD_LINES[0]["messages"], "tools": [{"name": name}]} for name in "fg"]
    for line in lines:
        assert (await import_(as_lines([line]))).imported == 1
    assert (await import_(as_lines(lines))).unchanged == 2
    for line in lines:
        assert json.loads(await exported(store, read(line).conversation.id, "openai")) == line


async def test_a_line_that_release_0_1_0_stored_is_not_stored_again(store, import_):
    line = {"messages": [{"role": "user", "content": "Hi"}], "tools": [{"name": "f"}]}
    id_ = digest(line["messages"])
    old = conversation_from("openai", id_, metadata={"tools": line["tools"]})
    said = Message(id=f"{id_}-1", role="user", body="Hi")
    await store.archive.load(Bundle(conversation=old, messages=[said]), {})
    assert (await import_(as_lines([line]))).unchanged == 1


async def test_the_calls_of_hidden_branches_and_subagents_count_once(store, import_):
    content = sample("claude-code-branches.jsonl")
    await import_(content, dry_run=True)
    assert (await store.usage()).total.calls == 0
    first = await import_(content)
    total = (await store.usage()).total
    assert total.input_tokens == 9003 + 9023 + 9023 + 8403
    assert first.imported == 1
    _ = [undone async for undone in store.archive.undo(first.id, ())]
    assert (await store.usage()).total.calls == 0
    for with_branches in (False, False, True):
        await import_(content, with_branches=with_branches)
        assert (await store.usage()).total == total
