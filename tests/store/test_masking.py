"""What `redact_patterns` masks, what it leaves, and what happens when a pattern is too slow."""

import json
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jupyter_chat_store.errors import ConflictError, UnavailableError
from jupyter_chat_store.records import Generation, Message
from jupyter_chat_store.store import ChatFile, Lineage, Seen
from jupyter_chat_store.store.masking.masked_text import TIMEOUT_MASK
from jupyter_chat_store.store.masking.masker import Masker
from jupyter_chat_store.store.masking.patterns import finder, process, skipping
from jupyter_chat_store.store.masking.patterns.stretches import stretches
from tests.harness.local_server import STORE, LocalServer, wait_for
from tests.support import bytes_in, sql

MASK = "[redacted]"
SSN, NUMBER, MAIL = r"\b\d{3}-\d{2}-\d{4}\b", r"\b\d{9}\b", r"[\w.+-]+@[\w-]+\.[\w.-]+"
# On a long word that doesn't end in `!`, this takes longer than anyone can wait.
ENDLESS = r"(\w+\.?)+!"
DNA = "".join(random.Random(0).choices("ACGT", k=1_000_000))


def masker(*patterns):
    return Masker([re.compile(pattern) for pattern in patterns])


@pytest.fixture(scope="module")
def mask():
    return masker(SSN, NUMBER, MAIL).mask


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if "worker.py" in "".join(child.cmdline())]


@pytest.mark.parametrize("depth", [1, 2, 3, 8])
@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_json_inside_a_string_is_masked_at_any_depth(mask, depth, ensure_ascii):
    def nested(value):
        for _ in range(depth):
            value = json.dumps({"inner": value, "é": [1.50, None]}, ensure_ascii=ensure_ascii)
        return value

    given = {"note": "SSN:\n123-45-6789\t😀", "to": "\nzoë@example.org", "n": 123456789}
    masked = {"note": f"SSN:\n{MASK}\t😀", "to": f"\n{MASK}", "n": MASK}
    assert mask(nested(given)) == nested(masked) == mask(nested(masked))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (r'[ "\u003123\u002d45-6789" ,1E2,"\/\ud800"]', rf'[ "{MASK}" ,1E2,"\/\ud800"]'),
        (r'{"cut off": "a\n123-45-6789 b', rf'{{"cut off": "a\n{MASK} b'),
        (r'Call f({"a": "\\n123-45-6789"}) now', rf'Call f({{"a": "\\n{MASK}"}}) now'),
        ('{"123-45-6789": -123456789.5}', f'{{"{MASK}": "{MASK}"}}'),
        ("123456789", MASK),
        (r'{ "a":1.0e1 , "a":"\u00e9\/" }',) * 2,
    ],
)
def test_only_the_match_is_changed(mask, text, masked):
    assert mask(text) == masked


def test_a_calls_parameters_tags_and_metadata_are_masked(mask):
    def call(text):
        fields = {"parameters": {"tools": [text]}, "tags": [text], "metadata": {"user": text}}
        return Generation(id="1", created_at=None, **fields)

    assert mask(call("zoe@example.org")) == call(MASK)
    assert mask(Generation()).tags is None


def test_a_pattern_may_still_describe_json_as_it_is_written():
    mask = masker(r'(?<="pin": )\d+', r'(?<="name": ")[^"]+', r"\d{4}", r"^yes$").mask
    text = r'{"pin": 12, "name": "A\tB", "age": 12, "quote": "\u2019", "ill": "yes"}'
    assert json.loads(mask(text)) == dict.fromkeys(("pin", "name", "ill"), MASK) | {
        "age": 12,
        "quote": "\u2019",
    }


def test_escapes_nested_beyond_reason_let_nothing_through(mask):
    text = "\\" + "u005c" * 2000 + "n123-45-6789"
    assert mask([text, json.dumps([text, "kept"])]) == [TIMEOUT_MASK, f'["{TIMEOUT_MASK}", "kept"]']


JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text('a1 "\\\né😀,'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("a1"), inner) | inner.map(json.dumps),
    max_leaves=8,
)


@pytest.mark.parametrize("pattern", [r"\d+", r"\S\S", r'["\\]', r"n|u00", r"a.*1"])
def test_valid_json_text_stays_valid(pattern):
    mask, results = masker(pattern).mask, []

    @settings(max_examples=60)
    @given(JSON_VALUES)
    @example('a1 "n')
    def check(value):
        masked = mask(json.dumps([value]))
        assert len(json.loads(masked)) == 1
        results.append(masked)

    check()
    assert any(MASK in masked for masked in results)


def test_overlapping_matches_are_both_masked_and_keys_stay_apart():
    mask = masker(r"\d{4}", MAIL).mask
    assert mask("ada1815@example.org") == MASK
    many = mask({f"user{n}@example.org": n for n in range(500)})
    assert list(many.values()) == list(range(500))
    assert mask(many) == many


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"(?<=pin )\d+", r"(\w)\1", r"(?i)İ|PIN", r"(?x) a {1, 2} | \d # digit", r"(?a)\w+"),
        *(r"\w+", r"\s", r"a{e<=1}", r"(?m)^.$", r"(<)?\d(?(1)>)", r"(?P<n>a)(?>a*)\b", r"x*"),
    ],
)
def test_a_pattern_means_what_it_means_to_re(pattern):
    text = "pin 12 <3> aa i e\u0301 ² \x1c a{e<=1}\nx\n"
    expected = re.sub(pattern, lambda match: match[0] and MASK, text)
    assert masker(pattern).mask(text) == expected != text


def test_flags_that_a_pattern_was_compiled_with_are_kept():
    assert Masker([re.compile("a.b", re.I | re.S)]).mask("A\nB") == MASK


def random_pattern(chance, depth=0):
    def piece():
        if depth < 2 and chance.random() < 0.3:
            opening = chance.choice(["(", "(", "(?:", "(?:", "(?i:", "(?>", "(?=", "(?!"])
            atom = f"{opening}{random_pattern(chance, depth + 1)})"
        elif chance.random() < 0.2:
            return chance.choice([r"\b", r"\B", "^", "$", "(?<=a)", "(?<!b)", r"\1"])
        else:
            atom = chance.choice(["a", "b", "@", "[ab]", r"\w", r"[\w.]", "[^a ]", r"\."])
        return atom + chance.choice(["", "", "", "+", "+", "*", "?", "+?", "{2,}", "{1,2}"])

    ways = range(chance.choice([1, 1, 2, 3]))
    return "|".join("".join(piece() for _ in range(chance.randint(1, 3))) for _ in ways)


def test_skips_and_stretches_change_no_match(monkeypatch):
    monkeypatch.setattr(skipping, "SHORTEST_SKIP", 1)
    chance, compared = random.Random(0), 0
    for _ in range(1000):
        try:
            plain = re.compile(pattern := random_pattern(chance))
        except re.error:
            continue
        compiled = skipping.compile_with_skips.__wrapped__(pattern)
        texts = ["".join(chance.choices("aaabbA@. \n", k=8)) for _ in range(10)]
        expected = [(n, *m.span()) for n, t in enumerate(texts) for m in plain.finditer(t) if m[0]]
        for ranges in ([(n, 0, 8) for n in range(10)], stretches(pattern, texts)):
            found = [
                (n, *span)
                for n, start, stop in ranges
                for span in skipping.matches(compiled, texts[n], start, stop)
            ]
            assert found == expected, (pattern, texts)
        compared += len(expected)
    assert compared > 10_000


@pytest.mark.parametrize(
    "pattern",
    [
        MAIL,
        r"\b[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}\b",
        r"(?i)([a-z0-9][a-z0-9._-]*)@example\.org",
        rf"{SSN}|(?:mailto:)?\S+@\S+",
    ],
)
@pytest.mark.parametrize("gap", ["A", "-"])
def test_an_address_pattern_keeps_a_long_sequence_whole(pattern, gap):
    text = f"ada@example.org {DNA.replace('A', gap)} bob@example.org"
    assert masker(pattern).mask(text) == text.replace("ada@example.org", MASK).replace(
        "bob@example.org", MASK
    )


async def test_text_that_is_too_slow_to_search_is_masked_alone_and_reported_once(
    make_store, db_path, monkeypatch
):
    warnings = []
    monkeypatch.setattr(finder.get_logger(), "warning", lambda *args: warnings.append(args))
    store = make_store(redact_patterns=[ENDLESS, SSN])
    file, lineage = ChatFile("jupyter-chat", "c", "/home", "a.chat"), Lineage()
    for length in (100, 200, 300):
        body = f"Hey! See {DNA[:length]} for 123-45-6789, ok!"
        seen = Seen(Message(id="m", role="assistant", body=body, status="streaming"))
        lineage = await store.live_chats.apply(file, lineage, [seen])
    stored = await store.get_message(lineage.conversation_id, "m")
    assert stored.body == f"{MASK} See {TIMEOUT_MASK} for {MASK}, {MASK}"
    assert [args[1:] for args in warnings] == [(ENDLESS, 100)]
    assert DNA[:20].encode() not in bytes_in(db_path.parent)


def test_many_slow_words_cost_no_short_one():
    words = [DNA[start : start + 60] for start in range(0, 6000, 60)]
    assert masker(ENDLESS).mask(" and ".join(words)) == " and ".join([TIMEOUT_MASK] * 100)


async def test_without_the_search_process_nothing_is_stored_until_it_is_back(
    store, make_store, monkeypatch
):
    masking, message = make_store(redact_patterns=[SSN]), {"role": "user", "body": "123-45-6789"}
    with monkeypatch.context() as patch:
        patch.setattr(process, "_COMMAND", (sys.executable, "-c", ""))
        with pytest.raises(UnavailableError, match="redact_patterns"):
            await masking.add_message("c", message)
    await masking.add_message("c", message)
    assert [stored.body for stored in await store.all_messages("c")] == [MASK]


def test_the_search_process_ends_with_its_masker():
    others = set(workers())
    short_lived = masker(SSN)
    short_lived.mask("text")
    (child,) = set(workers()) - others
    del short_lived
    assert not child.is_running()


def test_a_server_answers_while_a_pattern_is_at_work(tmp_path):
    server = LocalServer(tmp_path, "", {"ChatStore": {"redact_patterns": [ENDLESS, MAIL]}})
    server.enable_only("jupyter_chat_store")
    messages = f"{STORE}/conversations/c/messages"
    with server, ThreadPoolExecutor(1) as pool:
        server.request("POST", f"{STORE}/conversations", {"id": "c", "title": "Genes"})
        (child,) = workers(server.process.pid)
        idle = child.cpu_times().user
        message = {"role": "user", "body": f"To ada@example.org: {DNA}"}
        posting = pool.submit(server.request, "POST", messages, message)
        wait_for(lambda: child.cpu_times().user > idle + 0.1, "the search to begin")
        child.suspend()  # So that the search lasts for as long as the requests below take.
        try:
            assert server.request("GET", "api/status")["started"]
            assert server.request("GET", messages)["messages"] == []
            assert not posting.done()
        finally:
            child.resume()
        assert posting.result()["body"] == f"To {MASK}: {TIMEOUT_MASK}"
    assert "too slow for some text" in server.log.read_text()


async def test_numbers_mentions_and_steps_are_masked_but_not_signatures(make_store, db_path):
    store, secret = make_store(redact_patterns=[r"\d{9}"]), "123456789"
    opaque = "Eq+987654321/A=="

    def step(text):
        blocks = [
            {"type": "thinking", "thinking": text, "signature": opaque},
            {"type": "redacted_thinking", "data": opaque},
            {"type": "tool_use", "id": opaque, "input": {"signature": text, "id": text}},
            {"type": "text", "data": text, "thought_signatures": [opaque]},
        ]
        return {"text": text, "reasoning": text, "original": {"content": blocks}}

    await store.create_conversation({"id": "c"})
    request = {"role": "assistant", "mentions": [secret], "steps": [step(secret)]}
    request["metadata"] = {"signature": secret, "n": [int(secret), float(secret), 12, 0.5, True]}
    request["generations"] = [{"cost_source": secret, "raw": {"arguments": f'{{"n": {secret}}}'}}]
    stored, _ = await store.add_message("c", request)
    assert stored.steps[0].original == step(MASK)["original"]
    assert stored.metadata["n"] == [MASK, f"{MASK}.0", 12, 0.5, True]
    await store.close()
    assert secret.encode() not in bytes_in(db_path.parent)


@pytest.mark.parametrize("padding", [175, 180, 185, 190, 196])
async def test_a_tag_that_masks_make_too_long_is_shortened(make_store, padding):
    store = make_store(redact_patterns=[r"\d"])
    made, _ = await store.create_conversation({"tags": ["x" * padding + "1234"], "title": "Word"})
    (tag,) = (await store.get_conversation(made.id)).tags
    assert re.fullmatch(rf"x{{{min(padding, 190)}}}({re.escape(MASK)})+", tag)
    assert len((await store.search("word", tag=tag)).results) == 1


def request_with(secret):
    call = {"source": "openai", "raw": {"api_key": f"k{secret}", "usage": {"prompt_tokens": 1}}}
    return {"id": "m", "role": "user", "body": f"I am {secret}", "generations": [call]}


async def test_a_requests_hash_says_nothing_of_masked_text(make_store, db_url):
    store = make_store(redact_patterns=[NUMBER])
    for id_ in ("123456789", "987654321"):
        await store.create_conversation({"id": id_})
        await store.add_message(id_, request_with(id_))
        await store.update_message(id_, "m", {"body": "Edited"})
        assert (await store.add_message(id_, request_with(id_)))[1] is False
    assert len(sql(db_url, "SELECT DISTINCT request_hash FROM chat_messages")) == 1
    for change in ({"body": "Other"}, {"steps": [{"text": "Other"}]}):
        with pytest.raises(ConflictError):
            await store.add_message(id_, request_with(id_) | change)


async def test_a_repeat_is_known_when_the_row_has_no_hash(store, make_store, db_url):
    await store.add_message("c", request_with("123456789"))
    sql(db_url, "UPDATE chat_messages SET request_hash = NULL")
    masking = make_store(redact_patterns=[NUMBER])
    assert (await masking.add_message("c", request_with("123456789")))[1] is False
