"""The REST guide's chat panel, run in a browser on another origin against a real server."""

import shutil

import pytest

from tests.docs.test_examples import examples
from tests.harness.local_server import STORE, LocalServer
from tests.support import needs, unavailable

pytestmark = pytest.mark.slow

CONVERSATION = f"{STORE}/conversations/c"
MESSAGES = f"{CONVERSATION}/messages"

START = """async ([source, baseUrl, token]) => {
    // Only notes each socket, so that the test can break the connection.
    window.WebSocket = class extends WebSocket {
        constructor(url) { super(url); window.socket = this }
    }
    const { follow } = await import(`data:text/javascript,${encodeURIComponent(source)}`)
    window.errors = []
    window.stopFollowing = follow({
        baseUrl, token, id: 'c',
        render: messages => (window.shown = messages.map(message => message.body)),
        onError: error => errors.push(error.message)
    })
}"""


@pytest.fixture
def server(tmp_path):
    server = LocalServer(tmp_path, "", {"ServerApp": {"allow_origin_pat": r"http://localhost:\d+"}})
    server.enable_only("jupyter_chat_store")
    with server:
        yield server


@pytest.fixture
def page(server):
    needs("playwright")
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or unavailable("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        # The same server under another name is another origin.
        page.goto(f"http://{server.address.replace('127.0.0.1', 'localhost')}/login")
        yield page


def test_the_example_panel_loads_a_history_and_follows_it(server, page):
    def wait_until_it_shows(bodies):
        page.wait_for_function("bodies => String(window.shown) === String(bodies)", arg=bodies)

    bodies = [f"Message {number}" for number in range(250)]  # More than the example's page.
    history = [{"id": f"m{n}", "role": "user", "body": body} for n, body in enumerate(bodies)]
    server.request("POST", f"{STORE}/conversations", {"id": "c"})
    server.request("POST", MESSAGES, {"messages": history})
    server.request("PATCH", f"{MESSAGES}/m0", {"body": "Edited"})
    bodies[0] = "Edited"
    (source,) = examples("rest-api", "js")
    page.evaluate(START, [source, f"http://{server.address}/", server.token])
    wait_until_it_shows(bodies)

    server.request("POST", MESSAGES, {"id": "r", "role": "assistant", "status": "streaming"})
    for index, (text, so_far) in enumerate([("Three", "Three"), (" species.", "Three species.")]):
        server.request("POST", f"{MESSAGES}/r/deltas", {"index": index, "text": text})
        wait_until_it_shows([*bodies, so_far])
    server.request("DELETE", f"{MESSAGES}/r")
    wait_until_it_shows(bodies)

    page.evaluate("new Promise(done => { socket.addEventListener('close', done); socket.close() })")
    server.request("POST", MESSAGES, {"role": "user", "body": "Sent while it was away"})
    wait_until_it_shows([*bodies, "Sent while it was away"])
    assert page.evaluate("errors") == []

    server.request("DELETE", CONVERSATION)
    page.wait_for_function("() => errors.length")
    assert page.evaluate("errors[0]") == "There is no conversation with the id 'c'."
    assert page.evaluate("stopFollowing(), socket.readyState >= WebSocket.CLOSING")
