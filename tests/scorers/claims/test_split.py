import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_scorers.claims import split_claims


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("It costs $4.50. Dr. Lee signed it.", ["It costs $4.50.", "Dr. Lee signed it."]),
        (
            "The U.S. team won [1]. It rained. [2] Fans left.",
            ["The U.S. team won [1].", "It rained. [2]", "Fans left."],
        ),
        ("# Summary\nYour orders:\n1. One lamp\n- Two chairs", ["One lamp", "Two chairs"]),
        ("| Item | Price |\n|--|--|\n| Lamp | $5 |", ["Item: Lamp, Price: $5"]),
        ('{"unitPrice": 5, "tags": ["red"], "paid": false, "x": null}', ["unit price: 5", "red", "paid: no"]),
        ('Result:\n```json\n{"city": "Oslo"}\n```\n```\nrm file\n```', ["city: Oslo"]),
        ("<think>Maybe it is blue.</think>It is red.", ["It is red."]),
        ("Sorry, but the shop closed early.", ["Sorry, but the shop closed early."]),
        ("It is red.\n\nSources:\n- Paint guide\n[2] Colour chart", ["It is red."]),
        ("订单已发货。明天到达。", ["订单已发货。", "明天到达。"]),
    ],
)
def test_claims_are_found(answer, claims):
    assert [claim.text for claim in split_claims(answer)] == claims


@pytest.mark.parametrize(
    "answer",
    [
        "Hello Ana! Thanks for waiting.",
        "Would you like a receipt?",
        "I can send you a receipt. Let me know if that helps.",
        "I’m unable to answer that. The passages do not mention prices.",
        "If you need anything else, just ask. Have a great day!",
        "",
    ],
)
def test_courtesies_questions_offers_and_refusals_are_no_claims(answer):
    assert split_claims(answer) == []


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*'ab1 .\n|-*[]{}":,?#é。', "Dr", "```"]), max_size=80).map("".join))
def test_claims_lie_in_order_inside_the_answer(answer):
    end = 0
    for claim in split_claims(answer):
        assert end <= claim.start < claim.end <= len(answer)
        end = claim.end


def test_text_without_an_end_is_cut():
    assert max(len(claim.text) for claim in split_claims("lamp " * 5000)) <= 1000
