"""Decodes stored JSON without the limits that apply to input.

A value of the right type is accepted even if it is too long, out of range or not in its enum.
"""

from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect

from ....records import Time

T = TypeVar("T")

ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
"""What `decode` raises for JSON that is damaged."""

_decoder = cache(msgspec.json.Decoder)
_type_info = cache(inspect.type_info)
_PYTHON_TYPES: dict[type, tuple[type, ...]] = {
    inspect.StrType: (str,),
    inspect.IntType: (int,),
    inspect.FloatType: (float, int),
    inspect.BoolType: (bool,),
    inspect.DictType: (dict,),
    inspect.NoneType: (type(None),),
}


def decode(stored: bytes, kind: type[T]) -> T:
    """Decode JSON as `kind`. If strict decoding refuses a value, check only the values' types."""
    try:
        return cast(T, _decoder(cast(Any, kind)).decode(stored))
    except msgspec.ValidationError:
        return cast(T, _convert(msgspec.json.decode(stored), _type_info(cast(Any, kind))))


def _convert(value: Any, info: inspect.Type) -> Any:
    match info, value:
        case inspect.AnyType(), _:
            return value
        case inspect.Metadata(type=inner), _:
            return _convert(value, inner)
        case inspect.UnionType(types=(inner, inspect.NoneType())), _:
            return None if value is None else _convert(value, inner)
        case inspect.ListType(item_type=inner), list():
            return [_convert(item, inner) for item in value]
        case inspect.StructType(cls=kind, fields=fields), dict():
            present = (field for field in fields if field.name in value or field.required)
            return kind(**{f.name: _convert(value.get(f.name), f.type) for f in present})
        case inspect.DateTimeType(), _:
            return msgspec.convert(value, Time)
        case inspect.LiteralType(values=known), _ if type(value) is type(known[0]):
            return value
        case _ if type(value) in _PYTHON_TYPES.get(type(info), ()):
            return value
    raise msgspec.ValidationError(f"A {type(value).__name__} is not a {type(info).__name__}.")
