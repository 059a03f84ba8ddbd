import random
from collections import Counter
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundspan_core.result import CHECK_NAMES, Finding, Place, Result, Statements
from groundspan_exporters.problems import ProblemTally
from groundspan_exporters.problems.significance import Rate, chance_of_excess, trend_of
from groundspan_exporters.terminal import verdict_line
from groundspan_exporters.titles import CHECKS, problem_title


def finding(check="invented_value", **fields):
    return Finding(**{"check": check, "severity": "error", "message": "so"} | fields)


def test_every_check_has_a_title():
    assert set(CHECKS) == set(CHECK_NAMES)


@pytest.mark.parametrize(
    ("found", "key", "title"),
    [
        (finding(kind="link"), "invented_value.link", "Made-up link in the answer"),
        (finding(kind="total"), "invented_value.total", "Wrong total in the answer"),
        (
            finding("phantom_action", kind="push"),
            "phantom_action.push",
            "Claimed an action it never took (push)",
        ),
        (
            finding("hidden_failure", tool="issue_refund"),
            "hidden_failure-9b45fddd",
            "Hid a failure: issue_refund",
        ),
        (finding("my check", kind="bad/url"), "my_check.bad_url", "My check (bad/url)"),
    ],
)
def test_a_problem_has_a_fixed_key_and_a_title(found, key, title):
    assert (found.problem, problem_title(found)) == (key, title)


def test_a_finding_s_id_outlasts_its_wording_kind_and_neighbours():
    def ids(*findings, run="r"):
        return [found.id for found in Result(run_id=run, verdict="fail", findings=list(findings)).findings]

    one = finding(value="$5", at=Place(3))
    reworded = finding(value="$5", at=Place(3, start=4), kind="total", message="else", severity="warning")
    assert ids(finding(value="$9", at=Place(3)), reworded)[1:] == ids(one)
    assert len({*ids(one, one), *ids(one, run="other")}) == 3


@given(*[st.integers(0, 30)] * 4)
def test_the_chance_is_the_hypergeometric_tail(a, b, c, d):
    high, low = Rate(a, a + b), Rate(c, c + d)
    tail = sum(comb(a + b, k) * comb(c + d, a + c - k) for k in range(a, a + c + 1)) / comb(
        a + b + c + d, a + c
    )
    assert chance_of_excess(high, low) == pytest.approx(tail if high.share > low.share and low.runs else 1)


@pytest.mark.parametrize(
    ("hits", "trend"),
    [
        ([0, 0, 0, 0, 4, 5], ("new", 4)),
        ([1, 2, 1, 1, 12, 15], ("rising", 4)),
        ([15, 12, 1, 2, 1, 1], ("falling", 2)),
        ([5, 4, 0, 0, 0, 0], ("gone", 2)),
        ([2, 4, 1, 3, 5, 4], ("steady", None)),
        ([0, 0, 0, 0, 0, 2], (None, None)),
    ],
)
def test_a_trend_needs_counts_that_support_it(hits, trend):
    assert trend_of(Counter(dict(enumerate(hits))), Counter(dict.fromkeys(range(6), 100))) == trend


def test_chance_alone_seldom_makes_a_trend_or_a_link():
    rng, tally = random.Random(1), ProblemTally()
    for number in range(1_000):
        findings = [finding(kind=f"k{kind}") for kind in range(200) if rng.random() < 0.001 + kind / 10_000]
        labels = {"user": str(rng.randrange(20)), "plan": rng.choice("ab")}
        tally.add(
            Result(
                run_id=str(number),
                verdict="fail",
                findings=findings,
                labels=labels,
                start_ns=number * 600 * 10**9,
            )
        )
    problems = tally.ranking().problems
    assert len(problems) > 150
    assert sum(problem.trend not in (None, "steady") or bool(problem.goes_with) for problem in problems) <= 10


def test_a_pass_says_how_much_was_checked():
    line = verdict_line(Result(run_id="r", verdict="pass", statements=Statements(2, 3)))
    assert line.endswith("(2 of 5 statements verified, 3 could not be checked)")
