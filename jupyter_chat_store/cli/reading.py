"""The commands that list, show and search conversations."""

from datetime import datetime
from typing import get_args

from rich.text import Text

from .. import captions
from ..queries import Match, SearchResult
from ..records import MAX_COUNT, Conversation, Role
from . import histories
from .command import PERIOD, Command, Run, argument, flag
from .histories import Histories, Owned
from .output import console, harmless, plain, print_json


async def list_(run: Run) -> None:
    """List conversations, the most recently active first."""
    chosen, query = await histories.chosen(run), run.given("tag", "source", "archived", "pinned")
    limit = run.args.limit
    pages = await chosen.gather(lambda: run.store.list_conversations(limit=limit, **query))
    found = [Owned(owner, c) for owner, page in pages for c in page.conversations]
    if len(pages) > 1:
        found.sort(key=lambda each: _active_at(each.value), reverse=True)
    if run.args.json:
        print_json([each.as_json() for each in found[:limit]])
        return
    rows = [(o, (c.id, _active_at(c), c.message_count, c.title)) for o, c in found[:limit]]
    headings = ("ID", "Last message", "Messages", "Title")
    chosen.print_table(headings, rows, "There are no conversations.")
    if len(found) > limit or any(page.next_cursor for _, page in pages):
        print("There are more. Raise --limit to see them.")


def _active_at(conversation: Conversation) -> datetime:
    return conversation.last_message_at or conversation.created_at


async def show(run: Run) -> None:
    """Print a conversation."""
    async with histories.one(run):
        await _show(run)


async def _show(run: Run) -> None:
    conversation = await run.store.get_conversation(run.args.id)
    page = await run.store.list_messages(run.args.id, limit=run.args.last or MAX_COUNT)
    if run.args.json:
        print_json({"conversation": conversation, "messages": page.messages})
        return
    screen = console()
    screen.print(Text(plain(conversation.title or "Untitled"), "bold"))
    for message in page.messages:
        name = plain(captions.speaker(message))
        facts = "  ".join(map(plain, (message.created_at, *captions.facts(message))))
        screen.print(Text.assemble("\n", (name, "bold cyan"), (f"  {facts}", "dim")))
        notes = [f"called {call.name}" for call in message.tool_calls]
        for note in (*notes, *(f"attached {file.name}" for file in message.attachments)):
            screen.print(Text(f"[{plain(note)}]", "dim"))
        if message.body:
            print(harmless(message.body))


async def search(run: Run) -> None:
    """Search bodies, titles and tool calls."""
    chosen = await histories.chosen(run)
    found = await _matches(run, chosen, "best" if run.args.best else "all")
    if run.args.json:
        print_json([each.as_json() for each in found])
        return
    if not (found or run.args.best or run.failures):
        found = await _matches(run, chosen, "best")
        if found:
            print("No message has all of these words. These are the best matches.")
    rows = [(owner, (r.conversation_id, r.seq, _marked(r))) for owner, r in found]
    chosen.print_table(("ID", "Seq", "Match"), rows, "Nothing matches.")


async def _matches(run: Run, chosen: Histories, match: Match) -> list[Owned[SearchResult]]:
    """Every owner's best match, the newest first, then every owner's second best, and so on.

    Scores can't be compared between owners, since each owner has an index of their own.
    """
    words, limit = " ".join(run.args.words), run.args.limit
    filters = run.given("conversation_id", "role", "model", "tag", "since", "until")
    pages = await chosen.gather(
        lambda: run.store.search(words, match=match, limit=limit, **filters)
    )
    ranked = [
        ((-place, result.created_at), Owned(owner, result))
        for owner, page in pages
        for place, result in enumerate(page.results)
    ]
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    if len(ranked) > limit:
        run.notes.append("There are more matches. Raise --limit to see them.")
    return [result for _, result in ranked[:limit]]


def _marked(result: SearchResult) -> Text:
    text = Text(harmless(result.snippet))
    for start, end in result.matches:
        text.stylize("bold yellow", start, end)
    return text


COMMANDS = [
    Command(
        "list",
        list_,
        [
            argument("--limit", type=int, default=50, help="how many to list (50)"),
            argument("--tag"),
            argument("--source"),
            flag("--archived", "list the archived ones instead"),
            argument("--pinned", action="store_true", default=None, help="only pinned ones"),
            *histories.OWNERS,
        ],
    ),
    Command(
        "show",
        show,
        [
            argument("id"),
            argument("--last", type=int, help="only this many messages"),
            histories.OWNER,
        ],
    ),
    Command(
        "search",
        search,
        [
            argument("words", nargs="+"),
            flag("--best", "rank whatever has any of the words, and search paths and attachments"),
            argument("--limit", type=int, default=20, help="how many matches to show (20)"),
            argument("--conversation", dest="conversation_id", metavar="ID"),
            argument("--role", choices=get_args(Role)),
            argument("--model"),
            argument("--tag"),
            *PERIOD,
            *histories.OWNERS,
        ],
    ),
]
