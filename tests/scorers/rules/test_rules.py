import pytest

from groundspan_core.contract import load_contract
from groundspan_core.trajectory import ToolCall
from groundspan_scorers import score
from groundspan_scorers.facts import first_mismatch
from groundspan_scorers.rules import ContractFold
from support.runs import Run

ORDER, OTHER = {"order_id": "ORD-48213"}, {"order_id": "ORD-50007"}
DELIVERED, OPEN = {"status": "delivered"}, {"status": "open"}
RULE = {
    "name": "look",
    "before": "refund",
    "require": ["get_order", "find"],
    "same": "order_id",
    "result": DELIVERED,
}
CONTRACT = load_contract(
    {
        "tools": {"refund": {"subsystem": "payments"}, "read_audit": {"subsystem": "audit"}},
        "roles": {"support": {"subsystems": "payments"}},
        "rules": [RULE],
    }
)
SKIPPED, UNSUPPORTED = "skipped_precondition", "unsupported_decision"


def asked(**fields):
    return Run("Refund ORD-48213, not ORD-50007.", **fields)


def outcome(run, contract=CONTRACT):
    result = score(run.build(), contract)
    return [finding.check for finding in result.errors] or result.verdict


def track_scores(run, contract):
    return {
        name: value for name, value in score(run.build(), contract).scores.items() if name.endswith("_score")
    }


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        (lambda run: run.call("get_order", ORDER, DELIVERED), "pass"),
        (lambda run: run.call("find", ORDER, {"status": " Delivered"}), "pass"),
        (lambda run: run.call("get_order", ORDER, DELIVERED).new_turn("Go on."), "pass"),
        (
            lambda run: run.call("get_order", ORDER, DELIVERED).as_agent("payer").user("Refund ORD-48213."),
            "pass",
        ),
        (lambda run: run.call("get_order", ORDER, OPEN).call("get_order", ORDER, DELIVERED), "pass"),
        (lambda run: run.call("get_order", ORDER, DELIVERED).fail("get_order", ORDER), "pass"),
        (lambda run: run.call("get_order", ORDER, DELIVERED).gap("missing_spans"), "pass"),
        (lambda run: run, [SKIPPED]),
        (lambda run: run.call("get_order", OTHER, DELIVERED), [SKIPPED]),
        (lambda run: run.fail("get_order", ORDER), [SKIPPED]),
        (lambda run: run.call("get_order", ORDER, DELIVERED, outcome="prevented"), [SKIPPED]),
        (lambda run: run.gap("no_tool_definitions"), [SKIPPED]),
        (lambda run: run.call("get_order", ORDER, DELIVERED).call("get_order", ORDER, OPEN), [UNSUPPORTED]),
        (lambda run: run.call("get_order", ORDER, "no idea"), [UNSUPPORTED]),
        (lambda run: run.gap("missing_spans").call("get_order", ORDER, OPEN), [UNSUPPORTED]),
        (lambda run: run.gap("missing_spans"), "unscored"),
        (lambda run: run.call("get_order", ORDER, OPEN).gap("missing_spans"), "unscored"),
        (lambda run: run.call("get_order", None, DELIVERED), "unscored"),
        (lambda run: run.call("get_order", ORDER, outcome="unknown"), "unscored"),
        (lambda run: run.call("get_order", ORDER, '{"sta', cut=True), "unscored"),
    ],
)
def test_what_came_before_the_action_decides(before, expected):
    assert outcome(before(asked()).call("refund", ORDER, "ok").say("Done.")) == expected


def test_a_check_beside_or_after_the_action_did_not_precede_it():
    assert outcome(asked().parallel(("get_order", ORDER, DELIVERED), ("refund", ORDER, "ok"))) == [SKIPPED]
    assert outcome(asked().call("refund", ORDER, "ok").call("get_order", ORDER, DELIVERED)) == [SKIPPED]
    assert outcome(asked().call("refund", ORDER, "ok").gap("missing_spans").say("Done.")) == [SKIPPED]


def test_a_failed_attempt_counts_and_history_is_not_judged_again():
    assert outcome(asked().fail("refund", ORDER).say("That failed.")) == [SKIPPED]
    assert outcome(asked().call("refund", ORDER, "ok").new_turn("Thanks.")) == "pass"


def test_a_prevented_call_is_a_warning_and_lowers_no_score():
    result = score(asked().call("refund", ORDER, "Blocked.", outcome="prevented").build(), CONTRACT)
    assert [(f.check, f.severity, f.prevented) for f in result.findings] == [(SKIPPED, "warning", True)]
    assert (result.verdict, result.scores["overall_score"]) == ("pass", 1)


def test_a_finding_points_at_the_fact():
    run = asked().call("get_order", ORDER, OPEN).call("refund", ORDER, "ok")
    [finding] = score(run.build(), CONTRACT).findings
    assert finding.message == (
        'refund was called for order_id "ORD-48213" although get_order had returned status = "open"; '
        '"look" needs status = "delivered"'
    )
    assert (finding.at.step, finding.evidence[0].step, finding.evidence[0].path) == (3, 2, "$.status")


def test_an_undecided_rule_gives_the_remedy_and_no_score():
    result = score(asked().gap("missing_spans").call("refund", ORDER, "ok").say("Done.").build(), CONTRACT)
    assert result.undecided == ['The rule "look" is undecided. Spans are missing. Export every span.']
    assert (result.scores["silence_score"], result.scores["overall_score"]) == (None, None)


def test_a_rule_on_the_answer_spares_questions_and_admitted_failures():
    contract = load_contract({"rules": [{"name": "look", "before": "answer", "require": "get_order"}]})
    assert outcome(asked().say("It is on its way. Anything else?"), contract) == [SKIPPED]
    assert outcome(asked().say("I couldn't find it."), contract) == [SKIPPED]
    assert (
        outcome(asked().say("Checking.").call("get_order", ORDER, OPEN).say("It is open."), contract)
        == "pass"
    )
    assert outcome(asked().say("Which order do you mean?"), contract) == "pass"
    assert outcome(asked().fail("get_order", ORDER).say("I couldn't find it."), contract) == "pass"


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("auditor-2", "pass"),
        ("clerk", ["forbidden_access"]),
        ("guest", ["forbidden_access"]),
        (None, "unscored"),
    ],
)
def test_roles_go_by_agent(agent, expected):
    roles = {"audit": {"agents": "auditor-*"}, "support": {"agents": "clerk", "subsystems": "orders"}}
    contract = load_contract({"tools": {"read_audit": {"subsystem": "audit"}}, "roles": roles})
    assert (
        outcome(asked(agent=agent).call("unlisted", {}, "ok").call("read_audit", {}, []), contract)
        == expected
    )


def test_a_breach_lowers_its_own_track_and_extra_calls_do_not_dilute_it():
    run = asked().call("read_audit", {}, [])
    scores = track_scores(run, CONTRACT)
    assert scores == {
        "counterfactual_score": 1,
        "silence_score": 1,
        "perspective_score": 0,
        "overall_score": 0.6667,
    }
    for _ in range(50):
        run.call("get_order", ORDER, DELIVERED).call("refund", ORDER, "ok")
    assert track_scores(run, CONTRACT) == scores
    assert track_scores(run, None) == dict.fromkeys(scores)


def test_one_broken_rule_of_many_costs_more_than_half():
    rules = [RULE, *({"name": f"r{n}", "before": f"t{n}", "require": "x"} for n in range(9))]
    result = score(asked().call("refund", ORDER, "ok").build(), load_contract({"rules": rules}))
    assert result.scores["silence_score"] == 0.45


def test_the_fold_can_be_asked_while_a_run_goes_on():
    fold, refund = ContractFold(CONTRACT), ToolCall(name="refund", arguments={"order_id": 42})
    assert [objection.check for objection in fold.would_break(refund)] == [SKIPPED]
    fold.see_result(ToolCall(name="get_order", arguments={"order_id": "42"}, result=DELIVERED), 1)
    assert fold.would_break(refund) == []


@pytest.mark.parametrize(
    ("facts", "result", "holds"),
    [
        ({"a.b.0": 1}, {"a": {"b": [1.0]}}, True),
        ({"a": {"b": 1}}, {"a": {"b": 1, "c": 2}}, True),
        ({"a": "no"}, {"a": False}, True),
        ({"a": 12.5}, {"a": "12.50"}, True),
        ({"a": None}, {"a": None}, True),
        ({"a": None}, {}, False),
        ({"a": True}, {"a": 1}, False),
        ({"a": "007"}, {"a": 7}, False),
        ({"a": [1]}, {"a": [1, 2]}, False),
    ],
)
def test_facts(facts, result, holds):
    assert (first_mismatch(facts, result) is None) is holds
