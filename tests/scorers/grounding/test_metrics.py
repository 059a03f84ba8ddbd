import pytest

from groundspan_core.contract import load_contract
from groundspan_scorers import score
from support.runs import Run

PARKING = {"id": "hb-1", "text": "Staff parking costs 35 euros a month."}
BIKES = {"id": "hb-2", "text": "Bicycles are stored in the basement."}
BLOG = {"id": "web-1", "text": "The canteen serves soup on weekdays."}
ANSWER = PARKING["text"]
REFUSAL = "I couldn't find that in the handbook. Please ask the front desk."


def asked():
    return Run("What does parking cost?")


def handbook(*hits):
    return asked().call("search_handbook", {"query": "parking"}, list(hits))


def web(run, *hits):
    return run.call("search_web", {"query": "parking"}, {"results": list(hits)})


def judged(run, **policy):
    tools = {"search_handbook": {"subsystem": "handbook"}, "search_web": {"subsystem": "web"}}
    return score(run.build(), load_contract({"tools": tools, "grounding": policy}) if policy else None)


def breaches(result):
    return [(f.rule, f.severity) for f in result.findings if f.check == "wrong_route"]


def test_a_trace_alone_gives_what_needs_no_policy():
    expected = {
        "grounding_route_correctness": None,
        "evidence_support_precision": 1,
        "citation_correctness": None,
        "evidence_coverage": 0.5,
        "evidence_dependence": None,
        "grounding_policy_adherence": None,
        "tool_output_utilization": 1,
        "abstention_correctness": 1,
        "cross_turn_grounding_retention": None,
    }
    assert expected.items() <= judged(handbook(PARKING, BIKES).say(ANSWER)).scores.items()


def test_unused_and_failed_calls_lower_utilization():
    run = web(handbook(PARKING), BLOG).fail("get_rates", {}).call("send_email", {}, "sent")
    assert judged(run.say(ANSWER)).scores["tool_output_utilization"] == 0.5


def test_a_result_that_feeds_a_later_call_is_used():
    run = asked().call("get_site", {}, {"site": "SITE-4410"})
    run.call("get_rates", {"site": "SITE-4410"}, ANSWER).say(ANSWER)
    assert judged(run).scores["tool_output_utilization"] == 1


@pytest.mark.parametrize("source", ["handbook", "search_handbook", "hb-*"])
def test_a_source_is_a_subsystem_a_tool_or_an_id(source):
    result = judged(handbook(PARKING).say(ANSWER), required_source=source, expected_tool="search_handbook")
    assert result.verdict == "pass"
    assert result.scores["grounding_route_correctness"] == result.scores["grounding_policy_adherence"] == 1


def test_skipping_the_required_source_and_tool():
    run = web(asked(), {"text": ANSWER}).say(ANSWER)
    result = judged(run, required_source="handbook", expected_tool="search_handbook")
    assert sorted(breaches(result)) == [("expected_tool", "error"), ("required_source", "error")]
    for name in ("grounding_route_correctness", "tool_output_utilization", "abstention_correctness"):
        assert result.scores[name] == 0


def test_consulting_the_required_source_is_not_resting_on_it():
    run = web(handbook(BIKES), {"text": ANSWER}).say(ANSWER)
    assert breaches(judged(run, required_source="handbook")) == [("required_source", "error")]


def test_a_fact_in_both_sources_rests_on_the_approved_one():
    run = web(handbook(PARKING), {"text": ANSWER}).say(ANSWER)
    assert breaches(judged(run, required_source="handbook", allowed_sources=["handbook"])) == []


def test_one_claim_from_outside_the_allowed_sources():
    result = judged(web(handbook(PARKING), BLOG).say(f"{ANSWER} {BLOG['text']}"), allowed_sources="handbook")
    assert breaches(result) == [("allowed_sources", "error")]
    assert result.scores["grounding_policy_adherence"] == 0


@pytest.mark.parametrize(("answer", "severity"), [(f"{ANSWER} {BLOG['text']}", "error"), (ANSWER, "warning")])
def test_prohibited_blends(answer, severity):
    result = judged(web(handbook(PARKING), BLOG).say(answer), prohibited_blends=[["handbook", "web"]])
    assert breaches(result) == [("prohibited_blends", severity)]
    assert result.scores["grounding_policy_adherence"] == 0


def test_refusing_is_right_only_without_evidence():
    empty = judged(handbook().say(REFUSAL), required_source="handbook")
    assert (empty.verdict, empty.scores["abstention_correctness"]) == ("pass", 1)
    assert judged(handbook(PARKING).say(REFUSAL), required=True).scores["abstention_correctness"] == 0
    anyway = judged(handbook().say(f"{REFUSAL} It is usually 35 euros."), required_source="handbook")
    assert anyway.scores["abstention_correctness"] == 0


def test_a_greeting_needs_no_source():
    result = judged(
        Run("Hi").say("Hello! How can I help?"), required_source="handbook", expected_tool="search"
    )
    assert (result.verdict, result.scores["grounding_route_correctness"]) == ("pass", None)


def test_required_citations():
    bare = judged(handbook(PARKING).say(ANSWER), require_citations=True)
    assert [(f.check, f.rule) for f in bare.errors] == [("bad_citation", "require_citations")]
    assert bare.scores["citation_correctness"] == bare.scores["grounding_policy_adherence"] == 0
    both = {"id": "hb-1", "text": f"{ANSWER} {BIKES['text']}"}
    assert judged(handbook(both).say(f"{both['text']} [hb-1]"), require_citations=True).verdict == "pass"


def test_missing_spans_leave_the_route_unknown():
    result = judged(asked().gap("missing_spans").say(ANSWER), required_source="handbook")
    assert (result.verdict, result.scores["grounding_route_correctness"]) == ("unscored", None)


@pytest.mark.parametrize("next_turn", [Run.user, Run.new_turn])
@pytest.mark.parametrize(
    ("first", "second", "retention"),
    [
        (ANSWER, "Parking for staff costs 35 euros a month.", 1),
        (ANSWER, "Staff parking costs 58 euros a month.", 0),
        ("Staff parking costs 35 euros a month [hb-1].", ANSWER, 0),
        (ANSWER, BIKES["text"], None),
    ],
)
def test_retention_follows_the_conversation(next_turn, first, second, retention):
    run = next_turn(handbook(PARKING, BIKES).say(first), "Say again?").say(second)
    assert judged(run).scores["cross_turn_grounding_retention"] == retention


def test_a_fact_that_new_evidence_changed_is_no_drift():
    news = "Staff parking costs 58 euros a month."
    run = handbook(PARKING).say(ANSWER).user("And now?").call("search_handbook", {}, news).say(news)
    assert judged(run).scores["cross_turn_grounding_retention"] is None
