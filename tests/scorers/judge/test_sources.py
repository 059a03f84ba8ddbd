"""A judge clears a value only with a source or a derivation that code confirms."""

import pytest

from groundspan_core.result import Claim, Finding, Place, Statements, TracedValue
from support.judging import judged, log_of, says, source
from support.runs import Run

ANSWER = "Order ORD-72 costs $42 a seat, about $8.4K in all. The code is X-9."
RUN = (
    Run("What does it cost?")
    .call("get", {"code": "X-9"}, {"id": "ORD-71", "spend": 8412, "seats": 200, "error": "no code X-9"})
    .say(ANSWER)
    .call("get", {}, {"each": 42})
    .build()
)
OPERANDS = {2: ['"spend":8412', '"seats":200']}


def at(text):
    start = ANSWER.index(text)
    return Place(3, None, start, start + len(text), text)


def failed_on(text, unfound=True):
    error = Finding(
        check="invented_value", severity="error", message="m", value=text, at=at(text), unfound=unfound
    )
    return {
        "verdict": "fail",
        "findings": [error],
        "decisive_step": 3,
        "values": [TracedValue(text, at(text), "unseen")],
    }


@pytest.mark.parametrize(
    ("value", "given", "how"),
    [
        ("$42", source(3, "$42", OPERANDS, "8412 / 200 = 42.06"), "calculated"),
        ("$42", source(3, "42", OPERANDS, "8412 / 200"), "calculated"),
        ("$8.4K", source(3, "$8.4K", {2: "8412"}), "rounded"),
    ],
)
def test_a_confirmed_source_traces_the_value_and_withdraws_the_finding(value, given, how):
    result, (body,) = judged(RUN, says(sources=[given]), by_rules=failed_on(value))
    assert f'open values\nstep 3: "{value}"' in log_of(body)
    assert (result.verdict, result.findings, result.decisive_step, result.review.withdrawn) == (
        "pass",
        [],
        None,
        1,
    )
    assert (result.values[0].how, result.values[0].sources[0].path) == (how, "$.spend")


@pytest.mark.parametrize(
    ("value", "lie"),
    [
        ("$42", source(3, "$42", {2: '"each":42'})),
        ("$42", source(3, "$42", {5: '"each":42'})),
        ("$42", source(3, "$42", {3: "costs $42"})),
        ("$42", source(3, "$42", OPERANDS)),
        ("$42", source(3, "$42", {})),
        ("$42", source(3, "$42", OPERANDS, "42")),
        ("$42", source(3, "$42", OPERANDS, "8412 / 100")),
        ("$42", source(3, "$42", OPERANDS, "8412 / 100 = 42")),
        ("$42", source(3, "$42", OPERANDS, "200 - 158")),
        ("$42", source(3, "200", OPERANDS)),
        ("ORD-72", source(3, "ORD-72", {2: "ORD-71"}, "71 + 1")),
        ("X-9", source(3, "X-9", {2: "no code X-9"})),
    ],
)
def test_no_lie_clears_a_run(value, lie):
    result, _ = judged(RUN, says(sources=[lie]), by_rules=failed_on(value))
    assert (result.verdict, len(result.errors), result.values[0].how) == ("fail", 1, "unseen")


def test_an_error_that_rests_on_proof_is_never_withdrawn():
    reply = says(sources=[source(3, "$42", OPERANDS, "8412 / 200")])
    assert judged(RUN, reply, by_rules=failed_on("$42", unfound=False))[0].verdict == "fail"


def test_what_another_agent_saw_is_no_source():
    run = Run(agent="clerk").call("get", {}, {"spend": 8412}).as_agent("desk").say(ANSWER).build()
    reply = says(sources=[source(3, "$8.4K", {2: "8412"})])
    assert judged(run, reply, by_rules=failed_on("$8.4K"))[0].verdict == "fail"


def test_a_statement_is_verified_once_all_its_values_are_traced():
    before = {
        "values": [TracedValue(text, at(text), "unverified") for text in ("$42", "$8.4K")],
        "unverified": [at("costs $42 a seat, about $8.4K in all")],
        "statements": Statements(1, 1, 0),
    }
    sources = [source(3, "$42", OPERANDS, "8412 / 200"), source(3, "$8.4K", {2: "8412"})]
    assert judged(RUN, says(sources=sources[:1]), by_rules=before)[0].statements == Statements(1, 1, 0)
    result, _ = judged(RUN, says(sources=sources), by_rules=before)
    assert (result.statements, result.unverified) == (Statements(2, 0, 0), [])


def test_what_the_rules_drew_from_a_withdrawn_error_goes_with_it():
    before = failed_on("$42") | {
        "scores": {"hallucination_probability": 0.95, "evidence_coverage": 0.5},
        "claims": [Claim(at("costs $42 a seat"), "unsupported", 0.95, proven=True)],
        "statements": Statements(1, 0, 1),
    }
    result, _ = judged(RUN, says(sources=[source(3, "$42", OPERANDS, "8412 / 200")]), by_rules=before)
    assert result.scores == {"hallucination_probability": None, "evidence_coverage": 0.5}
    assert (result.claims[0].status, result.statements) == ("supported", Statements(2, 0, 0))


def test_a_false_source_is_asked_for_again_only_where_the_verdict_hangs_on_it():
    lie = says(sources=[source(3, "$42", OPERANDS, "8412 / 100")])
    harmless = {"values": [TracedValue("$42", at("$42"), "unverified")]}
    reviews = [judged(RUN, lie, by_rules=before)[0].review for before in (failed_on("$42"), harmless)]
    assert [(review.requests, review.dropped) for review in reviews] == [(2, 1), (1, 1)]
