"""Usage in a database that release 0.1.0 made, and goes on using after the upgrade."""

import json
import random

import pytest

from jupyter_chat_store.store.admin import maintenance
from jupyter_chat_store.store.usage import hourly_sums
from tests.store.plain_usage import check_reports, random_call, random_query
from tests.support import sql

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_usage_follows_what_0_1_0_wrote_before_and_after_the_upgrade(
    kind, run_program, make_store, db_url, db_path, request
):
    url = db_url if kind == "sqlite" else request.getfixturevalue("postgres").create_database()
    rng = random.Random(0)

    def as_0_1_0(*calls):
        run_program(
            "0.1.0", "store_calls.py", url, str(db_path.parent / "files"), json.dumps(calls)
        )

    def reply(name, count):
        calls = [random_call(rng) | {"id": f"{name}{number}"} for number in range(count)]
        return {"id": name, "role": "assistant", "generations": calls}

    async def check_before_and_after_summing():
        store = make_store(db_url=url, housekeeping=False)
        queries = [random_query(rng) for _ in range(20)] + [{"by": "author", "tz": "UTC"}]
        await check_reports(store, queries)
        await hourly_sums.catch_up(store._database)
        for table in ("chat_ledger_sums", "chat_ledger_conversation_sums"):
            summed = sql(url, f"SELECT sum(calls) FROM {table}")
            assert summed == sql(url, "SELECT count(*) FROM chat_ledger WHERE created_at >= 0")
        await check_reports(store, queries)
        await store.close()

    prompt = {"id": "q", "role": "user", "author": {"name": "Ada"}}
    as_0_1_0(["create_conversation", {"id": "c"}], ["add_messages", "c", [prompt, reply("a", 90)]])
    maintenance.upgrade(make_store(db_url=url))
    await check_before_and_after_summing()
    correction = {"generations": reply("a", 3)["generations"]}
    as_0_1_0(["add_message", "c", reply("b", 3)], ["update_message", "c", "a", correction])
    await check_before_and_after_summing()
    as_0_1_0(["delete_message", "c", "q"])
    await check_before_and_after_summing()


@pytest.mark.parametrize("first_user", ["before the upgrade", "after the upgrade"])
async def test_a_user_that_0_1_0_adds_can_store_calls(
    first_user, run_program, make_store, postgres, db_path
):
    admin_url = postgres.create_database()
    if first_user == "before the upgrade":
        run_program("0.1.0", "add_user.py", admin_url, "first")
    maintenance.upgrade(make_store(db_url=admin_url))
    url = run_program("0.1.0", "add_user.py", admin_url, "ada")["url"]
    if first_user == "after the upgrade":
        # 0.1.0 gave rights on only the tables that it knows. Adding any user grants the rest.
        run_program("today", "add_user.py", admin_url, "bob")
    reply = {"role": "assistant", "generations": [{"input_tokens": 1, "output_tokens": 2}]}
    calls = [["create_conversation", {"id": "c"}], ["add_message", "c", reply]]
    run_program("0.1.0", "store_calls.py", url, str(db_path.parent / "files"), json.dumps(calls))
    assert (await make_store(db_url=url).usage()).total.output_tokens == 2
