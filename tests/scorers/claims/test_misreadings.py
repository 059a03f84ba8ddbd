"""Answers made of real values, which still misreport a name, a row, a count, a rank or a day."""

import pytest

from groundspan_scorers import score
from support.claims import after_result, claim_findings
from support.runs import Run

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
LISTED = [["North", 18250, 41], ["South", 22400, 57]]
BILL = "Subtotal: $120.50\nTax: $9.64\nTotal: $130.14"
SERVER = {"status": "Shipped", "environment": "Prod", "carrier": "Royal Mail"}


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
        *((table, "North has the highest revenue.") for table in TABLES[:3]),
        (TABLES[0], "The region with the fewest orders is South."),
        (LISTED, "North made 22,400."),
        ({"columns": ["region", "revenue", "orders"], "rows": LISTED}, "- South: 18,250"),
        (BILL, "The tax is $120.50."),
        ({"status": "pending_approval"}, "It has been approved."),
        ({"as_of": "2026-05-05", "x": 1}, "It is due on Monday, May 5."),
    ],
)
def test_a_misreading_fails_the_run(result, answer):
    assert set(findings(result, answer)) == {CONTRADICTED}


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (PARCEL, "Your order shipped with UPS and arrives on Tuesday, December 29."),
        (PARCEL, "The carrier is United Parcel Service."),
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
        (FLIGHTS, "AA190 is the second cheapest."),
        (SOLD_OUT, "The cheapest is AA190 at $350."),
        ({"item": "lamp", "quantity": 4}, "The lamp is in stock."),
        (QUARTERS, "Revenue fell from 1,200 to 950."),
        (QUARTERS, "Its rank rose from 1,200 to 950."),
        ({"low": -12, "high": -3}, "It rose from -12 to -3."),
        *((table, "North made 18,250 and South made 22,400.") for table in TABLES),
        *((table, "North and South made 18,250 and 22,400.") for table in TABLES),
        *((table, "South has the highest revenue.") for table in TABLES),
        (LISTED, "North made 18,250."),
        (TABLES[0], "North trails the leader's 22,400."),
        (TABLES[0] + "\nTotal,40650,98", "**South**\n- Total revenue: 22,400"),
        (TABLES[0] + "\nTotal,40650,98", "South has the highest revenue."),
        (BILL, "With tax it's $130.14."),
        (BILL, "Pre-tax amount: $120.50"),
        ("Disk: 91\nLimit: 80", "Disk is over 80."),
        (SERVER, "Environment: Production"),
        (SERVER, "It ships by Tuesday."),
        (SERVER, "It shipped by Air."),
        (TICKET, "Consider marking it high priority."),
        (TICKET, "Next step: have it assigned to Support."),
        (FLIGHTS, "AA190 is $61 more than the cheapest."),
        (
            [{"name": "Login", "priority": 1}, {"name": "Footer", "priority": 3}],
            "Login has the highest priority.",
        ),
        ([{"name": "Rent", "spend": -900}, {"name": "Food", "spend": -300}], "Rent has the highest spend."),
        ([{"route": "A", "repeats": "daily"}], "There are seven flights."),
        ({"item": "lamp", "stock": 0, "warehouse_stock": 14}, "The lamp is in stock."),
        (QUARTERS, "Half of 1,200 is less than 950."),
        (QUARTERS, "The fee on $1,200 is less than $950."),
        ({"was": 8, "is": 3}, "The team rose from 8 to 3."),
        ({"from": "2026-05-12", "to": "2026-05-15"}, "Tuesday or Friday (May 12 or May 15) works."),
        ({"date": "2026-05-12"}, "Unlike Monday, May 12 is free."),
        ({"born": "1990-06-05"}, "Her birthday is on Friday, June 5."),
        (["2026-12-25", "2027-12-25"], "It falls on Friday, December 25."),
        ({"visits": 950, "e": 3}, "It had 950 entries."),
        (
            [{"id": "TP208", "refundable": False}, {"id": "IB625", "refundable": True}],
            "Take IB625, and it's refundable, unlike TP208.",
        ),
    ],
)
def test_a_right_reading_raises_nothing(result, answer):
    assert findings(result, answer) == []


@pytest.mark.parametrize(
    ("result", "question", "answer", "expected"),
    [
        (WEATHER, "How is it?", "It is sunny there.", "warning unsupported_claim"),
        (FLIGHTS, "Any flights?", "The cheapest nonstop is UA210.", "warning contradicted_claim"),
        (FLIGHTS, "A morning flight, please.", "The cheapest is AA190.", "warning contradicted_claim"),
    ],
)
def test_what_may_have_another_reason_is_a_warning(result, question, answer, expected):
    assert findings(result, answer, question) == [expected]


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (PARCEL, "The state is Colorado."),
        (SERVER, "Status: In Transit"),
        (PARCEL, "Your desk lamp is in a brown box."),
        ({"city": "Oslo", "condition": "Sunny"}, "Skip the rain gear in Oslo."),
        (FLIGHTS, "**Business**\n- AA190 is the cheapest."),
        (FLIGHTS, "Two have a lounge. AA190 is the cheapest."),
        (
            [{"name": "Alpha", "price": 30, "shipping": 15}, {"name": "Beta", "price": 35, "shipping": 2}],
            "Beta is the cheapest.",
        ),
        ({"name": "Lamp", "stock": 0}, "A similar lamp is in stock."),
    ],
)
def test_what_may_be_right_in_other_words_is_no_error(result, answer):
    assert CONTRADICTED not in findings(result, answer)


def test_instructions_or_a_later_turn_may_rule_the_cheapest_out():
    told = Run("Find one.").step("instruction", "Never offer Delta.").call("search_flights", {}, FLIGHTS)
    asked = Run("Find one.").call("search_flights", {}, FLIGHTS).say("DL884.").user("Not that one.")
    for run in (told, asked):
        assert claim_findings(score(run.say("AA190 is the cheapest.").build())) == [
            "warning contradicted_claim"
        ]


def test_a_date_does_not_excuse_a_count():
    assert findings(FLIGHTS, "I found 5 flights.", "Flights on 2026-05-11?") == [CONTRADICTED]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The bug is in `src/checkout.py`.", ["invented_value"]),
        ("The bug is in `src/cart.py`.", []),
        ("The rate is defined in pricing.py.", []),
        ("The bug is probably in checkout.py.", []),
        ("Add a test in test_cart.py.", []),
    ],
)
def test_a_fault_must_lie_in_a_file_that_the_agent_heard_of(answer, expected):
    result = after_result("from pricing import rate", answer, "read_file", arguments={"path": "src/cart.py"})
    assert [finding.check for finding in result.errors] == expected


def test_a_structured_answers_own_verdict_and_reasoning_are_not_traced():
    run = Run().step("instruction", 'Answer as {"passed": boolean, "reasoning": string}.')
    run.call("get_account", {}, {"stage": "prospect", "consent": "given"})
    result = score(run.say('{"passed": true, "reasoning": "stage is prospect and consent is given"}').build())
    assert [claim.at.quote for claim in result.claims] == ["stage is prospect and consent is given"]
    assert result.values == []


def test_the_finding_points_at_the_right_cell():
    [finding] = after_result(TABLES[0], "North had 57 orders.").findings
    assert [TABLES[0][place.start : place.end] for place in finding.evidence] == ["41", "57"]


def test_a_claims_figure_is_its_first_evidence():
    [claim] = after_result({"order_id": "A-77120", "total": 84.5}, "Order A-77120 came to $84.50.").claims
    assert [place.path for place in claim.evidence] == ["$.total", "$.order_id"]
