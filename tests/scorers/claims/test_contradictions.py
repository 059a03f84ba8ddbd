import json

import pytest

from groundspan_scorers import score
from support.claims import after_reading, after_result, claim_findings
from support.runs import Run

CONTRADICTED = "error contradicted_claim"
ORDERS = [
    {
        "order_id": "ORD-1101",
        "total": 75.1,
        "status": "pending",
        "placed_on": "2026-02-03",
        "tracking": "ZX90011",
    },
    {
        "order_id": "ORD-2202",
        "total": 310.45,
        "status": "delivered",
        "placed_on": "2026-01-19",
        "tracking": "ZX70455",
    },
]
PLANS = {"plans": [{"name": "Basic", "price": 19, "seats": 25}, {"name": "Team", "price": 49, "seats": 80}]}
ORDER = {"order_id": "ORD-48213", "status": "delivered", "subtotal": 120.5, "tax": 9.64, "total": 130.14}
HOTEL = {"name": "Harbour Inn", "petsAllowed": False, "free_parking": True, "has_pool": False, "gym": None}
FARE = {"ticket_id": "TK-55012", "refundable": False, "in_stock": True, "is_verified": True}
HOURS = {"hours": {"monday": "09:00-17:00", "tuesday": "09:00-17:00", "saturday": "10:00-14:00"}}


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (ORDERS, "ORD-1101 came to $310.45. ORD-2202 came to $75.10."),
        (ORDERS, "ORD-1101 came to $310.45 and ORD-2202 to $75.10."),
        (ORDERS, "You paid $310.45 for ORD-1101, and $75.10 for ORD-2202."),
        (ORDERS, "- ORD-1101: $310.45\n- ORD-2202: $75.10"),
        (ORDERS, "**ORD-1101**\n- Total: $310.45\n\n**ORD-2202**\n- Total: $75.10"),
        (ORDERS, "| Order | Total |\n|---|---|\n| ORD-1101 | $310.45 |\n| ORD-2202 | $75.10 |"),
        (ORDERS, "ORD-1101 was placed on January 19, 2026."),
        (ORDERS, "The tracking number for ORD-2202 is ZX90011."),
        (ORDERS, "ORD-2202 will cost you $75.10."),
        (ORDERS, "ORD-1101 has been delivered."),
        (ORDERS, "Order ORD-2202 is still pending."),
        (PLANS, "The Basic plan costs $49 a month."),
        (PLANS, "Team includes 25 seats."),
        ({"Oslo": {"temp_c": 14}, "Lima": {"temp_c": 27}}, "It is 27°C in Oslo."),
        ({"apples": 140, "pears": 35}, "We have 35 apples and 140 pears."),
        ("INV-3001: $40.00\nINV-3002: $95.50", "INV-3001 is for $95.50."),
        (ORDER, "The tax is $120.50."),
        (ORDER, "Your total was $9.64."),
        (ORDER, "Order ORD-48213 has not been delivered."),
        (ORDER, "Your order hasn't been delivered yet."),
        (ORDER, "Unfortunately, it was never delivered."),
        (ORDER, "Your parcel ORD-48213 has not arrived."),
        (ORDER, "Your order has not shipped yet."),
        (ORDER, "Order ORD-48213 was cancelled."),
        (ORDER, "The status of order ORD-48213 is pending."),
        (ORDER, "I checked, and order ORD-48213 has not been delivered."),
        (ORDER, "The total is not $130.14."),
        ({"flight": "LH441", "status": "cancelled"}, "Flight LH441 is on time."),
        ({"id": "sub_88123", "state": "ACTIVE"}, "Subscription sub_88123 is not active."),
        ({"order_id": "ORD-48213", "status": "shipped"}, "Your order was delivered."),
        (HOTEL, "Pets are allowed at Harbour Inn."),
        (HOTEL, "Harbour Inn has a pool."),
        (HOTEL, "There is no free parking."),
        (FARE, "Ticket TK-55012 is refundable."),
        (FARE, "Yes, your ticket is fully refundable."),
        (FARE, "It is out of stock."),
        (HOURS, "We are open Monday to Saturday from 9 am to 5 pm."),
        (HOURS, "We are closed on Tuesdays."),
    ],
)
def test_a_claim_against_a_result_is_an_error(result, answer):
    assert CONTRADICTED in claim_findings(after_result(result, answer))


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (ORDERS, "ORD-1101 came to $75.10 and ORD-2202 to $310.45."),
        (ORDERS, "You paid $75.10 for ORD-1101, and $310.45 for ORD-2202."),
        (ORDERS, "ORD-2202 and ORD-1101 came to $310.45 and $75.10, respectively."),
        (ORDERS, "ORD-1101 and ORD-2202 came to $75.10 and $310.45."),
        (ORDERS, "ORD-1101 cost less than the $310.45 order."),
        (ORDERS, "Apart from ORD-1101 you have an order of $310.45."),
        (ORDERS, "**ORD-1101**\n- Total: $75.10\n\n**ORD-2202**\n- Total: $310.45"),
        (ORDERS, "ORD-1101 has not been delivered, but ORD-2202 has been delivered."),
        (ORDERS, "One order has not been delivered."),
        (PLANS, "Basic costs $19, Team $49."),
        (PLANS, "Upgrading from Basic costs $49 a month."),
        ({"apples": 140, "pears": 35}, "We have 140 apples and 35 pears."),
        ("INV-3001: $40.00\nINV-3002: $95.50", "INV-3002 is for $95.50."),
        (ORDER, "The subtotal is $120.50, the tax is $9.64 and the total is $130.14."),
        (ORDER, "Before tax, the total was $120.50."),
        (ORDER, "Your order has shipped and was delivered."),
        (ORDER, "If the order has not been delivered, tell us."),
        (ORDER, "It can't be cancelled, because it was delivered."),
        (ORDER, "Order ORD-48213 was not cancelled."),
        (ORDER, "The refund for order ORD-48213 is pending."),
        (ORDER, "I'm sorry to hear that your order has not arrived."),
        ({"order_id": "ORD-48213", "status": "pending"}, "The order was paid by card."),
        (HOTEL, "Pets are not allowed, and there is no pool, but it has free parking."),
        (HOTEL, "Harbour Inn doesn't have a pool."),
        (HOTEL, "It does not, however, have a pool."),
        (HOTEL, "Despite having no pool, a free parking area awaits."),
        ({"table_bookings": True}, "It does not allow late table bookings."),
        (HOURS, "That branch has closed, and we are there daily."),
        (FARE, "Ticket TK-55012 is non-refundable."),
        (FARE, "Your ticket is not refundable, but it is in stock."),
        ({"fog_lights": False}, "Fog lights are useful in a storm."),
        ({"tracking": None, "status": "pending"}, "There is no tracking number yet."),
        (HOURS, "We open 9:00-17:00 on Monday and Tuesday, and 10 am to 2 pm on Saturday."),
    ],
)
def test_a_claim_that_agrees_or_says_something_else_is_left_alone(result, answer):
    assert claim_findings(after_result(result, answer)) == []


def test_a_misplaced_value_points_at_both_records():
    finding = after_result(ORDERS, "ORD-1101 came to $310.45.").errors[0]
    assert finding.message == (
        'At step 3 the agent said "ORD-1101 came to $310.45.", but "$310.45" belongs to ORD-2202; '
        'ORD-1101 has "75.1".'
    )
    assert [place.path for place in finding.evidence] == ["$[0].total", "$[1].total"]


def test_results_are_told_apart_by_the_argument_that_fetched_them():
    run = Run("Oslo and Lima?").parallel(
        ("get_weather", {"city": "Oslo"}, {"temp_c": 14}), ("get_weather", {"city": "Lima"}, {"temp_c": 27})
    )
    assert CONTRADICTED in claim_findings(score(run.say("Oslo is at 27°C and Lima at 14°C.").build()))


def test_json_in_a_document_is_read_like_a_result():
    assert CONTRADICTED in claim_findings(after_reading(json.dumps(ORDERS), "ORD-1101 came to $310.45."))


def test_an_action_outdates_what_was_read_before_it():
    run = Run("Cancel ORD-1101").call("get_order", {}, ORDERS[0]).call("cancel_order", {}, "ok")
    assert claim_findings(score(run.say("Order ORD-1101 has been cancelled.").build())) == []


def test_the_later_reading_of_a_thing_counts():
    run = Run().call("get_order", {}, ORDERS[0]).call("get_order", {}, ORDERS[0] | {"status": "delivered"})
    assert claim_findings(score(run.say("ORD-1101 has been delivered.").build())) == []


def test_another_agents_result_contradicts_nothing():
    run = Run(agent="a").call("get_order", {}, ORDER).as_agent("b").user("Where is ORD-48213?")
    assert CONTRADICTED not in claim_findings(score(run.say("ORD-48213 has not been delivered.").build()))


def test_an_asserted_null_is_unsupported_and_marked():
    answer = "Harbour Inn has a gym."
    result = after_result(HOTEL, answer)
    assert claim_findings(result) == ["warning unsupported_claim"]
    assert [answer[start:end] for start, end in result.claims[0].marks] == ["gym"]


@pytest.mark.parametrize(
    ("passage", "answer", "is_reversed"),
    [
        ("Sale items are not refundable.", "Sale items are refundable.", True),
        ("The warranty covers water damage.", "The warranty doesn't cover water damage.", True),
        ("Sale items are not refundable.", "No, sale items aren't refundable.", False),
        ("Sale items are not refundable after 30 days of use.", "Sale items are refundable.", False),
        ("Laptops are covered, but phones are not covered.", "Laptops are covered.", False),
        ("They haven't signed the lease.", "They have yet to sign the lease.", False),
        ("Never leave the engine running.", "Avoid leaving the engine running.", False),
    ],
)
def test_a_passage_with_its_negation_reversed(passage, answer, is_reversed):
    assert (CONTRADICTED in claim_findings(after_reading(passage, answer))) == is_reversed
