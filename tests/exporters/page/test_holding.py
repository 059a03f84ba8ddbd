"""Which runs a file holds, and what it counts. These need no browser."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

from groundspan_core.result import Result
from groundspan_exporters.page import report
from support.pages import report_of
from support.runs import Run

RUNS = st.lists(st.tuples(st.sampled_from(["pass", "fail", "unscored"]), st.none() | st.integers(0, 2**62)))


def blocks(page):
    return [
        json.loads(text)
        for text in re.findall(rb'<script type="application/json"[^>]*>(.*?)</script>', page, re.S)
    ]


@given(RUNS, st.integers(1, 8))
def test_the_most_urgent_are_held_and_all_are_counted(runs, most):
    results = [Result(run_id=str(n), verdict=v, start_ns=time) for n, (v, time) in enumerate(runs)]
    data, *held = blocks(report_of(*((None, result) for result in results), most_runs=most))
    results.sort(
        key=lambda result: (["fail", "unscored", "pass"].index(result.verdict), -(result.start_ns or 0))
    )
    wanted = [result.run_id for result in results[:most]]
    assert [row["run_id"] for row in data["rows"]] == [run["result"]["run_id"] for run in held] == wanted
    counted = [group["verdict"] for group in data["groups"] for _ in range(group["sums"]["runs"])]
    assert sorted(counted) == sorted(result.verdict for result in results)
    assert len({group["time_ns"] for group in data["groups"]}) <= 122


def test_the_size_is_bounded_and_a_giant_ousts_nothing(monkeypatch):
    monkeypatch.setattr(report, "MOST_BYTES", 30_000)
    giant = Run("x" * 40_000).build(), Result(run_id="giant", verdict="fail")
    others = [(Run("x" * 4_000).build(), Result(run_id=str(n), verdict="pass")) for n in range(9)]
    _, *held = blocks(report_of(*others, giant))
    assert [(run["result"]["run_id"], bool(run["trajectory"])) for run in held] == [
        ("giant", False),
        *((str(n), True) for n in range(3)),
    ]


def test_the_file_names_no_address_and_may_connect_nowhere():
    page = report_of((None, Result(run_id="r", verdict="pass")))
    assert b"default-src 'none'" in page
    assert not re.search(rb"https?:|connect-src|unsafe-", page)
