"""Which parts of an agent's own memory are kept, and which are rebuilt."""

import pytest

from jupyter_chat_store import Message
from jupyter_chat_store.records import Author, Step, ToolCall
from jupyter_chat_store.resume.correction import corrected
from jupyter_chat_store.resume.history import exchanges_with, merge
from jupyter_chat_store.resume.utterances import Utterance

BOT, OTHER = "jupyter-ai-personas::a::Bot", "jupyter-ai-personas::a::Other"


def held(prompt, answer, **fields):
    return [
        Utterance("user", prompt, held=[prompt]),
        Utterance("assistant", answer, held=[answer], **fields),
    ]


def exchange(prompt, answer, edited=False, **fields):
    return [
        Message(role="user", body=prompt, edited=edited),
        Message(role="assistant", body=answer, **fields),
    ]


def memory(before, exchanges, budget=1000, trims_held=False):
    """Each utterance's text, with a star if it was rebuilt."""
    after = corrected(before, exchanges, {}, budget, trims_held=trims_held)
    return [u.text + "*" * (not u.held) for u in after]


def test_an_edit_rebuilds_only_what_was_edited_even_without_the_store():
    before = held("Q1", "A1", reasoning="Hm. ") + held("Q2", "A2")
    chat = [exchange("Q1!", "Hm. A1", edited=True), exchange("Q2", "A2")]
    assert memory(before, chat) == ["Q1!*", "A1", "Q2", "A2"]


def test_the_right_one_of_two_equal_prompts_is_forgotten():
    chat = [exchange("", ""), exchange("More", "A2")]
    chat[0][0].deleted = chat[0][1].deleted = True
    assert memory(held("More", "A1") + held("More", "A2"), chat) == ["More", "A2"]


def test_a_memory_over_the_budget_is_trimmed_only_for_an_admins_limit():
    chat = [exchange(letter * 400, "A") for letter in "abc"]
    before = [u for letter in "abc" for u in held(letter * 400, "A")]
    assert memory(before, chat, budget=120) == [u.text for u in before]
    assert memory(before, chat, budget=120, trims_held=True) == ["c" * 400, "A"]
    assert memory([], chat, budget=120) == ["c" * 400 + "*", "A*"]


def test_what_was_rebuilt_without_the_store_is_mended_once_it_is_back():
    steps = [Step(text="A", reasoning="Hm. ")]
    assert memory(held("Q", "Hm. A"), [exchange("Q", "Hm. A", steps=steps)]) == ["Q*", "A*"]


def test_a_tool_call_that_never_returned_is_not_kept():
    before = held("Q", "Look.", calls=[ToolCall(name="f", arguments={})])
    assert memory(before, [exchange("Q", "Look.")]) == ["Q*", "Look.*"]


def test_an_answer_that_the_chat_does_not_show_is_rebuilt():
    assert memory(held("Q", "Other"), [exchange("Q", "A")]) == ["Q*", "A*"]


def test_an_exchange_that_has_lost_its_tool_call_is_rebuilt():
    chat = [exchange("Q", "A", tool_calls=[ToolCall(name="f", result="r")])]
    assert memory(held("Q", "A"), chat) == ["Q*", "*", "A*"]


def test_a_memory_has_no_gap_where_a_long_exchange_did_not_fit():
    chat = [exchange("Short", "A"), exchange("b" * 400, "A"), exchange("c" * 400, "A")]
    assert memory([], chat, budget=150) == ["c" * 400 + "*", "A*"]


def test_the_store_overrules_the_panel_unless_it_is_behind():
    shown = [Message(id=id_, role="user", body="In the panel") for id_ in "ab"]
    stored = [
        Message(id="a", role="user", body="Stored"),
        Message(id="b", role="user", deleted=True),
    ]
    for is_current, body in ((True, "Stored"), (False, "In the panel")):
        merged = merge(shown, stored, is_current)
        assert [(m.body, m.deleted) for m in merged] == [(body, False), ("", True)]


def test_the_prompt_being_answered_later_prompts_and_ignored_replies_are_no_history():
    def prompt(id_):
        return Message(id=id_, role="user", metadata={"to_persona": BOT})

    def reply(id_):
        return Message(id=id_, role="assistant", author=Author(id=BOT))

    chat = [prompt("first"), reply("answer"), reply("ignored"), prompt("now"), prompt("queued")]
    (found,) = exchanges_with(BOT, chat, "now", ["ignored"])
    assert [message.id for message in found] == ["first", "answer"]


def test_a_prompt_that_names_nobody_counts_for_the_persona_that_answered_it():
    def said(body, by=None, **metadata):
        role, author = ("assistant", Author(id=by)) if by else ("user", None)
        return Message(role=role, body=body, author=author, metadata=metadata)

    chat = [
        *(said("Old"), said("Old answer", BOT)),
        *(said("For another"), said("Another's answer", OTHER)),
        *(said("New", to_persona=BOT), said("An aside"), said("New answer", BOT)),
        said("Unanswered"),
    ]
    found = [[m.body for m in each] for each in exchanges_with(BOT, chat, None, ())]
    assert found == [["Old", "Old answer"], ["New", "New answer"]]


def tool_turn(result):
    call = ToolCall(id=result, name="f", arguments={}, result=result)
    copy = [
        Utterance("user", "More", held=["More"]),
        Utterance("assistant", calls=[call], held=[result]),
        Utterance("assistant", "Done.", held=["Done."]),
    ]
    steps = [Step(tool_call_ids=[result]), Step(text="Done.")]
    return copy, exchange("More", "Done.", tool_calls=[call], steps=steps)


def results(before, chat):
    after = corrected(before, chat, {}, 1000, trims_held=False)
    return [call.result for utterance in after for call in utterance.calls]


@pytest.mark.parametrize("store_knows", [True, False])
def test_a_deleted_exchange_is_never_taken_for_its_twin(store_knows):
    (secret, deleted), (kept, surviving) = tool_turn("salaries"), tool_turn("plot")
    for message in deleted:
        message.deleted, message.body = True, ""
    if not store_knows:
        surviving[1].steps, surviving[1].tool_calls = [], []
    assert results(secret + kept, [deleted, surviving]) == ["plot"]


def test_a_reply_whose_prompt_was_deleted_is_remembered_once_and_can_be_deleted_too():
    (first, kept), (second, orphaned) = tool_turn("plot"), tool_turn("salaries")
    orphaned[0].deleted, orphaned[0].body = True, ""
    assert results(first + second[1:], [kept, orphaned]) == ["plot", "salaries"]
    orphaned[1].deleted = True
    assert results(first + second[1:], [kept, orphaned]) == ["plot"]


def test_a_reply_that_is_edited_down_to_its_answer_loses_its_reasoning():
    chat = [exchange("Q", "A", steps=[Step(text="A", reasoning="Private. ")])]
    chat[0][1].edited = True
    after = corrected(held("Q", "A", reasoning="Private. "), chat, {}, 1000, trims_held=False)
    assert [(u.text, u.reasoning) for u in after] == [("Q", None), ("A", None)]
    chat[0][1].body = "Private. A"  # The edit is undone.
    assert corrected([], chat, {}, 1000, trims_held=False)[1].reasoning == "Private. "


def test_what_was_trimmed_stays_out_at_later_corrections():
    chat = [exchange(f"Q{n}", f"A{n}") for n in range(100)]
    before = [u for n in range(70, 100) for u in held(f"Q{n}", f"A{n}")]
    assert memory(before, chat, budget=300) == [u.text for u in before]
