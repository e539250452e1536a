"""Works out what a model call cost.

The admin's prices come first, then the cost that the call's library reported, and then the list in
`price_list.py`. A cost is always the whole cost: if some part of a call has no price, it is None.
"""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from ..records import MAX_AMOUNT, Amount, Generation
from .billing import Bill, Pass, bill_of
from .generations import is_cache_hit
from .price_list import listed_cost


class Rates(Struct, kw_only=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. Cached and cache-write tokens cost `input` by default."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None
    web_search: Amount | None = None
    """US dollars for one search."""


class Price(Rates, kw_only=True):
    """A model's standard rates, and its rates in other service tiers, by the tier's name."""

    tiers: dict[str, Rates] = {}


def priced(call: Generation, prices: Mapping[str, Price]) -> Generation:
    """A copy of `call` with the best cost there is. A cost that it has counts as its library's."""
    if is_cache_hit(call.raw) or (bill := bill_of(call)) is None:
        return call
    if _own_price(call.provider, bill.passes[0].model, prices):
        return _with_cost(call, _own_cost(bill, call.provider, prices), "prices")
    # LiteLLM's estimate silently leaves out whatever it has no price for, such as web searches.
    if call.cost_usd is not None and (bill.is_plain or bill.has_providers_cost):
        return call
    return _with_cost(call, listed_cost(bill, call.provider, call.created_at), "genai-prices")


def _with_cost(call: Generation, cost: float | None, source: str) -> Generation:
    return replace(call, cost_usd=cost, cost_source=None if cost is None else source)


def _own_price(provider: str | None, model: str, prices: Mapping[str, Price]) -> Price | None:
    """The admin's price for a model. An exact name wins over a glob."""
    names = (f"{provider}/{model}", model)
    exact = (prices[name] for name in names if name in prices)
    globbed = (p for key, p in prices.items() if any(fnmatchcase(name, key) for name in names))
    return next(exact, None) or next(globbed, None)


def _own_cost(bill: Bill, provider: str | None, prices: Mapping[str, Price]) -> float | None:
    """The cost by the admin's prices, or None if they lack a rate that the call needs."""
    cost = 0.0
    for used in bill.passes:
        price = _own_price(provider, used.model, prices)
        rates = price.tiers.get(bill.tier) if price and bill.tier else price
        if rates is None or (part := _cost_at(rates, used)) is None:
            return None
        cost += part
    return min(round(cost, 12), MAX_AMOUNT)


def _cost_at(rates: Rates, used: Pass) -> float | None:
    cached, written = used.cached_input_tokens, used.cache_write_tokens
    for_an_hour = used.hour_cache_write_tokens
    per_million = (
        (max(used.input_tokens - cached - written, 0), rates.input),
        (cached, rates.input if rates.cached_input is None else rates.cached_input),
        (written - for_an_hour, rates.input if rates.cache_write is None else rates.cache_write),
        (for_an_hour, rates.cache_write_1h),
        (used.output_tokens, rates.output),
    )
    parts = [(tokens / 1e6, rate) for tokens, rate in per_million]
    for name, count in used.extras.items():
        parts.append((count, rates.web_search if name == "web_searches" else None))
    if any(amount and rate is None for amount, rate in parts):
        return None
    return sum(amount * (rate or 0) for amount, rate in parts)
