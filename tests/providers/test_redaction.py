import pytest

from jupyter_chat_store.providers.redaction import MASK, mask_secrets, redact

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
