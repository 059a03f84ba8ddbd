import random
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw

from groundspan.pipeline.grouping import group_records
from groundspan_core.errors import GroundspanError
from groundspan_core.span import LogRecord, PlainRun, Span, UndecodedSpan
from support.records import grouped, nested, plain_runs, records, refuse, spans


@given(records)
def test_a_record_comes_back_as_it_went_in(record):
    assert grouped([record], memory=0) == [ascii([record])]


@given(st.lists(spans | plain_runs, max_size=6), st.randoms(), st.sampled_from([0, 600]))
def test_order_repeats_and_spilling_change_nothing(given_records, shuffler, memory):
    twice = given_records * 2
    shuffler.shuffle(twice)
    assert grouped(twice, memory=memory) == grouped(given_records)


def test_scattered_traces_are_whole_after_many_spills():
    ordered = [Span(f"{trace:04}", str(span), start_ns=span) for trace in range(700) for span in range(4)]
    scattered = random.Random(0).sample(ordered, len(ordered))
    groups = list(group_records(scattered, refuse, memory=200_000))
    assert len(groups) == 700
    assert [span for group in groups for span in group.records] == ordered


@pytest.mark.parametrize("memory", [0, 10**6])
def test_logs_of_one_instant_keep_their_order(memory):
    first, second = LogRecord("t", "s", 5, body="z"), LogRecord("t", "s", 5, body="a")
    groups = list(group_records([first, Span("u", "s"), second, first], refuse, memory))
    assert groups[0].records == [first, second]


def test_different_runs_with_one_id_stay_apart_from_each_other_and_from_a_trace():
    given_records = [PlainRun("1", {"n": 1}), Span("1", "s"), PlainRun("1", {"n": 2})]
    groups = list(group_records(given_records, refuse))
    assert [len(group.records) for group in groups] == [1, 1, 1]
    assert len({group.digest for group in groups}) == 3


def test_a_late_span_changes_the_digest_and_a_repeat_does_not():
    def digest(*span_ids):
        [group] = group_records([Span("t", span_id) for span_id in span_ids], refuse)
        return group.digest

    assert digest("a", "b") == digest("b", "a", "b") != digest("a")


def test_bottomless_nesting_costs_one_run():
    errors = []
    groups = group_records([PlainRun("deep", {"x": nested(20_000)}), PlainRun("fine", {})], errors.append)
    assert [group.id for group in groups] == ["fine"]
    assert list(map(str, errors)) == ["run deep: a value is nested too deeply"]


def test_no_room_to_spill_names_the_setting(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(GroundspanError, match="TMPDIR"):
        grouped([Span("t", "s")], memory=0)


def test_undecoded_spans_are_grouped_with_the_others_and_a_damaged_one_costs_its_trace():
    errors = []
    plain = Span("t", "a", attributes={"n": [1.5, "x"]})
    undecoded = [UndecodedSpan("t", "a", attributes=Raw('{"n": [1.5, "x"]}')), UndecodedSpan("t", "b")]
    damaged = UndecodedSpan("u", "a", attributes=Raw("{"))
    [group] = group_records([plain, *undecoded, damaged], errors.append)
    assert group.records == [plain, Span("t", "b")]
    assert [str(error).split(": ")[:2] for error in errors] == [["trace u", "a stored record is damaged"]]
