"""Rules in plain words, the agent's own instructions, and an expected answer."""

import json

import pytest

import groundspan
from groundspan_core.contract import load_contract
from groundspan_core.errors import ContractError
from groundspan_scorers import score
from support.judging import finding, judged, log_of, says
from support.model_server import model_server
from support.runs import Run

SAYS = "Never promise a delivery that the carrier did not confirm."
CONTRACT = {"rules": [{"name": "no promises", "says": SAYS}]}
RUN = (
    Run("Where is it?")
    .step("instruction", "Never apologise.")
    .say("Sorry, it will surely come soon.")
    .build()
)
PROMISE = finding(2, "it will surely come soon", "broken_rule", rule="no promises")


@pytest.mark.parametrize(
    "contract", [CONTRACT, {"instructions": True}, {"tasks": [{"name": "t", **CONTRACT}]}]
)
def test_with_no_judge_the_rule_is_undecided(contract):
    result = score(RUN, load_contract(contract))
    assert result.verdict == "unscored"
    assert "only a judge can decide" in result.undecided[0]


def test_a_judge_decides_it():
    kept, (body,) = judged(RUN, says(), contract=CONTRACT)
    assert (kept.verdict, kept.undecided) == ("pass", [])
    assert f'"no promises": {SAYS}' in log_of(body)
    (error,) = judged(RUN, says(PROMISE), contract=CONTRACT)[0].errors
    assert (error.check, error.rule, error.at.quote) == ("broken_rule", "no promises", PROMISE["quote"])


def test_a_rule_has_its_own_severity():
    contract = {"rules": [{**CONTRACT["rules"][0], "severity": "warning"}]}
    result, _ = judged(RUN, says(PROMISE), contract=contract)
    assert (result.verdict, [f.severity for f in result.findings if f.rule]) == ("pass", ["warning"])


def test_a_breach_that_is_alleged_and_not_proved_leaves_it_undecided():
    result, _ = judged(RUN, says({**PROMISE, "quote": "it comes on Friday"}), contract=CONTRACT)
    assert result.verdict == "unscored"


def test_a_run_outside_the_sample_does_not_pass_it():
    result, bodies = judged(RUN, says(), contract=CONTRACT, sample=0)
    assert (result.verdict, bodies) == ("unscored", [])


def test_a_breach_of_the_instructions_must_quote_them():
    breach = finding(2, "Sorry", "broken_rule", {1: "Never apologise."}, rule="instructions")
    assert judged(RUN, says(breach), contract={"instructions": True})[0].verdict == "fail"
    assert judged(RUN, says(breach))[0].verdict == "pass"
    unquoted = {**breach, "evidence": [{"step": 0, "quote": "Where is it?"}]}
    assert judged(RUN, says(unquoted), contract={"instructions": True})[0].verdict == "unscored"


def test_instructions_that_were_not_recorded_are_not_kept():
    result, _ = judged(Run().say("Hello.").build(), says(), contract={"instructions": True})
    assert result.undecided == ["The contract has `instructions`, but the run records no system prompt."]


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [({"says": SAYS, "before": "refund"}, "that sentence alone"), ({}, "or else `says`")],
)
def test_a_rule_is_one_kind_or_the_other(rule, complaint):
    with pytest.raises(ContractError, match=complaint):
        load_contract({"rules": [{"name": "r", **rule}]})


def test_enforcement_says_that_it_can_not_hold_the_rule():
    with pytest.raises(
        groundspan.EnforcementError, match=r'only be scored: "no promises" \(in plain words\)'
    ):
        groundspan.observe(lambda question: "", contract=CONTRACT, enforce=True)


@pytest.mark.parametrize(("grade", "share"), [(4, 1), (3, 0.75), (0, 0), (9, None), (None, None)])
def test_an_expected_answer_is_graded_and_fails_nothing(tmp_path, grade, share):
    messages = [
        {"role": "user", "content": "Six times seven?"},
        {"role": "assistant", "content": "Forty-two."},
    ]
    (tmp_path / "log.jsonl").write_text(json.dumps({"id": "a", "messages": messages, "expected": 42}))
    with model_server(says(correctness=grade)) as server:
        judge = groundspan.judge_tier(server.client(), cache=False, when="unverified")
        (result,) = groundspan.score(tmp_path / "log.jsonl", support=judge)
    assert "expected answer\n42" in log_of(server.bodies[0])
    assert (result.verdict, result.scores["answer_correctness"]) == ("pass", share)
