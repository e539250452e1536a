"""Puts the document together: each route's verbs, parameters, bodies and responses."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import structs

from ..._version import __version__
from ...records import Id, JsonObject
from ..base import ApiHandler, Error, Operation
from .docstrings import unwrapped
from .schemas import Schemas, query_parameters

_DESCRIPTION = (
    "The history of AI conversations that a Jupyter server keeps. Times are in RFC 3339 form, and "
    "an unknown figure is null, never 0. A request may hold a record's read-only fields, which are "
    "ignored, but an unknown field or parameter is refused. A later release may add fields to "
    "responses."
)
_TOKEN = {
    "type": "http",
    "scheme": "bearer",
    "description": "The Jupyter server's token. Jupyter's other ways to log in work too.",
}
_PATH_PARAMETERS = {
    "conversation_id": "The conversation's `id`.",
    "message_id": "The message's `id`.",
    "attachment_id": "The attachment's `id`.",
    "import_id": "The `id` in the import's report.",
}


def document(routes: dict[str, type[ApiHandler]], url: str) -> JsonObject:
    """The OpenAPI document for `routes`, which are served under `url`.

    The first call blocks while it reads the records' source files.
    """
    operations = [
        verb.operation for handler in routes.values() for verb in _verbs(handler).values()
    ]
    answers = [kind for operation in operations for kind in operation.answers.values()]
    schemas = Schemas(option for kind in answers for option in _options(kind))
    paths = {path: _path(path, handler, schemas) for path, handler in routes.items()}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "jupyter-chat-store",
            "version": __version__,
            "description": _DESCRIPTION,
        },
        "servers": [{"url": url}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": dict(sorted(schemas.components.items())),
            "securitySchemes": {"token": _TOKEN},
        },
    }


def _verbs(handler: type[ApiHandler]) -> dict[str, Any]:
    return {name: verb for name, verb in vars(handler).items() if hasattr(verb, "operation")}


def _options(kind: Any) -> tuple[Any, ...]:
    """The types that a body or a response may have."""
    return kind if isinstance(kind, tuple) else (kind,)


def _path(path: str, handler: type[ApiHandler], schemas: Schemas) -> JsonObject:
    item: JsonObject = {
        "parameters": [
            {
                "name": name,
                "in": "path",
                "description": _PATH_PARAMETERS[name],
                "required": True,
                "schema": schemas.input(Id),
            }
            for name in re.findall(r"{(\w+)}", path)
        ]
    }
    for name, verb in _verbs(handler).items():
        item[name] = {
            "operationId": name + handler.__name__.removesuffix("Handler"),
            "summary": unwrapped(verb.__doc__),
            "parameters": list(query_parameters(verb.operation.query)),
            "responses": _responses(verb.operation, schemas),
        }
        if verb.operation.body is not None:
            describe = _changes if name == "patch" else _body
            item[name]["requestBody"] = describe(verb.operation, schemas)
    return item


def _responses(operation: Operation, schemas: Schemas) -> JsonObject:
    responses = {
        str(status): _payload(kind, operation.meanings.get(status), schemas.output)
        for status, kind in operation.answers.items()
    }
    return responses | {"default": _payload(Error, None, schemas.output)}


def _body(operation: Operation, schemas: Schemas) -> JsonObject:
    body = _payload(operation.body, operation.meanings.get("body"), schemas.input)
    # A missing body is read as `{}`, which is enough for a record with no required field.
    kind = _options(operation.body)[0]
    is_required = kind is bytes or any(field.required for field in structs.fields(kind))
    return body | {"required": is_required}


def _changes(operation: Operation, schemas: Schemas) -> JsonObject:
    """The body of a PATCH. If `operation.body` has several records, it has the fields of all."""
    content = {"application/json": {"schema": schemas.patch(*_options(operation.body))}}
    return {"description": "The fields to replace.", "content": content}


def _payload(kind: Any, meaning: str | None, schema_of: Callable[[Any], JsonObject]) -> JsonObject:
    """The description and content of a response, or of a request's body."""
    if kind is None:
        return {"description": meaning or "It is done, and there is nothing to return."}
    if kind is bytes:
        # Not `type: string`: a file may itself be JSON, and would then be held to that.
        return {"description": meaning, "content": {"*/*": {"schema": {"format": "binary"}}}}
    if isinstance(kind, tuple):
        schema = {"anyOf": [schema_of(option) for option in kind]}
    else:
        schema, meaning = schema_of(kind), meaning or unwrapped(kind.__doc__)
    return {"description": meaning, "content": {"application/json": {"schema": schema}}}
