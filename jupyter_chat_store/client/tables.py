"""Messages, replies and usage as pandas DataFrames."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict

from ..queries import Reply, UsageReport, UsageRow
from ..records import Message, Usage, finish_reason_of, last_call, model_of

_OF_MESSAGE = ("seq", "id", "created_at", "role", "body", "status")
_OF_CALL = ("provider", "model", "finish_reason")
_FIGURES = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_tokens", "cost_usd")


REPLY_COLUMNS = (
    *("created_at", "prompt", "reply", "rating", "comment", "provider", "model", "parameters"),
    *("finish_reason", "status", *_FIGURES, "calls", "calls_without_usage", "calls_without_cost"),
    *("duration_ms", "first_token_ms"),
    *("title", "tags", "conversation_id", "message_id", "metadata"),
)
"""The keys of a `reply_row`, in order."""


class Replies(list[Reply]):
    """The list that `Store.replies()` returns, the newest reply first."""

    def to_dataframe(self) -> Any:
        """Get the replies as a table. This is never awaited.

        Returns:
            A pandas `DataFrame` with a row for each reply: its prompt, text, rating and comment,
            its model and parameters, and its tokens, cost and time. An unknown figure is `<NA>`.

        Raises:
            ImportError: pandas is not installed.
        """
        types = {"rating": "Int64", "duration_ms": "Float64", "first_token_ms": "Float64"}
        types["created_at"] = "datetime64[us, UTC]"  # An empty table has no value to infer it from.
        return _frame(map(reply_row, self), REPLY_COLUMNS).astype(types)


def reply_row(reply: Reply) -> dict[str, Any]:
    """A reply as one flat row. Its figures are sums over its model calls."""
    message, call = reply.message, last_call(reply.message)
    calls, feedback = message.generations, message.feedback
    durations = [each.duration_ms for each in calls if each.duration_ms is not None]
    values = asdict(message) | asdict(message.usage) | asdict(reply)
    values |= {
        "message_id": message.id,
        "reply": message.body,
        "rating": feedback.rating if feedback else None,
        "comment": feedback.comment if feedback else None,
        "provider": call.provider,
        "model": model_of(message),
        "parameters": call.parameters,
        "finish_reason": finish_reason_of(message),
        "duration_ms": sum(durations) if calls and len(durations) == len(calls) else None,
        "first_token_ms": calls[0].first_token_ms if calls else None,
    }
    return {name: values[name] for name in REPLY_COLUMNS}


class Report(UsageReport):
    """The sums that `Store.usage()` returns.

    Attributes:
        rows: A `UsageRow` for each group, with its tokens, cost and feedback. The row's `key`
            names the group, and with `then_by` its `subkey` names the part of the group.
        total: The sums over all the calls. A call that is under several tags counts once.
        by: What the calls are grouped by, such as "model" or "month".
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
        if self.by != "conversation":
            frame = frame.drop(columns="title")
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
