"""Messages and usage as pandas DataFrames."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict

from ..queries import UsageReport, UsageRow
from ..records import Message, Usage, last_call

_OF_MESSAGE = ("seq", "id", "created_at", "role", "body", "status")
_OF_CALL = ("provider", "model", "finish_reason")
_FIGURES = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens", "cost_usd")


class Report(UsageReport):
    """The sums that `Store.usage()` returns.

    Attributes:
        rows: A `UsageRow` for each group, with its tokens, cost and feedback. The row's `key`
            names the group, and with `then_by` its `subkey` names the part of the group.
        total: The sums over all the rows.
        by: What the calls are grouped by: "model", "provider", "day" or "conversation".
        then_by: What each group is split by, if anything.
    """

    by: str = "key"
    then_by: str | None = None

    def to_dataframe(self) -> Any:
        """Get the rows as a table. This is never awaited.

        Returns:
            A pandas `DataFrame` indexed by group. An unknown figure is `<NA>`.

        Raises:
            ImportError: pandas is not installed.
        """
        frame = _frame(map(asdict, self.rows), UsageRow.__struct_fields__)
        if self.then_by:
            return frame.set_index(["key", "subkey"]).rename_axis([self.by, self.then_by])
        return frame.drop(columns="subkey").set_index("key").rename_axis(self.by)


def messages_frame(messages: Iterable[Message]) -> Any:
    """A DataFrame with a row for each message, indexed by `seq`."""
    columns = (*_OF_MESSAGE, *_OF_CALL, *Usage.__struct_fields__, "cell_id", "metadata")
    rows = (
        asdict(last_call(message))
        | asdict(message)
        | asdict(message.usage)
        | {"cell_id": message.cell and message.cell.id}
        for message in messages
    )
    return _frame(rows, columns).set_index("seq")


def _frame(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("to_dataframe() needs pandas: pip install pandas") from None
    # Nullable types, so that an unknown count is not 0 and does not turn its column into floats.
    types = dict.fromkeys(_FIGURES, "Int64") | {"cost_usd": "Float64"}
    return pandas.DataFrame(list(rows), columns=list(columns)).astype(types)
