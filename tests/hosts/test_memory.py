"""What stock Jupyternaut sends to its model, and what `history` gives other personas."""

import json

from local_server import JUPYTERNAUT, STORE, wait_for
from scripted_model import Reply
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


def test_a_long_history_is_trimmed_from_the_start(rig):
    with rig.chat() as chat:
        old, _ = rig.say(chat, Reply("Old."))
        _, recent = rig.say(chat, Reply("Recent."))
        chat.edit(old, body="long " * 60_000, edited=True)
        assert rig.remembered(chat) == [recent, "Recent."]


def test_a_tool_result_that_is_over_the_budget_leaves_the_memory(rig):
    flood = Reply(tool=("bash", {"command": "seq 100000"}))
    with rig.chat() as chat:
        _, prompt = rig.say(chat, flood, Reply("Counted."))
        assert rig.remembered(chat) == [prompt, "Counted."]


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
