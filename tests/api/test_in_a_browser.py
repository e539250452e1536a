"""Attachments against a server process of its own, with a real browser and real memory figures."""

import hashlib
import http.client
import json
import os
import re
import shutil
import urllib.request
from pathlib import Path

import pytest

from tests.harness.local_server import STORE, LocalServer
from tests.support import needs, unavailable

pytestmark = pytest.mark.slow

SCRIPT = "<script>localStorage.setItem('ran', '1')</script>"
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7">{SCRIPT}</svg>'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LocalServer(tmp_path_factory.mktemp("server"), "http://127.0.0.1:9") as server:
        server.request("POST", f"{STORE}/conversations", {"id": "c"})
        yield server


def upload(server, body, kind):
    connection = http.client.HTTPConnection(server.address)
    headers = {"Authorization": f"token {server.token}", "Content-Type": kind}
    connection.request("POST", f"/{STORE}/conversations/c/attachments", body, headers)
    return json.load(connection.getresponse())


def test_a_256_mib_file_adds_under_50_mib_to_the_server(server):
    status = Path(f"/proc/{server.process.pid}/status")
    if not status.exists():
        unavailable("needs Linux's /proc")

    def mib(field):
        return int(re.search(rf"{field}:\s+(\d+)", status.read_text())[1]) / 1024

    before = mib("VmRSS")
    record = upload(server, (os.urandom(2**20) for _ in range(256)), "video/mp4")
    with urllib.request.urlopen(
        f"http://{server.address}{record['url']}?token={server.token}"
    ) as got:
        assert hashlib.file_digest(got, "sha256").hexdigest() == record["sha256"]
    assert record["size"] == 256 * 2**20
    assert mib("VmHWM") - before < 50


def test_an_img_shows_it_only_when_logged_in_and_markup_never_runs(server):
    needs("playwright")
    from playwright.sync_api import Error, sync_playwright

    chromium = shutil.which("chromium") or unavailable("needs chromium on the PATH")
    image, page_url = (
        upload(server, SVG, "image/svg+xml")["url"],
        upload(server, SCRIPT, "text/html")["url"],
    )
    width = """url => new Promise(done => {
        const img = new Image()
        img.onload = img.onerror = () => done(img.naturalWidth)
        img.src = url
    })"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(f"http://{server.address}/login")
        assert page.evaluate(width, image) == 0
        page.fill("#password_input", server.token)
        page.click("#login_submit")
        page.goto(f"http://{server.address}/")
        assert page.evaluate(width, image) == 7
        for url in (image, page_url):
            with pytest.raises(Error, match="Download is starting"):
                page.goto(f"http://{server.address}{url}")
        assert page.evaluate("localStorage.getItem('ran')") is None
