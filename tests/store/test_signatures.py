"""The keyword arguments of `ChatStore`, which repeat the fields of the query records."""

import inspect
from typing import get_args, get_type_hints

import pytest
from msgspec.structs import asdict

from jupyter_chat_store import queries
from jupyter_chat_store.errors import InvalidInputError
from jupyter_chat_store.queries import GroupingName
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.usage.groupings import GROUPINGS

each_query = pytest.mark.parametrize(
    ("method", "arguments", "record"),
    [
        ("list_conversations", (), queries.ConversationQuery),
        ("list_messages", ("c",), queries.MessageQuery),
        ("search", ("walrus",), queries.SearchQuery),
        ("replies", (), queries.ReplyQuery),
        ("usage", (), queries.UsageQuery),
    ],
)


def keywords_of(method):
    parameters = inspect.signature(getattr(ChatStore, method)).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


@each_query
def test_a_method_has_the_fields_and_defaults_of_its_query(method, arguments, record):
    assert keywords_of(method) == {k: v for k, v in asdict(record()).items() if k != "q"}


@each_query
async def test_each_keyword_is_checked_and_an_unknown_one_refused(store, method, arguments, record):
    for name in [*keywords_of(method), "colour"]:
        with pytest.raises(InvalidInputError, match=f"`{name}`") as refusal:
            await getattr(store, method)(*arguments, **{name: []})
        assert refusal.value.reason == ("unknown_field" if name == "colour" else "invalid_field")


def test_a_query_can_ask_for_exactly_the_groupings_that_exist():
    allowed = get_args(get_type_hints(queries.UsageQuery)["by"])
    assert set(allowed) == set(get_args(GroupingName)) == set(GROUPINGS)
