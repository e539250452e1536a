import os

import pytest
from prometheus_client.metrics import MetricWrapperBase

from jupyter_chat_store.telemetry import metrics, settling
from tests.telemetry.collector import Collector
from tests.telemetry.samples import Scrape


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """No `OTEL_*` variables, and none of the counts of this process's earlier servers."""
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    for metric in vars(metrics).values():
        if isinstance(metric, MetricWrapperBase) and metric is not metrics.COMMIT_TIME:
            metric.clear()
    metrics._series.clear()
    metrics._OTHERS = metrics._Series("other", "other")
    monkeypatch.setattr(metrics, "_backlogs", [])
    monkeypatch.setattr(settling, "SETTLING_TIME", 600)


@pytest.fixture
def collector():
    with Collector() as collector:
        yield collector


@pytest.fixture
def environment():
    """Override this to give the server `OTEL_*` variables."""
    return {}


@pytest.fixture
def jp_server_config(jp_server_config, environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return jp_server_config


@pytest.fixture
def extension(api, jp_serverapp, jp_asyncio_loop):
    """The running extension, whose store has the empty conversation `c`."""
    extension = jp_serverapp.web_app.settings["jupyter_chat_store"]
    jp_asyncio_loop.run_until_complete(api.post("/conversations", {"id": "c"}))
    yield extension
    jp_asyncio_loop.run_until_complete(extension.stop_extension())


@pytest.fixture
def store(extension):
    return extension.settings["chat_store"]


@pytest.fixture
def scrape(api, extension):
    """Reads `/metrics`, by default once the calls that were held have settled."""

    async def scrape(settled=True):
        if settled:
            extension._telemetry._settling.flush()
        return Scrape((await api.download(f"{api.base_url}metrics")).body.decode())

    return scrape
