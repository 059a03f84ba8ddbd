import errno
import json
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundspan_core.errors import StoreError
from groundspan_core.span import PlainRun, Span
from groundspan_core.store import FORMAT_VERSION, Store, read_table_file
from support.records import grouped, records

WRITER = """
import sys
from groundspan_core.span import Span
from groundspan_core.store import Store
print(flush=True)
sys.stdin.read()
for batch in range(10):
    Store(sys.argv[1], create=True).add_records([Span(sys.argv[2], str(batch))])
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", create=True)


def files_of(store):
    return sorted((store.path / "spans").iterdir())


@given(st.lists(records, max_size=5))
def test_records_come_back_whole(tmp_path_factory, given_records):
    store = Store(tmp_path_factory.mktemp("store"), create=True)
    store.add_records(given_records)
    assert sorted(map(ascii, store.records())) == sorted(map(ascii, given_records))


def test_files_are_zstd_and_carry_the_format(store):
    store.add_records([Span("t", "s")])
    metadata = pq.read_metadata(files_of(store)[0])
    assert metadata.row_group(0).column(0).compression == "ZSTD"
    assert metadata.metadata[b"groundspan.format"] == b"1"


def test_storing_twice_counts_once(store):
    spans = [Span("t", "a"), Span("t", "b")]
    store.add_records(spans)
    store.add_records(spans)
    assert list(store.records()) == spans
    store.add_records(spans[:1])
    assert grouped(store.records()) == grouped(spans)


def test_several_processes_create_and_write_one_store(tmp_path):
    path = tmp_path / "a" / "store"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, name], **pipes) for name in "abc"]
    for writer in writers:
        writer.stdout.readline()
        writer.stdout.close()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    stored = sorted((span.trace_id, span.span_id) for span in Store(path).records())
    assert stored == [(name, str(batch)) for name in "abc" for batch in range(10)]


def test_a_reader_loses_nothing_when_files_are_merged_under_it(store):
    spans = [Span("t", name) for name in "abc"]
    for span in spans:
        store.add_records([span])
    reader = store.records()
    first = next(reader)
    small = files_of(store)
    store.add_records(spans)
    for path in small:
        path.unlink()
    assert grouped([first, *reader]) == grouped(spans)


def test_a_full_disk_damages_nothing(store, monkeypatch):
    store.add_records([Span("t", "kept")])

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match="No space left"):
        store.add_records([Span("t", "lost")])
    assert len(files_of(store)) == 1
    assert list(store.records()) == [Span("t", "kept")]


def test_what_a_killed_writer_left_is_not_read(store):
    store.add_records([Span("t", "s")])
    (store.path / "spans" / ".unfinished-0123").write_bytes(b"PAR1")
    assert list(store.records()) == [Span("t", "s")]


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data.replace(b"zzzz", b"zyzz", 1)])
def test_a_damaged_file_is_named_and_the_rest_is_read(store, damage):
    store.add_records([Span("t", "s", name="zzzz"), PlainRun("r", {})])
    [path] = files_of(store)
    path.write_bytes(damage(path.read_bytes()))
    errors = []
    assert list(store.records(errors.append)) == [PlainRun("r", {})]
    assert str(errors[0]).startswith(f"{path} is damaged")


@pytest.mark.parametrize("create", [False, True])
def test_a_newer_store_is_refused(store, create):
    (store.path / "groundspan-store.json").write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    with pytest.raises(StoreError, match=r"has store format 2.*pip install --upgrade groundspan"):
        Store(store.path, create=create)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": "1"}'])
def test_a_broken_marker_is_refused(store, text):
    (store.path / "groundspan-store.json").write_text(text)
    with pytest.raises(StoreError, match="damaged"):
        Store(store.path)


@pytest.mark.parametrize(
    ("metadata", "message"), [({"groundspan.format": "2"}, "store format 2"), (None, "did not write")]
)
def test_a_newer_or_foreign_file_is_refused(tmp_path, metadata, message):
    pq.write_table(pa.table({"x": [1]}, metadata=metadata), tmp_path / "x.parquet")
    with pytest.raises(StoreError, match=message):
        list(read_table_file(tmp_path / "x.parquet"))


def test_a_folder_of_other_things_is_not_taken_over(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(StoreError, match=r"holds other things, such as thesis\.tex"):
        Store(tmp_path, create=True)
    with pytest.raises(StoreError, match="is a file"):
        Store(tmp_path / "thesis.tex", create=True)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_git_ignores_a_new_store_unless_the_user_has_said_otherwise(store, tmp_path):
    assert (store.path / ".gitignore").read_text() == "*\n"
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / ".gitignore").write_text("logs\n")
    assert (Store(tmp_path / "own", create=True).path / ".gitignore").read_text() == "logs\n"
