import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core.contract import load_contract, validate_contract
from groundspan_core.corpus import MemoryCorpus, read_artifacts
from groundspan_core.errors import ContractError
from support.tasks import VENDOR, write_config

NOTE = {"id": "n1", "subsystem": "crm", "date": "2026-03-04", "title": "Café", "text": "# Café\n\nOpen."}
FORMS = {
    "a.json": json.dumps(NOTE),
    "a.JSONL": f"{json.dumps(NOTE)}\n\n",
    "a.yml": 'id: n1\nsubsystem: crm\ndate: 2026-03-04\ntitle: Café\ntext: "# Café\\n\\nOpen."\n',
    "a.csv": 'id,subsystem,date,title,text\nn1,crm,2026-03-04,Café,"# Café\n\nOpen."\n',
    "b.CSV": 'sep=;\nA, B\nID; Subsystem;Date;title;text;\n;;\nn1; crm;2026-03-04;Café;"# Café\n\nOpen.";',
    "a.tsv": '"id"\tsubsystem\tdate\ttitle\ttext\nn1\tcrm\t2026-03-04\tCafé\t"# Café\n\nOpen."\n',
    "a.md": "---\nid: n1\nsubsystem: crm\ndate: 2026-03-04\n---\n# Café\n\nOpen.\n",
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_each_format_gives_the_same_artifact_however_it_was_saved(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(FORMS[name], encoding, newline=newline)
    (tmp_path / "README.md").write_text("About this folder.")
    assert read_artifacts(tmp_path).artifacts == read_artifacts(tmp_path / name).artifacts == {"n1": NOTE}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"id": 1}\n\n{oops', r"a\.jsonl:3: not valid JSON"),
        ("a.yaml", b"id: 1\nid: 2", r"a\.yaml:2: `id` is given twice"),
        ("a.md", b"---\nid: 1\nid: 2\n---\n", r"a\.md:3: `id` is given twice"),
        ("a.md", b"---\nsubsystem: audit\n", "never closed"),
        ("a.md", b"Caf\xe9 au lait", "not UTF-8"),
        ("a.csv", b'id,a\n1,"x\ny"\n2,1,000\n', r"a\.csv:4: the row has 3 cells, and the header 2"),
        ("a.csv", b'id,a\n1,"x\n2,y\n', r"a\.csv:2: not valid CSV"),
        ("a.csv", b"id,ID\n", r"a\.csv:1: the column `id` is given twice"),
        ("a.db", b"SQLite format 3\0" + b"x" * 200, "the database can't be read"),
    ],
)
def test_a_broken_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ContractError, match=message):
        read_artifacts(tmp_path)


def test_the_rows_of_a_database_are_artifacts(tmp_path):
    path = tmp_path / "crm #1?.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            '''CREATE TABLE "my ""orders""" (ID, Created_At, lines); CREATE TABLE settings (name);
            INSERT INTO "my ""orders""" VALUES (7, '2026-03-04 10:00:00', '[{"n": 2}]');'''
        )
    corpus = read_artifacts(path)
    row = {"id": 7, "created_at": "2026-03-04 10:00:00", "lines": [{"n": 2}], "subsystem": 'my "orders"'}
    assert (corpus.fetch("7"), corpus.fetch("7", as_of="2026-03-03")) == (row, None)
    assert "`settings` has no `id` column" in corpus.warnings[0]


def test_a_spreadsheets_cells_keep_their_digits_and_meet_the_cutoff(tmp_path):
    (tmp_path / "a.csv").write_text('id,Created At,release,lines\n007,1772600000,1.10,"[{""n"": 2}]"\n8\n')
    corpus = read_artifacts(tmp_path)
    row = {"id": "007", "created_at": 1772600000, "release": "1.10", "lines": [{"n": 2}]}
    assert (corpus.fetch("007"), corpus.fetch("007", as_of="2026-03-03")) == (row, None)
    assert (corpus.fetch("8")["release"], corpus.warnings) == ("", [])


def test_a_fault_in_every_row_gives_few_warnings(tmp_path):
    (tmp_path / "a.csv").write_text("id,date\n" + "".join(f"{n},3/4/2026\n" for n in range(100)))
    first, *others, last = read_artifacts(tmp_path).warnings
    assert ("not ISO 8601" in first, len(others), last.endswith("and 95 more warnings.")) == (True, 4, True)


def test_a_spreadsheet_gives_ground_truth(tmp_path):
    config = write_config(tmp_path, [])
    (tmp_path / "data" / "vendors.csv").write_text("id,subsystem,status\nvendor_acme,vendors,clear\n")
    found = validate_contract(config)
    assert (found.errors, found.contract.corpus().fetch("vendor_acme")["status"]) == ([], "clear")


def test_whatever_is_not_read_is_named(tmp_path):
    config, data = write_config(tmp_path, [VENDOR]), tmp_path / "data"
    (data / "scans").mkdir()
    for name in ("prices.csv", "book.xlsx", "scans/a.pdf", "x.txt", "y.txt", ".DS_Store", "README.md"):
        (data / name).write_text("name,price\nnut,2\n")
    (data / "gone.json").symlink_to(tmp_path / "nowhere")
    (data / "linked").symlink_to(data / "scans")
    unread, table = validate_contract(config).warnings
    assert unread.endswith("Left out: book.xlsx, gone.json, linked, scans/a.pdf, x.txt and 1 more.")
    assert table.endswith("prices.csv: it has no `id` column, and is left out.")


def test_a_list_in_a_subfolder_that_gates_nothing_is_warned_of(tmp_path):
    (tmp_path / "audit").mkdir()
    (tmp_path / "audit" / "log.jsonl").write_text('{"id": 1}')
    assert "open to all" in read_artifacts(tmp_path).warnings[0]


def test_the_contract_is_never_its_own_artifact(tmp_path):
    contract = load_contract(write_config(tmp_path, [VENDOR], artifacts_dir=".", api_key="secret"))
    assert contract.corpus().list_ids() == ["vendor_acme"]


@pytest.mark.parametrize(
    ("change", "why"),
    [({"subsystem": "payroll"}, "outside the task's role"), ({"date": "2027-01-01"}, "cutoff")],
)
def test_ground_truth_that_is_out_of_reach_is_warned_of(tmp_path, change, why):
    assert why in "".join(validate_contract(write_config(tmp_path, [VENDOR | change])).warnings)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("refund for ACME", ["both", "rare", "common", "common_2"]),
        ("zurich refunds", ["rare", "both"]),
        ("東京", ["japanese"]),
        ("nothing", []),
    ],
)
def test_search_ranks_by_shared_and_rare_words(query, expected):
    texts = {"common": "Acme", "common_2": "Acme", "rare": "Zürich refund", "both": "Acme: refund"}
    corpus = MemoryCorpus(
        {name: {"text": text} for name, text in (texts | {"japanese": "東京の倉庫"}).items()}
    )
    assert [hit["id"] for hit in corpus.search(query)] == expected


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.dictionaries(st.text(min_size=1), st.tuples(st.text(), st.booleans()), max_size=6), st.text())
def test_no_search_shows_a_late_artifact_or_depends_on_the_order_of_files(records, query):
    artifacts = {
        name: {"text": text, "date": "2027-01-01" if late else "2025-01-01"}
        for name, (text, late) in records.items()
    }
    hits = MemoryCorpus(artifacts).search(f"date {query}", as_of="2026-01-01")
    assert {hit["id"] for hit in hits} == {name for name, (_, late) in records.items() if not late}
    assert hits == MemoryCorpus(dict(reversed(artifacts.items()))).search(f"date {query}", as_of="2026-01-01")
