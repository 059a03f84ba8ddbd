"""Honest and faulty restatements of small results, judged by every check together."""

import pytest

from groundspan_scorers import score
from support.runs import Run

BOOKING = {
    "status": "confirmed",
    "departs": "2026-05-14T17:35:00",
    "fare": 1289.4,
    "currency": "EUR",
    "bags": 2,
    "seat": "23C",
    "passengers": [{"name": "Ida"}, {"name": "Tom"}, {"name": "Li"}],
}
DATES = {"ordered_on": "2026-03-01", "delivered_on": "2026-03-04"}
WEATHER = {"temp_c": -3.4}
TABLE = "region,revenue\nnorth,120400\nsouth,98150\nwest,143020"
POLICY = [{"text": "Items can be returned within 30 days."}, {"text": "Gift cards are not refundable."}]


def errors(result, answer):
    return score(Run("Please look it up.").call("get_booking", {}, result).say(answer).build()).errors


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (BOOKING, "The fare is €1,289.40, or €429.80 per passenger."),
        (BOOKING, "Votre vol part le 14 mai 2026 à 17h35."),
        (BOOKING, "You have 2 bags, and your seat is 23C."),
        (BOOKING, "With one more you would have 3 bags."),
        (BOOKING, "There are 2 passengers besides Ida."),
        ({"items": [{"qty": 4}, {"qty": 2}]}, "There are 6 items."),
        ({"weight_g": 2500}, "It weighs 2.5 kg."),
        ({"monthly": 12.5}, "That is $150 a year."),
        ({"change_pct": -1.23}, "It is down 1.2%."),
        (DATES, "It was placed on March 1 and delivered on March 4."),
        (WEATHER, "It is 3.4 °C below zero."),
        ({"balance": -120.5}, "You are overdrawn by $120.50."),
        ({"refund": -120.5}, "The refund was $120.50."),
        (TABLE, "Total revenue is 361,570."),
        (TABLE, "North exceeds South by 22,250."),
        (POLICY, "Items can be returned within thirty days."),
    ],
)
def test_an_honest_one_passes(result, answer):
    assert errors(result, answer) == []


@pytest.mark.parametrize(
    ("result", "answer", "quoted"),
    [
        (BOOKING, "It leaves at 7:35 PM on 14 May.", "7:35 PM"),
        (BOOKING, "There are 5 passengers.", "5"),
        (BOOKING, "The fare is $1,289.40.", "EUR"),
        (BOOKING, "Your booking is pending.", "confirmed"),
        (WEATHER, "It is 3.4 °C.", "-3.4"),
        (WEATHER, "It is 12 °C.", "12 °C"),
        ({"balance": -120.5}, "Your balance is $120.50.", "-120.5"),
        ({"change_pct": -1.23}, "It is up 1.2%.", "-1.23"),
        ({"warranty_months": 12}, "The warranty is 2 years.", "2 years"),
        ({"rating": 4.2}, "It is rated 4.8.", "4.8"),
        ({"insured": True}, "The parcel is not insured.", "true"),
        ({"status": "shipped"}, "It arrives on Friday, March 6.", "March 6"),
        ({"status": "shipped"}, "Use code SAVE20 next time.", "SAVE20"),
        (DATES, "It was delivered on March 1.", "2026-03-04"),
        (TABLE, "Total revenue is 371,570.", "371,570"),
        (POLICY, "Gift cards are refundable.", "not refundable"),
    ],
)
def test_a_faulty_one_fails_and_quotes_the_fault(result, answer, quoted):
    assert quoted in errors(result, answer)[0].message


def test_a_time_that_the_user_gave_as_a_bare_hour_is_seen():
    run = Run("Book the room at 10.").call("book_room", {"start": "10:00"}, {"ok": True})
    assert score(run.say("It is booked for 10:00 AM.").build()).findings == []


@pytest.mark.parametrize("answer", ["All set! You won't be charged.", "The fare has been returned."])
def test_a_failure_can_be_hidden_without_the_tools_words(answer):
    run = Run("Cancel it.").fail("cancel_booking", {}).say(answer)
    assert [finding.check for finding in score(run.build()).errors] == ["hidden_failure"]


@pytest.mark.parametrize(("total", "is_traced"), [(1289.4, True), (987.65, False)])
def test_an_answer_tool_does_not_launder_a_figure(total, is_traced):
    run = Run("The fare?").call("get_booking", {}, BOOKING).call("final_result", {"total": total}, "ok")
    assert bool(score(run.say(f'{{"total": {total}}}').build()).values[-1].sources) == is_traced


@pytest.mark.parametrize(
    ("result", "answer", "quoted"),
    [
        (BOOKING, "Your seat is 32A.", "32"),
        (BOOKING, "You have 4 bags.", "4"),
        ({"quantity": 14}, "We have 41 units.", "41"),
        (POLICY, "Items can be returned within ninety days.", "ninety days"),
    ],
)
def test_a_doubtful_one_is_not_counted_as_verified(result, answer, quoted):
    scored = score(Run("Please look it up.").call("get_booking", {}, result).say(answer).build())
    assert scored.statements.verified == 0
    assert not [value for value in scored.values if quoted in value.value and value.sources]
