"""Schemathesis against the document that a real server gives of itself."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.scripts.server import Server
from tests.harness.local_server import STORE
from tests.support import needs
from tests.transfer.samples import EVERY_FORMAT, zipped

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)
# Reads then meet whatever the writes left.
ORDER = ("post", "put", "patch", "get", "delete")
PATCH_CONVERSATION = "PATCH /conversations/{conversation_id}"
ARCHIVE = zipped({"conversations.json": EVERY_FORMAT})


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


def furnish(server, conversation_id):
    """Things for a request to name."""
    route = f"/conversations/{conversation_id}"
    message = {"id": "m", "role": "assistant", "body": "penguin", "status": "streaming"}
    server.ok("POST", "/conversations", {"id": conversation_id})
    server.ok("POST", f"{route}/messages", message | {"generations": [{"input_tokens": 1}]})
    server.ok("POST", f"{route}/attachments?id=a&message_id=m", b"bytes")
    return {
        "conversation_id": conversation_id,
        "message_id": "m",
        "through": "m",
        "attachment_id": "a",
        "q": "penguin",
    }


def aim(case, real):
    """Left to itself, a case names only what doesn't exist."""
    for part in (case.path_parameters, case.query, case.body):
        if isinstance(part, dict):
            part.update({name: real[name] for name in part if name in real})
    if case.path == "/import":
        case.body, case.media_type = ARCHIVE, "application/octet-stream"
        case.query = {"branches": "true"}  # A `path` at random names no file.


def test_no_request_gets_a_500_or_a_reply_off_the_schema(server, fuzz):
    needs("schemathesis")
    import schemathesis
    from schemathesis.errors import FailureGroup

    document = server.ok("GET", "/openapi.json").json
    # Or a tenth of the cases would be spent on wrong tokens.
    del document["security"], document["components"]["securitySchemes"]
    schema = schemathesis.openapi.from_dict(document)
    checks = [getattr(schemathesis.checks, name) for name in CHECKS]
    operations = [found.ok() for found in schema.get_all_operations()]
    session = {"path": "a.ipynb", "type": "notebook", "kernel": {}}
    kernel = {"kernel_id": server.request("POST", "api/sessions", session)["kernel"]["id"]}
    lasting, codes, failures = furnish(server, "c") | kernel, Counter(), {}

    def send(case, at_random):
        if not at_random:
            # An `expires_at` in the past deletes too.
            may_delete = case.method == "DELETE" or case.operation.label == PATCH_CONVERSATION
            aim(case, furnish(server, f"doomed-{codes.total()}") if may_delete else lasting)
            if case.path.endswith("/undo"):
                said = [{"role": "user", "content": f"Import {codes.total()}"}]
                report = server.ok("POST", "/import", json.dumps(said).encode()).json
                case.path_parameters, case.query = {"import_id": report["id"]}, {}
        response = case.call(
            f"http://{server.address}/{STORE}",
            headers={"Authorization": f"token {server.token}"},
            timeout=120,
        )
        codes[case.operation.label, response.status_code] += 1
        # Noted and not raised: the store has moved on, so shrinking could not repeat it.
        try:
            case.validate_response(response, checks)
        except FailureGroup as failure:
            failures.setdefault(case.operation.label, failure.message)

    for operation in sorted(operations, key=lambda operation: ORDER.index(operation.method)):
        modes = [operation.as_strategy(mode) for mode in schemathesis.GenerationMode]
        fuzz(20)(given(st.one_of(modes), st.sampled_from([False] * 3 + [True]))(send))()

    reached = {label for label, code in codes if code < 300}
    print(codes.total(), "requests:", Counter(code for _, code in codes.elements()))
    # A handler can also crash after it has answered.
    crashes = re.findall(r"Uncaught exception.*(?:\n    .*)+", server.log.read_text())
    problems = [*failures.values(), *crashes[:3]]
    assert not problems, "\n".join(problems)
    assert reached == {operation.label for operation in operations}
