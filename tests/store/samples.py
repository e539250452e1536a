"""A history with a row in every table, and a schema to migrate it to."""

import shutil

from jupyter_chat_store.records import Message
from jupyter_chat_store.store import ChatFile, Lineage, Renamed, Seen
from jupyter_chat_store.store.engine import migrate

CALL = {"provider": "acme", "model": "m", "input_tokens": 10, "output_tokens": 2, "cost_usd": 0.5}
FILE = b"\x89PNG of a penguin"
NEXT = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "0003", "0002"
def upgrade():
    recreate = "always" if op.get_context().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("chat_conversations", recreate=recreate) as table:
        table.add_column(sa.Column("colour", sa.Text))
    %s
"""


async def fill(store):
    await store.create_conversation(
        {
            "id": "birds",
            "title": "Birds \0 数据",
            "tags": ["Zoo", "ant"],
            "pinned": True,
            "metadata": {"z": [1, None], "a": 10**30},
            "path": "birds.ipynb",
            "root": "/home/notes",
            "expires_at": "2999-01-01T00:00:00Z",
        }
    )
    prompt = {
        "id": "q",
        "role": "user",
        "body": "Which",
        "cell": {"path": "birds.ipynb", "id": "1"},
    }
    reply = {
        "id": "a",
        "role": "assistant",
        "body": "The penguins are in a DataFrame.",
        "author": {"id": "bot", "name": "Bot"},
        "reply_to": "q",
        "reasoning": "Look them up.",
        "metadata": {"generation_info": {"finish_reason": "stop"}},
        "generations": [CALL | {"raw": {"id": "r"}}],
        "tool_calls": [{"id": "t", "name": "weigh", "arguments": {"kg": 5}}],
    }
    result = {"id": "r", "role": "tool", "tool_call_id": "t", "mime_model": {"text/plain": "5"}}
    cut = {"id": "s", "role": "assistant", "status": "streaming"}
    await store.add_messages("birds", [prompt, reply, result, cut, {"id": "x", "role": "user"}])
    await store.append_delta("birds", "s", {"index": 0, "text": "Half a"})
    await store.update_message("birds", "s", {"status": "interrupted"})
    await store.update_message("birds", "q", {"body": "Which birds?"})
    await store.delete_message("birds", "x")
    await store.set_feedback("birds", "a", {"rating": 1, "comment": "Good"})
    await store.add_attachment("birds", FILE, {"id": "f", "name": "p.png", "message_id": "q"})
    await store.fork("birds", {"id": "fork", "through": "a"})
    await store.update_conversation("fork", {"archived": True})
    for file in (
        ChatFile("jupyter-chat", "gone", "/home/notes", "gone.chat"),
        ChatFile("jupyter-ai-2", "panel", "/home/notes", None, slot="panel"),
    ):
        said = Message(id=f"{file.host_id}-1", role="user", body="Hello")
        await store.live_chats.apply(file, Lineage(), [Seen(said), Renamed(f"{file.host_id}.old")])
    await store.add_message("gone", {"role": "assistant", "generations": [CALL]})
    await store.delete_conversation("gone")
    await store.search("penguins")


def with_next_migration(folder, last_line="pass"):
    """The migrations of a later release. On SQLite its new one rebuilds a table."""
    migrations = shutil.copytree(migrate.MIGRATIONS, folder / "next", dirs_exist_ok=True)
    (migrations / "versions" / "0003_colour.py").write_text(NEXT % last_line)
    return migrations
