import json

from tests.formats.files import attached, bodies, context, read, read_all, replies, sample, turns


def chat(*messages):
    return read({"uuid": "c", "chat_messages": list(messages)})


def said(sender, text="", second=0, **more):
    return {"sender": sender, "text": text, "created_at": f"2024-08-01T00:00:0{second}Z", **more}


def test_an_old_export_is_put_in_time_order_and_loses_its_tags():
    garlic, rounding = read_all(sample("claude-2024-order.json"))
    assert [body.split()[0] for _, body in turns(garlic)] == [
        *("How", "Five", "And", "Fifteen", "When", "When")
    ]
    assert [role for role, _ in turns(garlic)] == ["user", "assistant"] * 3
    _, reply = rounding.messages
    assert reply.reasoning == "A reusable function suits an artifact."
    assert reply.body == (
        "Here is a function.\n\n**Nearest half**\n\n```python\ndef nearest_half(x):\n"
        "    return round(x * 2) / 2\n```\n\nIt takes negative numbers too."
    )


def test_times_are_compared_as_times_and_tied_turns_alternate():
    transcript = chat(
        said("human", "5", created_at="2024-08-01T00:00:00.5Z"),
        *(said("human", "1"), said("assistant", "2"), said("human", "3"), said("assistant", "4")),
    )
    assert [body for _, body in turns(transcript)] == list("12345")


def test_a_cut_artifact_is_readable_and_a_prompt_keeps_its_tags():
    cut = '<antArtifact identifier="a" type="text/markdown" title="Q&amp;A">\nWhy'
    assert turns(chat(said("human", cut), said("assistant", cut))) == [
        ("user", cut),
        ("assistant", "**Q&A**\n\nWhy"),
    ]


def test_voice_notes_pastes_and_uploads_reach_the_context_and_blanks_are_dropped():
    bread, blank = read_all(sample("claude-voice-paste-blank.json"))
    sent = json.dumps(context(bread))
    assert all(text in sent for text in ("A weak starter", "Monday: 5", "Friday: 5", "72 percent"))
    assert [name for name, _ in attached(bread)] == ["pasted.txt", "pasted-2.txt", "recipe.pdf.txt"]
    assert (len(replies(bread)), blank.messages) == (2, [])


def test_an_artifact_is_readable_and_its_update_is_applied():
    transcript = read(sample("claude-artifacts.json"))
    first, second = bodies(transcript, "assistant")
    assert "# Day hike\n\n- Map\n- One litre of water\n- Rain jacket\n\nTell me" in first
    assert second.endswith("Three litres")
    assert attached(transcript) == [
        ("Day hike.md", b"# Day hike\n\n- Map\n- Three litres of water\n- Rain jacket")
    ]


def test_a_file_that_claude_wrote_is_readable_and_an_unknown_block_is_kept():
    written = {"path": "/out/a.py", "file_text": "x = 1"}
    blocks = [{"type": "tool_use", "name": "create_file", "input": written}, {"type": "dance"}]
    transcript = chat(said("assistant", content=blocks))
    assert turns(transcript) == [("assistant", "**a.py**\n\n```py\nx = 1\n```")]
    assert transcript.messages[0].metadata["unplaced"] == blocks[1:]
    assert list(transcript.warnings) == [
        "A part of type `dance` was not understood, and is kept in `metadata`."
    ]


def test_a_sender_is_known_in_any_case_and_an_unknown_one_is_never_taken_for_claude():
    assert turns(chat(said(" Human", "Hi"))) == [("user", "Hi")]
    assert "'critic', not a known `sender`" in chat(said("critic", "Hi")).reason


def test_an_upload_is_a_reference_once_under_either_key():
    old, new = ({"file_name": name, "file_uuid": name} for name in ("a.png", "b.png"))
    (prompt,) = chat(said("human", files=[old], files_v2=[old, new])).messages
    assert prompt.references == [old, new]


def test_a_reply_may_write_about_the_tags():
    text = "Use `<antThinking>` to think. Then answer."
    assert bodies(chat(said("assistant", text)), "assistant") == [text]


def test_a_sentence_that_is_cut_at_a_citation_stays_one():
    blocks = [{"type": "text", "text": text} for text in ("The sky ", "is blue", ".")]
    blocks[1]["citations"] = [{"url": "https://example.org"}]
    assert bodies(chat(said("assistant", content=blocks)), "assistant") == ["The sky is blue."]
