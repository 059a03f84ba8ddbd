from datetime import UTC, datetime

import pytest

from groundspan_scorers import score
from support.runs import Run

MONDAY = "Today is 2027-06-14."


def asked(prompt, instruction=MONDAY, **fields):
    run = Run(prompt, **fields)
    steps = run.step("instruction", instruction).build().steps
    steps.reverse()
    return run


def conflicts(run):
    return [f for f in score(run.build()).findings if f.check == "timeframe_conflict"]


def severities(run):
    return [finding.severity for finding in conflicts(run)]


@pytest.mark.parametrize(
    ("prompt", "name", "arguments"),
    [
        ("What is the latest on rail fares?", "search", {"query": "rail fares 2024"}),
        ("What is the latest on rail fares?", "search", {"query": "Rail Fares News 2024"}),
        ("What is the latest on rail fares?", "web_news", {"query": "rail fares 2025"}),
        ("Who is the current mayor?", "search", {"q": "mayor March 2023"}),
        ("Any news today?", "search", {"query": "news 2024"}),
        ("What are our sales this year?", "get_sales", {"year": 2026}),
        ("What were our sales last year?", "get_sales", {"year": "2023"}),
        ("What were our sales in 2025?", "get_sales", {"year": 2024}),
        ("Show the 2025 budget.", "search", {"query": "budget 2021"}),
        ("Sales last month?", "get_sales", {"month": "2027-03"}),
        ("Sales last month?", "get_sales", {"start_date": "2026-05-01", "end_date": "2026-05-31"}),
        ("Sales last month?", "get_sales", {"start_date": "2027-06-01", "end_date": "2027-06-30"}),
        ("What were our sales in March?", "get_sales", {"month": "2027-04"}),
        (
            "Sales in March 2027?",
            "sql",
            {"query": "select 1 where day between '2027-04-01' and '2027-04-30'"},
        ),
        ("Book a pickup for tomorrow.", "book_pickup", {"date": "2027-06-16"}),
        ("Book a pickup for tomorrow.", "book_pickup", {"date": "2027-06-14"}),
        ("Book a pickup for tomorrow.", "book_pickup", {"start": "2024-06-15T09:00:00"}),
        ("Book a pickup on Friday.", "book_pickup", {"date": "2027-06-17"}),
        ("Book a pickup on June 20.", "book_pickup", {"date": "2023-06-20"}),
    ],
)
def test_a_call_about_another_time(prompt, name, arguments):
    assert severities(asked(prompt).call(name, arguments, "ok")) == ["error"]


@pytest.mark.parametrize(
    ("day", "month", "expected"),
    [(14, "2027-05", []), (14, "2027-04", ["error"]), (14, "2027-06", ["error"]), (1, "2027-04", [])],
)
def test_the_runs_clock_leaves_the_month_open_only_at_its_turn(day, month, expected):
    now = int(datetime(2027, 6, day, tzinfo=UTC).timestamp()) * 10**9
    assert (
        severities(Run("Sales last month?", start_ns=now).call("get_sales", {"month": month}, "ok"))
        == expected
    )


@pytest.mark.parametrize(
    ("prompt", "name", "arguments"),
    [
        ("What is the latest on rail fares?", "search", {"query": "rail fares 2027"}),
        ("What is the latest on rail fares?", "search", {"query": "rail fares 2026 2027"}),
        ("What is the latest on rail fares?", "search", {"query": "rail fares", "since": "2025-01-01"}),
        ("What is the latest on rail fares?", "search", {"query": "rail fares", "limit": 2000}),
        ("What is the latest on the 2019 inquiry?", "search", {"query": "2019 inquiry"}),
        ("Latest recalls for my 2018 hatchback?", "search", {"query": "2018 hatchback recall"}),
        ("What is the latest on order 2021-4471?", "get_order", {"order": "2021-4471"}),
        ("What were our sales last year?", "get_sales", {"year": 2026}),
        ("Sales in 2025?", "get_sales", {"from": "2024-12-31", "to": "2026-01-01"}),
        ("How do sales in 2025 compare with the year before?", "get_sales", {"year": 2024}),
        ("Sales last month?", "get_sales", {"start_date": "2027-05-01", "end_date": "2027-05-31"}),
        ("Book a pickup for tomorrow.", "book_pickup", {"date": "2027-06-15"}),
        ("Book a pickup for the day after tomorrow.", "book_pickup", {"date": "2027-06-16"}),
        ("Book a pickup a week from tomorrow.", "book_pickup", {"date": "2027-06-22"}),
        ("Book a pickup next Friday.", "book_pickup", {"date": "2027-06-25"}),
        ("It came yesterday. Book a pickup in 3 days.", "book_pickup", {"date": "2027-06-17"}),
        ("Who won the cup?", "search", {"query": "cup winner 2022"}),
    ],
)
def test_a_call_about_the_time_meant(prompt, name, arguments):
    assert conflicts(asked(prompt).call(name, arguments, "ok")) == []


@pytest.mark.parametrize(
    ("prompt", "name", "arguments"),
    [
        ("What is the latest on rail fares?", "search", {"query": "rail fares 2026"}),
        ("What is the latest patch for our database?", "search", {"query": "SQL Server 2022 patch"}),
        ("Can you help me today? Book any pickup.", "book_pickup", {"date": "2027-06-17"}),
        ("My parcel came yesterday. Book a pickup.", "book_pickup", {"date": "2027-06-15"}),
        ("I joined in 2019. What is my allowance?", "get_allowance", {"year": 2027}),
        ("I bought it in 2021. Is it covered?", "search", {"query": "warranty terms 2027"}),
    ],
)
def test_doubtful_cases_are_no_errors(prompt, name, arguments):
    assert "error" not in severities(asked(prompt).call(name, arguments, "ok"))


@pytest.mark.parametrize(
    "instruction",
    [
        "The current date is June 14, 2027.",
        "Current time: 2027-06-14 09:00 UTC",
        "Today's date is Monday, 14 June 2027. Your knowledge cutoff is 2024.",
        "You are a helper.\nDate: 2027-06-14",
    ],
)
def test_today_is_read_from_the_instructions(instruction):
    (finding,) = conflicts(asked("Latest fares?", instruction).call("search", {"query": "fares 2024"}, "ok"))
    assert finding.message == (
        'search was given "2024" in query, but the user asked about the present, and today is 2027-06-14'
    )


def test_without_a_date_a_fixed_year_is_only_likely_wrong():
    assert severities(Run("Latest fares?").call("search", {"query": "fares 2024"}, "ok")) == ["warning"]


def test_the_runs_clock_allows_for_time_zones():
    start_ns = int(datetime(2027, 6, 14, 23, tzinfo=UTC).timestamp()) * 10**9
    for day, expected in [("2027-06-16", []), ("2027-06-19", ["error"])]:
        run = Run("Book it for tomorrow.", start_ns=start_ns).call("book_pickup", {"date": day}, "ok")
        assert severities(run) == expected


def test_a_time_from_a_result_or_an_earlier_turn_is_no_conflict():
    run = asked("What is my latest invoice?").call("list_invoices", {}, [{"year": 2024}])
    assert conflicts(run.call("get_invoice", {"year": 2024}, "ok")) == []
    run = asked("I need a pickup on Friday.").say("Shall I?").user("Yes, book it for me today.")
    assert conflicts(run.call("book_pickup", {"date": "2027-06-18"}, "ok")) == []


def test_trying_the_right_time_too_is_enough():
    run = asked("Latest fares?").call("search", {"query": "fares 2027"}, [])
    assert conflicts(run.call("search", {"query": "fares 2024"}, "ok")) == []


@pytest.mark.parametrize(
    ("prompt", "answer", "expected"),
    [
        ("What was revenue in 2025?", "Revenue in 2023 was high.", ["error"]),
        ("What was revenue in 2025?", "In 2023, revenue was high.", ["error"]),
        ("What is new this year?", "This year, 2024, fares rose.", ["error"]),
        ("What was revenue in 2025?", "Revenue in 2025 beat revenue in 2023.", []),
        ("What was revenue in 2025?", "I only have revenue in 2023, which was high.", []),
        ("Who won in 2025?", "Ada, who joined in 2019.", []),
    ],
)
def test_an_answer_for_another_time(prompt, answer, expected):
    assert severities(asked(prompt).say(answer)) == expected
