"""Turns the server's JSON into records, even if the server is newer than this client."""

from datetime import datetime
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect

T = TypeVar("T")

_type_info = cache(inspect.type_info)


def decode(value: Any, kind: type[T]) -> T:
    """Convert JSON to a `kind`, dropping unknown fields but keeping values such as a new role."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return cast(T, _unchecked(value, _type_info(cast(Any, kind))))


def _unchecked(value: Any, info: inspect.Type) -> Any:
    """Build the records that `info` describes, without validating their values."""
    match info, value:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, _)), _:
            return _unchecked(value, inner)
        case inspect.ListType(item_type=inner), list():
            return [_unchecked(item, inner) for item in value]
        case inspect.DateTimeType(), str():
            return msgspec.convert(value, datetime)
        case inspect.StructType(cls=kind, fields=fields), dict():
            present = (field for field in fields if field.name in value or field.required)
            return kind(**{f.name: _unchecked(value.get(f.name), f.type) for f in present})
    return value
