"""Works out what a model call cost.

The admin's prices come first, then the cost that the call's library reported, and then the price
list of the optional genai-prices package.
"""

import importlib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..records import MAX_AMOUNT, Amount, Generation
from .generations import is_cache_hit


class Price(Struct, kw_only=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. Cached and cache-write tokens cost `input` by default."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None
    cache_write: Amount | None = None


def priced(call: Generation, prices: Mapping[str, Price]) -> Generation:
    """A copy of `call` with the best cost there is. A cost that it has counts as its library's."""
    if call.model is None or call.input_tokens is None or call.output_tokens is None:
        return call
    if is_cache_hit(call.raw):
        return call
    if price := _own_price(call, prices):
        cached, written = call.cached_input_tokens or 0, call.cache_write_tokens or 0
        parts = (
            (max(call.input_tokens - cached - written, 0), price.input),
            (cached, price.cached_input),
            (written, price.cache_write),
            (call.output_tokens, price.output),
        )
        cost = sum(tokens * (price.input if rate is None else rate) for tokens, rate in parts)
        return replace(call, cost_usd=min(round(cost / 1e6, 12), MAX_AMOUNT), cost_source="prices")
    if call.cost_usd is None and (listed := _listed_cost(call)) is not None:
        return replace(call, cost_usd=listed, cost_source="genai-prices")
    return call


def _own_price(call: Generation, prices: Mapping[str, Price]) -> Price | None:
    """The admin's price for the call's model. An exact name wins over a glob."""
    names = (f"{call.provider}/{call.model}", call.model or "")
    exact = (prices[name] for name in names if name in prices)
    globbed = (p for key, p in prices.items() if any(fnmatchcase(name, key) for name in names))
    return next(exact, None) or next(globbed, None)


def _listed_cost(call: Generation) -> float | None:
    """The call's cost by genai-prices, if that is installed and knows the model."""
    library = _genai_prices()
    if library is None:
        return None
    usage = library.Usage(
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        cache_read_tokens=call.cached_input_tokens,
        cache_write_tokens=call.cache_write_tokens,
    )
    try:
        found = library.calc_price(
            usage, call.model, provider_id=call.provider, genai_request_timestamp=call.created_at
        )
    except Exception:  # An unknown model, or counts that don't add up. Store the call anyway.
        return None
    return float(found.total_price)


@cache
def _genai_prices() -> Any:
    """The genai-prices package, or None. It is imported late, which saves most of a second."""
    try:
        return importlib.import_module("genai_prices")
    except ImportError:
        return None
