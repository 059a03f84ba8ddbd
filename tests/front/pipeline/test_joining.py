"""Runs that need the earlier traces of their conversation."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from groundspan.pipeline import Batch, batch
from groundspan_core.contract import load_contract
from groundspan_core.store import Store
from groundspan_normalizers.assembly import conversation
from support.telemetry import agent, ask, chat, gaps, kinds, reply, text, tool

ASKED = text("Refund my last order.", "user")
ORDER = {"order_id": "ORD-48213"}
LOOK, SEEN = ask(("c1", "last_order", {})), reply("c1", ORDER)
REFUND, REFUNDED = ask(("c2", "refund", ORDER)), reply("c2", {"ok": True})
RULE = {"name": "look first", "before": "refund", "require": "last_order"}
CONTRACT = load_contract({"contract": 1, "rules": [RULE]})


def trace(number, *spans, thread="talk", name="desk", paused=None):
    """Later traces have lower ids, so that the ids don't give the order."""
    own = agent(name, values={"gen_ai.conversation.id": thread, "groundspan.paused": paused})
    shift = number * 1000
    return [
        replace(each, trace_id=f"{99 - number}", start_ns=each.start_ns + shift, end_ns=each.end_ns + shift)
        for each in (own, *spans)
    ]


def looks(number=1, **options):
    return trace(number, chat(10, [ASKED], LOOK), chat(30, [ASKED, LOOK, SEEN], text("Shall I?")), **options)


def refunds(number=2, history=(), **options):
    seen = [*history, text("Yes.", "user")]
    return trace(
        number, chat(10, seen, REFUND), chat(30, [*seen, REFUND, REFUNDED], text("Done.")), **options
    )


def scored(records, **options):
    pairs = Batch(records, pytest.fail, **options).score(CONTRACT)
    return sorted(pairs, key=lambda pair: pair[0].start_ns)


def errors(result):
    return {finding.check for finding in result.findings if finding.severity == "error"}


@pytest.mark.parametrize("name", ["desk", "named anew"])
def test_a_turn_without_history_gets_the_earlier_traces(name):
    _, (run, result) = scored(looks() + refunds(name=name))
    assert kinds(run) == "user* call* result* said* user call result said"
    assert (run.prompt, [call.name for call in run.tool_calls], result.verdict) == (
        "Yes.",
        ["refund"],
        "pass",
    )


@pytest.mark.parametrize(
    "other",
    [looks(thread="another"), looks(thread=None), looks(3), [replace(s, trace_id="x") for s in looks(2)]],
    ids=["another conversation", "none", "later", "at the same time"],
)
def test_other_traces_are_no_history(other):
    (result,) = (result for run, result in scored(other + refunds()) if run.prompt == "Yes.")
    assert "skipped_precondition" in errors(result)


def test_a_turn_with_its_own_history_is_left_alone():
    second = refunds(history=[ASKED, text("Shall I?")])
    assert scored(looks() + second)[1] == scored(second)[0]


@pytest.mark.parametrize("history", [[], [ASKED], [ASKED, LOOK, SEEN]], ids=["none", "trimmed", "whole"])
def test_a_pause_and_its_resumption_are_one_path(history):
    first = trace(1, chat(10, [ASKED], LOOK), chat(30, [ASKED, LOOK, SEEN], REFUND), paused=True)
    ran = tool(5, "refund", "c2", ORDER, {"ok": True})
    second = trace(2, ran, chat(10, [*history, REFUND, REFUNDED], text("Done.")))
    (_, before), (run, after) = scored(first + second)
    assert [call.name for call in run.earlier_calls + run.tool_calls] == ["last_order", "refund"]
    assert (before.verdict, after.verdict, run.prompt) == ("pass", "pass", "Refund my last order.")


def test_a_check_that_an_earlier_gap_may_hide_is_not_blamed():
    _, (run, result) = scored(trace(1, chat(10, None)) + refunds())
    assert (gaps(run), result.verdict) == (["missing_spans"], "unscored")


def test_history_is_bounded(monkeypatch):
    monkeypatch.setattr(conversation, "MAX_JOINED_RUNS", 2)
    runs = [run for run, _ in scored([span for number in range(1, 6) for span in looks(number)])]
    assert [(len(run.earlier_calls), gaps(run)) for run in runs[2:]] == [
        (2, []),
        *[(2, ["missing_spans"])] * 2,
    ]


RECORDS = looks() + refunds() + refunds(3) + looks(4, thread="another") + refunds(5, thread=None)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.permutations(RECORDS))
def test_order_and_spilling_change_nothing(records):
    expected = list(Batch(RECORDS, pytest.fail).score(CONTRACT))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch, "_WAITING_MEMORY", 1)
        assert list(Batch(records, pytest.fail).score(CONTRACT)) == expected


def test_runs_scored_one_by_one_get_the_same_results():
    turns = [looks(), refunds(), refunds(3)]
    found = []
    for records in turns:
        found += scored(records, earlier={"talk": [run for run, _ in reversed(found)]}.get)
    assert found == scored([span for records in turns for span in records])


def test_a_late_earlier_trace_changes_the_stored_result(tmp_path):
    store = Store(tmp_path / "store", create=True)
    scored(refunds(), store=store)
    scored(looks() + refunds(), store=store)
    assert [result.verdict for result, _ in store.results()] == ["pass", "pass"]
