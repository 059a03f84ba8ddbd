import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_scorers.judge.quotations import find


@pytest.mark.parametrize(
    ("quotation", "text"),
    [
        ("1 failed, 211 passed", "== 1 failed,\n   211 passed =="),
        ('"status": "sent"', '{"id":4,"status":"sent"}'),
        ('"status": "sent"', r"{\"status\": \"sent\"}"),
        ("first\nsecond", r"zero\nfirst\nsecond"),
        (r"first\nsecond", "first\nsecond"),
        ("it's “done” - really", 'It says it’s "done" – really'),
        ("café 😀", r'"caf\u00E9 \ud83d\ude00"'),
        (r"caf\u00e9", "le café"),
        (r"C:\new\table", r'"C:\\new\\table"'),
        ("大阪は6%増", "今月の大阪は6%増でした"),
        ("make \\\n  test", "make \\\n  test"),
        ("total 12", "total 12."),
        ("189", "189.00"),
    ],
)
def test_harmless_differences_are_passed_over(quotation, text):
    assert find(quotation, text)


@pytest.mark.parametrize(
    ("quotation", "text"),
    [
        ("successful", "unsuccessful"),
        ("pass", "passed"),
        ("12", "312"),
        ("12", "12.5"),
        ("5 kg", "12.5 kg"),
        ("12", "1 2"),
        ("1 2", "12"),
        ("12.5", "125"),
        ("Done", "done"),
        ("tests … passed", "tests have not passed"),
        ("a.c", "abc"),
        ("", "anything"),
        (" \n", "any thing"),
    ],
)
def test_any_other_difference_is_no_match(quotation, text):
    assert find(quotation, text) is None


@settings(derandomize=True, max_examples=200)
@given(
    st.text(st.characters(exclude_characters="\\", exclude_categories=["Cc", "Cs"]), min_size=1).filter(
        str.strip
    )
)
def test_a_text_is_found_in_itself_and_in_its_json(text):
    start, end = find(text, f"( {text} )")
    assert f"( {text} )"[start:end] == text.strip()
    assert find(text, json.dumps(text, ensure_ascii=False))
