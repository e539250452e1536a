"""`jupyter chat-store usage`: tokens, cost and feedback, for one owner or summed over several."""

from collections import defaultdict
from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace

from ..errors import InvalidInputError
from ..queries import GroupingName, UsageReport, UsageRow, sum_of_rows
from ..records import Usage
from . import histories
from .command import PERIOD, Command, Run, argument, flag
from .histories import Histories, Owned
from .output import print_csv, print_json, print_table

_GROUPINGS = (*get_args(GroupingName), "owner")
# Two owners' conversations or files may have the same key, and still be unrelated.
_PRIVATE_KEYS = ("conversation", "path")
_FIGURES = (*Usage.__struct_fields__, "thumbs_up", "thumbs_down")


async def usage(run: Run) -> None:
    """Sum tokens, cost and feedback."""
    by, then_by = run.args.by, run.args.then_by
    if "owner" in (by, then_by) and not run.names_owners:
        chosen = Histories(run, (await run.store.owners()).names)
    else:
        chosen = await histories.chosen(run)
    if by in _PRIVATE_KEYS and len(chosen.names or ()) > 1:
        if then_by not in (None, "owner"):
            raise InvalidInputError(f"With several owners, --by {by} is split only by owner.")
        then_by = "owner"
    if by == then_by:
        raise InvalidInputError("--then-by must differ from --by.")
    if "owner" not in (by, then_by) and then_by not in (None, "model", "provider"):
        raise InvalidInputError(f"--then-by {then_by} works only with --by owner.")

    groupings = [name for name in (by, then_by) if name]
    in_store = dict(zip(("by", "then_by"), (g for g in groupings if g != "owner"), strict=False))
    filters = run.given("since", "until", "tz", "tag", "model", "provider", "source")
    reports = await chosen.gather(lambda: run.store.usage(**in_store, **filters))
    report = reports[0].value if chosen.names is None else _merged(reports, groupings)
    if run.args.json:
        print_json(report)
    elif run.args.csv:
        _print_csv(report, groupings)
    else:
        _print_table(report, groupings, chosen.if_empty("There are no calls."))


def _merged(reports: Sequence[Owned[UsageReport]], groupings: Sequence[str]) -> UsageReport:
    """Make one report of the owners' reports, which have all of `groupings` but `owner`."""
    groups: defaultdict[tuple[str | None, ...], list[UsageRow]] = defaultdict(list)
    for owner, report in reports:
        for row in [report.total] if report.rows and list(groupings) == ["owner"] else report.rows:
            keys = [row.key, row.subkey]
            if "owner" in groupings:
                keys.insert(groupings.index("owner"), owner)
            groups[tuple(keys[:2])].append(row)
    in_order = sorted(groups, key=lambda keys: [(key is None, key) for key in keys])
    rows = [
        replace(sum_of_rows(groups[keys]), key=keys[0], subkey=keys[1], title=groups[keys][0].title)
        for keys in in_order
    ]
    # Not the sum of the rows, in which a conversation counts once for each of its tags.
    return UsageReport(rows, sum_of_rows([report.total for _, report in reports]))


def _keys(row: UsageRow, groupings: Sequence[str]) -> Sequence[str | None]:
    return (row.key, row.subkey)[: len(groupings)]


def _print_csv(report: UsageReport, groupings: Sequence[str]) -> None:
    # The title is last, so that the figures are in the same columns in every report.
    names = (*_FIGURES, "title") if "conversation" in groupings else _FIGURES
    rows = ([*_keys(row, groupings), *(getattr(row, n) for n in names)] for row in report.rows)
    print_csv([*groupings, *names], rows)


def _print_table(report: UsageReport, groupings: Sequence[str], if_empty: str) -> None:
    total = replace(report.total, key="Total", subkey="", title="")
    columns = {"Calls": "calls", "In": "input_tokens", "Out": "output_tokens", "USD": "cost_usd"}
    if "conversation" in groupings:
        columns["Title"] = "title"
    rows = (
        [*_keys(row, groupings), *(getattr(row, name) for name in columns.values())]
        for row in (report.rows and [*report.rows, total])
    )
    print_table([*map(str.capitalize, groupings), *columns], rows, if_empty)
    if total.calls_without_usage or total.calls_without_cost:
        print(
            f"Calls without usage: {total.calls_without_usage:,}. "
            f"Without a cost: {total.calls_without_cost:,}."
        )


COMMAND = Command(
    "usage",
    usage,
    [
        argument("--by", choices=_GROUPINGS, default="model", help="what each row is (model)"),
        argument(
            "--then-by",
            choices=_GROUPINGS,
            metavar="GROUPING",
            help="split each row by model, provider or owner, or an owner's row by any grouping",
        ),
        *PERIOD,
        argument("--tz", help="the time zone of days, months and dates (UTC)"),
        argument("--tag", help="only conversations with this tag"),
        argument("--source", help="only conversations from this source"),
        argument("--model", help="only calls to this model"),
        argument("--provider", help="only calls to this provider"),
        flag("--csv", "print CSV"),
        *histories.OWNERS,
    ],
)
