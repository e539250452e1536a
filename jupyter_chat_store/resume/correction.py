"""Works out what an agent's own memory should hold, changing as little of it as possible.

The agent's copy of an exchange is the best one: nothing in it is masked, and it doesn't depend on
the store. So that copy is kept unless the exchange was edited or deleted, or the copy has lost
something. Only the other exchanges are rebuilt from the chat.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from .history import Exchange
from .trimming import estimate_tokens, within_budget
from .utterances import Utterance, by_prompt, utterances, with_opening_prompt

Said = list[Utterance]

# An edit may make a memory that is already over the budget this much larger.
_ROOM_FOR_EDITS = 1.1


def corrected(
    held: Sequence[Utterance],
    exchanges: Sequence[Exchange],
    shown: Mapping[str, str],
    budget: int,
    *,
    trims_held: bool,
) -> Said:
    """The memory that should take the place of `held`.

    `shown` has the panel's text of each message, by its id. `budget` is in tokens. It limits what
    is rebuilt and, with `trims_held`, also what the agent holds already.
    """
    wanted = _with_held_copies(by_prompt(held), exchanges, shown)
    if trims_held:
        return with_opening_prompt([u for said in within_budget(wanted, budget) for u in said])
    kept = [said if all(utterance.held for utterance in said) else [] for said in wanted]
    rebuilt = [[] if own else said for own, said in zip(kept, wanted, strict=True)]
    budget = max(budget, int(estimate_tokens(held) * _ROOM_FOR_EDITS))
    fitted = within_budget(rebuilt, budget - sum(map(estimate_tokens, kept)))
    pairs = zip(kept, fitted, strict=True)
    return with_opening_prompt([utterance for own, said in pairs for utterance in own or said])


def _with_held_copies(
    copies: list[Said], exchanges: Sequence[Exchange], shown: Mapping[str, str]
) -> list[Said]:
    """Each exchange as the agent holds it if that is still right, and otherwise rebuilt."""
    places: defaultdict[str | None, list[int]] = defaultdict(list)
    for place, copy in enumerate(copies):
        places[copy[0].text if copy[0].role == "user" else None].append(place)
    prompts = {exchange[0].body for exchange in exchanges}
    wanted, following = [], 0
    for exchange in exchanges:
        said, prompt = utterances(exchange, every_call=True), exchange[0]
        if prompt.role != "user":
            wanted.append(said)
            continue
        is_unclaimed = following < len(copies) and copies[following][0].text not in prompts
        if is_unclaimed and (prompt.edited or prompt.deleted):
            # The agent has the prompt as it was before. Its replies are still worth keeping.
            copy, following = copies[following], following + 1
            is_kept = not prompt.deleted and _is_sound(copy, said, exchange, shown)
            wanted.append(said[:1] + copy[1:] if is_kept else said)
            continue
        for place in [] if prompt.deleted else places[prompt.body]:
            if _is_sound(copies[place], said, exchange, shown):
                places[prompt.body].remove(place)
                said, following = copies[place], place + 1
                break
        wanted.append(said)
    return wanted


def _is_sound(copy: Said, rebuilt: Said, exchange: Exchange, shown: Mapping[str, str]) -> bool:
    """Whether the replies in the agent's `copy` are the chat's, and have lost nothing."""
    if any(reply.edited or reply.deleted for reply in exchange[1:]):
        return _outline(copy[1:]) == _outline(rebuilt[1:])
    panel = "".join(shown.get(reply.id, reply.body) for reply in exchange[1:])
    # Thinking can come between two parts of one call's text, so compare word by word if need be.
    is_shown = all(u.text in panel or all(w in panel for w in u.text.split()) for u in copy[1:])
    has_open_call = any(
        call.result is None and isinstance(call.arguments, dict) for u in copy for call in u.calls
    )
    return is_shown and not has_open_call and not _is_poorer(copy[1:], rebuilt[1:], exchange)


def _is_poorer(copy: Said, rebuilt: Said, exchange: Exchange) -> bool:
    """Whether `copy` lacks something, as it does if it was rebuilt while the store was away."""
    has_steps = any(reply.steps for reply in exchange)
    has_lost_calls = _call_ids(rebuilt) - _call_ids(copy)
    has_lost_text = any(u.text for u in rebuilt) and not any(u.text or u.reasoning for u in copy)
    has_lost_reasoning = any(u.reasoning for u in rebuilt) and not any(u.reasoning for u in copy)
    return bool(has_lost_calls or has_lost_text or (has_steps and has_lost_reasoning))


def _call_ids(said: Said) -> set[str]:
    return {call.id for utterance in said for call in utterance.calls if call.result is not None}


def _outline(said: Said) -> list[tuple[str, list[str]]]:
    return [(utterance.text, [call.id for call in utterance.calls]) for utterance in said]
