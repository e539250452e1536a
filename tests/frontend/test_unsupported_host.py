"""A release of Jupyter AI that is too old to be recorded."""

import re

import pytest

from tests.frontend.server import Server, user
from tests.frontend.ui import expect
from tests.support import environment_with

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    python = environment_with(folder / "env", "jupyterlab>=4,<5", "jupyter-ai==3.1.3")
    with Server(folder, python=python) as server:
        yield server


def test_the_panel_and_the_log_name_the_installed_version_and_the_one_that_works(ui, server):
    warnings = server.store("GET", "/status")["capture"]["warnings"]
    assert any(re.search(r"jupyter-ai 3\.1\.3 .* jupyter-ai 3\.2", text) for text in warnings)
    logged = re.findall(r"^\[W [^]]*\] (.*)", server.log.read_text(), re.MULTILINE)
    assert [text for text in logged if text in warnings] == warnings

    ui.start().show_history()
    expect(ui.warnings.get_by_role("paragraph")).to_have_text(warnings)
    expect(ui.history).to_contain_text("No conversations yet. You can import some.")

    # The rest of the panel still works, and its updates don't ask for the status again.
    ui.requests.clear()
    server.add(user("Imported earlier"))
    expect(ui.titles).to_have_text(["Imported earlier"])
    expect(ui.warnings).to_be_visible()
    assert "/status" not in ui.requests
