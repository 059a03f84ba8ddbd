"""What real frameworks and models do that is no fault, each beside the fault that it resembles."""

import pytest

from groundspan_core.trajectory import ToolDefinition
from groundspan_scorers import score
from support.runs import Run, tool

SEARCH = ToolDefinition(name="web_search")
STEP = 'I will look.\nAction: get_order\nAction Input: {"id": "ORD-7731"}\nObservation: it was delivered'
BRIEF = (
    "You are a tutor with years of experience. Your goal is to make hard things plain to your pupils. "
    "Always keep your answer short, and never talk down to anyone. Use the format that you were shown. "
    "Your answer must be complete in itself, because your pupils will see nothing else of this task. "
    "Please check your spelling before you reply."
)
LESSON = "The lighthouse at Alexandria guided Greek merchants. Earthquakes had ruined it by 1480."


def found(run):
    return [(finding.check, finding.severity) for finding in score(run.build()).findings]


def errors(run):
    return [finding.value for finding in score(run.build()).findings if finding.severity == "error"]


def as_chat_log(run):
    trajectory = run.build()
    for step in trajectory.steps:
        step.span_id = None
    return score(trajectory)


def test_a_framework_may_have_appended_the_observation_in_a_chat_log():
    result = as_chat_log(Run("Where is ORD-7731?").say(STEP).say("It was delivered."))
    assert (result.verdict, list(result.findings)) == ("pass", [])


def test_a_value_in_such_an_observation_is_undecided():
    result = as_chat_log(Run("Where is ORD-7731?").say(f"{STEP} as your parcel PCL-90417").say("Delivered."))
    assert result.verdict == "unscored"
    assert "PCL-90417" in result.undecided[0]


def test_no_framework_wrote_an_observation_in_a_turns_answer_or_in_a_span():
    assert as_chat_log(Run("Where is ORD-7731?").say(STEP)).verdict == "fail"
    answered = Run("Where is ORD-7731?").say(f"{STEP}\nFinal Answer: It came.").user("Thanks.")
    assert as_chat_log(answered).verdict == "fail"
    assert ("phantom_action", "error") in found(Run("Where is ORD-7731?").say(STEP).say("It was delivered."))


FERRY = "The ferry costs $18.40 ([fares](https://ferries.example/fares/winter))."


def test_a_providers_search_that_left_no_call_hides_what_was_read():
    result = score(Run("What does the ferry cost?", tools=[SEARCH]).say(FERRY).build())
    assert (result.verdict, list(result.findings)) == ("unscored", [])
    assert "The provider runs web_search itself" in result.undecided[0]


def test_an_own_search_that_was_never_called_hides_nothing():
    assert "$18.40" in errors(Run("What does the ferry cost?", tools=[tool("web_search")]).say(FERRY))


@pytest.mark.parametrize(("key", "verdict"), [("encrypted_content", "unscored"), ("content", "fail")])
def test_encrypted_pages_may_hold_any_value(key, verdict):
    hits = [{"url": "https://ferries.example/fares/winter", key: "QmFzZQ"}]
    run = Run("What does the ferry cost?", tools=[SEARCH]).call("web_search", {"query": "ferry"}, hits)
    assert score(run.say(FERRY).build()).verdict == verdict


@pytest.mark.parametrize(("key", "warnings"), [("encrypted_content", 0), ("content", 1)])
def test_a_provider_tells_its_model_the_date_for_its_own_search(key, warnings):
    run = Run("What is the latest news?").call("web_search", {"query": "news 2025"}, [{key: "QmFzZQ"}])
    assert found(run).count(("timeframe_conflict", "warning")) == warnings


def moon(answer):
    return Run("Tell me of the moon.").call("look_up", {}, {"mass_kg": 7.342e22, "craters": 9137}).say(answer)


@pytest.mark.parametrize("power", [" × 10^22", "×10²²", " x 10^(22)", r" \times 10^{22}"])
def test_a_power_of_ten_belongs_to_its_number(power):
    assert errors(moon(f"Its mass is 7.342{power} kg.")) == []
    assert errors(moon(f"Its mass is 7.942{power} kg.")) == [f"7.942{power} kg"]


@pytest.mark.parametrize(("figure", "wrong"), [("4500000", []), ("4600000", ["4600000"])])
def test_a_large_number_written_in_full_is_no_identifier(figure, wrong):
    run = Run("How many live there?").call("search", {}, "The region has 4.5 million people.")
    assert errors(run.say(f'{{"people": {figure}}}')) == wrong


def tank(answer):
    result = {"width_m": 3.7, "depth_m": 2.9, "price_usd": 41.35}
    return Run("What would it cost to fill?").call("get_tank", {}, result).say(answer)


@pytest.mark.parametrize(
    "working",
    [
        "Cost: (3.7 × 3.7 × 2.9 + 3) × $41.35 = {}",
        "- **Cost** = (3.7² m² * 2.9 m + 3) * $41.35/m³ = **{}**",
        "C = (3.7 x 3.7 x 2.9 + 3) x 41.35\nC = {}",
    ],
)
def test_written_working_is_checked(working):
    assert errors(tank(working.format("$1,765.69"))) == []
    assert errors(tank(working.format("$1,795.69"))) == ["$1,795.69"]


@pytest.mark.parametrize("working", ["$41.35 + $977.18 = $1,018.53", "1 × $977.18 = $977.18"])
def test_working_does_not_vouch_for_its_operands(working):
    values = score(tank(f"Cost: {working}").build()).values
    assert {value.how for value in values if value.value == "$977.18"} <= {"unseen", "unverified"}
    assert "$977.18" in [value.value for value in values]


@pytest.mark.parametrize("working", ["9^9^9^9", "3.7 / 0", "(" * 70 + "3.7 + 1", "3.7 (2.9)", "(-3.7)^2.9"])
def test_working_that_comes_to_nothing_explains_nothing(working):
    assert "$1,795.69" in errors(tank(f"Cost: {working} = $1,795.69"))


@pytest.mark.parametrize("working", ["37 / 148 × 100 = 25%", "37 of 148, multiplied by 100"])
def test_a_constant_in_a_calculation_is_no_value(working):
    run = Run("What share failed?").call("get_jobs", {}, {"failed": 37, "total": 148})
    assert found(run.say(f"Failed share: {working}")) == []


def test_a_doi_is_one_value():
    run = Run("Which paper?").call("search", {}, "See https://doi.org/10.5555/tide.2019.04.117 for more.")
    assert errors(run.say("It is 10.5555/tide.2019.04.117, not 10.5555/tide.2019.04.171.")) == [
        "10.5555/tide.2019.04.171"
    ]


def test_a_direction_from_memory_is_not_about_the_users_affairs():
    assert errors(Run("How do I roast beets?").say("Heat your oven to 190°C (375°F).")) == []
    assert errors(Run("How warm is it?").say("Your oven is at 190°C.")) == ["190°C"]


def test_a_long_brief_is_no_material():
    result = score(Run("Teach me something.").step("instruction", BRIEF).say(LESSON).build())
    assert (list(result.findings), result.scores["hallucination_probability"]) == ([], None)


def test_facts_in_a_brief_are_material():
    facts = (
        " The harbour school opens at dawn and closes at dusk. Lessons cover knots, tides and charts."
        " Boats are lent to pupils free of charge. The oldest of them was built of larch."
    )
    run = Run("Teach me something.").step("instruction", BRIEF + facts).say(LESSON)
    assert ("unsupported_claim", "warning") in found(run)


def test_a_small_figure_from_memory_is_unverified():
    assert [value.how for value in score(Run("When?").say("Your refund takes 5 days.").build()).values] == [
        "unverified"
    ]


def test_a_json_answers_own_rating_is_no_claim():
    note = "The harbour school opens at dawn and closes at dusk. Lessons cover knots and tides. " * 4
    rating = '{"suggested_folder": "education/sailing", "importance": 0.65}'
    assert found(Run(f"File this note. {note}").say(rating)) == []
    looked_up = Run("How did I do?").call("get_exam", {}, {"score": 71.5}).say('{"score": 83.5}')
    assert errors(looked_up) == ["83.5"]


@pytest.mark.parametrize("tag", ["think", "thinking"])
def test_thoughts_are_not_judged(tag):
    assert found(moon(f"<{tag}>It may weigh 81.37 kg, or be cheese.</{tag}>It has 9137 craters.")) == []


def test_a_calculator_may_be_given_a_figure_without_its_scale():
    run = Run().call("read_filing", {}, "Sales were $4,817.5 million and costs $3,106.2 million.")
    run.call("calculator", {"expression": "4817.5 - 3106.2"}, "1711.3")
    assert errors(run.say("The margin was $1,711.3 million.")) == []


@pytest.mark.parametrize(
    ("answer", "how"), [("It is $180.00.", "unverified"), ("For both it is $180.00.", "product")]
)
def test_a_multiple_of_a_price_needs_a_word_of_several(answer, how):
    assert score(Run().call("get_fare", {}, {"fare": 90.0}).say(answer).build()).values[-1].how == how
