"""Tells what stands in for a credential (`{API_KEY}`, `<your-key>`, a schema) from a real one.

A model is given its own code and its tools' results back, so masking a placeholder breaks them.
A value that could be either, such as `secret` or `pa$$word`, counts as real. Every repeat in these
expressions has a limit, so trying them at each place in a text takes linear time.
"""

import re
from typing import Any

# A variable's name. It has at most one number, as in `s3_key`, whereas a random key mixes
# letters and digits all through.
_WORD = r"[A-Za-z_]{1,60}+(?:\d{1,2}+[A-Za-z_]{0,60}+)?"
_PATH = rf"{_WORD}(?:\.{_WORD}){{0,6}}"
_QUOTE = r"""\\{0,15}["'`]"""
_CREDENTIAL = r"(?i:key|token|secret|pass(?:wo?r?d)?|pwd?|auth|cred(?:ential)?s?|cookies?)"
_CAPITALS = r"[A-Z]{1,30}+\d{0,2}+"

# A template's field, which a program fills in.
_FIELD = rf"(?:\d{{0,2}}|{_PATH}(?:[(\[|! ][^{{}}\n]{{0,100}}|:[a-z])?)"
_TEMPLATE = "|".join(
    (
        rf"[$#]?\{{\{{? ?\.?(?:env:)?{_FIELD} ?\}}\}}?",  # {key} ${KEY} {{ key }} {env["KEY"]}
        rf"\$\{{{_WORD}:[-?]\}}",
        r"\$\([a-z]{1,20} [^()\n]{1,100}\)",  # $(cat key.txt)
        rf"\$\({_WORD}\)",
        rf"\$(?:env:)?(?:{_CAPITALS}(?:_{_CAPITALS}){{0,8}}|\d|[a-z_]{{0,40}}{_CREDENTIAL})",
        rf"%(?:\({_WORD}\))?[srv]|%{_WORD}%",
        rf"<{_WORD}(?:[ -]{_WORD}){{0,8}}>|\[{_WORD}(?:[ -]{_WORD}){{0,8}}\]",
    )
)
# A variable, code that reads a variable, or a note to the reader such as `YOUR_API_KEY`.
_NAME = "|".join(
    (
        rf"{_CAPITALS}(?:_(?:{_CAPITALS}|\d)){{1,8}}|[A-Z]{{0,20}}(?:KEY|TOKEN|PASSWORD)",
        r"(?i:(?:your|insert|enter|paste|replace)(?:[-_ ]?[a-z]{1,20}+\d?+){0,8}?"
        rf"[-_ ]?(?:{_CREDENTIAL}|me)|your[a-z]{{0,20}}{_CREDENTIAL})(?i:[-_ ]?here)?",
        rf"(?i:(?:[a-z]{{1,20}}[-_ ]){{0,4}}{_CREDENTIAL}[-_ ](?:goes[-_ ])?here)",
        # api_key, apiKey, db_password, client_secret
        r"(?:[a-z]{1,20}+\d?+_){0,5}(?:key|token)|[a-z]{1,20}(?:[A-Z][a-z]{1,20}){0,4}(?:Key|Token)",
        r"apikey|(?:db|user|admin)_password|(?:client|api|app)_secret",
        rf"(?:self|args|config|settings|secrets|env|process\.env|os\.environ)\.{_PATH}",
        # os.environ["KEY"], get_key(). A second argument may be a real default.
        rf"{_PATH}(?:\[{_QUOTE}{_WORD}{_QUOTE}\]|\((?:{_QUOTE}{_WORD}{_QUOTE})?\))",
        r"(?i:x{3,200}|(?:sk-)?(?:\.{3}|…)|\*{3,200}|redacted|placeholder|value|none|null)",
    )
)

PLACEHOLDER = rf"(?:(?:(?:{_TEMPLATE})[-_.:]?){{1,4}}|{_NAME})(?![-.+/=~%:!$*^]{{0,8}}\w)"
"""A regular expression for a placeholder that is not just the start of some longer value."""

NOT_A_KEY = rf"""(?:{PLACEHOLDER}|\\+["']|\\n|[`.,;)\]]+(?:\s|\Z)|`\+)"""
"""What may follow `?key=` in code or prose: a placeholder, or the end of the string or sentence."""

NOT_A_PASSWORD = (
    rf"(?:{PLACEHOLDER}@"
    rf"|{_QUOTE}\+[^\s/@]{{1,100}}\+{_QUOTE}@"  # "://ada:"+password+"@host"
    rf"""|\d{{1,5}}{_QUOTE}[,}}\]]|(?<=["']:){_QUOTE})"""  # "://host:80","mail":"ada@host"
)
"""What may follow a URL's first colon and come before an `@`, without being a password."""

# The name of a type, as in `{"password": "string"}`.
_TYPE = (
    r"(?i:str|string|text|object|bytes|integer|number|boolean|array|required|optional"
    r"|(?:var)?char(?:\(\d{1,5}\))?|secretstr|optional\[str\]|str \| none)"
)
_SCHEME = r"(?:(?i:bearer|basic|token) |sk-|[A-Za-z_]{1,30}=)"
# It is slow to compile, so `re` does that at its first use, and not as the server starts.
_WHOLE_VALUE = (
    rf"(?:f?{_QUOTE})?{_SCHEME}?{PLACEHOLDER}(?:{_QUOTE})?"
    rf"|{_QUOTE}{_SCHEME}{_QUOTE} ?\+ ?(?:{PLACEHOLDER}|{_PATH})"
    rf"|{_TYPE}"
)
_SCHEMA_SIGNS = frozenset({"$ref", "anyOf", "oneOf", "allOf"})
_SCHEMA_TYPE = re.compile(rf"{_TYPE}|null")
_SCHEMA_VALUES = frozenset({"default", "const", "enum", "example", "examples"})
_SCHEMA_KEYS = _SCHEMA_SIGNS | {
    *("type", "title", "description", "format", "pattern", "minLength", "maxLength", "items"),
    *("properties", "additionalProperties", "required", "nullable", "writeOnly", "deprecated"),
}


def is_placeholder(value: Any) -> bool:
    """Whether a JSON value, found where a credential belongs, holds nothing but placeholders."""
    if isinstance(value, str):
        return not value or bool(re.fullmatch(_WHOLE_VALUE, value))
    if isinstance(value, list):
        return all(map(is_placeholder, value))
    if isinstance(value, dict):
        return _is_schema(value) or all(map(is_placeholder, value.values()))
    return value is None


def _is_schema(value: dict[str, Any]) -> bool:
    """Whether this is a JSON Schema whose default and examples are no real credentials either."""
    types = value["type"] if isinstance(value.get("type"), list) else [value.get("type")]
    has_type = any(isinstance(name, str) and _SCHEMA_TYPE.fullmatch(name) for name in types)
    return (has_type or not _SCHEMA_SIGNS.isdisjoint(value)) and all(
        key in _SCHEMA_KEYS or (key in _SCHEMA_VALUES and is_placeholder(item))
        for key, item in value.items()
    )
