import json

import pytest

from tests.formats.files import attached, bodies, read, replies, sample, tool_results, turns
from tests.transfer.samples import node


def thread(*nodes):
    """A conversation of one branch. Each node is the arguments of `node`, after its parent."""
    mapping = {
        f"n{n}": node(f"n{n - 1}", role, content, **(more[0] if more else {}))
        for n, (role, content, *more) in enumerate(nodes)
    }
    return read({"id": "c", "mapping": mapping, "current_node": f"n{len(nodes) - 1}"})


def thoughts(text):
    return {"content_type": "thoughts", "thoughts": [{"summary": "So", "content": text}]}


def canvas(text, *updates, kind="document"):
    created = json.dumps({"name": "Note", "type": kind, "content": text})
    changes = json.dumps({"updates": updates})
    return thread(
        ("assistant", created, {"recipient": "canmore.create_textdoc"}),
        ("tool", "Made."),
        ("assistant", changes, {"recipient": "canmore.update_textdoc"}),
    )


def test_citations_become_links_and_an_entity_stays_in_its_sentence():
    first, second = replies(read(sample("chatgpt-citations.json")))
    assert first.body == (
        "The tallest is Gull Point Light, at 41 m. ([Bay lights](https://example.org/lights))"
        "\n\nIt opens in May."
    )
    assert second.body.endswith("a museum ([Visiting](<https://example.org/visit>)).")
    assert [source["title"] for source in first.references + second.references] == [
        "Bay lights",
        "Visiting",
    ]


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ('In \ue200entity\ue202["city","Oslo","capital"]\ue201.', "In Oslo."),
        ("See \ue200filecite\ue202turn0file0\ue202L1-L4\ue201this.", "See this."),
        ("Cut \ue200cite\ue202turn0sea", "Cut"),
        ("Cut \ue200cit", "Cut"),
        ("Cut \ue200cite\ue202turn0 and more.\nEnd.", "Cut and more.\nEnd."),
        ("Old【4:0†notes.pdf】.", "Old."),
        ("Odd :contentReference[oaicite:1]{index=1}.", "Odd."),
        ("\ue200i\ue202turn0image0\ue201【kept】", "【kept】"),
        ("A glyph \ue200 and the rest.", "A glyph  and the rest."),
    ],
)
def test_a_marker_that_the_metadata_does_not_explain_is_removed(text, clean):
    transcript = thread(("assistant", text))
    assert (turns(transcript), transcript.warnings) == ([("assistant", clean)], {})


def test_what_is_not_understood_is_kept_with_a_warning():
    marker = '\ue200chart\ue202{"x": 1}\ue201'
    hologram = {"content_type": "hologram", "frames": 3}
    mixed = {"content_type": "multimodal_text", "parts": ["Look", hologram]}
    transcript = thread(("user", mixed), ("assistant", f"A {marker}"), ("assistant", hologram))
    assert [m.metadata["unplaced"] for m in transcript.messages] == [
        [hologram],
        [marker],
        [hologram],
    ]
    assert transcript.warnings.total() == 3


def test_stopped_replies_are_interrupted():
    found = replies(read(sample("chatgpt-stopped.json")))
    assert [reply.status for reply in found] == ["interrupted", "complete", "interrupted"]
    assert found[1].generations[0].finish_reason == "length"


def test_thoughts_are_the_next_replys_reasoning():
    _, reply = read(sample("chatgpt-thoughts.json")).messages
    assert reply.body == "No: it is 13 times 17."
    assert reply.reasoning == "The root is under 15, so I try primes up to 13."


def test_thoughts_go_to_a_tool_call_and_are_kept_if_no_reply_came():
    early = {"author": {"role": "tool", "name": "a8km123"}}
    transcript = thread(
        ("assistant", thoughts("Count.")),
        ("assistant", "len(x)", {"recipient": "python"}),
        ("tool", {"content_type": "system_error", "name": "Timeout", "text": "Too slow."}),
        ("assistant", thoughts("Hmm.")),
        ("user", "Stop."),
        ("tool", "Fine.", early),
        ("assistant", "Stopped."),
    )
    assert [(reply.reasoning, reply.status) for reply in replies(transcript)] == [
        ("Count.", "complete"),
        ("Hmm.", "interrupted"),
        ("Fine.", "complete"),
    ]
    assert tool_results(transcript) == [("python", "Too slow.")]


def test_a_canvas_is_readable_and_its_update_is_applied():
    transcript = read(sample("chatgpt-canvas.json"))
    created, _, changed, _ = bodies(transcript, "assistant")
    assert created.endswith("# Tool shed\n\nReturn spades by dusk.\nLock the door.")
    assert changed.endswith("by noon")
    assert attached(transcript) == [
        ("Shed notice.md", b"# Tool shed\n\nReturn spades by noon.\nLock the door.")
    ]


@pytest.mark.parametrize(
    ("update", "result"),
    [
        ({"pattern": r"b\. c"}, b"a X\nb. c d"),
        ({"pattern": "b", "multiple": True}, b"a X. c\nX. c d"),
        ({"pattern": "b.*c"}, b"a X d"),
        ({"pattern": r"b[\s\S]*?c"}, b"a X\nb. c d"),
        ({"pattern": "c\n.*"}, b"a b. X"),
    ],
)
def test_a_canvas_update_is_a_regular_expression(update, result):
    transcript = canvas("a b. c\nb. c d", update | {"replacement": "X"})
    assert attached(transcript) == [("Note.md", result)]


def test_a_rewritten_canvas_of_code_is_a_code_block():
    transcript = canvas("x = 1", {"pattern": ".*", "replacement": "x = 2"}, kind="code/python")
    assert bodies(transcript, "assistant")[-1] == "**Note**\n\n```python\nx = 2\n```"


@pytest.mark.parametrize("pattern", ["(a+)+$", "absent", "("])
def test_an_update_that_cannot_be_applied_safely_is_shown_with_a_warning(pattern):
    transcript = canvas("a" * 100 + "!", {"pattern": pattern, "replacement": "New words"})
    assert bodies(transcript, "assistant")[-1].endswith("New words")
    assert (attached(transcript), transcript.warnings.total()) == ([], 1)


def test_all_of_a_calls_results_reach_the_context():
    assert tool_results(read(sample("chatgpt-tool-results.json"))) == [
        ("browser", "Weekdays: 06:10.\n\nSaturdays: 07:40.\n\nNo ferry on Sundays.")
    ]


def test_a_deep_research_report_is_a_reply_in_its_place():
    _, report, started = bodies(read(sample("chatgpt-deep-research.json")), "assistant")
    assert report.startswith("# Green roofs\n\nSedum mats")
    assert "trials. ([Roof trials](https://example.org/roofs))\n\n## Cost" in report
    assert started == "The research has started."


def test_a_report_is_read_once_from_hidden_messages():
    report = {"author": {"role": "assistant"}, "content": {"parts": ["Findings."]}}
    widget = {"chatgpt_sdk": {"widget_state": {"report_message": report}}}
    hidden = {"metadata": widget | {"is_visually_hidden_from_conversation": True}}
    assert turns(thread(("tool", "", hidden), ("tool", "", hidden))) == [("assistant", "Findings.")]


def test_results_with_a_system_message_between_them_all_reach_the_context():
    call = ("assistant", "look", {"recipient": "web"})
    transcript = thread(call, ("tool", "One"), ("system", "Hurry"), ("tool", "Two"))
    assert tool_results(transcript) == [("web", "One\n\nTwo")]


def test_a_tools_output_loses_only_the_invisible_markers():
    output = "Tides \ue200cite\ue202turn0search0\ue201\n【3†Next page】"
    transcript = thread(("assistant", "look", {"recipient": "web"}), ("tool", output))
    assert tool_results(transcript) == [("web", "Tides\n【3†Next page】")]


@pytest.mark.parametrize(
    "marker", ["【F:src/a b.py†L1-L3】", "【oaicite:0】", "&#8203;``【oaicite:1】``&#8203;"]
)
def test_citations_of_files_and_of_early_browsing_are_removed(marker):
    assert bodies(thread(("assistant", f"So{marker}.")), "assistant") == ["So."]


def test_text_in_the_analysis_channel_is_reasoning():
    transcript = thread(("assistant", "Hm", {"channel": "analysis"}), ("assistant", "Yes"))
    assert [(m.reasoning, m.body) for m in transcript.messages] == [("Hm", "Yes")]


@pytest.mark.parametrize("ending", ["", "\\", "\\u00", '"'])
def test_a_canvas_that_was_cut_is_readable_as_far_as_it_goes(ending):
    cut = '{"name": "Note", "content": "One\\nTwo\nThr' + ending
    transcript = thread(("assistant", cut, {"recipient": "canmore.create_textdoc"}))
    assert bodies(transcript, "assistant") == ["**Note**\n\nOne\nTwo\nThr"]


def test_a_canvas_call_that_cannot_be_read_gets_a_warning():
    transcript = thread(("assistant", "name: Note", {"recipient": "canmore.create_textdoc"}))
    assert len(transcript.warnings) == 1
