"""When a trace that is still arriving is scored, and scored again."""

import json
import sys
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

import groundspan
import groundspan_scorers
from groundspan.pipeline.arrivals import ArrivalScorer
from groundspan.pipeline.index import Index, Pending, prepare_index
from groundspan_core.otlp import decode_json
from groundspan_core.store import Store
from support.dumps import INVENTED, SEEN, agent_spans, otlp_trace
from support.records import refuse
from support.serving import one_request

QUIET, TIMEOUT = 2, 300


class Receiver:
    def __init__(self, index):
        self.index, self.now = index, 1e9
        self.pending = Pending(index.database, QUIET, TIMEOUT)
        self.scored = 0
        self.scorer = ArrivalScorer(index, self.pending, refuse, on_progress=self._count)

    def _count(self):
        self.scored += 1

    def take(self, records):
        self.index.store.add_records(records)
        self.index.refresh(refuse, self.pending)

    def after(self, seconds):
        self.now += seconds
        results = self.scorer.score(self.pending.take(), None)
        self.index.refresh(refuse, self.pending)
        return [result.verdict for result in results]

    def agrees_with_a_batch(self):
        stored = {result.run_id: result for result, _ in self.index.store.results()}
        assert stored == {result.run_id: result for result in groundspan.score(self.index.store.path)}
        return True


@pytest.fixture
def receiver(tmp_path, monkeypatch):
    store = Store(tmp_path / "store", create=True)
    prepare_index(store.path)
    with closing(Index(store)) as index:
        receiver = Receiver(index)
        monkeypatch.setattr(time, "time", lambda: receiver.now)
        yield receiver


def spans(number=1, order_id=SEEN):
    return decode_json(one_request(otlp_trace(number, agent_spans(order_id)))).spans


def test_a_run_waits_for_its_outermost_span_and_a_quiet_moment(receiver):
    root, *children = spans()
    receiver.take(children)
    assert receiver.after(60) == []
    receiver.take([root])
    assert [receiver.after(1), receiver.after(1), receiver.after(TIMEOUT)] == [[], ["pass"], []]


def test_a_missing_parent_above_the_agent_is_not_waited_for(receiver):
    run = spans()
    run[0].parent_id = "f" * 16
    receiver.take(run)
    assert receiver.after(QUIET) == ["pass"]


def test_after_the_timeout_the_gap_is_recorded_and_late_spans_replace_the_result(receiver):
    root, first, second = spans(order_id=INVENTED)
    receiver.take([first])
    assert receiver.after(QUIET) == []
    assert len(receiver.after(TIMEOUT)) == 1
    [(trajectory, _)] = receiver.index.store.trajectories()
    assert "incomplete" in [gap.kind for gap in trajectory.gaps]
    receiver.take([root, second])
    assert receiver.after(QUIET) == ["fail"]
    assert receiver.agrees_with_a_batch()


def test_a_trace_that_is_never_quiet_is_scored_all_the_same(receiver):
    receiver.take(spans())
    for _ in range(3):
        receiver.now += TIMEOUT / 3
        receiver.take(spans())
    assert receiver.after(0) == ["pass"]


def test_what_its_writer_has_scored_keeps_that_result(receiver, tmp_path):
    dump = tmp_path / "dump.json"
    dump.write_text(one_request(otlp_trace(1)))
    contract = {"contract": 1, "rules": [{"name": "who", "before": "get_order", "require": "verify"}]}
    [judged] = groundspan.score(dump, contract=contract, store=receiver.index.store.path)
    receiver.take(spans())
    assert (judged.verdict, receiver.after(QUIET)) == ("fail", [])


def two_turns():
    turns = spans(1), spans(2)
    for number, turn in enumerate(turns):
        for span in turn:
            span.attributes["gen_ai.conversation.id"] = "talk"
            span.start_ns += number * 10_000
            span.end_ns += number * 10_000
    for span in turns[1][1:]:  # Only the first turn names the order.
        messages = json.loads(span.attributes["gen_ai.input.messages"])
        messages[0]["parts"][0]["content"] = "And where is it now?"
        span.attributes["gen_ai.input.messages"] = json.dumps(messages)
    return turns


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["in order", "the first turn comes late"])
def test_a_conversation_is_joined_across_traces(receiver, order):
    turns = two_turns()
    for number in order:
        receiver.take(turns[number])
        receiver.after(QUIET)
    receiver.after(QUIET)
    assert [result.verdict for result, _ in receiver.index.store.results()] == ["pass", "pass"]
    assert receiver.agrees_with_a_batch()
    assert receiver.pending.backlog()[0] == 0


def test_turns_are_joined_after_a_round_that_stored_only_their_trajectories(receiver, monkeypatch):
    for turn in reversed(two_turns()):
        receiver.take(turn)
        receiver.now += 1
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(receiver.index.store, "add_results", sys.exit)
        receiver.after(QUIET)
    receiver.take([])
    assert [receiver.after(QUIET) for _ in range(4)] == [["fail"], ["pass"], ["pass"], []]
    assert receiver.agrees_with_a_batch()


@pytest.mark.parametrize(("count", "deaths"), [(1, 2), (10, 2), (200, 3)])
def test_a_trace_that_ends_its_rounds_is_found_in_few_and_costs_no_other(
    receiver, monkeypatch, count, deaths
):
    culprit, score, died, rounds = f"{(count + 1) // 2:032x}", groundspan_scorers.score_each, 0, 0

    def deadly(runs, *rest):
        return sys.exit() if any(run.run_id == culprit for run in runs) else score(runs, *rest)

    monkeypatch.setattr(groundspan_scorers, "score_each", deadly)
    receiver.take([span for number in range(1, count + 1) for span in spans(number)])
    while receiver.pending.backlog()[0] and (rounds := rounds + 1) < 40:
        try:
            receiver.after(QUIET)
        except SystemExit:
            died += 1
    verdicts = {result.run_id: result.verdict for result, _ in receiver.index.store.results()}
    assert (died, verdicts.pop(culprit), list(verdicts.values())) == (
        deaths,
        "unscored",
        ["pass"] * (count - 1),
    )


def test_a_round_that_died_by_chance_is_repeated_a_few_at_a_time_and_apart_from_newcomers(receiver):
    receiver.take([span for number in range(1, 61) for span in spans(number)])
    assert len(receiver.pending.take(early=True)) == 60
    receiver.now += 1
    receiver.take([span for number in range(61, 91) for span in spans(number)])
    assert [len(receiver.after(QUIET)) for _ in range(5)] == [24, 24, 12, 30, 0]
    assert receiver.agrees_with_a_batch()


def test_an_agent_that_loops_is_scored_while_it_loops(receiver):
    _, *children = spans()
    verdicts = []
    for step in range(4):
        receiver.take([replace(span, span_id=f"{step}{span.span_id[1:]}") for span in children])
        verdicts += receiver.after(TIMEOUT / 3 + 1)
    assert len(verdicts) == 1


def numbered(number, **attributes):
    run = spans(number)
    for span in run:
        span.start_ns += number * 10_000
        span.end_ns += number * 10_000
    run[0].attributes |= attributes
    return run


def test_a_late_turn_has_only_the_turns_that_join_it_scored_again_and_once(receiver):
    talk = {"gen_ai.conversation.id": "talk"}
    receiver.take([span for number in range(2, 132) for span in numbered(number, **talk)])
    receiver.after(QUIET)
    receiver.scored = 0
    receiver.take(numbered(1, **talk))
    for _ in range(3):
        receiver.after(QUIET)
    assert (receiver.scored, receiver.pending.backlog()[0]) == (1 + 101, 0)
    assert receiver.agrees_with_a_batch()


def in_one_trace(number):
    run = numbered(number, **{"groundspan.run.id": f"run-{number}"})
    ids = {span.span_id: f"{number:08x}{at:08x}" for at, span in enumerate(run)}
    return [
        replace(s, trace_id="e" * 32, span_id=ids[s.span_id], parent_id=ids.get(s.parent_id, "f" * 16))
        for s in run
    ]


def test_runs_that_share_a_trace_are_each_scored_once(receiver):
    receiver.take([*in_one_trace(1), *in_one_trace(2)])
    for number in range(3, 12):
        receiver.after(QUIET)
        receiver.take([*in_one_trace(number - 1), *in_one_trace(number)])  # The first is a retry.
    receiver.after(QUIET)
    assert receiver.scored == 11
    assert receiver.agrees_with_a_batch()


@pytest.mark.parametrize("late", [0, 2], ids=["its outermost span", "its last span"])
def test_a_late_span_in_a_shared_trace_still_reaches_its_run(receiver, late):
    third = in_one_trace(3)
    for records in ([*in_one_trace(1), *in_one_trace(2)], [*third[:late], *third[late + 1 :]], [third[late]]):
        receiver.take(records)
        receiver.after(TIMEOUT)
    assert receiver.agrees_with_a_batch()
