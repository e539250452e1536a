"""Capture in a real server with unmodified Jupyter AI 3. Only the model's endpoint is scripted."""

import json
from itertools import pairwise

import pytest

from tests.harness.local_server import API_KEY, JUPYTERNAUT, STORE, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import persona
from tests.support import bytes_in, locked

WORDS = " ".join(f"word{n}" for n in range(40))


def figures(message):
    return [
        (call["response_id"], call["input_tokens"], call["output_tokens"])
        for call in message["generations"]
    ]


def expected(*replies):
    return [(f"chatcmpl-{reply.id}", *reply.tokens) for reply in replies]


def press_stop(rig, chat):
    rig.server.request("POST", f"api/ai/personas/cancel?chat_id={chat.opening['id']}", {})


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_a_reply_comes_back_after_a_restart_with_its_metadata(own_rig):
    reply = Reply("Three species.", tokens=(62, 43))
    with own_rig.server:
        own_rig.ask(JUPYTERNAUT, reply)
        with own_rig.chat() as cut_off:
            cut_off.send(own_rig.prompt(Reply(WORDS * 10, pause=0.1)))
            cut_off.until(lambda frame: "word3" in frame.get("message", {}).get("body", ""))
    with own_rig.server:
        prompt, answer = own_rig.server.messages(own_rig.last_path)
        partial = own_rig.server.messages(cut_off.path)[-1]
        with own_rig.chat(own_rig.last_path) as reopened:
            assert own_rig.remembered(reopened) == [prompt["body"], reply.text]
    (call,) = answer["generations"]
    assert (answer["body"], answer["status"]) == (reply.text, "complete")
    assert (answer["reply_to"], answer["author"]["name"]) == (prompt["id"], "Jupyternaut")
    assert (call["provider"], call["model"], call["finish_reason"]) == (
        "openai",
        "gpt-4o-mini",
        "stop",
    )
    assert figures(answer) == expected(reply)
    assert call["request_id"] == f"req_{reply.id}"
    assert 0 < call["first_token_ms"] <= call["duration_ms"]
    assert answer["metadata"]["generation_info"]["finish_reason"] == "stop"
    assert own_rig.file()["messages"][1]["metadata"] == answer["metadata"]
    assert (partial["status"], partial["usage"]["calls"]) == ("interrupted", 1)
    assert "word3" in partial["body"]


def test_a_providers_generation_info_comes_back_exactly(rig):
    (answer,) = rig.ask(persona("Foobar"))
    assert answer["metadata"] == {"generation_info": {"test_metadata_field": "foobar"}}
    assert rig.file()["messages"][1]["metadata"] == answer["metadata"]


def test_a_provider_without_generation_info_still_has_its_figures(rig):
    (answer,) = rig.ask(persona("Anthropic"), Reply("Hello there.", tokens=(60, 5)))
    (call,) = answer["generations"]
    assert call["raw"]["generation_info"] is None
    assert answer["metadata"]["generation_info"]["stop_reason"] == "end_turn"
    assert (call["provider"], call["finish_reason"]) == ("anthropic", "stop")
    assert (call["input_tokens"], call["output_tokens"]) == (60, 5)


def test_odd_values_are_stored_and_leave_the_file_valid(rig):
    (answer,) = rig.ask(persona("OddValues"))
    info = answer["metadata"]["generation_info"]
    assert info["rating"] == {"score": 1}
    assert info["inner"] == {"when": "2026-01-02", "bytes": "eA==", "nan": "NaN", "self": "<cycle>"}
    assert rig.file()["messages"][1]["metadata"] == answer["metadata"]


def test_chats_that_stream_at_once_and_queued_prompts_get_their_own_figures(rig):
    replies = [Reply(WORDS, tokens=(100 + n, 10 + n), pause=0.02) for n in range(3)]
    with rig.chat() as one, rig.chat() as other:
        asked = [
            chat.send(rig.prompt(r)) for chat, r in zip((one, other, one), replies, strict=True)
        ]
        stored = [*rig.settled(one, 4), *rig.settled(other, 2)]
    by_prompt = {message["reply_to"]: figures(message) for message in stored}
    assert [by_prompt[prompt] for prompt in asked] == [expected(reply) for reply in replies]


@pytest.mark.parametrize("to", [JUPYTERNAUT, persona("DirectTools")])
def test_a_tool_turn_has_both_calls_and_the_tools_result(rig, to):
    arguments = {"command": "echo sunny"}
    replies = Reply(tool=("bash", arguments), tokens=(50, 9)), Reply("It is fine.", tokens=(70, 4))
    (answer,) = rig.ask(to, *replies)
    answer = wait_for(
        lambda: [
            m for m in rig.server.messages(rig.last_path) if m["usage"]["input_tokens"] == 120
        ],
        "both calls",
    )[0]
    assert figures(answer) == expected(*replies)
    assert [call["finish_reason"] for call in answer["generations"]] == ["tool_calls", "stop"]
    (used,) = answer["tool_calls"]
    assert (used["name"], used["arguments"]) == ("bash", arguments)
    assert "sunny" in used["result"]
    context = rig.server.request(
        "GET", f"{STORE}/conversations/{answer['conversation_id']}/context"
    )
    assert [m["role"] for m in context["messages"]] == ["user", "assistant", "tool", "assistant"]


@pytest.mark.parametrize("name", ["Direct", "Background"])
def test_a_persona_that_calls_litellm_itself(rig, name):
    reply = Reply("Hello there.", tokens=(62, 43), pause=0.7 if name == "Background" else 0)
    (answer,) = rig.ask(persona(name), reply)
    assert (answer["status"], figures(answer)) == ("complete", expected(reply))
    info = answer["metadata"]["generation_info"]
    assert info["choices"] == [{"finish_reason": "stop", "index": 0}]
    assert rig.file()["messages"][1]["metadata"] == {"generation_info": info}


def test_a_stream_that_is_left_at_its_last_chunk_is_complete(rig):
    (answer,) = rig.ask(persona("StopsReading"), Reply("Hello there."))
    assert (answer["status"], answer["generations"][0]["finish_reason"]) == ("complete", "stop")


@pytest.mark.parametrize(
    ("to", "tokens"), [(persona("DirectWithoutUsage"), (62, 43)), (JUPYTERNAUT, None)]
)
def test_litellms_estimate_is_not_taken_for_the_providers_figure(rig, to, tokens):
    (answer,) = rig.ask(to, Reply("Hello there.", tokens=tokens))
    usage = answer["usage"]
    assert (usage["input_tokens"], usage["cost_usd"], usage["calls_without_usage"]) == (
        None,
        None,
        1,
    )


def test_each_of_a_turns_messages_gets_the_call_that_made_it(rig):
    replies = Reply("First answer", tokens=(11, 1)), Reply("Second answer", tokens=(22, 2))
    with rig.chat() as chat:
        chat.send(" ".join(map(rig.prompt, replies)), persona("Several"))
        wait_for(
            lambda: sum(m["usage"]["calls"] for m in rig.server.messages(chat.path)) == 2, "calls"
        )
        _, thinking, second, first = rig.settled(chat, 4)
    assert (thinking["generations"], thinking["metadata"]) == ([], {})
    assert figures(first) + figures(second) == expected(*replies)


def test_a_personas_own_generation_info_is_never_overwritten(rig):
    reply = Reply("Hello there.")
    rig.ask(persona("OwnInfo"), reply)
    answer = wait_for(
        lambda: [m for m in rig.server.messages(rig.last_path) if figures(m) == expected(reply)],
        "it",
    )[0]
    assert answer["metadata"] == {"generation_info": {"mine": True}, "other": 1}
    assert rig.file()["messages"][1]["metadata"] == answer["metadata"]


def test_record_generation_adds_only_what_the_listeners_missed(rig):
    replies = Reply("By hand", tokens=(11, 1)), Reply("Overheard", tokens=(22, 2))
    (answer,) = rig.ask(persona("ByHand"), *replies)
    assert figures(answer) == expected(*replies)
    by_hand = answer["generations"][0]
    assert (by_hand["source"], by_hand["request_id"]) == ("openai", f"req_{replies[0].id}")


def test_a_persona_that_calls_an_sdk_is_heard_and_its_embedding_is_no_step(rig):
    reply = Reply("Overheard", tokens=(11, 1))
    (answer,) = rig.ask(persona("Sdk"), reply)
    assert figures(answer)[0] == expected(reply)[0]
    assert [call["model"] for call in answer["generations"]] == ["gpt-4o", "text-embedding-3-small"]
    assert answer["metadata"]["generation_info"]["id"] == f"chatcmpl-{reply.id}"
    assert [step["text"] for step in answer["steps"]] == ["Overheard"]


def test_a_reply_without_a_model_has_no_generation(rig):
    with rig.chat() as chat:
        chat.send("Hello", persona("Plain"))
        answer = rig.settled(chat, 2)[1]
    assert (answer["role"], answer["status"], answer["generations"]) == (
        "assistant",
        "complete",
        [],
    )


def test_a_filtered_reply_is_an_empty_message_whose_tokens_count(rig):
    reply = Reply(finish_reason="content_filter", tokens=(30, 0))
    (answer,) = rig.ask(JUPYTERNAUT, reply)
    assert (answer["body"], answer["status"], figures(answer)) == ("", "complete", expected(reply))
    assert answer["generations"][0]["finish_reason"] == "content_filter"
    assert len(rig.file()["messages"]) == 1


@pytest.mark.parametrize("to", [JUPYTERNAUT, persona("Direct")])
def test_a_failed_call_is_an_error(rig, to):
    reply = Reply("No such model.", status=400)
    (answer,) = rig.ask(to, reply)
    (call,) = answer["generations"]
    assert (answer["status"], call["finish_reason"], call["model"]) == (
        "error",
        "error",
        "gpt-4o-mini",
    )
    assert call["request_id"] == f"req_{reply.id}"


@pytest.mark.parametrize("to", [JUPYTERNAUT, persona("Direct")])
def test_a_dropped_stream_is_interrupted_and_its_notice_an_error(rig, to):
    partial, notice = rig.ask(to, Reply("Half a reply", drop=True, pause=0.05), count=2)
    notice = wait_for(
        lambda: [m for m in rig.server.messages(rig.last_path) if m["status"] == "error"],
        "a notice",
    )[0]
    assert (partial["status"], partial["body"]) == ("interrupted", "Half a reply")
    assert (partial["usage"]["calls"], notice["usage"]["calls"]) == (1, 0)


@pytest.mark.parametrize("name", ["Direct", "Anthropic"])
def test_a_cancelled_reply_is_interrupted(rig, name):
    with rig.chat() as chat:
        chat.send(rig.prompt(Reply(WORDS, pause=0.1)), persona(name))
        chat.until(lambda frame: "word2" in frame.get("message", {}).get("body", ""))
        press_stop(rig, chat)
        answer = rig.settled(chat, 2)[1]
    assert (answer["status"], answer["usage"]["calls"]) == ("interrupted", 1)
    assert answer["body"] == rig.file(chat.path)["messages"][1]["body"] != WORDS


def test_a_run_stopped_after_its_tool_call_keeps_the_partial_turn(rig):
    first, asked = Reply(tool=("weather", {}), tokens=(50, 9)), len(rig.model.requests)
    with rig.chat() as chat:
        chat.send(rig.prompt(first, Reply("Too late", delay=3)), persona("DirectTools"))
        wait_for(lambda: len(rig.model.requests) == asked + 2, "the second call")
        press_stop(rig, chat)
        answer = rig.settled(chat, 2)[1]
    assert (answer["status"], answer["body"]) == ("interrupted", "")
    assert figures(answer)[0] == expected(first)[0]
    assert answer["tool_calls"][0]["result"] == "sunny"


def test_a_stream_is_saved_as_it_goes_even_after_its_tab_closes(rig):
    reply = Reply(WORDS, pause=0.08)
    with rig.chat() as chat:
        chat.send(rig.prompt(reply))
        chat.until(lambda frame: "word0" in frame.get("message", {}).get("body", ""))
    saves = set()

    def finished():
        answer = rig.server.messages(chat.path)[-1]
        saves.add(len(answer["body"].split()))
        return answer["generations"] and answer["status"] == "complete" and answer

    assert figures(wait_for(finished, "the reply's end")) == expected(reply)
    # The endpoint sends at most 12 words a second.
    assert max(after - before for before, after in pairwise(sorted(saves))) <= 12
    assert "generation_info" in rig.file(chat.path)["messages"][1]["metadata"]


def test_the_chat_goes_on_through_an_outage_and_capture_catches_up(rig):
    reply = Reply("Hello there.", tokens=(62, 43))
    with locked(rig.server.database):
        with rig.chat() as chat:
            chat.send(rig.prompt(reply))
            chat.until(
                lambda frame: "generation_info" in frame.get("message", {}).get("metadata", {})
            )

        def status():
            return rig.server.request("GET", f"{STORE}/status")

        assert "locked" in wait_for(lambda: status()["database"]["reason"], "the outage to show")
        assert status()["capture"]["pending"] > 0
    assert figures(rig.settled(chat, 2)[1]) == expected(reply)
    assert status()["database"]["state"] == "ok"
    assert {a["state"] for a in status()["capture"]["adapters"].values()} == {"on"}


def test_the_api_key_is_in_no_file_of_ours(rig):
    own_key = "a-key-from-the-personas-own-config"
    rig.ask(JUPYTERNAUT, Reply("Hello there."))
    assert API_KEY not in json.dumps(rig.file())
    for to, key in ((JUPYTERNAUT, API_KEY), (persona("OwnKey"), own_key)):
        (answer,) = rig.ask(to, Reply(f"Incorrect key: {key}", status=401))
        assert "Incorrect key" in answer["metadata"]["generation_info"]["error"]["message"]
        assert key not in json.dumps(
            [message.get("metadata") for message in rig.file()["messages"]]
        )
        assert key.encode() not in bytes_in(rig.server.database.parent)
        assert key not in "".join(rig.our_log())
