"""Invented conversations in the shape of each format."""

import base64
import io
import json
import zipfile

from tests.support import DATA

PNG = b"\x89PNG not really"
ROOT = "00000000-0000-4000-8000-000000000000"


def node(parent, role, content, time=None, **more):
    if isinstance(content, str):
        content = {"content_type": "text", "parts": [content]}
    message = {"author": {"role": role}, "content": content, "create_time": time, **more}
    return {"parent": parent, "message": message}


def chatgpt(id_="gpt-1", **more_nodes):
    picture = {
        "content_type": "image_asset_pointer",
        "asset_pointer": "sediment://file_0123456789abcdef",
    }
    hidden = {"is_visually_hidden_from_conversation": True}
    profile = {"content_type": "user_editable_context", "user_instructions": "Be brief."}
    slug = {"model_slug": "gpt-5", "finish_details": {"type": "max_tokens"}}
    mapping = {
        "answer": node("result", "assistant", "Three.", 1760000030, metadata=slug),
        "root": {"parent": None, "message": None},
        "empty": node("root", "system", "", metadata=hidden),
        "profile": node("empty", "user", profile, metadata=hidden),
        "asked": node(
            "profile",
            "user",
            {"content_type": "multimodal_text", "parts": [picture, "How many? é"]},
            1760000010.5,
        ),
        "regretted": node("asked", "assistant", "Two.", 1760000099),
        "call": node(
            "asked", "assistant", {"content_type": "code", "text": "count()"}, recipient="python"
        ),
        "result": node("call", "tool", {"content_type": "execution_output", "text": "3"}),
    } | more_nodes
    return {
        "id": id_,
        "title": "Penguins",
        "create_time": 1760000000,
        "mapping": mapping,
        "current_node": [*mapping][-1] if more_nodes else "answer",
    }


def claude():
    def said(id_, parent, sender, second, **more):
        return {
            "uuid": id_,
            "parent_message_uuid": parent,
            "sender": sender,
            "created_at": f"2026-01-01T00:00:0{second}Z",
            **more,
        }

    blocks = [
        {"type": "thinking", "thinking": "Hmm."},
        {"type": "tool_use", "name": "search", "input": {"q": "krill"}},
        {"type": "tool_result", "content": "found"},
        {"type": "text", "text": "Krill."},
        {"type": "token_budget"},
    ]
    pasted = [{"file_name": "paste.txt", "extracted_content": "A long paste"}]
    messages = [
        said("q", ROOT, "human", 1, text="", content=[], attachments=pasted),
        said("new", "q", "assistant", 3, text="This block is not supported.", content=blocks),
        said("old", "q", "assistant", 2, text="Fish."),
    ]
    return {
        "uuid": "claude-1",
        "name": "Diet",
        "created_at": "2026-01-01T00:00:00Z",
        "account": {"uuid": "personal"},
        "chat_messages": messages,
    }


OPENAI = [
    {"role": "Developer", "content": "Be brief."},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "Weather? é"},
            {
                "type": "image_url",
                "image_url": {"url": "data:image/png;base64," + base64.b64encode(PNG).decode()},
            },
            {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}},
        ],
    },
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "t", "function": {"name": "w", "arguments": "{oops"}}],
    },
    {"role": "tool", "tool_call_id": "t", "content": "sunny"},
    {"role": "assistant", "content": "Sunny."},
]
RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": "Weather?"}]},
    {"type": "reasoning", "summary": [{"text": "Hmm."}]},
    {"type": "function_call", "call_id": "t", "name": "w", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "t", "output": "sunny"},
]
LANGCHAIN = [
    {"type": "human", "data": {"content": "Hi"}},
    {"type": "human", "data": {"content": "Oops", "id": "x"}},
    {"type": "remove", "data": {"content": "", "id": "x"}},
    {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", "schema", "messages", "AIMessageChunk"],
        "kwargs": {
            "content": [{"type": "text", "text": "Hello"}],
            "response_metadata": {"model_name": "m", "finish_reason": "stopstop"},
            "usage_metadata": {"input_tokens": 5, "output_tokens": 2},
        },
    },
]
_BOT = {"persona": {"name": "Jupyternaut", "avatar_route": ""}, "time": 1760000001}
JUPYTER_AI_2 = {
    "messages": [
        {"type": "agent", "id": "help", "body": "Hi there!", "reply_to": "", **_BOT},
        {
            "type": "human",
            "id": "q",
            "time": 1760000000,
            "body": "Hi",
            "client": {"username": "u", "display_name": "Ada"},
        },
        {
            "type": "agent-stream",
            "id": "a",
            "body": "Hello",
            "reply_to": "q",
            "complete": True,
            "metadata": {"finish_reason": "stop"},
            **_BOT,
        },
    ],
    "pending_messages": [],
}
CHAT = json.loads((DATA / "attachment-edit-delete.chat").read_text())
EVERY_FORMAT = [chatgpt(), claude(), OPENAI, RESPONSES, LANGCHAIN, JUPYTER_AI_2, CHAT]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


BODY = "Try:\n\n````python\nprint('```')\n````\n\nOr:\n~~~sh\nls"


async def fill(store, size=9000):
    """Every kind of record."""
    fields = {"title": None, "tags": ["t"], "pinned": True, "metadata": {"z": 1, "a": [10**30]}}
    await store.update_conversation(
        "c", fields | {"path": "a.chat", "host_id": "h", "expires_at": "2999-01-01T00:00:00Z"}
    )
    call = {
        "model": "m",
        "input_tokens": 5,
        "output_tokens": 1,
        "cost_usd": 0.1,
        "raw": {"a": "\0"},
    }
    await store.add_messages(
        "c",
        [
            {"id": "gone", "role": "user", "body": "x", "generations": [call]},
            {"id": "q", "role": "user", "body": "Old", "author": {"name": "<b>Ada</b>"}},
            {
                "id": "a",
                "role": "assistant",
                "body": BODY,
                "generations": [call],
                "tool_calls": [{"id": "t", "name": "f", "result": "r"}],
            },
        ],
    )
    await store.delete_message("c", "gone")
    await store.update_message("c", "q", {"body": "How? # <script>"})
    await store.add_attachment("c", PNG, {"name": "a.png", "message_id": "q"})
    await store.add_attachment("c", bytes(range(256)) * size, {"name": "loose"})
    await store.set_feedback("c", "a", {"rating": 1, "comment": "Good"})
    await store.fork("c", {"id": "a-fork"})
    await store.create_conversation({"id": "empty", "archived": True})
