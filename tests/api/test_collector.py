"""Imports and restores put off full collections of garbage, and then restore the settings."""

import gc

import pytest

from jupyter_chat_store.api.collector import fewer_full_collections

pytestmark = pytest.mark.skipif(
    not gc.get_threshold()[2], reason="This Python collects old objects a few at a time."
)

CHAT = {"users": {}, "messages": [{"id": "m", "sender": "ada", "body": "Hello", "time": 1}]}


@pytest.fixture
def usual():
    before = gc.get_threshold()
    yield before
    gc.set_threshold(*before)


@pytest.mark.parametrize(("route", "body"), [("/import", CHAT), ("/conversations/c/restore", {})])
async def test_full_collections_are_rarer_during_the_request(api, jp_serverapp, usual, route, body):
    seen, store = [], jp_serverapp.web_app.settings["chat_store"]
    store.commits.observers.append(lambda commit: seen.append(gc.get_threshold()))
    await api.ok("POST", route, body)
    assert max(seen)[:2] == usual[:2]
    assert max(seen)[2] > usual[2]
    assert gc.get_threshold() == usual


async def test_a_failed_import_leaves_the_settings_as_they_were(api, usual):
    assert (await api("POST", "/import", {"not": "a chat"})).code == 400
    assert gc.get_threshold() == usual


def test_blocks_may_end_in_the_order_in_which_they_began(usual):
    blocks = [fewer_full_collections(), fewer_full_collections()]
    for block in blocks:
        block.__enter__()
    for block in blocks:
        block.__exit__(None, None, None)
    assert gc.get_threshold() == usual


def test_a_setting_that_another_extension_makes_meanwhile_stays(usual):
    with fewer_full_collections():
        gc.set_threshold(5000, 20, 30)
    assert gc.get_threshold() == (5000, 20, 30)
