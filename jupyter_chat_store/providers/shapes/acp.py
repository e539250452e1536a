"""The usage of one turn of an agent that speaks the Agent Client Protocol (ACP).

`hosts/acp.py` puts the turn's own tokens and cost in `turn_usage`. It adds `may_be_partial` if the
tokens might be those of only the turn's last model call.
"""

from ..payload import Payload, total
from ..summary import Content, Reasoning, Summary

CONTENT_KEYS: frozenset[str] = frozenset()


def matches(response: Payload) -> bool:
    return "turn_usage" in response


def summarize(response: Payload) -> Summary:
    usage = Payload(response.get("turn_usage"))
    sent, received = usage.count("input_tokens"), usage.count("output_tokens")
    cached, written = usage.count("cached_read_tokens"), usage.count("cached_write_tokens")
    thought = usage.count("thought_tokens")
    # Some agents count cached and thinking tokens in their input and output, and some apart.
    # What the total has beyond input and output shows which were counted apart.
    apart = (usage.count("total_tokens") or 0) - (sent or 0) - (received or 0)
    in_cache = (cached or 0) + (written or 0)
    with_all = in_cache + (thought or 0)
    return Summary(
        model=response.text("model"),
        input_tokens=total(sent, in_cache) if apart in (in_cache, with_all) else sent,
        output_tokens=total(received, thought) if apart in (thought, with_all) else received,
        cached_input_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=thought,
        cost_usd=usage.cost("cost_amount") if usage.get("cost_currency") == "USD" else None,
    )


def content(response: Payload) -> Content:
    return "", []


def reasoning(response: Payload) -> Reasoning:
    return None, []
