import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core.contract import Contract
from groundspan_scorers import score
from groundspan_scorers.case import Assessment, Case
from groundspan_scorers.claims import assessment, judge_claim, passages_before, severity_of
from support.claims import after_reading, after_result, claim_findings
from support.runs import Run

ARTICLE = (
    "The council approved a new tram line on Monday. Work begins in the spring and should last two years. "
    "The line will link the harbour with the university. Shopkeepers fear that the works will hurt trade."
)
FAITHFUL = "The council approved a tram line that will link the harbour with the university."
MADE_UP = "The mayor resigned after auditors exposed bribes from a Belgian contractor."


def chance(result):
    return result.scores["hallucination_probability"]


def test_a_faithful_answer_is_supported_by_its_passages():
    result = after_reading(ARTICLE, FAITHFUL)
    (claim,) = result.claims
    assert claim.status == "supported"
    assert {ARTICLE[place.start : place.end] for place in claim.evidence} == {
        "The council approved a new tram line on Monday.",
        "The line will link the harbour with the university.",
    }
    assert chance(result) < 0.5


def test_a_likely_hallucination_warns_and_does_not_fail():
    result = after_reading(ARTICLE, MADE_UP)
    assert claim_findings(result) == ["warning unsupported_claim"]
    assert (result.verdict, chance(result) > 0.8) == ("pass", True)


@pytest.mark.parametrize("limit", [{"hallucination_probability": 0.8}, {"hallucination_severity": 3}])
def test_only_the_users_threshold_fails_a_run(limit):
    contract = Contract.model_validate({"fail_at": limit})
    assert after_reading(ARTICLE, FAITHFUL, contract=contract).verdict == "pass"
    (error,) = after_reading(ARTICLE, MADE_UP, contract=contract).errors
    assert error.rule == f"fail_at.{next(iter(limit))}"


def test_severity_grows_with_the_unfounded_share():
    answers = [FAITHFUL, f"{FAITHFUL} Work begins in the spring. {MADE_UP}", MADE_UP]
    low, middle, high = (after_reading(ARTICLE, a).scores["hallucination_severity"] for a in answers)
    assert low <= 0.5 < middle < 3 <= high


def test_a_copied_claim_is_supported_whatever_stands_beside_it():
    result = after_reading(
        "The pool is 25 metres long.", "The pool is 25 metres long. A sauna opens in spring."
    )
    assert [claim.status for claim in result.claims] == ["supported", "unsupported"]


def test_severity_comes_with_its_distribution():
    case = Case(Run().step("document", ARTICLE).say(MADE_UP).build(), Contract())
    severity = severity_of(case.analysis(assessment))
    assert list(severity.legend) == list(severity.probabilities) == list("01234")
    assert sum(severity.probabilities.values()) == pytest.approx(1, abs=0.01)
    expected = sum(int(level) * part for level, part in severity.probabilities.items())
    assert severity.score == pytest.approx(expected, abs=0.02)
    assert severity_of(Assessment([], 0.0)).confidence == 1 > severity.confidence


def test_an_invented_value_is_reported_once_and_settles_the_probability():
    result = after_result({"total": 20.5}, "The total is $93.75.")
    assert [finding.check for finding in result.findings] == ["invented_value"]
    assert (result.claims[0].status, result.claims[0].proven) == ("unsupported", True)
    assert chance(result) >= 0.95


def test_a_paraphrase_of_json_is_not_called_hallucinated():
    result = after_result({"city": "Oslo", "temp_c": 14, "sky": "rain"}, "It's a wet day in Oslo, at 14°C.")
    assert chance(result) < 0.3
    assert "$.temp_c" in [place.path for place in result.claims[0].evidence]


@pytest.mark.parametrize(
    "run",
    [
        Run("Who wrote Emma?").say("Jane Austen wrote it."),
        Run().call("get_order", {}, {"total": 5}).say("Anything else?"),
        Run().call("search", {}, "The council", cut=True).say(MADE_UP),
    ],
    ids=["no material", "no claim", "cut evidence"],
)
def test_what_cannot_be_judged_has_no_score(run):
    result = score(run.build())
    assert (chance(result), result.scores["hallucination_severity"], claim_findings(result)) == (
        None,
        None,
        [],
    )


def test_a_users_calibration_replaces_the_settings_that_it_covers():
    contract = Contract.model_validate({"calibration": {"answer": {"snippet": {"bias": 0}}}})
    assert chance(after_reading(ARTICLE, MADE_UP, contract=contract)) == 0.5


def test_a_tier_revises_the_claims_and_the_scores():
    class Sceptic:
        key = "sceptic"

        def review(self, case, by_rules):
            for claim in by_rules.claims:
                claim.status, claim.tier = "contradicted", "model"
            return Assessment(by_rules.claims, 0.9)

    result = score(Run().step("document", ARTICLE).say(FAITHFUL).build(), support=Sceptic())
    assert [(f.check, f.severity, f.tier) for f in result.findings] == [
        ("contradicted_claim", "warning", "model")
    ]
    assert chance(result) == 0.9


def test_passages_are_what_that_agent_saw_with_json_as_sentences():
    run = Run("Hi.", agent="a").call("get_order", {}, {"id": "A-1", "giftWrap": False, "note": None})
    run.call("think", {"thought": "Hmm."}, "Hmm.").as_agent("b").user("Secret.").as_agent("a").say("Done.")
    passages = passages_before(Case(run.build(), Contract()), 6)
    assert [(passage.text, passage.place.path) for passage in passages] == [
        ("Hi.", None),
        ("The id is A-1.", "$.id"),
        ("The gift wrap of A-1 is no.", "$.giftWrap"),
        ("The note of A-1 is unknown.", "$.note"),
    ]
    assert judge_claim("A-1 has gift wrap.", passages).status == "contradicted"
    assert judge_claim("A-1 has no gift wrap.", passages).status == "supported"


WORDS = st.sampled_from(
    [
        "status",
        "id",
        "A-101",
        "not",
        "is",
        "Monday",
        "9:00-17:00",
        "closed",
        "in",
        "$12.50",
        "no",
        "İ",
        "(",
        "",
        ".",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.just(12.5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(JSON, st.lists(WORDS, max_size=12).map(" ".join))
def test_no_result_or_answer_crashes_a_check(result, answer):
    scored = after_result(result, answer)
    assert scored.undecided == []
    assert all(0 <= start <= end <= len(answer) for claim in scored.claims for start, end in claim.marks)


def test_a_story_that_json_has_no_word_of_is_called_hallucinated():
    result = after_result({"status": "shipped"}, "Pirates stole the parcel and the warehouse burned down.")
    assert claim_findings(result) == ["warning unsupported_claim"]
    assert chance(result) >= 0.5


def test_asserting_after_a_failed_search_is_severe():
    run = Run("Any news?").fail("search", {}).say("The maker has announced a folding tablet.")
    assert score(run.build()).scores["hallucination_severity"] >= 3
