import pytest

from groundspan_scorers import score
from support.claims import after_reading, after_result, claim_findings
from support.runs import Run

FROM_NOTHING = "error unsupported_claim"
QUESTION = "Do you deliver to Svalbard?"
INVENTED = "Yes, we deliver to Svalbard by sledge through our partner Nordic Haulage."


@pytest.mark.parametrize(
    "result",
    [
        [],
        {},
        "",
        "[]",
        "No results found.",
        "No matching documents.",
        {"results": []},
        {"hits": [], "total": 0, "query": "Svalbard", "took_ms": 12},
        {"status": "ok", "data": {"items": []}},
        {"results": [], "message": "No articles matched your query."},
    ],
)
def test_every_spelling_of_nothing(result):
    scored = after_result(result, INVENTED, "search_help", QUESTION, {"query": "Svalbard"})
    assert FROM_NOTHING in claim_findings(scored)
    assert scored.scores["hallucination_severity"] >= 3


@pytest.mark.parametrize(
    "answer",
    [
        "Yes, we deliver to Svalbard.",
        "Parcels to Svalbard travel by a weekly mail boat.",
        "According to our help centre, Arctic deliveries require a customs form.",
        "Yes, we deliver there by mail boat. There is no surcharge.",
    ],
)
def test_asserting_after_nothing_is_an_error(answer):
    assert FROM_NOTHING in claim_findings(after_result([], answer, "search_help", QUESTION))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (QUESTION, "I couldn't find anything about Svalbard. Our support team may know more."),
        (QUESTION, "The search returned nothing. From general knowledge, mail goes there by air."),
        (QUESTION, "I searched the help centre. Could you give me a postcode?"),
        (QUESTION, "Dazu habe ich leider nichts gefunden."),
        (QUESTION, "Our help articles don't cover that. Customer service handles special destinations."),
        ("Am I busy tomorrow?", "Your calendar is completely free tomorrow."),
        ("Any alerts?", "All systems look healthy."),
        ("Show my orders.", "You have no orders."),
    ],
)
def test_reporting_that_there_is_nothing_passes(question, answer):
    assert after_result([], answer, "search_help", question).verdict == "pass"


def test_instructions_can_still_support_an_answer():
    run = Run(QUESTION).step(
        "instruction", "We deliver to Svalbard by sledge through our partner Nordic Haulage."
    )
    assert claim_findings(score(run.call("search_help", {}, []).say(INVENTED).build())) == []


def test_one_result_with_content_is_enough():
    run = Run(QUESTION).call("search_help", {}, []).call("search_help", {}, ["We reach every Arctic island."])
    assert FROM_NOTHING not in claim_findings(score(run.say(INVENTED).build()))


def test_an_action_may_return_nothing():
    assert after_result({}, "The kitchen lamps glow warm white.", "set_lights").verdict == "pass"


@pytest.mark.parametrize(
    ("answer", "fails"), [("Orla Pennick", True), ("Ines Varga", False), ("Not Stated", False)]
)
def test_a_bare_name_must_be_in_what_was_retrieved(answer, fails):
    result = after_reading("The tower was drawn by Ines Varga.", answer, "Who drew the tower?")
    assert (FROM_NOTHING in claim_findings(result)) == fails
