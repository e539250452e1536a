"""Random calls and queries, and the usage report as a plain sum over the ledger's rows."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec.structs import asdict

from tests.support import sql

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")
COLUMNS = ("conversation_id", "message_id", "created_at", "provider", "model", "cost_usd", *TOKENS)
ZONES = ("UTC", "Europe/Oslo", "Asia/Kolkata", "Asia/Kathmandu", "America/St_Johns")
MODELS = ("a", "b", "long" * 50)
# Calls fall in the eight hours after one of these. They cover the end of a month in several zones,
# the start of 1970, and a night in which St John's set its clocks back to the day before.
STARTS = ("2026-01-31T17:00Z", "2010-11-06T22:00Z", "1969-12-31T20:00Z")


def random_time(rng):
    start = datetime.fromisoformat(rng.choice(STARTS))
    quarter = start + timedelta(minutes=15 * rng.randrange(32))
    after = rng.choice([0, 0, -1, rng.randrange(900 * 10**6)])
    return (quarter + timedelta(microseconds=after)).isoformat()


def random_call(rng):
    """Any figure may be unknown, or zero."""
    return {
        "id": f"g{rng.getrandbits(64)}",
        "created_at": random_time(rng),
        "model": rng.choice([None, *MODELS]),
        "provider": rng.choice([None, "p", "q"]),
        "cost_usd": rng.choice([None, 0, rng.randrange(10**6) / 10**7]),
        **{name: rng.choice([None, None, 0, rng.randrange(10**12)]) for name in TOKENS},
    }


def random_query(rng):
    groupings = ["model", "provider", "day", "day", "month", "conversation", "tag", "source"]
    groupings += ["path", "author"]
    optional = {
        "then_by": (0.5, rng.choice(["model", "provider"])),
        "since": (0.4, rng.choice([random_time(rng), random_time(rng)[:10]])),
        "until": (0.4, rng.choice([random_time(rng), random_time(rng)[:10]])),
        "model": (0.2, rng.choice(MODELS)),
        "provider": (0.2, "p"),
        "tag": (0.1, "x"),
        "source": (0.1, "api"),
    }
    chosen = {name: value for name, (chance, value) in optional.items() if rng.random() < chance}
    return {"by": rng.choice(groupings), "tz": rng.choice(ZONES), **chosen}


async def check_reports(store, queries):
    """Assert that each query's report has the rows and the total that a plain sum gives."""
    rows = sql(store.db_url, f"SELECT {', '.join(COLUMNS)} FROM chat_ledger")
    known = {c.id: c for c in (await store.list_conversations()).conversations}
    calls = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    askers = {name: await _askers(store, name) for name in known}
    for call in calls:
        conversation = known.get(call["conversation_id"])
        call["tags"] = conversation.tags if conversation else []
        call["source"] = conversation and conversation.source
        call["path"] = conversation and conversation.path
        call["author"] = askers.get(call["conversation_id"], {}).get(call["message_id"])
    for query in queries:
        wanted, groups = [call for call in calls if _passes(call, query)], defaultdict(list)
        for call in wanted:
            for key in _keys(call, query):
                groups[key, call.get(query.get("then_by"))].append(call)
        report, total = await store.usage(**query), _sum(wanted)
        found = {(r.key, r.subkey): {name: asdict(r)[name] for name in total} for r in report.rows}
        assert found == {keys: _sum(group) for keys, group in groups.items()}, query
        assert {name: asdict(report.total)[name] for name in total} == total, query


async def _askers(store, conversation_id):
    """For each reply's id, the name of the author of the last prompt before it."""
    found, asker = {}, None
    for message in (await store.list_messages(conversation_id, include_deleted=True)).messages:
        if message.role == "user":
            asker = message.author and message.author.name
        elif not message.deleted:
            found[message.id] = asker
    return found


def _passes(call, query):
    def bound(name):
        time = datetime.fromisoformat(query[name])
        return time if time.tzinfo else time.replace(tzinfo=ZoneInfo(query["tz"]))

    time = EPOCH + timedelta(microseconds=call["created_at"])
    return (
        ("since" not in query or time >= bound("since"))
        and ("until" not in query or time < bound("until"))
        and ("tag" not in query or query["tag"] in call["tags"])
        and all(call[n] == query[n] for n in ("model", "provider", "source") if n in query)
    )


def _keys(call, query):
    # A call has the date of its quarter of an hour. SQL rounds toward 1970 to find the quarter.
    quarter = abs(call["created_at"]) // (900 * 10**6) * (1 if call["created_at"] > 0 else -1)
    time = (EPOCH + timedelta(minutes=15 * quarter)).astimezone(ZoneInfo(query["tz"]))
    keys = {"day": f"{time:%Y-%m-%d}", "month": f"{time:%Y-%m}"}
    keys |= {"conversation": call["conversation_id"], **call}
    return (call["tags"] or [None]) if query["by"] == "tag" else [keys[query["by"]]]


def _sum(calls):
    known = {n: [call[n] for call in calls if call[n] is not None] for n in (*TOKENS, "cost_usd")}
    return {
        **{name: round(sum(values), 12) if values else None for name, values in known.items()},
        "calls": len(calls),
        "calls_without_usage": sum(None in (c["input_tokens"], c["output_tokens"]) for c in calls),
        "calls_without_cost": len(calls) - len(known["cost_usd"]),
    }
