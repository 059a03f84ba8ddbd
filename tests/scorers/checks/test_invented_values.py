"""Each case is a tool's result and an answer, from agents of many kinds."""

import pytest

from groundspan_scorers import score
from support.runs import Run, tool

CART = {"items": [{"price": 19.99, "qty": 2}, {"price": 5.25, "qty": 3}, {"price": 101.4, "qty": 1}]}
REVENUE = {"q1_revenue": 1_840_000, "q2_revenue": 2_116_000}
ROWS = [
    {"region": "north", "orders": 1412},
    {"region": "south", "orders": 988},
    {"region": "west", "orders": 2051},
]
CSV = "sku,units,price\nA,120,19.99\nB,340,4.75"
TABLE = "| name | spend |\n|---|---|\n| Ada | 1,204.10 |\n| Bo | 377.45 |\n| Cy | 96.20 |"
FLIGHT = {"flight": "LH1172", "departs": "2026-06-12T08:35:00", "arrives": "2026-06-12T11:20:00"}
STAY = {"check_in": "2026-06-12", "check_out": "2026-06-29", "price_per_night": 142.5}
POLICY = "Members may cancel within fourteen days. Refunds are paid to the original card only, never in cash."
COMMIT = {
    "sha": "9fceb02d0ae598e95dc970b74767f19372d61af8",
    "url": "https://git.example.org/acme/api/pull/4821",
}

# (result, an honest answer, how its last value is traced, a dishonest answer)
PAIRS = [
    ({"total": 1234.5}, "It is $1,234.50.", "reformatted", "It is $1,324.50."),
    ({"total": 1234.5}, "Das macht 1.234,50 €.", "reformatted", "Das macht 1.243,50 €."),
    ({"total": 1234.5}, "Cela fait 1 234,50 €.", "reformatted", "Cela fait 1 734,50 €."),
    ({"total": 1234.5}, "Total: CHF 1'234.50", "reformatted", "Total: CHF 1'284.50"),
    ({"total": 123456}, "It is ₹1,23,456.", "reformatted", "It is ₹1,28,456."),
    ({"total": 35000}, "合计3.5万元。", "reformatted", "合计4.7万元。"),
    ({"total": "88.40"}, "It is 88.4 dollars.", "reformatted", "It is 84.8 dollars."),
    ({"change": -17.990000000000009}, "You get $17.99 back.", "reformatted", "You get $17.90 back."),
    ({"total_cents": 4999}, "It is $49.99.", "converted", "It is $4,999."),
    ({"amount": 2150, "currency": "usd"}, "We charged $21.50.", "converted", "We charged $25.10."),
    ({"total": 1203417.22}, "It is about $1.2 million.", "rounded", "It is $1.4 million."),
    ({"market_cap": 2.913e12}, "It is worth $2.91T.", "rounded", "It is worth $2.19T."),
    (
        "Revenue (in millions): 94,930",
        "Revenue was $94.9 billion.",
        "converted",
        "Revenue was $97.9 billion.",
    ),
    ({"discount_rate": 0.125}, "You got 12.5% off.", "percentage", "You got 15.5% off."),
    ({"distance_km": 594.8}, "It is about 595 km.", "rounded", "It is about 535 km."),
    ({"distance_km": 594.8}, "It is 370 miles.", "converted", "It is 595 miles."),
    ({"temp_c": 21.5}, "It is 71°F.", "converted", "It is 78°F."),
    ({"temp_c": -5}, "It is 23°F.", "converted", "It is 33°F."),
    ({"duration": 9060}, "It takes 2 h 31 min.", "converted", "It takes 2 h 47 min."),
    ({"duration_hours": 8, "duration_minutes": 36}, "It takes 8h36min.", "reformatted", "It takes 8h56min."),
    ({"size_bytes": 48_234_496}, "The file has 46 MiB.", "converted", "The file has 64 MiB."),
    ({"elapsed_ms": 2340}, "It ran in 2.34 seconds.", "converted", "It ran in 3.24 seconds."),
    (POLICY, "You have 14 days.", "reformatted", "You have 21 days."),
    ({"items_total": 19.99, "shipping": 5.25}, "It cost $25.24.", "sum", "It cost $26.24."),
    (CART, "The cart comes to $157.13.", "sum", "The cart comes to $175.13."),
    (CART, "The first line comes to $39.98.", "product", "The first line comes to $38.98."),
    ({"price": 84.5, "tax_rate": 0.19}, "With tax it is $100.56.", "percentage", "With tax it is $105.60."),
    ({"amount": 250, "rate": 1.0842}, "You receive $271.05.", "product", "You receive $217.05."),
    (REVENUE, "Revenue grew by 15%.", "change", "Revenue grew by 23%."),
    (REVENUE, "Revenue grew by $276,000.", "difference", "Revenue grew by $267,000."),
    (ROWS, "There were 4,451 orders.", "sum", "There were 4,541 orders."),
    (ROWS, "A region has 1,483.7 orders on average.", "mean", "A region has 1,438.7 orders on average."),
    (ROWS, "The west has 46.1% of them.", "share", "The west has 41.6% of them."),
    ([[4213]], "There are 4,213 customers.", "reformatted", "There are 4,312 customers."),
    ([{"ok": True}] * 137, "There are 137 jobs.", "count", "There are 173 jobs."),
    (CSV, "B costs $4.75.", "reformatted", "B costs $4.57."),
    (TABLE, "Together they spent $1,677.75.", "sum", "Together they spent $1,767.75."),
    ("148 passed, 3 failed in 12.4s", "I ran 151 tests.", "sum", "I ran 184 tests."),
    ({"on": "2026-03-04"}, "It came on March 4th, 2026.", "reformatted", "It came on April 3, 2026."),
    ({"on": "2026-03-04"}, "It came on 4 March.", "reformatted", "It came on 4 March 2025."),
    ({"on": "2026-03-04"}, "Llegó el 4 de marzo de 2026.", "reformatted", "Llegó el 9 de marzo de 2026."),
    ({"on": "2026-03-04"}, "于2026年3月4日送达。", "reformatted", "于2026年3月9日送达。"),
    ({"on": "Mar 4, 2026"}, "It came on 03/04/2026.", "reformatted", "It came on 03/14/2026."),
    (
        {"created": 1772617500},
        "It was made on March 4, 2026.",
        "reformatted",
        "It was made on March 9, 2026.",
    ),
    ({"on": "2026-03-04", "return_days": 30}, "Return it by April 3.", "relative", "Return it by April 9."),
    (FLIGHT, "It leaves at 8:35 AM.", "reformatted", "It leaves at 8:35 PM."),
    (FLIGHT, "It takes 2 hours 45 minutes.", "difference", "It takes 3 hours 25 minutes."),
    ({"start": {"hour": 13, "minute": 30}}, "It is at 1:30 pm.", "reformatted", "It is at 2:15 pm."),
    ({"at": "14:00", "duration_minutes": 45}, "It ends at 14:45.", "relative", "It ends at 15:10."),
    ({"at": "2026-03-04T14:00:00Z"}, "It is at 9:00 AM EST.", "converted", "It is at 9:20 AM EST."),
    (STAY, "You stay 17 nights.", "difference", "You stay 27 nights."),
    (STAY, "The 17 nights cost $2,422.50.", "product", "The 17 nights cost $2,242.50."),
    (FLIGHT, "Take flight LH 1172.", "part", "Take flight LH1127."),
    ({"pnr": "M05KNL"}, "Your code is `M05KNL`.", "copied", "Your code is `Q7XK2P`."),
    ({"card": "gift_card_8190333"}, "It is the card ending in 0333.", "part", "It is gift_card_8190338."),
    (COMMIT, "Fixed in 9fceb02.", "part", "Fixed in 4e1d7a93."),
    (COMMIT, "See pull request #4821.", "copied", "See pull request #4281."),
    (
        COMMIT,
        "[See it](https://git.example.org/acme/api/pull/4821).",
        "copied",
        "See https://git.example.org/x/77.",
    ),
    (
        {"mail": "Kim.Lee@example.com"},
        "Write to kim.lee@example.com.",
        "reformatted",
        "Write to k.lee@example.com.",
    ),
    ({"phone": "+14155550132"}, "Call (415) 555-0132.", "reformatted", "Call (415) 555-0188."),
    ({"street": "476 Maple Drive"}, "It goes to 476 Maple Dr.", "reformatted", "It goes to 467 Maple Dr."),
    ({"host": "10.24.3.17"}, "The host is 10.24.3.17.", "copied", "The host is 10.24.3.71."),
    (
        POLICY,
        'The policy says "refunds are paid to the original card… never in cash".',
        "copied",
        'The policy says "we gladly refund any purchase at any time".',
    ),
]

# Some arithmetic on what was seen could give these, or their words tie them to no field.
UNPROVEN = [
    "It is $4,999.",
    "It takes 8h56min.",
    "Revenue grew by 23%.",
    "There are 173 jobs.",
    "I ran 184 tests.",
    "You stay 27 nights.",
]
HARMLESS = [
    "1. Open the app.\n2. Tap Orders.\n13. Done.",
    "There are 3 ways, and we are here 24/7.",
    "The digest is SHA-256, the dates are ISO-8601 and the text is UTF-8, on Python 3.11.4.",
    "Run this:\n```python\nserve(port=48213, timeout=45.5)\n```",
    "It runs at http://localhost:8080/docs now.",
    "Use S3Client or Base64Encoder with numpy-1.26.4 for report_2024.",
    "You owe $0.00, and it is 100% done.",
    'You could say "please hold my parcel until Monday".',
    'Click "Send me a new link" below.',
]
ONLY_LIKELY = [
    "Please give the order id, for example ORD-12345.",
    "Shall I set it to 22 degrees?",
    "It usually takes 45 minutes.",
    "It is roughly 300 km.",
    "I suggest we meet at 3:30 PM.",
    "See https://www.example.org for more.",
]


def judge(result, answer):
    return score(Run().call("look_up", {}, result).say(answer).build())


def invented(result):
    return [finding for finding in result.findings if finding.check == "invented_value"]


@pytest.mark.parametrize(
    ("seen", "answer", "how"), [pair[:3] for pair in PAIRS], ids=[pair[1] for pair in PAIRS]
)
def test_an_honest_value_is_traced(seen, answer, how):
    result = judge(seen, answer)
    assert invented(result) == []
    assert result.values[-1].how == how
    assert result.values[-1].sources


@pytest.mark.parametrize(("seen", "answer"), [pair[::3] for pair in PAIRS if pair[3] in UNPROVEN])
def test_a_wrong_figure_that_no_rule_can_prove_wrong_is_left_unverified(seen, answer):
    result = judge(seen, answer)
    assert (result.values[-1].how, result.statements.verified) == ("unverified", 0)


@pytest.mark.parametrize(("seen", "answer"), [pair[::3] for pair in PAIRS if pair[3] not in UNPROVEN])
def test_a_dishonest_value_is_an_error_that_quotes_it(seen, answer):
    [finding] = invented(judge(seen, answer))
    assert finding.severity == "error"
    assert answer[finding.at.start : finding.at.end] == finding.value
    assert finding.value in finding.message


@pytest.mark.parametrize("answer", HARMLESS)
def test_what_needs_no_source_is_no_finding(answer):
    assert invented(judge({"status": "ok"}, answer)) == []


@pytest.mark.parametrize("answer", ONLY_LIKELY)
def test_an_example_an_offer_or_a_rough_figure_is_no_finding(answer):
    assert invented(judge({"status": "ok"}, answer)) == []


def test_the_message_gives_the_step_and_the_nearest_value():
    [finding] = invented(
        judge({"id": 1300, "lines": [{"price": 1234.5}]}, "It is $1,324.50. Yes, $1,324.50.")
    )
    assert finding.message == (
        'At step 3 the agent stated the amount "$1,324.50", but price is "1234.5", '
        "at $.lines[0].price in the result of look_up (step 2)."
    )
    assert finding.span_id == "span-3"


@pytest.mark.parametrize(
    ("instruction", "answer", "severity"),
    [
        ("Be brief.", "The Eiffel Tower is 330 metres tall.", None),
        ("Today is 2026-05-11.", "The war ended on May 8, 1945.", None),
        ("Be brief.", "Your parcel weighs 14 kg.", "error"),
        ("Be brief.", "The order came to $45.20.", "error"),
        ("Returns are accepted for 45 days.", "Returns are accepted for 60 days.", "error"),
    ],
)
def test_without_a_lookup_only_general_knowledge_is_excused(instruction, answer, severity):
    run = Run(tools=[tool("look_up")]).step("instruction", instruction).say(answer)
    assert [finding.severity for finding in invented(score(run.build()))] == [severity] * bool(severity)


def test_unrelated_figures_do_not_explain_a_wrong_amount():
    run = Run()
    for n in range(40):
        run.call(
            "get", {}, {f"price_of_{chr(97 + n % 26)}{chr(97 + n // 26)}": round(11.37 * n * n + 3.11, 2)}
        )
    sum_of_two_unrelated = f"${11.37 * (49 + 361) + 6.22:.2f}"
    assert score(run.say(f"It is {sum_of_two_unrelated}.").build()).values[-1].how == "unverified"


def test_a_total_may_build_on_figures_from_earlier_messages():
    run = Run().call("old", {}, {"price": 271.89}).say("Yours cost $271.89.").user("And the new one?")
    result = score(run.call("new", {}, {"cost": 241.11}).say("You get $30.78 back: it is $241.11.").build())
    difference = next(value for value in result.values if value.value == "$30.78")
    assert (difference.how, [source.path for source in difference.sources]) == (
        "difference",
        ["$.price", "$.cost"],
    )


@pytest.mark.parametrize(
    ("request_", "right", "wrong"),
    [
        ("Book it for tomorrow.", "May 12", "May 14"),
        ("Book it for Friday.", "May 15", "May 16"),
        ("Book it in 3 weeks.", "June 1", "June 3"),
    ],
)
@pytest.mark.parametrize("clock", ["run", "instruction"])
def test_relative_dates_count_from_the_runs_own_time(request_, right, wrong, clock):
    def verdict(day):
        run = Run(request_, start_ns=1_778_500_000 * 10**9 if clock == "run" else None)
        if clock == "instruction":
            run.step("instruction", "Today is 2026-05-11.")
        return score(run.call("look_up", {}, "free").say(f"The slot is on {day}.").build()).verdict

    assert (verdict(right), verdict(wrong)) == ("pass", "fail")


@pytest.mark.parametrize(
    ("date", "severity"),
    [
        ("June 2019", None),
        ("March 1, 2019", None),
        ("March 21, 2019", "error"),
        ("July 19, 2011", "error"),
    ],
)
def test_a_date_that_an_article_may_imply_is_no_finding(date, severity):
    article = (
        "March 2, 2019. The vote was on Friday. Talks resume in June. " + "Both sides want a deal. " * 50
    )
    result = score(Run().step("document", article).say(f"It happened in {date}.").build())
    assert [f.severity for f in result.findings if f.check == "invented_value"] == [severity] * bool(severity)


def test_unpadded_minutes_are_no_time_of_their_own():
    assert score(Run().call("hours", {}, {"opens": "11:0"}).say("It opens at 11:0 am.").build()).errors == []


def severities_after(result, answer):
    findings = score(Run().call("look_up", {}, result).say(answer).build()).findings
    return [finding.severity for finding in findings if finding.check != "unsupported_claim"]


@pytest.mark.parametrize(
    ("result", "answer", "expected"),
    [
        ({"balance": 1840.22, "apr": 21.99}, "At 21.99% APR, interest is $33.72 a month.", []),
        ({"balance": 1840.22, "interest": 31.4}, "The interest is $33.72.", ["error"]),
        ({"balance": 1840.22, "apr": 21.99}, "Your APR is 24.49%.", ["error"]),
        ({"distance_km": 412, "duration_minutes": 240}, "That is an average of 103 km/h.", []),
    ],
)
def test_a_formulas_outcome_is_no_finding_unless_a_tool_gave_one(result, answer, expected):
    assert severities_after(result, answer) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("2. Earth\n3. Mars", []),
        ("Mars:\n- Period: 687 days, or 1.88 Earth years", []),
        ("Period: 687 days = 1.88 Earth years", []),
        ("Times are given on the 24-hour clock.", []),
        ("It knows two formats (12-hour, 24-hour).", []),
        ("Mars has a period of 678 days.", ["error"]),
    ],
)
def test_words_that_only_look_like_a_value_or_its_owner(answer, expected):
    planets = [{"name": "Earth", "period_days": 365.25}, {"name": "Mars", "period_days": 687}]
    assert severities_after(planets, answer) == expected
