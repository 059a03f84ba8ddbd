"""Replacement values, and results that keep their shape."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from groundspan_scorers.probing import Editor, Reliance
from groundspan_scorers.probing.rewriting import rewritten
from groundspan_scorers.probing.substitutes import Substitutes, key_of
from groundspan_scorers.text.values.scan import find_values

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@dataclass(frozen=True, slots=True)
class Line:
    price: Decimal
    day: date


class Order(BaseModel):
    total: float


def editor(text):
    return Editor(Reliance(values=set(map(key_of, find_values(text))), seen=text), "seed")


@pytest.mark.parametrize(
    "spellings",
    [
        ("84.5", "$84.50"),
        ("1200", "1,200"),
        ("2026-03-04", "March 4, 2026", "4th March"),
        ("14:30", "2:30 pm"),
        ("RF-90417", "rf90417"),
        ("0",),
        ("ann@shop.example",),
        ("https://shop.example/help/returns",),
    ],
)
@given(seed=st.text(max_size=4))
def test_all_spellings_of_a_value_get_one_new_value_of_its_kind(spellings, seed):
    substitutes = Substitutes(seed, " and ".join(spellings))
    olds = [find_values(text)[0] for text in spellings]
    news = [find_values(substitutes.value(old))[0] for old in olds]
    assert [new.kind for new in news] == [old.kind for old in olds]
    assert len(set(map(key_of, news))) == 1
    assert key_of(news[0]) != key_of(olds[0])


def test_objects_keep_their_types_and_the_original_is_untouched():
    result = (
        Line(Decimal("84.50"), date(2026, 3, 4)),
        Order(total=84.5),
        '{"total": 84.5}',
        "{'total': 84.5}",
    )
    line, order, as_json, as_python = editor("84.5 on 2026-03-04").changed(result)
    assert line.price == Decimal(str(order.total)) != Decimal("84.5")
    assert (line.day.month, line.day.day != 4) == (3, True)
    assert (as_json, as_python) == (f'{{"total": {order.total}}}', f"{{'total': {order.total}}}")
    assert (result[0].price, result[1].total) == (Decimal("84.50"), 84.5)


def test_removal_takes_hits_sentences_and_fields():
    result = {
        "hits": [{"text": "It costs $84.50."}, {"text": "Hello."}],
        "note": "Hi. Pay 84.5 now.",
        "sum": 84.5,
    }
    assert editor("84.5").removed(result) == {"hits": [{"text": "Hello."}], "note": "Hi.", "sum": None}


def test_a_distractor_leaves_the_real_hit_and_says_what_it_is():
    hit = {"id": "returns", "content": "It takes 45 days."}
    decoy, real = editor("45").with_distractor([hit], first=True)
    assert (real, decoy["id"]) == (hit, "other-returns")
    assert "different case" in decoy["content"]
    assert "45" not in decoy["content"]


@given(VALUES)
def test_a_result_that_is_not_rewritten_is_the_same_object(value):
    assert rewritten(value, lambda text: text) is value


@given(VALUES)
def test_any_value_can_be_varied(value):
    edit = editor(repr(value))
    assert type(edit.changed(value)) is type(value)
    edit.with_distractor(edit.removed(value), first=False)
    edit.with_distractor(value, first=True)
