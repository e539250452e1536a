"""Checks a caller's data strictly, and turns it into a record. Every error names the field."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from .errors import InvalidInputError
from .ids import ID_RULE
from .jsonsafe import NON_FINITE, json_safe

Record = TypeVar("Record", bound=msgspec.Struct)

_PLAIN = (inspect.StrType, inspect.IntType, inspect.BoolType, inspect.LiteralType, inspect.DictType)


def parse(data: object, kind: type[Record], *, from_text: bool = False) -> Record:
    """Make a new record of the type `kind` from a mapping or a record, with only JSON in it.

    Read-only fields are dropped, and unknown ones are refused. With `from_text`, numbers and
    booleans may be spelled as strings, as they are in a URL.
    """
    cleaned = _clean(json_safe(data), _type_info(kind), "")
    try:
        return msgspec.convert(cleaned, kind, strict=not from_text)
    except msgspec.ValidationError as error:
        raise _explain(error) from None


def patched(record: Record, changes: object) -> Record:
    """Copy `record`, replacing the writable fields that `changes` names, except its `id`."""
    if not isinstance(changes, Mapping):
        raise InvalidInputError("The changes must be a JSON object.")
    fields = _fields(type(record))
    named = {name: value for name, value in changes.items() if name != "id"}
    new = parse(named, _without_required_fields(type(record)))
    writable = (name for name in named if not _is_read_only(fields[name].type))
    return msgspec.structs.replace(record, **{name: getattr(new, name) for name in writable})


_type_info = cache(inspect.type_info)


@cache
def _without_required_fields(kind: type[msgspec.Struct]) -> type[msgspec.Struct]:
    """A class for checking changes alone: a stored value may be one that input can't have."""
    fields = [(field.name, field.type, None) for field in msgspec.structs.fields(kind)]
    return msgspec.defstruct(kind.__name__, fields)


@cache
def _fields(kind: type) -> dict[str, inspect.Field]:
    info = _type_info(kind)
    assert isinstance(info, inspect.StructType)
    return {field.name: field for field in info.fields}


@cache
def _shortcuts(kind: type) -> tuple[set[str], set[str]]:
    """The names of a record's fields that need no cleaning, and of its read-only fields."""
    types = {name: field.type for name, field in _fields(kind).items()}
    return (
        {name for name, info in types.items() if isinstance(info, _PLAIN)},
        {name for name, info in types.items() if _is_read_only(info)},
    )


def _is_read_only(info: inspect.Type) -> bool:
    return isinstance(info, inspect.Metadata) and "readOnly" in (info.extra_json_schema or ())


def _clean(value: Any, info: inspect.Type, path: str) -> Any:
    """Prepare `value` for msgspec, which does the checking of types.

    This drops read-only fields, refuses unknown ones, brings times to UTC, and turns a NaN or
    infinite figure into null. A value of the wrong type is left for msgspec to refuse.
    """
    match info, value:
        case inspect.StructType(cls=kind), dict():
            return _clean_record(value, kind, f"{path}." if path else "")
        case inspect.Metadata(type=inner), _:
            return _clean(value, inner, path)
        case inspect.UnionType(types=(inspect.IntType() | inspect.FloatType(), _)), str():
            return None if value in NON_FINITE else value
        case inspect.UnionType(types=(inner, inspect.NoneType())), _:
            return _clean(value, inner, path)
        case inspect.ListType(item_type=inner), list():
            return [_clean(item, inner, f"{path}[{n}]") for n, item in enumerate(value)]
        case inspect.DateTimeType(), str():
            return _in_utc(value, path)
    return value


def _clean_record(value: dict[str, Any], kind: type, prefix: str) -> dict[str, Any]:
    plain, read_only = _shortcuts(kind)
    if value.keys() <= plain:
        return value
    fields = _fields(kind)
    for name in value:
        if name not in fields:
            raise InvalidInputError(f"Unknown field `{prefix}{name[:100]}`.", "unknown_field")
    return {
        name: item if name in plain else _clean(item, fields[name].type, prefix + name)
        for name, item in value.items()
        if name not in read_only
    }


def _in_utc(text: str, path: str) -> datetime:
    try:
        time = msgspec.convert(text, datetime)
        if time.tzinfo:
            return time.astimezone(UTC)
    except (msgspec.ValidationError, OverflowError):
        pass
    raise InvalidInputError(
        f"Invalid `{path}`: expected an RFC 3339 time with a zone, such as 2026-01-31T09:00:00Z."
    )


def _explain(error: msgspec.ValidationError) -> InvalidInputError:
    """Reword msgspec's error as a sentence that names the field."""
    parts = re.fullmatch(r"(.*?)(?: - at `\$\.?([\w.\[\]]*)`)?", str(error), re.DOTALL)
    assert parts
    cause, path = parts.groups()
    if cause.startswith("Expected `str` matching regex"):
        cause = f"expected {ID_RULE}"
    cause = cause.replace("Invalid enum value", "unknown value")[:200]
    subject = f"`{path}`" if path else "input"
    return InvalidInputError(f"Invalid {subject}: {cause[0].lower()}{cause[1:]}.")
