import json
import re

import pytest

from groundspan_core.probe import Probe
from groundspan_core.store.probes import write_probe
from support.dumps import INVENTED, agent_spans, chat_log, otlp_trace, write_lines
from support.outputs import cli

RULE = "contract: 1\nrules:\n  - {name: sign in first, before: get_order, require: sign_in}\n"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "good.jsonl", [chat_log("good")])
    write_lines(tmp_path / "bad.jsonl", [chat_log("bad", INVENTED)])
    write_lines(tmp_path / "traced.jsonl", otlp_trace(1))
    write_lines(tmp_path / "blind.jsonl", otlp_trace(2, agent_spans(content=False)))
    (tmp_path / "broken.json").write_text('{"resourceSpans": [')
    (tmp_path / "rule.yaml").write_text(RULE)


def data_in(page):
    return json.loads(re.search(r"id=data>(.*?)</script>", page)[1])


def verdicts(*arguments):
    return [row["verdict"] for row in data_in(cli("report", *arguments, "-o", "-").stdout)["rows"]]


@pytest.mark.parametrize(
    ("arguments", "status", "rows", "message"),
    [
        ("good.jsonl", 0, ["pass"], "1 run: 1 passed; wrote out/page.html"),
        ("good.jsonl bad.jsonl", 1, ["fail", "pass"], "1 failed, 1 passed"),
        ("good.jsonl bad.jsonl --max-runs 1", 1, ["fail"], "holds 1 of them"),
        ("good.jsonl --contract rule.yaml", 1, ["fail"], "1 failed"),
        ("blind.jsonl", 2, ["unscored"], "1 unscored"),
        ("blind.jsonl --allow-unscored", 0, ["unscored"], "1 unscored"),
        ("good.jsonl broken.json", 2, ["pass"], "broken.json"),
    ],
)
def test_the_page_is_written_whatever_the_status(tmp_path, arguments, status, rows, message):
    done = cli("report", *arguments.split(), "-o", "out/page.html")
    assert (done.exit_code, done.stdout) == (status, "")
    assert message in done.stderr
    data = data_in((tmp_path / "out/page.html").read_text())
    assert [row["verdict"] for row in data["rows"]] == rows
    assert bool(data["notices"]) == ("broken" in arguments)


@pytest.mark.parametrize(
    "arguments", ["typo.json -o good.jsonl", "good.jsonl -o good.jsonl", "good.jsonl -o ."]
)
def test_no_file_is_lost_to_a_mistake(tmp_path, arguments):
    before = (tmp_path / "good.jsonl").read_bytes()
    assert cli("report", *arguments.split()).exit_code == 2
    assert (tmp_path / "good.jsonl").read_bytes() == before


def test_the_order_of_the_inputs_changes_no_byte():
    names = ["good.jsonl", "bad.jsonl", "traced.jsonl"]
    assert cli("report", *names, "-o", "-").stdout == cli("report", *reversed(names), "-o", "-").stdout


def test_kept_results_stand_until_a_contract_is_given(tmp_path):
    cli("score", "good.jsonl", "--contract", "rule.yaml", "--store", "store", "-o", "results.jsonl")
    (tmp_path / "lax.yaml").write_text("contract: 1\n")
    assert verdicts("store") == verdicts("results.jsonl") == verdicts("store", "results.jsonl") == ["fail"]
    assert verdicts("store", "traced.jsonl") == ["fail", "pass"]
    assert verdicts("store", "--contract", "lax.yaml") == ["pass"]


def test_the_json_document_is_a_file_of_results_too():
    cli("score", "good.jsonl", "-o", "before.json")
    cli("score", "good.jsonl", "--contract", "rule.yaml", "-o", "after.json")
    assert verdicts("after.json") == ["fail"]
    done = cli("compare", "before.json", "after.json")
    assert (done.exit_code, "skipped_precondition" in done.stdout) == (1, True)


def test_an_output_folders_runs_stand_as_they_were_judged(tmp_path):
    cli("task", "--demo", "-o", "before")
    cli("task", "--demo", "--model", "scripted:reads-audit", "-o", "after/tasks")
    write_lines(tmp_path / "after" / "chat.jsonl", [chat_log("good")])
    assert verdicts("after") == ["fail", "fail", "pass"]
    assert cli("compare", "before", "after/tasks").exit_code == 1
    for path in ("after", "after/tasks/task_results_scripted_reads-audit.json"):
        assert "forbidden_access" in cli("show", "email_tessaly", path).stdout


def test_a_store_s_probe_is_shown_with_its_run(tmp_path):
    cli("score", "traced.jsonl", "--store", "store")
    write_probe(tmp_path / "store", Probe(run_id=f"{1:032x}", verdict="fail"))
    assert data_in(cli("report", "store", "-o", "-").stdout)["rows"][0]["probe"] == "fail"


def test_compare_also_writes_a_page(tmp_path):
    done = cli("compare", "good.jsonl", "bad.jsonl", "-o", "change.html")
    assert done.exit_code == 1 and "invented_argument" in done.stdout
    assert data_in((tmp_path / "change.html").read_text())["keys"] == ["old/good", "new/bad"]
    assert cli("compare", "good.jsonl", "bad.jsonl", "-o", "change.json").exit_code == 2
