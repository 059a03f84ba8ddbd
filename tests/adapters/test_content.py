import dataclasses
import datetime
import decimal
import json

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundspan_adapters.recorder.content import as_json

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


class Hostile:
    def __str__(self):
        raise RuntimeError

    __repr__ = __str__


class Order(pydantic.BaseModel):
    total: decimal.Decimal


@dataclasses.dataclass
class Loop:
    me: object = None


def loop():
    value = Loop()
    value.me = value
    return value


@given(JSON)
def test_json_values_survive(value):
    assert json.loads(as_json(value)) == value


@pytest.mark.parametrize(
    ("value", "recorded"),
    [
        (Order(total="84.50"), {"total": 84.5}),
        (datetime.date(2026, 3, 4), "2026-03-04"),
        (Hostile(), "<Hostile>"),
        (loop(), {"me": "<nested>"}),
        ({(1, 2): "pair"}, {"(1, 2)": "pair"}),
        ("half \ud83d", "half ?"),
    ],
    ids=["model", "date", "hostile", "cycle", "tuple key", "surrogate"],
)
def test_anything_else_has_a_stand_in(value, recorded):
    assert json.loads(as_json({"value": value})) == {"value": recorded}


def test_a_stream_is_not_used_up():
    stream = iter([1, 2])
    as_json([stream])
    assert list(stream) == [1, 2]
