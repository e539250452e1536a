"""Replies in a database that release 0.1.0 made, and goes on using after the upgrade."""

import json

import pytest

from jupyter_chat_store.store.admin import maintenance

pytestmark = pytest.mark.slow


def exchange(number):
    prompt = {"role": "user", "body": f"Question {number}", "author": {"name": "Ada"}}
    return [prompt, {"id": f"a{number}", "role": "assistant", "generations": [{"model": "m"}]}]


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_replies_follow_what_0_1_0_wrote_before_and_after_the_upgrade(
    kind, run_program, make_store, db_url, db_path, request
):
    url = db_url if kind == "sqlite" else request.getfixturevalue("postgres").create_database()

    def as_0_1_0(*calls):
        places = url, str(db_path.parent / "files")
        run_program("0.1.0", "store_calls.py", *places, json.dumps([*calls, ["search", "x"]]))

    async def prompts(**filters):
        store = make_store(db_url=url)
        page = await store.replies(limit=500, **filters)
        await store.close()
        return [reply.prompt for reply in page.replies]

    batch = [message for number in range(150) for message in exchange(number)]
    as_0_1_0(["create_conversation", {"id": "c"}], ["add_messages", "c", batch])
    maintenance.upgrade(make_store(db_url=url))
    assert await prompts(model="m") == [f"Question {n}" for n in reversed(range(150))]

    as_0_1_0(
        ["add_messages", "c", exchange(150)],
        ["delete_message", "c", "a149"],
        ["set_feedback", "c", "a3", {"rating": -1}],
    )
    assert (await prompts())[:2] == ["Question 150", "Question 148"]
    assert await prompts(rating=-1) == ["Question 3"]
