"""Masks credentials in what providers and personas hand over.

A credential is known by the key that holds it, by its form, or by being the value of one of this
process's secret environment variables. Keys such as `token_usage` and `max_tokens` are spared,
and so are placeholders and the names of variables.
"""

import os
import re
from collections.abc import Iterable
from typing import Any

from .placeholders import NOT_A_KEY, NOT_A_PASSWORD, PLACEHOLDER, is_placeholder

MASK = "[redacted]"

# The names of JSON keys whose values are credentials.
_SECRET_KEY = re.compile(
    r"(api_?key|access_?key(_?id)?|(secret|private|subscription)_?key|secret|passw(or)?d"
    r"|authorization|cookies?|credentials?|(^|access|auth|api|bearer|refresh|session|security"
    r"|_ad|^id|^hf)_?token)$"
)
_EXAMPLE_LOGIN = rf"(?:{PLACEHOLDER}:{PLACEHOLDER}|(?i:user(?:name)?:pass(?:word)?))"
# The forms of credentials in any text: providers' keys, bearer tokens, and secrets in URLs.
# It is slow to compile, so `re` does that at its first use, and not as the server starts.
_SECRET_TEXT = (
    rf"\bsk-(?=[\w-]{{0,200}}\d)(?!{PLACEHOLDER})[\w-]{{16,}}"
    r"|\b(?:gsk_|hf_|xai-|ghp_)(?![xX]++\b)[A-Za-z0-9]{30,}"
    r"|\bAIza(?![xX]++(?![\w-]))[\w-]{30,}"
    r"|\b(?:AKIA|ASIA)(?!X{16})[A-Z0-9]{16}\b"
    rf"|(?<=\bBearer )(?=[\w.~+/-]*\d)(?!{PLACEHOLDER})[\w.~+/=-]{{12,}}"
    # A user and password in a URL.
    rf"|(?<=://)(?=[^\s/:@]*:[^\s/@]+@)(?!{_EXAMPLE_LOGIN}@)"
    rf"[^\s/:@]*:(?!{NOT_A_PASSWORD})[^\s/@]+(?=@)"
    r"|(?:(?<=[?&]key=)|(?<=[?&]api[_-]key=)|(?<=[?&]token=)|(?<=[?&]access_token=))"
    rf"(?!{NOT_A_KEY})"
    # Backslashes before the closing quote escape it, and are no part of the key.
    r"""(?:[^\s&#"'\\]++|\\++(?!["']))+"""
)
# Every match of `_SECRET_TEXT` needs one of these strings, which are far quicker to look for.
_SIGNS = (
    *("sk-", "gsk_", "hf_", "xai-", "ghp_", "AIza", "AKIA", "ASIA"),
    *("Bearer ", "://", "key=", "token="),
)
_AFTER_SCHEME = re.compile(r"(?<=://)[^\s/:@]*:\S+")
_PASSWORD = re.compile(r"(?<=password=)[^\s&'\"]+")
_SECRET_VARIABLE = ("API_KEY", "ACCESS_KEY", "_SECRET", "_TOKEN")
# Local endpoints take placeholder keys such as `ollama`, which are ordinary words too.
_SHORTEST_SECRET = 12


def redact(value: Any, secrets: Iterable[str] = ()) -> Any:
    """A copy of the JSON `value` with its credentials, and any of `secrets`, masked."""
    return _redact(value, _with_own(secrets)) if value else value


def mask_secrets(text: str, secrets: Iterable[str] = ()) -> str:
    """Mask only the keys in use: `secrets`, and the values of secret environment variables.

    Use this for prose, where an example may look like a credential and should be kept.
    """
    return _mask(text, _with_own(secrets))


def mask_passwords(text: str) -> str:
    """Mask the passwords in an error message, which may quote a setting such as a database's URL.

    Unlike `redact`, this spares no placeholders: masking too much does no harm there.
    """
    return _PASSWORD.sub(MASK, _AFTER_SCHEME.sub(_mask_login, text))


def _mask_login(url: re.Match[str]) -> str:
    """Mask up to the URL's last `@`, since a password may have one too."""
    login, at, place = url[0].rpartition("@")
    return f"{MASK}@{place}" if at and login.partition(":")[2] else url[0]


def _with_own(secrets: Iterable[str]) -> list[str]:
    """`secrets` and this process's secret environment variables, without any that are too short."""
    own = [os.environ.get(name, "") for name in os.environ if name.endswith(_SECRET_VARIABLE)]
    return [secret for secret in (*secrets, *own) if len(secret) >= _SHORTEST_SECRET]


def _mask(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def _redact(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, str):
        value = _mask(value, secrets)
        has_sign = any(sign in value for sign in _SIGNS)
        return re.sub(_SECRET_TEXT, MASK, value) if has_sign else value
    if isinstance(value, list):
        return [_redact(item, secrets) for item in value]
    if isinstance(value, dict):
        return {
            key: MASK if _holds_secret(key, value) else _redact(item, secrets)
            for key, item in value.items()
        }
    return value


def _holds_secret(key: str, parent: dict[str, Any]) -> bool:
    """Whether `parent[key]` is a credential, judging by the name of the key."""
    value = parent[key]
    if not value or isinstance(value, int | float):
        return False
    if key == "token" and ("logprob" in parent or "log_probability" in parent):
        return False  # This token is a piece of a model's reply.
    return bool(_SECRET_KEY.search(key.lower().replace("-", "_"))) and not is_placeholder(value)
