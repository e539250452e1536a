"""What stock Jupyternaut sends to its model, and what `history` gives other personas."""

import json
import shutil

import pytest

from tests.harness.local_server import JUPYTERNAUT, STORE, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import persona, text_of
from tests.support import locked


def test_a_reopened_chat_remembers_only_its_own_turns_once_each(rig):
    with rig.chat() as chat:
        _, first = rig.say(chat, Reply(tool=("bash", {"command": "echo hi"})), Reply("One."))
        chat.send("An aside.", to=None)
        rig.say(chat, Reply("Another persona."), to=persona("Direct"))
        _, failed = rig.say(chat, Reply("Refused.", status=400))
    with rig.chat(chat.path) as chat:
        remembered = rig.remembered(chat)
        assert [text.strip() for text in remembered] == [first, "bash", "hi", "One.", failed]
        assert rig.remembered(chat)[:-2] == remembered


def test_a_change_of_model_keeps_the_memory(rig):
    with rig.chat() as chat:
        _, first = rig.say(chat, Reply("One."))
    with rig.chat(chat.path) as chat:
        chat.send(second := rig.prompt(Reply("Two.")), metadata={"model": {"id": "openai/gpt-4o"}})
        rig.settled(chat, 4)
    request = rig.model.requests[-1]
    assert request["model"] == "gpt-4o"
    assert [text_of(message) for message in request["messages"][1:]] == [first, "One.", second]


def test_edits_and_deletions_in_the_panel_or_over_rest_correct_the_memory(rig):
    with rig.chat() as chat:
        (edited, _), (deleted, _) = rig.say(chat, Reply("One.")), rig.say(chat, Reply("Two."))
        _, one, _, two = rig.server.messages(chat.path)
        route = f"{STORE}/conversations/{one['conversation_id']}/messages"
        rig.server.request("PATCH", f"{route}/{one['id']}", {"body": "Uno."})
        rig.server.request("DELETE", f"{route}/{two['id']}")
        chat.edit(edited, body="Edited.", edited=True)
        chat.edit(deleted, body="", deleted=True)
        assert rig.remembered(chat) == ["Edited.", "Uno."]


def test_queued_prompts_each_follow_the_answers_before_them(rig):
    with rig.chat() as chat:
        prompts = [rig.prompt(Reply(f"Answer {n}.", pause=0.05)) for n in range(3)]
        for prompt in prompts:
            chat.send(prompt)
        rig.settled(chat, 6)
    sent = [text_of(message) for message in rig.model.requests[-1]["messages"][1:]]
    assert sent == [prompts[0], "Answer 0.", prompts[1], "Answer 1.", prompts[2]]


def test_an_exchange_over_the_context_window_is_shortened_only_when_it_is_restored(rig):
    flood = Reply(tool=("bash", {"command": "seq 100000"}))
    with rig.chat() as chat:
        (_, first), (_, second) = rig.say(chat, Reply("One.")), rig.say(chat, flood, Reply("Two."))
        assert rig.remembered(chat)[4].split() == [str(n + 1) for n in range(100_000)]
    with rig.chat(chat.path) as chat:
        *before, result, answer, _, _ = rig.remembered(chat)
    assert (before, answer) == ([first, "One.", second, "bash"], "Two.")
    assert result.startswith("1\n2\n")
    assert result.strip().endswith("\n100000")
    assert 200_000 < len(result) < 4 * 96_000  # Three quarters of this model's window.


@pytest.mark.slow
def test_an_admins_limit_trims_a_chat_that_was_never_closed(own_rig):
    own_rig.server.config["ChatResume"] = {"max_history_tokens": 150}
    with own_rig.server, own_rig.chat() as chat:
        prompts = [own_rig.say(chat, Reply(letter * 200))[1] for letter in "abc"]
        assert own_rig.remembered(chat) == [prompts[1], "b" * 200, prompts[2], "c" * 200]


def test_an_edit_leaves_the_other_turns_as_they_were(rig):
    secret = ("bash", {"command": "echo sk-" + "a1" * 20})  # The store keeps this masked.
    with rig.chat() as chat:
        rig.say(chat, Reply(tool=secret), Reply("One."))
        edited, _ = rig.say(chat, Reply("Two."))
        chat.edit(edited, body="Edited.", edited=True)
        remembered = [text.strip() for text in rig.remembered(chat)]
    assert remembered[2:] == ["sk-" + "a1" * 20, "One.", "Edited.", "Two."]


def test_the_model_remembers_while_the_database_is_locked(rig):
    with rig.chat() as chat:
        _, first = rig.say(chat, Reply("One."))
    with locked(rig.server.database), rig.chat(chat.path) as chat:
        chat.send(second := rig.prompt(Reply("Two.")))
        chat.until(lambda frame: frame.get("message", {}).get("body") == "Two.")
    assert [text_of(m) for m in rig.model.requests[-1]["messages"][1:]] == [first, "One.", second]


def test_history_gives_another_persona_its_own_turns(rig):
    with rig.chat() as chat:
        _, first = rig.say(chat, to=persona("Remembers"))
        rig.say(chat, Reply("Jupyternaut's."))
    with rig.chat(chat.path) as chat:
        rig.say(chat, to=persona("Remembers"))
        assert json.loads(rig.settled(chat, 8)[-1]["body"]) == [first, "Thinking...", "[]"]


def test_history_gives_a_persona_its_reasoning_on_request(rig):
    with rig.chat() as chat:
        rig.say(chat, Reply("One.", reasoning="Count."), to=persona("Reasons"))
        wait_for(lambda: rig.server.messages(chat.path)[1]["steps"], "the call")
        rig.say(chat, Reply("Two."), to=persona("Reasons"))
    reply = rig.model.requests[-1]["messages"][1]
    assert reply == {"role": "assistant", "content": "One.", "reasoning_content": "Count."}


def test_a_conversation_from_elsewhere_is_continued_with_its_history(rig):
    conversation = rig.server.request("POST", f"{STORE}/conversations", {"title": "From REST"})
    route = f"{STORE}/conversations/{conversation['id']}"
    said = [{"role": "user", "body": "Q"}, {"role": "assistant", "body": "A"}]
    rig.server.request("POST", f"{route}/messages", {"messages": said})
    with rig.chat(rig.server.request("POST", f"{route}/restore", {})["path"]) as chat:
        chat.send("An aside.", to=None)
        chat.send("A notice.", to=None, sender={"username": "hidden::jupyter_ai_system"})
        assert rig.remembered(chat) == ["Q", "A"]
    assert wait_for(lambda: rig.server.request("GET", route)["message_count"] == 6, "six messages")
    assert rig.server.messages(chat.path)[-1]["author"]["id"] == JUPYTERNAUT
    exported = rig.server.request("GET", f"{route}/export?format=chat")
    (rig.server.root / "exported.chat").write_text(json.dumps(exported))
    with rig.chat("exported.chat") as copy:
        assert rig.remembered(copy)[:2] == ["Q", "A"]


@pytest.mark.slow
def test_an_excluded_copy_has_none_of_its_originals_later_changes(own_rig):
    own_rig.server.config["ChatCapture"] = {"exclude": ["private.chat"]}
    with own_rig.server as server:
        with own_rig.chat("a.chat") as chat:
            prompt_id, first = own_rig.say(chat, Reply("One."))
            shutil.copy(server.root / "a.chat", server.root / "private.chat")
            chat.edit(prompt_id, body="Edited.", edited=True)
            chat.edit(server.messages("a.chat")[1]["id"], body="", deleted=True)
            wait_for(lambda: len(server.messages("a.chat")) == 1, "the deletion")
        with own_rig.chat("private.chat") as chat:
            chat.ask(second := own_rig.prompt(Reply("Two.")))
    sent = own_rig.model.requests[-1]["messages"][1:]
    assert [text_of(message) for message in sent] == [first, "One.", second]


@pytest.mark.slow
def test_a_crash_while_a_tool_runs_leaves_no_empty_reply(own_rig):
    with own_rig.server as server, own_rig.chat("a.chat") as chat:
        reply = Reply(reasoning="Wait. ", tool=("bash", {"command": "sleep 5"}))
        chat.send(first := own_rig.prompt(reply))
        wait_for(lambda: any(m["steps"] for m in server.messages("a.chat")), "the first step")
        server.kill()
    with own_rig.server, own_rig.chat("a.chat") as chat:
        assert own_rig.remembered(chat) == [first]


@pytest.mark.parametrize("where", ["panel", "rest", "panel, once the conversation is deleted"])
def test_an_old_edit_is_followed_after_a_run_of_ordinary_turns(rig, where):
    with rig.chat() as chat:
        edited, _ = rig.say(chat, Reply("One."))
        route = f"{STORE}/conversations/{rig.server.conversation(chat.path)['id']}"
        if "deleted" in where:
            rig.server.request("DELETE", route)
        rig.say(chat, Reply("Two."))
        rig.say(chat, Reply("Three."))
        if where == "rest":
            rig.server.request("PATCH", f"{route}/messages/{edited}", {"body": "Edited."})
        else:
            chat.edit(edited, body="Edited.", edited=True)
        assert rig.remembered(chat)[:2] == ["Edited.", "One."]
