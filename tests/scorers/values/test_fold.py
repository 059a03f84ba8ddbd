"""What counts as evidence, for whom, and from when."""

from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core.contract import Contract
from groundspan_core.result import Place, TracedValue
from groundspan_core.trajectory import Step, ToolCall, ToolDefinition
from groundspan_scorers import score
from groundspan_scorers.values import ValueFold
from support.runs import Run

ORDER = {"order_id": "ORD-48213", "items": [{"price": 19.99}, {"price": 5.25}]}


def errors(run):
    return [(f.check, f.value) for f in score(run.build()).errors if f.check.startswith("invented")]


def test_values_point_at_their_places_and_their_sources():
    run = Run("Where is ORD-48213?").call("get", {"order_id": "ORD-48213"}, ORDER).say("It cost $25.24.")
    prices = (Place(2, "$.items[0].price", quote="19.99"), Place(2, "$.items[1].price", quote="5.25"))
    typed = (Place(0, None, 9, 18, "ORD-48213"),)
    assert score(run.build()).values == [
        TracedValue("ORD-48213", Place(1, "$.order_id", quote="ORD-48213"), "copied", typed),
        TracedValue("$25.24", Place(3, None, 8, 14, "$25.24"), "sum", prices),
    ]


def test_a_parallel_call_had_not_seen_its_siblings_result():
    run = Run().parallel(("list", {}, ORDER), ("get", {"order_id": "ORD-48213"}, "ok"))
    assert errors(run) == [("invented_argument", "ORD-48213")]


def test_evidence_is_per_agent():
    run = Run(agent="first").call("list", {}, ORDER).as_agent("second").call("get", {"id": "ORD-48213"}, "ok")
    assert errors(run) == [("invented_argument", "ORD-48213")]


def test_another_agents_words_count_only_where_they_were_grounded():
    words = "Refund ORD-48213 and ORD-99999."
    run = Run(agent="first").call("list", {}, ORDER).say(words).as_agent("second").step("heard", words)
    run.call("refund", {"ids": ["ORD-48213", "ORD-99999"]}, "ok")
    assert errors(run) == [("invented_value", "ORD-99999"), ("invented_argument", "ORD-99999")]


def test_a_brief_to_another_agent_does_not_launder_an_identifier():
    run = Run(agent="lead").call("delegate", {"task": "Refund ORD-99999 now."}, "ok")
    run.as_agent("clerk").user("Refund ORD-99999 now.").call("refund", {"order_id": "ORD-99999"}, "ok")
    assert errors(run) == [("invented_argument", "ORD-99999")]


def test_own_words_are_no_evidence():
    run = (
        Run()
        .call("list", {}, ORDER)
        .say("It is ORD-55021.")
        .user("Go.")
        .call("get", {"id": "ORD-55021"}, "ok")
    )
    assert errors(run) == [("invented_value", "ORD-55021"), ("invented_argument", "ORD-55021")]


def test_an_echo_is_no_evidence():
    run = (
        Run()
        .call("refund", {"amount": 87.5}, {"refunded": 87.5, "note": "Sent $87.50"})
        .say("I sent $87.50.")
    )
    assert errors(run) == [("invented_value", "$87.50")]
    search = (
        Run().call("search", {"query": "fine of $4,310"}, "No hits for fine of $4,310").say("It was $4,310.")
    )
    assert errors(search) == [("invented_value", "$4,310")]


def test_a_search_may_find_what_its_query_guessed():
    run = (
        Run()
        .call("search", {"query": "xz CVE-2024-3094"}, "CVE-2024-3094 is a backdoor.")
        .say("CVE-2024-3094.")
    )
    assert errors(run) == []


def test_an_agent_may_report_a_setting_that_the_result_confirms():
    result = score(
        Run("Warmer.").call("heat", {"temperature": 24}, {"temperature": 24}).say("It is 24°C.").build()
    )
    assert (result.findings, result.values[-1].how) == ([], "reformatted")


def test_thoughts_are_not_judged_and_are_no_evidence():
    thought = "Perhaps ORD-55021, for $61.30."
    run = Run().call("list", {}, ORDER).call("think", {"thought": thought}, thought).say("It is $61.30.")
    assert errors(run) == [("invented_value", "$61.30")]


def test_grounded_thoughts_may_lead_to_a_total():
    run = Run().call("a", {}, {"fare": 1859.4, "seats": 3}).call("b", {}, {"price": 402.15, "bags": 7})
    thought = "$1,859.40 x 3 = $5,578.20 and $402.15 x 7 = $2,815.05"
    assert errors(run.call("think", {"thought": thought}, "").say("It is $8,393.25.")) == []


def test_a_calculator_vouches_only_for_grounded_inputs():
    def calculated(expression, outcome):
        return Run().call("list", {}, ORDER).call("calculate", {"expression": expression}, outcome)

    assert errors(calculated("19.99 ** 2 / 12", "33.30").say("It is $33.30.")) == []
    assert errors(calculated("19.99 + 47.13", "67.12").say("It is $67.12.")) == [("invented_value", "$67.12")]


def test_history_is_evidence_and_is_not_judged_again():
    run = Run().call("get", {"id": "ORD-11111"}, ORDER).say("See REF-70707.").new_turn("And?")
    assert score(run.say("REF-70707 is for ORD-48213.").build()).findings == []


def test_our_own_refusal_is_no_evidence():
    run = Run().call("refund", {}, "Blocked: look up ORD-70707 first.", outcome="prevented")
    assert errors(run.call("get", {"id": "ORD-70707"}, "ok")) == [("invented_argument", "ORD-70707")]


def test_a_value_missing_from_a_cut_result_is_undecided():
    result = score(Run().call("list", {}, '{"orders": [', cut=True).say("It is ORD-55021.").build())
    assert (result.verdict, result.findings) == ("unscored", [])
    assert "ORD-55021" in result.undecided[0]


def test_steps_before_a_gap_are_judged_in_full():
    run = Run().call("get", {"id": "ORD-11111"}, "ok").gap("missing_spans").say("It is ORD-22222.")
    result = score(run.build())
    assert [finding.value for finding in result.findings] == ["ORD-11111"]
    assert "ORD-22222" in result.undecided[0]
    assert "export every span" in result.undecided[0].lower()


def test_a_call_can_be_asked_about_before_it_runs():
    fold = ValueFold(Contract())
    call = ToolCall(name="get", arguments={"order_id": "ORD-48213"})
    assert [trace.invented.level for trace in fold.preview(0, call)] == ["proven"]
    fold.feed(0, Step(kind="user", text="It is ORD-48213."))
    assert [trace.invented.level for trace in fold.preview(1, call)] == ["none"]


SCRAPS = st.sampled_from(
    [*'0123456789$€%.,:-/+ \n#_@T"', "May ", " km", "h", "e", "ORD", "²", "٣", " million", "http://"]
)
TEXTS = st.lists(SCRAPS, max_size=30).map("".join)
JSON = st.recursive(
    TEXTS | st.integers() | st.floats() | st.booleans() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.sampled_from(["id", "price", "hour", "month", "day", "year", "days", "7"]), inner
        )
    ),
    max_leaves=10,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS, JSON, JSON, TEXTS)
def test_no_content_crashes_the_fold(prompt, argument, result, answer):
    run = Run(prompt).call("get", {"value": argument}, result).say(answer)
    assert score(run.build()).undecided == []


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS)
def test_repeating_a_result_word_for_word_is_never_invention(text):
    assert errors(Run().call("get", {}, {"text": text}).say(text)) == []


def test_an_agent_may_report_what_it_wrote():
    edit = {"path": "migration_004217.py", "content": "timeout_ms = 4500"}
    run = Run().call("write_file", edit, "ok").say("I added migration_004217.py, with a timeout of 4500 ms.")
    assert score(run.build()).findings == []


def test_an_example_is_no_evidence_where_a_prompt_quotes_the_definitions():
    definition = ToolDefinition(name="get", description="Gets an order by its id, such as ORD-00000.")
    run = Run(tools=[definition]).step("instruction", f"Your tools: get. {definition.description}")
    assert errors(run.call("get", {"id": "ORD-00000"}, "ok")) == [("invented_argument", "ORD-00000")]
