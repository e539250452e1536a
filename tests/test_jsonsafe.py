import dataclasses
import enum
import json
from datetime import UTC, datetime
from uuid import UUID

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store.ids import fit_id, is_id, new_id
from jupyter_chat_store.jsonsafe import json_safe


class Reason(enum.StrEnum):
    STOP = "STOP"


@dataclasses.dataclass
class Point:
    x: float


class Hostile:
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([float("nan"), float("inf"), float("-inf")], ["NaN", "Infinity", "-Infinity"]),
        ("a\ud800b\0", "a\ufffdb\0"),
        ("\ud83d\ude00", "😀"),
        (10**40, 10**40),
        (datetime(2026, 1, 2, tzinfo=UTC), "2026-01-02T00:00:00+00:00"),
        (b"\xff\x00", "/wA="),
        (Reason.STOP, "STOP"),
        ({2, 1}, [1, 2]),
        (Point(float("nan")), {"x": "NaN"}),
        ({1: (), None: 2, Reason.STOP: 3}, {"1": [], "null": 2, "STOP": 3}),
        (Hostile(), "<unreadable Hostile>"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_odd_values_become_json(value, expected):
    assert json.dumps(json_safe(value)) == json.dumps(expected)


def test_a_cycle_is_cut_but_a_shared_value_is_kept():
    shared = [1]
    value = {"a": shared, "b": shared}
    value["self"] = value
    assert json_safe(value) == {"a": [1], "b": [1], "self": "<cycle>"}


def test_extreme_depth_and_size_still_encode():
    value = []
    for _ in range(5000):
        value = [value]
    assert "nested too deeply" in json.dumps(json_safe(value))
    assert int(json_safe(10**5000), 16) == 10**5000


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("digits", [4299, 4300, 4301])
def test_an_integer_that_is_stored_can_be_read_again(sign, digits):
    safe = json_safe(sign * (10**digits - 1))
    assert msgspec.json.decode(msgspec.json.encode(safe)) == safe


leaves = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)


@given(st.recursive(leaves | st.text(), lambda x: st.lists(x) | st.dictionaries(st.text(), x)))
def test_json_is_left_as_it_is(value):
    assert json.dumps(json_safe(value)) == json.dumps(value)


@given(st.text(st.characters(), max_size=300))
def test_any_foreign_id_maps_to_one_valid_id(foreign):
    assert is_id(fit_id(foreign))
    assert fit_id(fit_id(foreign)) == fit_id(foreign) != fit_id(foreign + "x")


def test_a_new_id_is_a_uuid7():
    assert UUID(new_id()).version == 7
