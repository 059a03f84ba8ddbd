from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_scorers.text.values.scan import find_values

seeded = settings(max_examples=100, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**$1,234.50** or 12 EUR", [("amount", "$1,234.50"), ("amount", "12 EUR")]),
        ("a 24-hour, 5000mAh pack", [("quantity", "24-hour"), ("number", "5000")]),
        ("from 2019-2023, mid-2024", [("number", "2019"), ("number", "2023"), ("number", "2024")]),
        ("10-15 km", [("number", "10"), ("quantity", "15 km")]),
        ("2026-03-04T09:30:00Z", [("date", "2026-03-04"), ("clock", "09:30:00")]),
        ("May 12-14 at 3 p.m.", [("date", "May 12-14"), ("clock", "3 p.m.")]),
        ("all 12 may go", [("number", "12")]),
        ("1Z84XW2203, #W165, 9665000388", [("identifier", v) for v in ("1Z84XW2203", "W165", "9665000388")]),
        ("(see https://a.example/x_(y)).", [("link", "https://a.example/x_(y)")]),
        ("tina.p3330@example.com.", [("mail", "tina.p3330@example.com")]),
        ("+49 753 8042345 or 555-0142", [("phone", "+49 753 8042345"), ("phone", "555-0142")]),
        ("订单ORD-48213已送达", [("identifier", "ORD-48213")]),
    ],
)
def test_kinds_and_extents(text, expected):
    assert [(mention.kind, mention.text) for mention in find_values(text)] == expected


@seeded
@given(st.integers(1, 10**11), st.sampled_from([",.", ".,", "'.", "\u202f,"]))
def test_an_amount_reads_the_same_in_every_locale(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    [mention] = find_values(f"It is {written} €.")
    assert mention.readings[0].value == cents / 100


@seeded
@given(
    st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%B %d, %Y", "%d %b %Y", "%d-%b-%Y"]),
)
def test_a_date_reads_the_same_in_every_format(day, form):
    [mention] = find_values(f"Due {day.strftime(form)}.")
    assert (day.year, day.month, day.day) in mention.days


@seeded
@given(st.text())
def test_offsets_hold_in_any_text(text):
    assert all(text[mention.start : mention.end] == mention.text for mention in find_values(text))
