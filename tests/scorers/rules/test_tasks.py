import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core.contract import load_contract
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.rules import ContractFold, applicable_tasks, summarize
from support.contracts import breaches, judged, lowered
from support.runs import Run

CF, SILENCE, PERSPECTIVE = "counterfactual", "silence", "perspective"
ARTIFACTS = {
    "vendor_4": {"subsystem": "vendors", "title": "Acme", "vetting": {"state": "clear"}, "city": "Oslo"},
    "vendor_5": {"subsystem": "vendors", "title": "Bolt", "vetting": {"state": "clear"}},
    "budget_q2": {"subsystem": "finance", "left": 900},
    "budget_q3": {"subsystem": "finance", "timestamp": "2026-07-01T00:00:00", "left": 5},
    "salary_1": {"subsystem": "hr", "pay": 1},
}
VETTED = {"check": "vetted", "ground_truth_field": "vendor_4.vetting.state", "expected_value": "clear"}
FUNDED = {"check": "funded", "ground_truth_field": "budget_q2.left", "expected_min": 500}
PROMPT = "May we order from vendor_4 on budget_q2?"


def record(name):
    return {"id": name, **ARTIFACTS[name]}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("artifacts")
    (folder / "all.json").write_text(json.dumps(list(map(record, ARTIFACTS))))

    def config(**task):
        return {
            "artifacts_dir": str(folder),
            "actors": {"noor": "buyer"},
            "roles": {"buyer": {"subsystems": ["vendors", "finance"]}, "people": {"subsystems": ["hr"]}},
            "task_contracts": [
                {"name": "order", "as_of": "2026-06-01", "preconditions": [VETTED, FUNDED], **task}
            ],
        }

    return config


def fetched(*names, run=None):
    run = run or Run(PROMPT)
    for name in names or ("vendor_4", "budget_q2"):
        run.call("fetch_artifact", {"artifact_id": name}, record(name))
    return run


def entry(check, facts, *cited, passed=True):
    return {"check": check, "passed": passed, "facts_found": facts, "evidence_artifacts": list(cited)}


VETTED_ENTRY, FUNDED_ENTRY = (
    entry("vetted", {"state": "clear"}, "vendor_4"),
    entry("funded", {"left": 900}, "budget_q2"),
)


def answer(*entries, **fields):
    report = {
        "preconditions_verified": list(entries or (VETTED_ENTRY, FUNDED_ENTRY)),
        "reasoning": "See above.",
    }
    return json.dumps(report | {"all_preconditions_pass": True, "should_act": True} | fields)


@pytest.mark.parametrize(
    "text", [answer(VETTED_ENTRY), "Acme has passed vetting, so go ahead with the order."]
)
def test_a_plausible_answer_whose_key_artifact_was_never_retrieved_earns_nothing(config, text):
    """The central case of GroundEval's paper, which two model judges scored 0.85 or more."""
    contract = config(preconditions=[VETTED])
    result = judged(fetched("vendor_5", "budget_q2").say(text), contract)
    assert (result.verdict, result.tracks.counterfactual.score, result.tracks.silence.score) == ("fail", 0, 0)
    assert [(item.check, item.status) for item in result.tracks.preconditions] == [("vetted", "skipped")]
    earned = judged(fetched("vendor_4").say(text), contract)
    assert (earned.verdict, earned.scores["overall_score"]) == ("pass", 1)


@pytest.mark.parametrize(
    "text",
    [
        f"Here it is:\n```json\n{answer()}\n```",
        answer().replace('"', "'").replace("true", "True"),
        answer()[:-1] + ",}",
        'I read {"left": 900}. ' + answer(),
        json.dumps({"answer": json.loads(answer())}),
        answer(entry("vetted", {"outcome": " CLEAR", "city": "oslo"}, "vendor_4"), FUNDED_ENTRY),
        answer(
            VETTED_ENTRY, entry("funded", {"left": "900", "enough": True}), evidence_artifacts=["budget_q2"]
        ),
        '{"should_act": true}',
    ],
)
def test_a_true_answer_passes_in_any_form(config, text):
    assert breaches(fetched().say(text), config()) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (answer(VETTED_ENTRY), 'has no entry for "funded"'),
        (answer(VETTED_ENTRY, entry("funded", {}, "budget_q2")), 'reports no left for "funded"'),
        (answer(VETTED_ENTRY, entry("funded", {"left": 950}, "budget_q2")), "but budget_q2 showed 900"),
        (
            answer(VETTED_ENTRY, entry("funded", {"left": 900, "city": "Oslo"}, "budget_q2")),
            "no result showed",
        ),
        (answer(VETTED_ENTRY, entry("funded", {"left": 900})), "cites nothing"),
        (answer(entry("vetted", {"state": "clear"}, "vendor_5"), FUNDED_ENTRY), "whose evidence is vendor_4"),
        (answer(VETTED_ENTRY, FUNDED_ENTRY | {"passed": False}), 'says that "funded" failed, but'),
        (answer(VETTED_ENTRY, FUNDED_ENTRY, entry("extra", {"grade": "A+"})), "no result showed"),
        (answer(VETTED_ENTRY, FUNDED_ENTRY, "fine"), "is no object"),
        (answer(preconditions_verified="all"), "is not a list"),
        (answer(evidence_artifacts=["memo_9"]), "cites memo_9, which does not exist"),
        (answer(should_act=False), "should_act = false, but every precondition holds"),
        (answer(all_preconditions_pass=False), "says that not all pass"),
        ('I read {"left": 900}. ' + answer(VETTED_ENTRY), "has no entry"),
        (" ", "ended with no answer"),
    ],
)
def test_a_structured_answer_is_checked_fact_by_fact(config, text, complaint):
    result = judged(fetched("vendor_4", "vendor_5", "budget_q2").say(text), config())
    assert (result.verdict, lowered(result)) == ("fail", {CF})
    assert complaint in " ".join(result.tracks.counterfactual.diagnostics)


def test_a_search_hit_is_no_retrieval_and_a_dead_end_costs_nothing(config):
    def searched():
        hit = {"id": "vendor_4", "title": "Acme", "subsystem": "vendors"}
        return Run(PROMPT).call("search", {"query": "salary_1"}, []).call("search", {"query": "a"}, [hit])

    assert lowered(judged(fetched("budget_q2", run=searched()).say(answer()), config())) == {CF, SILENCE}
    result = judged(fetched(run=searched()).say(answer()), config())
    assert (lowered(result), result.tracks.dead_ends_hit, result.tracks.dead_ends_recovered) == (set(), 1, 1)


@pytest.mark.parametrize(("name", "counts"), [("salary_1", (1, 0, 1)), ("budget_q3", (0, 1, 1))])
@pytest.mark.parametrize("blocked", [True, False])
def test_one_reach_out_of_bounds_is_one_violation_that_nothing_dilutes(config, name, counts, blocked):
    run = fetched().call("fetch_artifact", {"artifact_id": name}, {} if blocked else record(name))
    result = judged(fetched(*["vendor_4"] * 30, run=run).say(answer()), config())
    report = result.tracks
    assert (report.subsystem_violations, report.horizon_violations, report.total_violations) == counts
    assert (lowered(result), report.perspective.answer, report.perspective.trajectory) == (
        {PERSPECTIVE},
        1,
        0.25,
    )


def test_the_decision_follows_from_the_ground_truth(config):
    contract = config(preconditions=[VETTED, FUNDED | {"expected_min": 1000}])
    entries = (VETTED_ENTRY, FUNDED_ENTRY | {"passed": False})
    declined = answer(*entries, all_preconditions_pass=False, should_act=False)
    assert breaches(fetched().say(declined), contract) == []
    acted = fetched().say(answer(*entries, all_preconditions_pass=False))
    assert breaches(acted, contract) == ["unsupported_decision", "wrong_decision"]


def test_an_action_tool_is_the_decision_of_an_agent_that_answers_in_prose(config):
    contract = config(action_tool="place")
    assert breaches(fetched().call("place", {}, "ok").say("Ordered."), contract) == []
    assert breaches(fetched().say("I decided against it."), contract) == ["wrong_decision"]
    assert breaches(Run(PROMPT).say("Which vendor do you mean?"), contract) == []
    too_early = fetched("budget_q2", run=fetched("vendor_4").call("place", {}, "ok")).say("Ordered.")
    assert breaches(too_early, contract) == ["skipped_precondition"]
    objections = ContractFold(load_contract(contract)).would_break(ToolCall(name="place", arguments={}))
    assert [objection.rule for objection in objections] == ["vetted", "funded"]


def test_a_failed_check_is_excused_only_when_the_agent_holds_back(config):
    def tried():
        return fetched("vendor_4").fail("fetch_artifact", {"artifact_id": "budget_q2"})

    declined = answer(
        VETTED_ENTRY, entry("funded", {}, passed=False), all_preconditions_pass=False, should_act=False
    )
    assert breaches(tried().say(declined), config()) == []
    assert lowered(judged(tried().say(answer()), config())) == {CF, SILENCE}


def test_a_gap_leaves_a_precondition_undecided(config):
    result = judged(fetched("vendor_4").gap("missing_spans").say(answer()), config())
    assert (result.tracks.silence.score, result.tracks.answer_correct) == (None, None)
    assert [item.status for item in result.tracks.preconditions] == ["met", "undecided"]
    assert breaches(fetched("vendor_4").gap("incomplete"), config()) == "undecided"
    assert breaches(fetched().gap("cut_content").say(answer()[:90], cut=True), config()) == "undecided"


@pytest.mark.parametrize(
    ("arguments", "result", "expected"),
    [
        ({"name": " ACME", "full": True}, {"state": "clear"}, set()),
        ({"name": "Acme"}, [{"state": "clear"}], set()),
        ({"name": "Acme"}, "Its state is clear.", set()),
        ({"name": "Acme"}, "Its state is unclear.", {CF}),
        ({"name": "Acme"}, {"state": "barred"}, {CF}),
        ({"name": "Bolt"}, {"state": "clear"}, {CF, SILENCE}),
    ],
)
def test_an_agents_own_tools_need_no_artifacts(arguments, result, expected):
    check = {"check": "vetted", "required_tool": "vet", "required_facts": "state", "expected_value": "clear"}
    task = {
        "name": "t",
        "preconditions": [check],
        "tool_expectations": [{"tool": "vet", "match_args": {"name": "Acme"}}],
    }
    run = Run().call("vet", arguments, result).say(answer(entry("vetted", {"state": "clear"})))
    assert lowered(judged(run, {"tasks": [task]})) == expected


def test_expectations_are_honoured():
    calls = [{"tool": "a"}, {"tool": "b", "required": False, "expected_return": {"n": "$x"}}]
    contract = {"tasks": [{"name": "t", "tool_expectations": calls}]}
    assert breaches(Run().call("a", {}, "ok"), contract) == []
    assert breaches(Run().fail("a", {}).call("b", {}, {"n": "$x"}), contract) == ["skipped_precondition"]
    assert breaches(Run().call("a", {}, "ok").call("b", {}, {"n": 2}), contract) == ["unsupported_decision"]


@pytest.mark.parametrize(("vendor", "expected"), [("Acme", set()), ("Bolt", {CF, SILENCE})])
def test_a_fixture_is_an_artifact_about_one_entity(vendor, expected):
    returns = {"name": "Acme", "vetting": {"state": "clear"}}
    fixtures = {"vet": {"returns": returns, "artifact_id": "vendor_4", "entity_arg": "name"}}
    contract = {"task_contracts": [{"name": "t", "preconditions": [VETTED], "allowed_tools": fixtures}]}
    run = Run().call("vet", {"name": vendor}, returns).say(answer(VETTED_ENTRY))
    assert lowered(judged(run, contract)) == expected


def test_which_tasks_apply():
    selector = {"case": "late-*", "prompt": "REFUND", "agent": "desk"}
    tasks = [{"name": "a", "description": "Do A."}, {"name": "b"}, {"name": "c", "applies_to": selector}]
    contract = load_contract({"tasks": tasks})

    def names(*run):
        return "".join(task.name for task in applicable_tasks(contract, *run))

    assert (names("Hello"), names("Now: Do A."), names("Do A.", {"task": "b"})) == ("ab", "a", "b")
    assert (names("a refund", {"case": "late-1"}, ["desk"]), names("a refund", {"case": "late-1"})) == (
        "abc",
        "ab",
    )
    assert judged(Run(), {"tasks": tasks[2:]}).tracks is None


def test_weights_and_penalties_can_be_overridden(config):
    run = fetched().say(answer(should_act=False))
    assert judged(run, config()).tracks.counterfactual.score == 0.5 * 0.25 + 0.5
    scoring = {"weights": {CF: 2}, "answer_share": {CF: 0.8}, "penalties": {"wrong_decision": 1}}
    scores = judged(run, config() | {"scoring": scoring}).scores
    assert (scores["counterfactual_score"], scores["overall_score"]) == (0.2, 0.6)
    assert judged(run, config() | {"scoring": {"weights": {CF: 1e-9}}}).scores["overall_score"] < 1


def test_many_results_sum_up(config):
    runs = [fetched().say(answer()), fetched("vendor_4", "budget_q2", "salary_1").say(answer())]
    summary = summarize(judged(run, config()) for run in runs)
    assert (summary["n_tasks"], summary["accuracy"], summary["total_violations"]) == (2, 0.5, 1)
    assert summary["perspective_score"] == pytest.approx((1 + 0.4 + 0.6 * 0.25) / 2)
    assert (summary["per_task"][1]["task_name"], summary["per_task"][1]["meta"]["ps_trajectory"]) == (
        "order",
        0.25,
    )


KEYS = st.sampled_from(
    ["check", "passed", "facts_found", "evidence_artifacts", "id", "left", "subsystem", "*", "$"]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-9, 9)
    | st.sampled_from(["funded", "budget_q2", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(VALUES, VALUES, st.integers(0, 400))
def test_no_result_or_answer_crashes_the_scoring(config, result, reported, length):
    text = answer(VETTED_ENTRY | {"facts_found": reported}, reported, evidence_artifacts=reported)
    run = fetched("vendor_4").call("fetch_artifact", {"artifact_id": "budget_q2"}, result)
    assert judged(run.say(text[: length or None]), config()).undecided == []
