"""What was written for release 0.1.0 keeps working, and 0.1.0 can share a database with us."""

import inspect
import pkgutil
import re

import pytest

from jupyter_chat_store.cli import main
from jupyter_chat_store.errors import ConflictError
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.admin import maintenance
from tests.harness.local_server import STORE

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
BY_KEYWORD = ("KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(scope="module")
def interface(run_program):
    return run_program("0.1.0", "interface.py")


@pytest.mark.parametrize(
    ("client", "server"), [("0.1.0", "0.1.0"), ("0.1.0", "today"), ("today", "today")]
)
def test_a_program_for_the_client_and_the_routes_runs(run_program, servers, client, server):
    running = servers(server)
    run_program(client, "client.py", f"http://{running.address}/", running.token)
    assert "not recognized" not in running.log.read_text()  # What traitlets says of a lost trait.


@pytest.mark.parametrize("version", ["0.1.0", "today"])
def test_a_script_for_the_command_line_runs(run_program, version):
    run_program(version, "commands.py")


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_both_versions_read_write_and_search_one_database(run_program, database, tmp_path, request):
    url, files = f"sqlite:///{tmp_path}/chat.sqlite", str(tmp_path / "files")
    if database == "postgresql":
        url = request.getfixturevalue("postgres").create_database()
    run_program("0.1.0", "store.py", url, files, "first")
    maintenance.upgrade(ChatStore(db_url=url, attachments_url=files))
    runs = ["first"]
    for version, id_ in (("today", "second"), ("0.1.0", "third"), ("today", "fourth")):
        runs.append(id_)
        found = run_program(version, "store.py", url, files, id_)
        assert found["bodies"] == {
            made: ["Who?", "A walrus, [redacted].", *(f"Seen by {run}" for run in runs[n:])]
            for n, made in enumerate(runs)
        }
        assert found["hits"] == sorted(runs)
        assert (found["tags"], found["input_tokens"]) == ({"zoo": len(runs)}, 10 * len(runs))


@pytest.mark.parametrize("upgraded_first", [False, True])
async def test_a_masked_request_that_0_1_0_stored_is_not_stored_again(
    run_program, make_store, db_url, db_path, upgraded_first
):
    store = make_store(redact_patterns=[r"ID-\d+"])
    if upgraded_first:
        await store.check()
    run_program("0.1.0", "store.py", db_url, str(db_path.parent / "files"), "first")
    call = {"provider": "acme", "model": "m", "input_tokens": 10, "output_tokens": 2}
    reply = {"id": "reply", "role": "assistant", "body": "A walrus, ID-1234."}
    reply |= {"generations": [call], "tool_calls": [{"name": "weigh", "arguments": {"kg": 900}}]}
    await store.update_message("first", "reply", {"body": "Edited", "metadata": {}})
    assert (await store.add_message("first", reply))[1] is False
    with pytest.raises(ConflictError):
        await store.add_message("first", reply | {"body": "A seal, ID-1234."})


def check_arguments(function, old):
    """Raise `TypeError` unless `function` takes each call that the `old` arguments allowed."""
    signature = inspect.signature(function)
    positional = [name for name, kind, _ in old if kind in POSITIONAL]
    unnamed = [name for name, kind, _ in old if kind == "POSITIONAL_ONLY"]
    named = {name: name for name, kind, _ in old if kind in BY_KEYWORD}
    required = {name: name for name, _, is_required in old if is_required and name in named}
    signature.bind(*unnamed, **named)
    signature.bind(*unnamed, **required)
    for name, given in signature.bind_partial(*positional).arguments.items():
        if isinstance(given, str) and given in named and given != name:
            raise TypeError(f"{name!r} has taken the position of {given!r}")


def test_every_name_can_be_imported_and_takes_the_same_arguments(interface):
    assert "jupyter_chat_store.kernel.streams:Stream.write" in interface["names"]
    broken = {}
    for path, arguments in interface["names"].items():
        try:
            found = pkgutil.resolve_name(path)
            if arguments is not None:
                check_arguments(found, arguments)
        except (ImportError, AttributeError, TypeError) as error:
            broken[path] = str(error)
    assert broken == {}


def test_every_trait_can_be_configured_under_the_same_class_name(interface):
    assert len(interface["traits"]) == 4
    for path, names in interface["traits"].items():
        owner = pkgutil.resolve_name(path)
        assert path.partition(":")[2] in owner.section_names()
        assert set(names) <= set(owner.class_trait_names(config=True))


def test_every_command_takes_the_same_flags(interface, capsys):
    assert "--reset" in interface["flags"][" db add-user"]
    for command, flags in interface["flags"].items():
        with pytest.raises(SystemExit, match="0"):
            main([*command.split(), "--help"])
        assert set(flags) <= set(re.findall(r"-[\w-]+", capsys.readouterr().out)), command


def offered_by(server):
    """A server's routes with their parameters, and its records' fields."""
    api = server.request("GET", f"{STORE}/openapi.json")
    for route, operations in api["paths"].items():
        for verb in operations.keys() - {"parameters"}:
            yield verb, route
            yield from ((verb, route, p["name"]) for p in operations[verb].get("parameters", ()))
    for record, schema in api["components"]["schemas"].items():
        yield from ((record, field) for field in schema.get("properties", ()))


def test_every_route_parameter_and_field_is_still_served(servers):
    old = set(offered_by(servers("0.1.0")))
    assert {("get", "/search", "q"), ("Message", "body")} <= old
    assert old - set(offered_by(servers("today"))) == set()
