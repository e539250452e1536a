"""Telemetry from a server of its own, with real Jupyter AI and a real kernel."""

import json
import urllib.request

import pytest

from tests.harness.local_server import STORE, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import Rig
from tests.kernel.notebook import Notebook
from tests.support import needs
from tests.telemetry.collector import attributes
from tests.telemetry.samples import MESSAGES, Scrape, reply

pytestmark = pytest.mark.slow

CELL = """
%load_ext jupyter_chat_store
import httpx2, os
request = {{"model": "gpt-4o-mini", "messages": [{{"role": "user", "content": "{prompt}"}}]}}
httpx2.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=request, trust_env=False)
"""


def scrape(server):
    headers = {"Authorization": f"token {server.token}"}
    request = urllib.request.Request(f"http://{server.address}/metrics", headers=headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return Scrape(response.read().decode())


def test_a_chat_and_a_kernel_are_reported_and_a_hung_collector_holds_nothing_up(
    tmp_path, collector
):
    needs("jupyter_ai_jupyternaut")
    rig = Rig(tmp_path, {"ChatTelemetry": {"export_text": True}})
    server = rig.server
    server.environment |= {
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_EXPORTER_OTLP_TIMEOUT": "600",
        "OTEL_BSP_SCHEDULE_DELAY": "10",
    }
    with rig.running():
        notebook = Notebook(server, "a.ipynb")
        in_cell = rig.prompt(Reply("From a cell.", tokens=(30, 4)))
        notebook.run(CELL.format(prompt=in_cell))
        with rig.chat() as chat:
            _, in_chat = rig.say(chat, Reply("From a chat.", tokens=(412, 15)))
        wait_for(lambda: len(collector.spans) >= 2, "two spans")
        notebook.stop()
        cost = server.request("GET", f"{STORE}/usage")["total"]["cost_usd"]
        assert scrape(server).totals == (2, 461, pytest.approx(cost))
        assert {
            tuple(
                json.loads(span[f"gen_ai.{way}.messages"])[0]["parts"][0]["content"]
                for way in ("input", "output")
            ): span["gen_ai.usage.input_tokens"]
            for span in map(attributes, collector.spans)
        } == {(in_cell, "From a cell."): 30, (in_chat, "From a chat."): 412}

        collector.answering.clear()
        server.request("POST", f"{STORE}/conversations", {"id": "c"})
        server.request("POST", STORE + MESSAGES, reply("a"))
        wait_for(lambda: len(collector.spans) == 3, "an export that hangs")
        server.request("POST", STORE + MESSAGES, reply("b"))
        assert scrape(server)("calls_total") == 4
        server.request("POST", "api/shutdown")
        assert server.process.wait(25) == 0  # The SDK by itself would wait for 30 seconds.
    assert rig.our_errors() == []
