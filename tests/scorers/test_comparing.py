import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundspan_core.comparison import Comparison, ValueChange
from groundspan_core.result import Result
from groundspan_exporters.comparison import comparison_text
from groundspan_scorers import score
from groundspan_scorers.comparing import ScoredRun, compare, compare_runs
from support.runs import Run


def scored(*calls, answer="Done.", prompt="Help with ORD-1001 and ORD-1002.", **fields):
    run = Run(prompt, **fields)
    for call in calls:
        run.call(*call)
    trajectory = run.say(answer).build()
    return ScoredRun(trajectory, score(trajectory))


def result(case, verdict="pass", **scores):
    return ScoredRun(
        None, Result(run_id=f"{case}-{verdict}", verdict=verdict, scores=scores, labels={"case": case})
    )


LOOK = ("get_order", {"id": "ORD-1001"}, {"status": "open"})
INVENT = ("get_order", {"id": "ORD-7734"}, {"status": "open"})
OTHER = ("get_offers", {}, [])


def test_changed_arguments_results_and_decisions_show():
    old = scored(LOOK, OTHER, answer=json.dumps({"should_act": True, "n": 1}))
    new = scored(
        ("get_order", {"id": "ORD-1002"}, {"status": "open"}),
        ("get_offers", {}, ["sale"]),
        answer='```json\n{"n": 1, "should_act": false}\n```',
    )
    pair = compare_runs(old, new)
    assert pair.calls[0].changed_arguments == [ValueChange("id", "changed", "ORD-1001", "ORD-1002")]
    assert pair.calls[1].changed_result == [ValueChange("0", "added", new="sale")]
    assert pair.answer == [ValueChange("should_act", "changed", True, False)]
    assert "should_act: true -> false" in comparison_text(compare([old], [new]))


def test_a_finding_that_only_shifted_is_neither_new_nor_fixed():
    old = scored(INVENT)
    assert old.result.errors
    pair = compare_runs(old, scored(OTHER, INVENT))
    assert (pair.new_findings, pair.fixed_findings, pair.regressions) == ([], [], [])
    assert [call.kind for call in pair.calls] == ["added", "same"]


def test_one_more_error_of_a_known_kind_is_a_regression():
    pair = compare_runs(scored(INVENT), scored(("get_order", {"id": "ORD-5529"}, {}), INVENT))
    assert [finding.value for finding in pair.new_findings] == ["ORD-5529"]
    assert pair.regressions


def test_a_swap_is_a_move():
    assert sorted(call.kind for call in compare_runs(scored(LOOK, OTHER), scored(OTHER, LOOK)).calls) == [
        "moved",
        "same",
    ]


def test_a_run_that_now_raises_or_cant_be_judged_has_regressed():
    assert compare([scored()], [scored(error="ValueError: no")]).regressed
    assert compare([result("a")], [result("a", "unscored")]).regressed


CALLS = st.lists(
    st.tuples(st.sampled_from("abc"), st.dictionaries(st.just("n"), st.integers(0, 2))), max_size=8
)


@given(CALLS, CALLS)
def test_every_call_of_both_runs_stands_once(old, new):
    rows = compare_runs(scored(*old), scored(*new)).calls
    assert sorted(row.old for row in rows if row.old is not None) == list(range(len(old)))
    assert [row.new for row in rows if row.new is not None] == list(range(len(new)))
    assert all(row.kind == "same" for row in rows) == (old == new)


def test_runs_pair_by_case_and_else_by_prompt():
    old = [
        scored(prompt="First wording", labels={"case": "a"}, run_id="1"),
        scored(prompt="Two  words", run_id="2"),
        scored(prompt="Shared", labels={"case": "gone"}, run_id="3"),
    ]
    new = [
        scored(prompt="Two words", run_id="4"),
        scored(prompt="Second wording", labels={"case": "a"}, run_id="5"),
        scored(prompt="Shared", labels={"case": "added"}, run_id="6"),
    ]
    comparison = compare(old, new)
    assert {(pair.old.run_id, pair.new.run_id) for pair in comparison.pairs} == {("1", "5"), ("2", "4")}
    assert [run.case for run in (*comparison.only_old, *comparison.only_new)] == ["gone", "added"]
    assert msgspec.json.decode(msgspec.json.encode(comparison), type=Comparison) == comparison


@pytest.mark.parametrize(
    ("old", "new", "regressed"),
    [
        ("pass fail", "fail pass", False),
        ("pass fail", "pass pass fail fail", False),
        ("pass pass fail", "pass fail fail", True),
        ("pass", "pass fail", True),
        ("fail fail", "pass", False),
    ],
)
def test_repeated_trials(old, new, regressed):
    sides = ([result("a", verdict) for verdict in side.split()] for side in (old, new))
    assert compare(*sides).regressed is regressed


def test_many_cases_give_students_interval():
    old = [result(str(n), hallucination_probability=0.1) for n in range(10)]
    new = [result(str(n), hallucination_probability=0.1 + n / 20) for n in range(10)]
    change = compare(old, new).scores[1]
    # The differences have mean 0.225 and deviation 0.15138, and t is 2.262 at nine degrees of freedom.
    assert change.interval == pytest.approx((0.1167, 0.3333), abs=2e-4)
    assert compare(old, new).regressed
    assert not compare(new, old).regressed
    assert compare(old[:9], new[:9]).scores[1].interval is None


def test_a_descriptive_score_is_marked_worse_without_failing_the_comparison():
    sides = ([result(str(n), tool_output_utilization=used) for n in range(10)] for used in (0.9, 0.5))
    comparison = compare(*sides)
    assert (comparison.scores[1].worse, comparison.regressed) == (True, False)


def test_trace_text_cant_steer_the_terminal():
    text = comparison_text(compare([scored()], [scored(("\x1b[2Jget", {}, 1), prompt="a\x1b[31m")]))
    assert "\x1b" not in text
    assert "[2Jget" in text


TRIALS = st.lists(st.sampled_from(["pass", "fail", "unscored"]), min_size=1, max_size=8)


@given(TRIALS, TRIALS)
def test_no_trial_is_in_two_pairs_and_no_new_way_to_fail_is_left_over(old, new):
    def trials(verdicts):
        return [
            ScoredRun(None, Result(run_id=str(n), verdict=verdict, labels={"case": "a"}))
            for n, verdict in enumerate(verdicts)
        ]

    found = compare(trials(old), trials(new))
    assert len(found.pairs) == min(len(old), len(new))
    for side, runs, spare in (("old", old, found.only_old), ("new", new, found.only_new)):
        ids = [getattr(pair, side).run_id for pair in found.pairs] + [run.run_id for run in spare]
        assert sorted(ids) == [str(n) for n in range(len(runs))]
        assert all("run more often" in run.unpaired for run in spare)
    if set(new) - set(old) - {"pass"}:
        assert found.regressed
