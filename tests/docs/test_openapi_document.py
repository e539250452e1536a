"""The OpenAPI document describes everything, and tells requests from responses."""

import pytest
from msgspec import Struct

from jupyter_chat_store.api import ROUTES
from jupyter_chat_store.api.openapi import document
from jupyter_chat_store.api.openapi.schemas import Schemas
from jupyter_chat_store.records import Author

DOCUMENT = document(ROUTES, "/")
SCHEMAS = DOCUMENT["components"]["schemas"]
OPERATIONS = {
    f"{verb} {path}": operation
    for path, item in DOCUMENT["paths"].items()
    for verb, operation in item.items()
    if verb != "parameters"
}


def descriptions():
    """The name and description of everything that should have one."""
    for path, item in DOCUMENT["paths"].items():
        yield from ((f"{path} {p['name']}", p["description"]) for p in item["parameters"])
    for name, operation in OPERATIONS.items():
        yield name, operation["summary"]
        yield from ((f"{name} {p['name']}", p["description"]) for p in operation["parameters"])
        for status, response in operation["responses"].items():
            yield f"{name} {status}", response["description"]
        if "requestBody" in operation:
            yield f"{name} body", operation["requestBody"]["description"]
    for name, schema in SCHEMAS.items():
        yield name, schema["description"]
        yield from ((f"{name}.{f}", s["description"]) for f, s in schema["properties"].items())


def schemas_in(part):
    """The names of the schemas that a part of the document refers to, at any depth."""
    if isinstance(part, list):
        return set().union(*map(schemas_in, part))
    if not isinstance(part, dict):
        return set()
    if "$ref" in part:
        name = part["$ref"].rpartition("/")[2]
        return {name} | schemas_in(SCHEMAS[name])
    return schemas_in(list(part.values()))


INPUTS = schemas_in([operation.get("requestBody") for operation in OPERATIONS.values()])
OUTPUTS = schemas_in([operation["responses"] for operation in OPERATIONS.values()])


def test_everything_has_a_description():
    found = dict(descriptions())
    assert {"Message.seq", "UsageRow.calls", "get /search q", "post /import 200"} <= set(found)
    # A field without a docstring may still have the sentence that gives its default.
    own = {name: (text or "").partition("The default is `")[0] for name, text in found.items()}
    assert [name for name, text in own.items() if not text.strip().endswith(".")] == []


def test_each_schema_is_for_requests_or_for_responses():
    assert set() == INPUTS & OUTPUTS
    assert set(SCHEMAS) == INPUTS | OUTPUTS


def test_a_response_has_every_field_unless_json_rpc_forbids_it():
    optional = {
        f"{name}.{field}"
        for name in OUTPUTS
        for field in SCHEMAS[name]["properties"].keys() - SCHEMAS[name]["required"]
    }
    assert optional == {"RpcResponse.result", "RpcResponse.error"}


def test_a_request_has_no_read_only_field_and_no_default_that_a_client_must_send():
    for name in INPUTS:
        for field, schema in SCHEMAS[name]["properties"].items():
            assert not schema.keys() & {"readOnly", "default"}, (name, field)
    assert SCHEMAS["MessageInput"]["required"] == ["role"]
    assert SCHEMAS["MessagePatch"]["required"] == []


def test_two_records_with_one_name_are_refused():
    namesake = type("Author", (Struct,), {"__module__": "jupyter_chat_store.records"})
    schemas = Schemas([])
    schemas.output(Author)
    with pytest.raises(TypeError, match="named Author"):
        schemas.output(namesake)


async def test_a_patch_changes_exactly_the_fields_that_its_schema_lists(api):
    await api.post("/conversations", {"id": "original"})
    await api.post("/conversations/original/messages", {"role": "user", "body": "Hello"})
    await api.post("/conversations/original/fork", {"id": "fork"})
    fields = {"tags": ["a"], "pinned": True, "archived": True, "metadata": {"a": 1}, "path": "a"}
    fields |= {"source": "a", "host_id": "a", "expires_at": "2999-01-01T00:00:00Z"}
    wanted = await api.ok("PATCH", "/conversations/fork", fields)
    old = await api.post("/conversations", {"created_at": "2020-01-01T00:00:00Z"})
    new = await api.ok("PATCH", f"/conversations/{old['id']}", wanted)
    taken = {field for field in new if old[field] != new[field] == wanted[field]}
    assert taken | {"add_tags", "remove_tags"} == set(SCHEMAS["ConversationPatch"]["properties"])
