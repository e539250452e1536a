import json
import random
import string

import pytest

from jupyter_chat_store.credentials.redaction import MASK, mask_passwords, mask_secrets, redact

FAKE = "0a" * 20


@pytest.mark.parametrize(
    "key",
    [
        *("api_key", "x-api-key", "apiKey", "Authorization", "set-cookie", "password", "token"),
        *("aws_secret_access_key", "aws_session_token", "azure_ad_token", "vertex_credentials"),
    ],
)
def test_a_credentials_key_masks_its_value_at_any_depth(key):
    assert redact({"a": [{key: "hunter2"}]}) == {"a": [{key: MASK}]}


@pytest.mark.parametrize(
    "text",
    [
        f"Incorrect key sk-proj-{FAKE}.",
        f"Bearer {FAKE}",
        f"https://me:{FAKE}@example.com/v1",
        f"https://example.com/v1?alt=sse&key={FAKE}",
        f"AIza{FAKE}",
    ],
)
def test_a_credential_is_known_by_its_form(text):
    assert FAKE not in redact(text)
    assert MASK in redact(text)


def test_counts_and_ordinary_words_are_spared():
    value = {
        "token_usage": {"total_tokens": 3, "max_tokens": 9},
        "logprobs": [{"token": "Hi", "logprob": -0.1}],
        "api_key": None,
        "stop_token": "</s>",
        "text": "a task-oriented sk-learn-compatible-estimator at https://example.com:8080/a@b",
    }
    assert redact(value) == value


def test_prose_loses_only_the_keys_in_use(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "plain-words-as-a-key")
    monkeypatch.setenv("LOCAL_API_KEY", "ollama")
    example = "ollama, postgresql://user:password@host/db"
    text = f"plain-words-as-a-key, another-key-in-use, {example}"
    assert mask_secrets(text, ["another-key-in-use"]) == f"{MASK}, {MASK}, {example}"


PLACEHOLDERS = [
    *("{TIDE_KEY}", "{key}", "{}", "{0}", "{self.api_key}", "{{ api_key }}", "{key!r}", "{a}{b}"),
    *("{os.environ['TIDE_KEY']}", '{os.getenv("KEY")}', "{quote(password)}", "${{ secrets.KEY }}"),
    *("${TIDE_KEY}", "${process.env.KEY}", "$TIDE_KEY", "$token", "$apiKey", "$1", "$env:KEY"),
    *("$(cat key.txt)", "%s", "%(key)s", "%TIDE_KEY%", "<your-key>", "<API KEY>", "[YOUR_KEY]"),
    *("YOUR_API_KEY", "YOUR_OAUTH2_TOKEN", "your-api-key", "your_password_here", "api-key-here"),
    *("TIDE_KEY", "S3_KEY_2", "api_key", "apiKey", "settings.db_password", "REPLACE_ME"),
    *("os.environ['TIDE_KEY']", 'os.getenv("KEY")', "getpass()", "process.env.KEY"),
    *("xxxxxxxx", "****", "..."),
]
CREDENTIALS = [
    *("hunter2", "secret", "swordfish", "pa$$word", "$ecret", "$2b$12$abcdef", "Xy{9}z", "%2Bab1"),
    *("my-secret-password", "{noop}hunter2", "hunter2{x}", "key-3ax6xnjp29jd6fds", "ABCD1234EFGH"),
    *("${KEY:-hunter2}", "token.a1b2c3", "xxx9f8e7d", "yourself99", "{0a1b2c3d4e5f}", FAKE),
    *("`qm9Phne", "7`Jfi9hq"),
]


def places(value):
    """The value in each place where a credential is expected."""
    return [
        f'requests.get(f"https://tides.example/v1?key={value}")',
        f"curl https://tides.example/v1?a=1&access_token={value}&b=2",
        f"See `https://tides.example/?api_key={value}`.",
        f"postgresql://ada:{value}@db.example/birds",
        {"api_key": value},
        {"credentials": {"password": [value]}},
        {"headers": {"Authorization": f"Bearer {value}"}},
    ]


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
def test_a_placeholder_is_no_credential(placeholder):
    value = [*places(placeholder), f"Bearer {placeholder}"]
    assert redact(value) == value
    assert redact(json.dumps(value[:4])) == json.dumps(value[:4])


@pytest.mark.parametrize("credential", CREDENTIALS)
def test_a_credential_that_resembles_a_placeholder_is_masked(credential):
    for value in places(credential):
        assert credential not in str(redact(value))


def test_no_random_key_is_taken_for_a_placeholder():
    chance = random.Random(0)
    letters_and_digits = string.ascii_letters + string.digits
    for alphabet in (
        letters_and_digits + "-_",
        letters_and_digits + "$%{}<>*!.",
        "0123456789ABCDEF",
    ):
        for length in (12, 20, 40) * 100:
            key = "".join(chance.choices(alphabet, k=length))
            assert key not in str(redact(places(key)))


@pytest.mark.parametrize(
    "value",
    [
        'get("https://tides.example/?key=" + key)',
        "get(`https://tides.example/?key=` + key)",
        'connect("postgresql://"+user+":"+password+"@db.example")',
        "postgresql://{user}:{password}@{host}/db and postgresql://user:password@host/db",
        "postgresql://${env:DB_USER}:${env:DB_PASSWORD}@host/db",
        '{"site":"https://example.com","mail":"ada@example.com"}',
        '{"site":"http://localhost:8888","mail":"ada@example.com"}',
        f"ghp_{'x' * 36} sk-your-oauth2-api-key-here",
        {"Authorization": '"Bearer " + token', "cookie": "session={sid}", "secret": 'f"{secret}"'},
        {"columns": {"password": "VARCHAR(255)", "token": "object"}},
        {"properties": {"api_key": {"type": "string", "description": "The key.", "default": ""}}},
        {"password": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}},
    ],
)
def test_code_and_schemas_come_back_unchanged(value):
    assert redact(value) == value
    assert redact(json.dumps(value)) == json.dumps(value)


@pytest.mark.parametrize(
    "value",
    [
        f"https://example.com/?key={{KEY}}&token={FAKE}",
        f"https://example.com/?key={{KEY}},sk-{FAKE}",
        f"https://ghp_{FAKE}:{{password}}@example.com",
        f"postgresql://{{user}}:{FAKE}@example.com",
        {"api_key": f'os.getenv("KEY", "{FAKE}")'},
        {"api_key": {"type": "string", "default": FAKE}},
        {"credentials": {"type": "object", "login": FAKE}},
        {"credentials": {"user": "{user}", "login": FAKE}},
    ],
)
def test_a_credential_beside_a_placeholder_is_masked(value):
    assert FAKE not in str(redact(value))


def test_a_key_in_use_is_masked_whatever_it_looks_like():
    value = {"api_key": "LOOKS_LIKE_A_NAME", "url": "https://example.com/?key=LOOKS_LIKE_A_NAME"}
    assert "NAME" not in str(redact(value, ["LOOKS_LIKE_A_NAME"]))


def test_json_text_stays_valid_when_a_key_in_it_is_masked():
    arguments = json.dumps({"code": f'get("https://example.com/?key={FAKE}")'})
    assert redact(arguments) == arguments.replace(FAKE, MASK)


@pytest.mark.parametrize("piece", ["://a:", "?key={a}", "?key=\\", "Bearer a", "-sk-", "?key=."])
def test_long_text_is_read_in_one_pass(piece):
    """Reading it again from each piece would take hours, and meet the suite's timeout."""
    text = piece * 100_000
    assert mask_passwords(f"{text} x://me:p@ss@host") == f"{text} x://{MASK}@host"
    assert redact(f"{text} ?key={FAKE}").endswith(f" ?key={MASK}")
