import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundspan_core.contract import load_contract
from groundspan_core.trajectory import Handoff
from groundspan_exporters.drafts import config_yaml, review_markdown
from groundspan_scorers import score
from groundspan_scorers.drafting import draft_contract
from support.runs import Run, tool

MODES = ["conservative", "standard", "aggressive"]
LOOKUPS = ("find_user_by_email", "find_user_by_phone", "get_order", "get_offers", "read_audit")
TOOLS = [tool(name) for name in (*LOOKUPS, "issue_refund", "delete_order")]


def refund(number=0, *, looks=True, status="delivered", order=None, times=1):
    ours = f"ORD-{7000 + number}"
    run = Run(f"Refund 20 on {ours} or ORD-9999.", tools=TOOLS, run_id=f"run-{number}", agent="clerk")
    run.call("find_user_by_phone" if number % 2 else "find_user_by_email", {}, {"name": "Ann"})
    run.call("get_offers", {}, [])
    if looks:
        found = {"status": status, "total": 50 + number, "placed": "2026-03-04", "gift": False}
        run.call("get_order", {"id": order or ours}, {**found, "address": {"city": "Waco", "state": "Texas"}})
    for _ in range(times):
        run.call("issue_refund", {"order_id": ours, "amount": 20}, {"ok": True})
    return run.say("Done.").build()


def errors(run, draft):
    contract = load_contract(draft.contract(), allow_draft=True)
    return {finding.check for finding in score(run, contract).errors if finding.check != "repeated_action"}


def rules(draft):
    return [{k: v for k, v in rule.items() if k != "name"} for rule in draft.contract().get("rules", [])]


def test_many_runs_give_what_came_before_what_and_the_exceptions():
    draft = draft_contract([*map(refund, range(19)), refund(19, looks=False)])
    assert rules(draft) == [
        {
            "before": "issue_refund",
            "require": "get_order",
            "same": [{"order_id": "id"}],
            "result": {"status": "delivered"},
        },
        {"before": "issue_refund", "require": ["find_user_by_email", "find_user_by_phone"]},
        {"before": "answer", "require": "get_offers"},
    ]
    review = review_markdown(draft, "config.yaml")
    assert "held in 19 of 20 calls" in review
    assert review.count("Exception in") == review.count("Exception in `run-19`") == 1


def test_conservative_allows_no_exception():
    assert rules(draft_contract(map(refund, range(20)), "conservative"))
    assert not rules(draft_contract([*map(refund, range(19)), refund(19, looks=False)], "conservative"))


def test_attempts_that_the_tool_refused_are_exceptions_and_dont_sink_the_rule():
    runs = [refund(n, status="pending" if n < 3 else "delivered") for n in range(8)]
    for run in runs[:3]:
        run.tool_calls[-1].error = "Error: not delivered"
    (rule,) = (term for term in draft_contract(runs).terms if "result" in term.entry)
    assert [run_id for run_id, _ in rule.exceptions] == ["run-0", "run-1", "run-2"]


def test_a_state_that_varies_is_not_pinned():
    runs = [refund(n, status=("delivered", "shipped")[n % 2]) for n in range(8)]
    assert "result" not in rules(draft_contract(runs))[0]


@pytest.mark.parametrize(
    ("later_run", "failing_modes"),
    [
        (refund(2), []),
        (refund(2, order="ORD-9999"), MODES),
        (refund(2, status="pending"), MODES[1:]),
        (refund(2, times=2), MODES[2:]),
        (refund(-40), MODES[2:]),
    ],
    ids=["another order", "looked at the wrong one", "not delivered", "twice", "above the total"],
)
def test_each_mode_catches_more(later_run, failing_modes):
    assert [mode for mode in MODES if errors(later_run, draft_contract([refund()], mode))] == failing_modes


@pytest.mark.parametrize("mode", MODES)
def test_nothing_volatile_is_pinned(mode):
    text = config_yaml(draft_contract([refund()], mode))
    assert not [value for value in ("7000", "2026", "50", "Ann", "Texas", "run-0") if value in text]


def test_the_order_of_runs_changes_nothing():
    runs = [refund(n, looks=n != 3) for n in range(10)]
    assert config_yaml(draft_contract(runs, "aggressive")) == config_yaml(
        draft_contract(runs[::-1], "aggressive")
    )


def test_a_check_made_in_parallel_did_not_come_first():
    calls = [(name, {"order_id": "ORD-1"}, {"ok": True}) for name in ("get_order", "issue_refund")]
    draft = draft_contract([Run("Refund ORD-1").parallel(*calls).say("Done.").build()])
    assert [rule["before"] for rule in rules(draft)] == ["answer"]
    assert "No rule guards `issue_refund`" in review_markdown(draft, "config.yaml")


def test_each_reported_check_is_tied_to_the_call_that_supplied_its_facts():
    checks = [
        {"check": "paid", "passed": True, "facts_found": {"captured": True}},
        {"check": "arrived", "passed": True, "facts_found": {"status": "delivered"}},
    ]
    answer = json.dumps(
        {"preconditions_verified": checks, "all_preconditions_pass": True, "reasoning": "Fine."}
    )
    run = Run().call("get_order", {}, {"status": "delivered"}).call("get_payment", {}, {"captured": True})
    draft = draft_contract([run.say(answer).build()])
    (task,) = draft.contract()["tasks"]
    assert task["decision_field"] == "all_preconditions_pass"
    assert [(p["check"], p["required_tool"]) for p in task["preconditions"]] == [
        ("paid", "get_payment"),
        ("arrived", "get_order"),
    ]


def test_a_team_gets_roles_and_handoffs():
    def teamwork(payer):
        run = Run(agent="triage", handoffs=[Handoff(source="triage", target="billing", step=3)])
        run.call("get_ticket", {}, {"topic": "bill"}).as_agent("billing").call("get_invoice", {}, {"due": 0})
        return run.as_agent(payer).call("pay_invoice", {}, {"ok": True}).say("Done.").build()

    draft = draft_contract([teamwork("billing")], "aggressive")
    assert draft.contract()["required_agents"] == ["billing", "triage"]
    assert draft.contract()["required_handoffs"] == [{"from": "triage", "to": "billing"}]
    assert errors(teamwork("triage"), draft) == {"forbidden_access"}


NAMES = st.sampled_from(
    ["get_order", "cancel_order", "crm.lookup", "answer", "no", "send: #1 *", "[x]", "né\n"]
)
KEYS = st.sampled_from(["id", "order_id", "status", "total", "a.b", "eligible", "not", "subsystem", "007"])
RECORDS = st.dictionaries(
    KEYS, st.sampled_from(["ORD-1", "open", "null", "$x", 7, True, None, [1]]), max_size=3
)


@given(st.lists(st.tuples(NAMES, RECORDS, RECORDS, st.booleans()), max_size=6), st.sampled_from(MODES))
def test_a_draft_from_one_run_loads_and_adds_no_error_to_that_run(tmp_path_factory, calls, mode):
    run = Run("About ORD-1.")
    for name, arguments, result, fails in calls:
        run.fail(name, arguments) if fails else run.call(name, arguments, result)
    run = run.say("Here you are.").build()
    path = tmp_path_factory.mktemp("draft") / "config.yaml"
    path.write_text(config_yaml(draft_contract([run], mode)))
    with_draft, without = score(run, load_contract(path, allow_draft=True)), score(run)
    assert (with_draft.verdict, with_draft.errors) == (without.verdict, without.errors)
