"""In a real kernel, `?`, Shift+Tab and Tab say enough to use the sync and the async client."""

import re

import pytest

from tests.kernel.notebook import Notebook

pytestmark = pytest.mark.slow

# Each method, the start of its docstring, and one of its keyword arguments with its type.
METHODS = [
    ("connect", "Get a client", "asynchronous", "bool"),
    ("store.create", "Start a conversation", "expires_at", "datetime | str | None"),
    ("store.search", "Search the messages", "conversation_id", "str | None"),
    ("chat.update", "Replace fields of the conversation", "pinned", "bool"),
    ("chat.add", "Add a message", "reply_to", "str | None"),
    ("chat.record", "Add the reply", "reply_to", "str | None"),
    ("chat.edit", "Replace fields of a message", "reasoning", "str | None"),
    ("chat.stream", "Store a reply", "tool_call_id", "str | None"),
    ("chat.attach", "Upload a file", "mime_type", "str | None"),
    ("reply.write", "Add the next piece", "chunk", "object"),
]


@pytest.fixture(scope="module")
def kernel(server):
    notebook = Notebook(server, "help.ipynb")
    notebook.run("from jupyter_chat_store import connect")
    yield notebook
    notebook.stop()


@pytest.fixture(
    scope="module",
    params=[
        "store = connect(); chat = store.create()",
        "store = connect(asynchronous=True); chat = await store.create()",
    ],
    ids=["sync", "async"],
)
def notebook(kernel, request):
    kernel.run(f"{request.param}; reply = chat.stream()")
    return kernel


@pytest.mark.parametrize(("method", "summary", "keyword", "kind"), METHODS)
def test_help_shows_the_typed_arguments_and_the_docstring(notebook, method, summary, keyword, kind):
    (page,) = notebook.ask("execute", code=f"{method}?", silent=False)["payload"]
    tooltip = notebook.ask("inspect", code=f"{method}(", cursor_pos=len(method) + 1, detail_level=0)
    for shown in (page, tooltip):
        text = re.sub(r"\x1b\[[\d;]*m", "", shown["data"]["text/plain"])
        signature, docstring = text.split("Docstring:")
        assert f"{keyword}: {kind}" in signature.replace("'", "")
        assert "self" not in signature
        assert docstring.strip().startswith(summary)
        assert all(part in docstring for part in (f"{keyword}: ", "Returns:", "Raises:"))


@pytest.mark.parametrize(("method", "keyword"), [(row[0], row[2]) for row in METHODS])
def test_tab_completes_a_keyword(notebook, method, keyword):
    code = f"{method}({keyword[:3]}"
    assert f"{keyword}=" in notebook.ask("complete", code=code, cursor_pos=len(code))["matches"]
