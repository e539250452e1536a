"""Carries the fields that only a later release knows from a stored record into its new version."""

from functools import cache
from types import GenericAlias
from typing import Any

import msgspec
from msgspec import Raw, Struct, inspect

from . import lenient

_as_object = msgspec.json.Decoder(dict[str, Raw] | None).decode
_as_list = msgspec.json.Decoder(list[Raw]).decode


def kept(record: Struct, stored: bytes) -> Any:
    """`record`, ready to encode, with the unknown fields of `stored` at every depth."""
    try:
        _outline_decoder(type(record)).decode(stored)
    except msgspec.ValidationError:
        return _merged(record, stored)
    return record


@cache
def _outline_decoder(kind: type) -> msgspec.json.Decoder[Any]:
    """A quick decoder that looks only at the names of fields, and refuses unknown ones."""
    return msgspec.json.Decoder(_outline(inspect.type_info(kind)))


def _outline(info: inspect.Type) -> Any:
    """A type with the same field names at every depth, which accepts any values."""
    match info:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _outline(inner)
        case inspect.ListType(item_type=inspect.StructType() as inner):
            return GenericAlias(list, _outline(inner))
        case inspect.StructType(cls=kind, fields=fields):
            names = [(field.name, _outline(field.type), None) for field in fields]
            return msgspec.defstruct(kind.__name__, names, forbid_unknown_fields=True) | None
    return Raw


def _merged(new: Any, stored: Any) -> Any:
    if stored is None:
        return new
    if isinstance(new, Struct):
        old = _as_object(stored) or {}
        fields = msgspec.structs.asdict(new)
        return old | {name: _merged(value, old.get(name)) for name, value in fields.items()}
    if isinstance(new, list) and new and isinstance(new[0], Struct):
        return list(map(_merged, new, _counterparts(new, _as_list(stored))))
    return new


def _counterparts(items: list[Any], stored: list[Raw]) -> list[Raw | None]:
    """The stored version of each item, or None for a new item.

    Items are matched by id, or by content if they have no id. An edited item without an id is
    matched by its position, if the list has kept its length.
    """
    unmatched = {n: lenient.decode(bytes(raw), type(items[0])) for n, raw in enumerate(stored)}
    found: list[Raw | None] = []
    for item in items:
        same = next((n for n, old in unmatched.items() if _key(old) == _key(item)), None)
        found.append(None if same is None else stored[same])
        if same is not None:
            del unmatched[same]
    if len(items) == len(stored) and not hasattr(items[0], "id"):
        for n in unmatched:
            if found[n] is None:
                found[n] = stored[n]
    return found


def _key(item: Struct) -> object:
    return getattr(item, "id", item)
