"""The admin's settings and the user's choice."""

import pytest

from jupyter_chat_store.recall import ChatRecall
from jupyter_chat_store.store import local_folder


async def test_the_choice_overrides_the_default_and_is_shared_with_other_servers(api):
    state = await api.get("/recall")
    assert (state["enabled"], state["allowed"], state["adapter"]["state"]) == (False, True, "off")
    assert ChatRecall(enabled=True).is_on
    assert (await api.ok("PUT", "/recall", {"enabled": True}))["enabled"]
    assert not ChatRecall(enabled=True, allowed=False).is_on
    other = ChatRecall()
    assert other.is_on
    await other.choose(enabled=False)
    assert not (await api.get("/recall"))["enabled"]
    assert not ChatRecall(enabled=True).is_on


@pytest.mark.parametrize("config", [{"ChatRecall": {"enabled": True, "allowed": False}}])
async def test_a_user_cannot_switch_on_what_the_admin_forbids(api):
    assert (await api("PUT", "/recall", {"enabled": True})).error == (409, "recall_not_allowed")
    state = await api.get("/recall")
    assert (state["enabled"], state["allowed"]) == (False, False)


@pytest.mark.parametrize("config", [{"ChatRecall": {"enabled": True}}])
async def test_a_choice_that_cannot_be_read_or_saved_leaves_recall_off(api):
    file = local_folder() / "recall.json"
    file.mkdir(parents=True)
    assert (await api("PUT", "/recall", {"enabled": True})).error == (503, "choice_not_saved")
    assert not (await api.get("/recall"))["enabled"]
    assert list(file.parent.glob("recall*")) == [file]
    file.rmdir()
    file.write_text('{"enab')
    assert not (await api.get("/recall"))["enabled"]
