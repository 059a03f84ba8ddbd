"""What is stored must stay readable, by groundspan and by the documented queries."""

import re
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from groundspan_core.result import Finding, Result
from groundspan_core.store import Store
from groundspan_core.store.files import arrow_schema
from groundspan_core.store.tables import TABLES
from groundspan_core.trajectory import ToolCall, Trajectory
from support.stored import PROVENANCE, RECORDS, RESULT, TRAJECTORY, fill

# Written by the first release. Never write it again.
FIRST_RELEASE = Path(__file__).with_name("format-1")
DOCS = Path(__file__).parents[3] / "docs" / "formats.md"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / ".groundspan", create=True)


@pytest.fixture
def queries(tmp_path, monkeypatch):
    """Runs the documented queries in order, and gives each one's rows."""
    monkeypatch.chdir(tmp_path)

    def run():
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            answers = []
            for query in re.findall(r"```sql\n(.*?)```", DOCS.read_text(), re.DOTALL):
                answers.append(database.execute(query).fetchall())
            return answers

    return run


@pytest.mark.parametrize("written_by", ["this release", "the first release"])
def test_every_table_reads_back(store, written_by):
    store = fill(store) if written_by == "this release" else Store(FIRST_RELEASE)
    assert list(store.records()) == RECORDS
    assert store.trajectories() == [(TRAJECTORY, PROVENANCE)]
    assert store.results() == [(RESULT, PROVENANCE)]


def leaves(name, kind):
    if pa.types.is_list(kind):
        return leaves(f"{name}[]", kind.value_type)
    if pa.types.is_struct(kind):
        return set().union(*(leaves(f"{name}.{field.name}", field.type) for field in kind))
    return {(name, (kind.key_type, kind.item_type) if pa.types.is_map(kind) else kind)}


@pytest.mark.parametrize("table", TABLES)
def test_no_column_is_removed_renamed_or_retyped(table):
    [path] = (FIRST_RELEASE / table).iterdir()
    then, now = pq.read_schema(path), arrow_schema(TABLES[table])
    assert leaves(table, pa.struct(then)) <= leaves(table, pa.struct(now))


def test_missing_fields_take_their_defaults_and_unknown_ones_are_passed_over(store):
    finding = {"check": "c", "severity": "error", "message": "m"}
    row = {"run_id": "r", "verdict": "fail", "findings": [{**finding, "later": 1}], "later": 2}
    row |= {"run_key": "k", "input_digest": "d", "normalizer_version": "0", "stored_ns": 1, "exact": None}
    metadata = {"groundspan.format": "1", "groundspan.table": "results"}
    (store.path / "results").mkdir()
    pq.write_table(pa.Table.from_pylist([row], metadata=metadata), store.path / "results" / "other.parquet")
    [(result, _)] = store.results()
    assert result == Result(run_id="r", verdict="fail", findings=[Finding(**finding)])


def test_derived_rows_keep_values_that_parquet_cannot(store):
    call = ToolCall(name="\udc00", arguments={"x": float("inf")}, result=10**40)
    trajectory = Trajectory(run_id="\ud83d", labels={"\ud83d": "x"}, start_ns=2**64, tool_calls=[call])
    result = replace(RESULT, findings=[Finding(check="c", severity="error", message="\ud83d")])
    store.add_trajectories([(trajectory, replace(PROVENANCE, run_key="\ud83d"))])
    store.add_results([(result, PROVENANCE)])
    assert store.trajectories()[0][0] == trajectory
    assert store.results()[0][0] == result


def test_the_documented_queries(store, queries):
    fill(store)
    store.add_records(RECORDS[:1])
    other = replace(RESULT, run_id="s", verdict="pass", findings=[])
    store.add_results([(other, replace(PROVENANCE, run_key="t/s"))])
    current, findings, tools = queries()
    assert current == [("r", "fail", 0.5), ("s", "pass", 0.5)]
    assert findings == [("invented_argument", None, 1)]
    assert tools == [("get_order", 1, 1)]


def test_the_last_result_stored_is_current_even_when_it_repeats_an_earlier_one(store, queries):
    fill(store)
    store.add_results([(replace(RESULT, verdict="pass"), replace(PROVENANCE, contract_digest="lenient"))])
    assert queries()[0] == [("r", "pass", 0.5)]
    assert [result.verdict for result, _ in store.results()] == ["pass"]
    store.add_results([(RESULT, PROVENANCE)])
    assert queries()[0] == [("r", "fail", 0.5)]
    assert [result.verdict for result, _ in store.results()] == ["fail"]


def test_a_trace_scored_before_its_run_was_named_is_outdated_by_the_named_run(store, queries):
    for trace_id in "tu":
        early = replace(RESULT, run_id=trace_id, trace_id=trace_id)
        store.add_results([(early, replace(PROVENANCE, run_key=f"{trace_id}/{trace_id}"))])
    fill(store)
    assert [row[0] for row in queries()[0]] == [result.run_id for result, _ in store.results()] == ["r", "u"]
