"""JSON Schemas for the records.

Python has one class for a record, but the record has up to three forms in JSON:

- In a response it has all its fields. That schema has the record's name, such as `Message`.
- In a request it has no read-only fields, and a field with a default may be left out. That schema
  is `MessageInput`, or has the plain name if no response holds the record.
- In a PATCH any field may be left out, and then keeps its value. That schema is `MessagePatch`.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, get_args

import msgspec
from msgspec import UNSET, Struct, structs

from ...records import READ_ONLY, JsonObject
from .docstrings import field_docstrings, unwrapped

_COMPONENTS = "#/components/schemas/"

Record = type[Struct]


class Schemas:
    """Makes schemas, and collects in `components` the named schemas that they refer to."""

    def __init__(self, answers: Iterable[Any]) -> None:
        """`answers` are the types of all the responses."""
        self.components: JsonObject = {}
        self._answered = {record for kind in answers for record in _records_in(kind)}

    def output(self, kind: Any) -> JsonObject:
        """The schema of a type in a response."""
        for record in _records_in(kind):
            properties = _properties(record, _own_name)
            for schema in properties.values():
                schema.pop("default", None)
            always_sent = [f.name for f in structs.fields(record) if f.default is not UNSET]
            self._add(record.__name__, unwrapped(record.__doc__), properties, always_sent)
        return _schema(kind, _own_name)

    def input(self, kind: Any) -> JsonObject:
        """The schema of a type in a request's body."""
        for record in _records_in(kind, writable_only=True):
            properties = self._writable(record)
            for schema in properties.values():
                # Generators of clients take a field that has a `default` to be always present.
                if (default := schema.pop("default", None)) not in (None, "", [], {}):
                    schema["description"] += f" The default is `{json.dumps(default)}`."
            required = [field.name for field in structs.fields(record) if field.required]
            self._add(self._input_name(record), unwrapped(record.__doc__), properties, required)
        return _schema(kind, self._input_name)

    def patch(self, record: Record, *more: Record) -> JsonObject:
        """The schema of changes to a record. They may also have the fields of `more`."""
        self.input(record)  # A nested record is replaced whole, so it has its form for input.
        properties = self._writable(record)
        del properties["id"]
        for extra in more:
            properties |= self._writable(extra)
        for schema in properties.values():
            schema.pop("default", None)
        name = f"{record.__name__}Patch"
        description = "The fields to replace. A field that is not sent keeps its value."
        self._add(name, description, properties, [])
        return {"$ref": _COMPONENTS + name}

    def _writable(self, record: Record) -> JsonObject:
        properties = _properties(record, self._input_name)
        return {name: schema for name, schema in properties.items() if "readOnly" not in schema}

    def _input_name(self, record: Record) -> str:
        return record.__name__ + ("Input" if record in self._answered else "")

    def _add(self, name: str, description: str, fields: JsonObject, required: list[str]) -> None:
        schema = {
            "title": name,
            "description": description,
            "type": "object",
            "properties": fields,
            "required": required,
        }
        if self.components.setdefault(name, schema) != schema:
            raise TypeError(f"Two different records are named {name}.")


def query_parameters(query: Record) -> Iterator[JsonObject]:
    """An OpenAPI parameter for each of a query's fields."""
    for name, schema in _properties(query, _own_name).items():
        description = schema.pop("description")
        if "anyOf" in schema:  # A URL can't say null. The parameter is left out instead.
            schema = next(option for option in schema["anyOf"] if option.get("type") != "null")
        yield {"name": name, "in": "query", "description": description, "schema": schema}


def _own_name(record: Record) -> str:
    return record.__name__


def _records_in(kind: Any, *, writable_only: bool = False) -> list[Record]:
    """The records that a type is made of, at any depth."""
    found, parts = [], get_args(kind)
    if writable_only and READ_ONLY in parts:
        return []
    if isinstance(kind, type) and issubclass(kind, Struct):
        found, parts = [kind], _field_types(kind)
    for part in parts:
        found += _records_in(part, writable_only=writable_only)
    return list(dict.fromkeys(found))


@cache
def _field_types(record: Record) -> tuple[Any, ...]:
    return tuple(field.type for field in structs.fields(record))


def _properties(record: Record, name_of: Callable[[Record], str]) -> JsonObject:
    """The schema of each of a record's fields, with its description."""
    _, components = msgspec.json.schema_components([record], ref_template="{name}")
    names = {inner.__name__: name_of(inner) for inner in _records_in(record)}
    docstrings = field_docstrings(record)
    return {
        field: {**_adjusted(schema, names), "description": docstrings.get(field, "")}
        for field, schema in components[record.__name__]["properties"].items()
    }


def _schema(kind: Any, name_of: Callable[[Record], str]) -> JsonObject:
    (schema,), _ = msgspec.json.schema_components([kind], ref_template="{name}")
    return _adjusted(schema, {record.__name__: name_of(record) for record in _records_in(kind)})


def _adjusted(schema: JsonObject, names: dict[str, str]) -> JsonObject:
    """A copy of msgspec's schema for OpenAPI. `names` has the component for each class's name."""
    schema = dict(schema)
    if "$ref" in schema:
        schema["$ref"] = _COMPONENTS + names[schema["$ref"]]
    if "anyOf" in schema:
        schema["anyOf"] = [_adjusted(option, names) for option in schema["anyOf"]]
    if "enum" in schema:
        schema["type"] = "string" if isinstance(schema["enum"][0], str) else "integer"
    if schema.get("type") == "object":
        # JSON Schema allows any keys by default, but generators of clients would allow none.
        schema.setdefault("additionalProperties", True)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _adjusted(schema[key], names)
    return schema
