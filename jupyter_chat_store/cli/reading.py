"""The commands that only read."""

from typing import Any, get_args

from rich.text import Text

from .. import captions
from ..queries import GroupingName, SearchResult, UsageQuery, UsageReport, UsageRow
from ..records import MAX_COUNT, Role
from ..validation import parse
from .command import Command, Run, argument, flag
from .output import console, harmless, plain, print_csv, print_json, print_table

_PERIOD = [
    argument("--since", metavar="WHEN", help="a date or an RFC 3339 time"),
    argument("--until", metavar="WHEN", help="the first moment to leave out"),
]


def _given(run: Run, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(run.args, name)) is not None}


async def list_(run: Run) -> None:
    """List conversations, the most recently active first."""
    page = await run.store.list_conversations(
        **_given(run, "limit", "tag", "source", "archived", "pinned")
    )
    if run.args.json:
        print_json(page.conversations)
        return
    rows = (
        (c.id, c.last_message_at or c.created_at, c.message_count, c.title)
        for c in page.conversations
    )
    print_table(("ID", "Last message", "Messages", "Title"), rows, "There are no conversations.")
    if page.next_cursor:
        print("There are more. Raise --limit to see them.")


async def show(run: Run) -> None:
    """Print a conversation."""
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
    filters = _given(run, "limit", "conversation_id", "role", "model", "tag", "since", "until")
    words = " ".join(run.args.words)
    page = await run.store.search(words, match="best" if run.args.best else "all", **filters)
    if run.args.json:
        print_json(page.results)
        return
    if not (page.results or run.args.best):
        page = await run.store.search(words, match="best", **filters)
        if page.results:
            print("No message has all of these words. These are the best matches.")
    rows = ((result.conversation_id, result.seq, _marked(result)) for result in page.results)
    print_table(("ID", "Seq", "Match"), rows, "Nothing matches.")


def _marked(result: SearchResult) -> Text:
    text = Text(harmless(result.snippet))
    for start, end in result.matches:
        text.stylize("bold yellow", start, end)
    return text


async def usage(run: Run) -> None:
    """Sum tokens, cost and feedback."""
    if run.args.by == "owner":
        query = parse(_given(run, "since", "until", "tz"), UsageQuery)
        report = await run.store.archive.usage_by_owner(query)
    else:
        report = await run.store.usage(**_given(run, "by", "since", "until", "tz"))
    if run.args.json:
        print_json(report)
    elif run.args.csv:
        names = [name for name in UsageRow.__struct_fields__ if not name.endswith("key")]
        print_csv(
            [run.args.by, *names],
            ([getattr(row, n) for n in ("key", *names)] for row in report.rows),
        )
    else:
        _print_usage(report, run.args.by)


def _print_usage(report: UsageReport, by: str) -> None:
    total, named = report.total, [(row.key, row) for row in report.rows]
    if named:
        named.append(("Total", total))
    rows = ((key, r.calls, r.input_tokens, r.output_tokens, r.cost_usd) for key, r in named)
    print_table((by.capitalize(), "Calls", "In", "Out", "USD"), rows, "There are no calls.")
    if total.calls_without_usage or total.calls_without_cost:
        print(
            f"Calls without usage: {total.calls_without_usage:,}. "
            f"Without a cost: {total.calls_without_cost:,}."
        )


COMMANDS = [
    Command(
        "list",
        list_,
        [
            argument("--limit", type=int, help="how many to list (50)"),
            argument("--tag"),
            argument("--source"),
            flag("--archived", "list the archived ones instead"),
            argument("--pinned", action="store_true", default=None, help="only pinned ones"),
        ],
    ),
    Command(
        "show", show, [argument("id"), argument("--last", type=int, help="only this many messages")]
    ),
    Command(
        "search",
        search,
        [
            argument("words", nargs="+"),
            flag("--best", "rank whatever has any of the words, and search paths and attachments"),
            argument("--limit", type=int, help="how many matches to show (20)"),
            argument("--conversation", dest="conversation_id", metavar="ID"),
            argument("--role", choices=get_args(Role)),
            argument("--model"),
            argument("--tag"),
            *_PERIOD,
        ],
    ),
    Command(
        "usage",
        usage,
        [
            argument(
                "--by",
                choices=(*get_args(GroupingName), "owner"),
                default="model",
            ),
            *_PERIOD,
            argument("--tz", help="the time zone of days and dates (UTC)"),
            flag("--csv", "print CSV"),
        ],
    ),
]
