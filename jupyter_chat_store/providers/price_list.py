"""Prices a call by the list of the optional genai-prices package.

That package leaves out, or charges the standard rate for, whatever it has no price for. Here such a
call has no cost instead.
"""

import importlib
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

from .billing import Bill, Pass

# Other sellers answer in these two's formats, so their names may only say which client was used.
_CLIENTS = (None, "openai", "anthropic")
# The list's word for a tier, where it is not `service_tier`.
_TIER_KEYS = {("anthropic", "fast"): "speed"}
_DEEPSEEK_WEEKENDS_SINCE = datetime(2026, 8, 23, tzinfo=UTC)

# The list's rates can't be hashed. Each is kept here too, so that its id is never reused.
_flat_rates_by_id: dict[int, tuple[Any, list[Any] | None]] = {}


def listed_cost(bill: Bill, provider: str | None, at: datetime) -> float | None:
    """The whole cost by the list, if genai-prices is installed and has a price for every part."""
    if _genai_prices() is None or bill.has_outside_charge:
        return None
    try:
        return float(sum(_cost(each, bill, provider, at) for each in bill.passes))
    except Exception:  # A price is missing, or the counts don't add up. Store the call anyway.
        return None


def _cost(used: Pass, bill: Bill, provider: str | None, at: datetime) -> Any:
    """The cost of one pass. Raises `LookupError` if the list lacks a price that it needs."""
    rates = _rates(used.model, bill.tier, provider, at)
    apart = dict(used.extras)
    if used.hour_cache_write_tokens:
        apart["cache_write_1h_tokens"] = used.hour_cache_write_tokens
    for name in apart:
        if getattr(rates, _price_key(name), None) is None:
            raise LookupError(name)
    long_rates = getattr(rates.input_mtok, "tiers", ())
    if bill.is_sum and any(used.input_tokens > rate.start for rate in long_rates):
        raise LookupError("Whether any one pass had a long context is unknown.")
    cached, written = used.cached_input_tokens, used.cache_write_tokens
    counts = (used.input_tokens - cached - written, cached, written, used.output_tokens)
    if apart or counts[0] < 0 or (flat := _flat_rates(rates)) is None:
        return _calculated(rates, *counts, **apart)
    per_call, *per_token = flat
    return per_call + sum(count * rate for count, rate in zip(counts, per_token, strict=True))


def _calculated(
    rates: Any, fresh: int = 0, cached: int = 0, written: int = 0, output: int = 0, **apart: int
) -> Any:
    """The cost as genai-prices works it out, which takes longer than storing the call."""
    usage = _genai_prices().Usage(
        input_tokens=fresh + cached + written,
        output_tokens=output,
        cache_read_tokens=cached,
        cache_write_tokens=written,
        **apart,
    )
    return rates.calc_price(usage)["total_price"]


def _flat_rates(rates: Any) -> list[Any] | None:
    """The cost of a call, then of a token of each kind. None if rates rise with a long context."""
    if id(rates) not in _flat_rates_by_id:
        flat = None
        if not any(hasattr(rate, "tiers") for rate in vars(rates).values()):
            per_call, kinds = _calculated(rates), ("fresh", "cached", "written", "output")
            flat = [per_call, *(_calculated(rates, **{kind: 1}) - per_call for kind in kinds)]
        _flat_rates_by_id[id(rates)] = rates, flat
    return _flat_rates_by_id[id(rates)][1]


def _rates(model: str, tier: str | None, provider: str | None, at: datetime) -> Any:
    """The list's rates for a model in a tier. Raises `LookupError` if it has none."""
    if (found := _find(provider, model)) is None:
        raise LookupError(model)
    seller, listed = found
    at = _billed_at(seller.id, at)
    standard = listed.get_prices(at)
    if tier is None:
        return standard
    key = "processing" if tier == "batch" else _TIER_KEYS.get((seller.id, tier), "service_tier")
    rates = listed.get_prices(at, {key: tier})
    # A reseller such as Azure shares the maker's standard rates, but not those of its tiers.
    if rates == standard or not any(listed is own for own in seller.models):
        raise LookupError(tier)
    return rates


def _price_key(name: str) -> str:
    """The list's name for the price of `name`: by the million tokens, or by the thousand uses."""
    return f"{name.removesuffix('_tokens')}_mtok" if name.endswith("_tokens") else f"{name}_kcount"


@lru_cache(1024)
def _find(provider: str | None, model: str) -> tuple[Any, Any] | None:
    """The list's entries for the seller and the model, if it has them."""
    candidates: list[str | None] = [provider] if provider else []
    # A name such as `deepseek-r1:8b` is Ollama's, for a model that runs on the user's own machine.
    if provider in _CLIENTS and ":" not in model:
        candidates = [*candidates, None, "openai"]  # With None, the list goes by the model's name.
    library = _genai_prices()
    for candidate in candidates:
        try:
            found = library.calc_price(library.Usage(), model, provider_id=candidate)
        except LookupError:
            continue
        return found.provider, found.model
    return None


def _billed_at(seller: str, at: datetime) -> datetime:
    """The time to look prices up for. The list doesn't know that DeepSeek's weekends are cheap."""
    at = at.astimezone(UTC)
    is_off_peak = seller == "deepseek" and at >= _DEEPSEEK_WEEKENDS_SINCE and at.weekday() >= 5
    return at.replace(hour=12) if is_off_peak else at


@cache
def _genai_prices() -> Any:
    """The genai-prices package, or None. It is imported late, which saves most of a second."""
    try:
        return importlib.import_module("genai_prices")
    except ImportError:
        return None
