"""The SQL that adds up each field of `Usage`, from the ledger's calls or from their hourly sums."""

from typing import Any

from sqlalchemy import Label, case, func

from ...records import Usage
from ..engine.schema import ledger, ledger_sums

TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")
COUNTS = ("calls", "calls_without_usage", "calls_without_cost")

# Higher costs are ignored, so that what one user writes into their rows can't overflow a sum.
_HIGHEST_COST_OF_A_CALL = 1e30
_HIGHEST_COST_OF_AN_HOUR = 1e60


def of_calls() -> list[Label[Any]]:
    """A column for each field of `Usage`, for a query of `ledger`."""
    c = ledger.c
    cost = case((c.cost_usd.between(0, _HIGHEST_COST_OF_A_CALL), c.cost_usd))
    has_usage = case((c.input_tokens.is_not(None), c.output_tokens))
    return [
        *(func.sum(c[name]).label(name) for name in TOKENS),
        func.sum(cost).label("cost_usd"),
        func.count().label("calls"),
        (func.count() - func.count(has_usage)).label("calls_without_usage"),
        (func.count() - func.count(cost)).label("calls_without_cost"),
    ]


def of_hours() -> list[Label[Any]]:
    """The same columns, for a query of `ledger_sums`."""
    c = ledger_sums.c
    cost = case((c.cost_usd.between(0, _HIGHEST_COST_OF_AN_HOUR), c.cost_usd))
    return [
        *(func.sum(c[name]).label(name) for name in (*TOKENS, *COUNTS)),
        func.sum(cost).label("cost_usd"),
    ]


def in_row(row: Any) -> dict[str, Any]:
    """The values of those columns in a result's row, by name."""
    found = {name: getattr(row, name) for name in Usage.__struct_fields__}
    # PostgreSQL gives a sum of integers as a decimal.
    return found | {n: int(found[n]) for n in (*TOKENS, *COUNTS) if found[n] is not None}
