"""The SQL that adds up each field of `Usage`, from the ledger's calls or from their hourly sums."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Label, Table, case, func

from ..engine.schema import ledger

TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens")
COUNTS = ("calls", "calls_without_usage", "calls_without_cost")
_INTEGERS = (*TOKENS, *COUNTS)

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
        func.count().label("calls"),
        (func.count() - func.count(has_usage)).label("calls_without_usage"),
        (func.count() - func.count(cost)).label("calls_without_cost"),
        func.sum(cost).label("cost_usd"),
    ]


def of_hours(table: Table) -> list[Label[Any]]:
    """The same columns, for a query of `ledger_sums` or `conversation_sums`."""
    c = table.c
    cost = case((c.cost_usd.between(0, _HIGHEST_COST_OF_AN_HOUR), c.cost_usd))
    return [
        *(func.sum(c[name]).label(name) for name in _INTEGERS),
        func.sum(cost).label("cost_usd"),
    ]


def in_row(row: Sequence[Any]) -> dict[str, Any]:
    """The values of those columns, by name. They must be the last columns of the row."""
    *integers, cost = row[-len(_INTEGERS) - 1 :]
    # PostgreSQL gives a sum of integers as a decimal.
    found = {n: None if v is None else int(v) for n, v in zip(_INTEGERS, integers, strict=True)}
    found["cost_usd"] = cost
    return found
