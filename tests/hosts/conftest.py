import pytest

from tests.hosts.lab import Lab
from tests.hosts.rig import Rig
from tests.support import needs


@pytest.fixture(scope="session")
def shared_rig(tmp_path_factory):
    needs("jupyter_ai_jupyternaut")
    with Rig(tmp_path_factory.mktemp("jupyter-ai")).running() as rig:
        yield rig


@pytest.fixture
def rig(shared_rig):
    """A running server with Jupyter AI, shared by the tests that leave it running."""
    start = shared_rig.server.log.stat().st_size
    yield shared_rig
    print(shared_rig.server.log.read_bytes()[start:].decode())  # Shown if the test fails.
    assert shared_rig.our_errors() == []


@pytest.fixture
def own_rig(tmp_path):
    """A server with Jupyter AI for the test to start, stop and kill."""
    needs("jupyter_ai_jupyternaut")
    rig = Rig(tmp_path)
    with rig.model:
        yield rig
    assert rig.our_errors() == []


@pytest.fixture
def extensions():
    needs("jupyterlab_chat")
    return ["jupyter_chat_store", "jupyterlab_chat"]


@pytest.fixture
def lab(api, jp_ws_fetch, jp_root_dir, jp_serverapp, caplog):
    yield Lab(api, jp_ws_fetch, jp_root_dir, jp_serverapp.web_app.settings)
    assert [r.message for r in caplog.get_records("call") if r.levelname == "ERROR"] == []
