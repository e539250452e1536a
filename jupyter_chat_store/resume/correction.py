"""Works out what an agent's own memory should hold, changing as little of it as possible.

The agent's copy of an exchange is the best one: nothing in it is masked, and it doesn't depend on
the store. So that copy is kept if it says what the chat says, no more and no less. Only the other
exchanges are rebuilt from the chat.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..credentials.redaction import MASK
from .history import Exchange
from .trimming import estimate_tokens, within_budget
from .utterances import Utterance, by_prompt, never_returned, utterances, with_opening_prompt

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
    pairs = list(_with_held_copies(by_prompt(held), exchanges, shown))
    wanted = [said for said, _ in pairs]
    if trims_held:
        return with_opening_prompt([u for said in within_budget(wanted, budget) for u in said])
    # What comes before the agent's oldest exchange was lost or trimmed. It gets any room left over.
    start = next((n for n, (_, was_held) in enumerate(pairs) if was_held), len(pairs))
    newer = _fitted(wanted[start:], max(budget, int(estimate_tokens(held) * _ROOM_FOR_EDITS)))
    return with_opening_prompt(_fitted(wanted[:start], budget - estimate_tokens(newer)) + newer)


def _fitted(exchanges: list[Said], budget: int) -> Said:
    """Keep the agent's own copies whole, and fit the rebuilt exchanges into the rest."""
    kept = [said if all(utterance.held for utterance in said) else [] for said in exchanges]
    rebuilt = [[] if own else said for own, said in zip(kept, exchanges, strict=True)]
    fitted = within_budget(rebuilt, budget - sum(map(estimate_tokens, kept)))
    return [utterance for own, said in zip(kept, fitted, strict=True) for utterance in own or said]


def _with_held_copies(
    copies: list[Said], exchanges: Sequence[Exchange], shown: Mapping[str, str]
) -> Iterator[tuple[Said, bool]]:
    """Each exchange as it should be remembered, and whether the agent held it in some form."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, copy in enumerate(copies):
        places[copy[0].text].append(place)
    unplaced = Counter(exchange[0].body for exchange in exchanges if not exchange[0].deleted)
    following = 0
    for exchange in exchanges:
        said, prompt = utterances(exchange, every_call=True), exchange[0]
        next_text = copies[following][0].text if following < len(copies) else ""
        is_spare = following in places[next_text] and len(places[next_text]) > unplaced[next_text]
        unplaced[prompt.body] -= not prompt.deleted
        if is_spare and (prompt.edited or prompt.deleted):
            # The agent has the prompt as it was before. Its replies may still be worth keeping.
            places[next_text].remove(following)
            copy, following = copies[following], following + 1
            is_kept = not prompt.deleted and _says_the_same(copy, said, exchange, shown)
            yield said[:1] + copy[1:] if is_kept else said, True
            continue
        same_prompt = [] if prompt.deleted or prompt.role != "user" else places[prompt.body]
        for place in same_prompt:
            if _says_the_same(copies[place], said, exchange, shown):
                same_prompt.remove(place)
                following = place + 1
                yield copies[place], True
                break
        else:
            # The agent has this prompt next, but its replies have changed since.
            is_next = following in same_prompt and len(same_prompt) > unplaced[prompt.body]
            if is_next:
                same_prompt.remove(following)
                following += 1
            yield said, is_next


def _says_the_same(copy: Said, rebuilt: Said, exchange: Exchange, shown: Mapping[str, str]) -> bool:
    """Whether the replies in the agent's `copy` are the chat's, and providers would accept them."""
    replies, copy, rebuilt = exchange[1:], copy[1:], rebuilt[1:]
    if any(never_returned(call) for utterance in copy for call in utterance.calls):
        return False
    if any(reply.steps or reply.edited or reply.deleted for reply in replies):
        return len(copy) == len(rebuilt) and all(map(_is_alike, copy, rebuilt))
    # The store doesn't know these replies' model calls, so there is only the panel to go by.
    if not _call_ids(rebuilt) <= _call_ids(copy):
        return False
    panel = _letters("".join(shown.get(r.id, r.body) for r in replies if r.status != "error"))
    text = _letters("".join(utterance.text for utterance in copy))
    with_reasoning = text + _letters("".join(utterance.reasoning or "" for utterance in copy))
    # The agent forgets the text of a call that failed, though the panel still shows it.
    has_failed = any(reply.status == "error" for reply in replies)
    return text <= panel if has_failed else panel in (text, with_reasoning)


def _is_alike(copy: Utterance, rebuilt: Utterance) -> bool:
    """Whether two utterances are the same, apart from what the store has masked."""
    texts = (copy.text, rebuilt.text), (copy.reasoning or "", rebuilt.reasoning or "")
    return _call_ids([copy]) == _call_ids([rebuilt]) and all(
        all(piece in own for piece in stored.split(MASK)) if MASK in stored else own == stored
        for own, stored in texts
    )


def _call_ids(said: Said) -> set[str]:
    return {call.id for utterance in said for call in utterance.calls if call.result is not None}


def _letters(text: str) -> Counter[str]:
    """Count a text's characters, ignoring order: the panel interleaves reasoning and answer."""
    return Counter("".join(text.split()))
