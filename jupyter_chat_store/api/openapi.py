"""The OpenAPI document, made from the records and from each verb's `Operation`."""

import re
from http import HTTPStatus
from typing import Any

import msgspec
from jupyter_server.utils import url_path_join

from .._version import __version__
from ..queries import PREFIX
from ..records import Id, JsonObject
from .base import ApiHandler, Error, Operation

_REFERENCE = "#/components/schemas/{name}"


class OpenApiHandler(ApiHandler):
    def initialize(self, routes: dict[str, type[ApiHandler]]) -> None:
        self._routes = routes

    @Operation({200: JsonObject})
    async def get(self) -> None:
        """Get this document."""
        self.answer(_Document(self._routes, url_path_join(self.base_url, PREFIX)).content)


class _Document:
    def __init__(self, routes: dict[str, type[ApiHandler]], url: str) -> None:
        self._schemas: JsonObject = {}
        self.content = {
            "openapi": "3.1.0",
            "info": {"title": "jupyter-chat-store", "version": __version__},
            "servers": [{"url": url}],
            "security": [{"token": []}],
            "paths": {path: self._path(path, handler) for path, handler in routes.items()},
            "components": {
                "schemas": self._schemas,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        }

    def _path(self, path: str, handler: type[ApiHandler]) -> JsonObject:
        item: JsonObject = {
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": self._schema(Id)}
                for name in re.findall(r"{(\w+)}", path)
            ]
        }
        for name, verb in vars(handler).items():
            if hasattr(verb, "operation"):
                item[name] = {
                    "operationId": name + handler.__name__.removesuffix("Handler"),
                    "summary": verb.__doc__ or "",
                    **self._operation(verb.operation, partial=name == "patch"),
                }
        return item

    def _operation(self, operation: Operation, partial: bool) -> JsonObject:
        query = msgspec.json.schema(operation.query)["$defs"][operation.query.__name__]
        responses: JsonObject = {
            str(code): {"description": HTTPStatus(code).phrase, **self._content(kind)}
            for code, kind in operation.answers.items()
        }
        responses["default"] = {"description": "An error", **self._content(Error)}
        described = {
            "parameters": [
                {"name": name, "in": "query", "schema": _without_null(schema)}
                for name, schema in query["properties"].items()
            ],
            "responses": responses,
        }
        if operation.body is not None:
            described["requestBody"] = self._content(operation.body, partial)
        return described

    def _content(self, kind: Any, partial: bool = False) -> JsonObject:
        if kind is None:
            return {}
        if kind is bytes:
            # Not `type: string`: a file may itself be JSON, and would then be held to that.
            return {"content": {"*/*": {"schema": {"format": "binary"}}}}
        if isinstance(kind, tuple):
            schema = {"anyOf": [self._schema(one) for one in kind]}
        else:
            schema = self._schema(kind)
        if partial:
            schema = self._schemas[kind.__name__] | {"required": []}
        return {"content": {"application/json": {"schema": schema}}}

    def _schema(self, kind: Any) -> JsonObject:
        (schema,), components = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
        self._schemas.update(components)
        return schema


def _without_null(schema: JsonObject) -> JsonObject:
    """Remove `null` from a query parameter's schema: in a URL, a parameter is simply left out."""
    options: list[JsonObject] = schema.get("anyOf", [schema])
    return next(option for option in options if option.get("type") != "null")
