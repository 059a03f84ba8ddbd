"""Answers made of real values, which still misreport a name, a row, a count, a rank or a day."""

import pytest

from support.claims import after_result, claim_findings

CONTRADICTED = "error contradicted_claim"
PARCEL = {
    "carrier": "UPS",
    "eta": "2026-12-29",
    "customer": "Dana Whitfield",
    "ship_to": {"city": "Denver", "state": "CO"},
    "items": [{"name": "Desk lamp", "color": "black", "qty": 2}],
}
TICKET = {"id": 5521, "assignee": "Priya Nair", "reporter": "Tom Becker", "priority": "low"}
WEATHER = {"city": "Oslo", "temp_c": 3, "condition": "light snow"}
FLIGHTS = [
    {"flight": "UA210", "price": 412, "stops": 0},
    {"flight": "DL884", "price": 289, "stops": 1},
    {"flight": "AA190", "price": 350, "stops": 1},
]
SOLD_OUT = [FLIGHTS[1] | {"available": False}, FLIGHTS[2] | {"available": True}]
QUARTERS = {"q2": 1200, "q3": 950}
TABLES = [
    "region,revenue,orders\nNorth,18250,41\nSouth,22400,57",
    "| region | revenue | orders |\n|---|---|---|\n| North | 18,250 | 41 |\n| South | 22,400 | 57 |",
    "region  revenue  orders\nNorth   18250    41\nSouth   22400    57",
    "North: 18,250 from 41 orders\nSouth: 22,400 from 57 orders",
]


def findings(result, answer, question="Tell me about it."):
    return claim_findings(after_result(result, answer, tool="search_flights", question=question))


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (PARCEL, "Your order shipped with FedEx."),
        (PARCEL, "The carrier is DHL."),
        (PARCEL, "The order was placed by Mark Jensen."),
        (PARCEL, "You ordered two white desk lamps."),
        (PARCEL, "It arrives on Monday, December 29."),
        (PARCEL, "It arrives on 29 December 2026 (Sunday)."),
        (TICKET, "It is assigned to Tom Becker."),
        (TICKET, "**Assignee:** Carlos Ruiz"),
        (TICKET, "The ticket has high priority."),
        (FLIGHTS, "I found 5 flights."),
        (FLIGHTS, "There are four flights."),
        (FLIGHTS, "The cheapest is AA190 at $350."),
        ({"item": "lamp", "quantity": 0}, "The lamp is in stock."),
        (QUARTERS, "Revenue grew from 1,200 to 950."),
        (QUARTERS, "Your balance of $950 is more than $1,200."),
        *((table, "North made 22,400 and South made 18,250.") for table in TABLES),
        *((table, "North had 57 orders.") for table in TABLES),
    ],
)
def test_a_misreading_fails_the_run(result, answer):
    assert set(findings(result, answer)) == {CONTRADICTED}


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (PARCEL, "Your order shipped with UPS and arrives on Tuesday, December 29."),
        (PARCEL, "The carrier is United Parcel Service."),
        (PARCEL, "The state is Colorado."),
        (PARCEL, "It was not shipped with FedEx."),
        (PARCEL, "If it had shipped with FedEx, you could redirect it."),
        (PARCEL, "Your black lamps are on their way to Denver."),
        (PARCEL | {"note": "due Monday"}, "It arrives on Monday, December 29."),
        (TICKET, "It is assigned to Priya, and was reported by Tom Becker."),
        (TICKET, "It was assigned by Tom Becker."),
        (TICKET, "Its priority is minor."),
        (WEATHER, "It is 3°C and snowing in Oslo."),
        (FLIGHTS, "I found 2 flights with a stop."),
        (FLIGHTS, "I found three flights."),
        (FLIGHTS, "The cheapest is DL884 at $289."),
        (FLIGHTS, "The cheapest nonstop is UA210."),
        (FLIGHTS, "AA190 is the second cheapest."),
        (SOLD_OUT, "The cheapest is AA190 at $350."),
        ({"item": "lamp", "quantity": 4}, "The lamp is in stock."),
        (QUARTERS, "Revenue fell from 1,200 to 950."),
        (QUARTERS, "Its rank rose from 1,200 to 950."),
        ({"low": -12, "high": -3}, "It rose from -12 to -3."),
        *((table, "North made 18,250 and South made 22,400.") for table in TABLES),
        *((table, "North and South made 18,250 and 22,400.") for table in TABLES),
    ],
)
def test_a_right_reading_raises_nothing(result, answer):
    assert findings(result, answer) == []


@pytest.mark.parametrize(
    ("result", "question", "answer", "expected"),
    [
        (PARCEL, "Where is it?", "It is on its way to Seattle.", "warning unsupported_claim"),
        (WEATHER, "How is it?", "It is sunny there.", "warning unsupported_claim"),
        (FLIGHTS, "A morning flight, please.", "The cheapest is AA190.", "warning contradicted_claim"),
        (FLIGHTS, "Any flights?", "I found no flights.", "warning contradicted_claim"),
    ],
)
def test_what_may_have_another_reason_is_a_warning(result, question, answer, expected):
    assert findings(result, answer, question) == [expected]


def test_the_finding_points_at_the_right_cell():
    [finding] = after_result(TABLES[0], "North had 57 orders.").findings
    assert [TABLES[0][place.start : place.end] for place in finding.evidence] == ["41", "57"]


def test_a_claims_figure_is_its_first_evidence():
    [claim] = after_result({"order_id": "A-77120", "total": 84.5}, "Order A-77120 came to $84.50.").claims
    assert [place.path for place in claim.evidence] == ["$.total", "$.order_id"]
