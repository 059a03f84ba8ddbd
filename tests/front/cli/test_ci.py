import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from groundspan_core import attributes
from groundspan_core.probe import VARIANT_LABEL
from support.dumps import INVENTED, agent_spans, chat_log, otlp_trace, write_lines
from support.otlp_backend import http_backend
from support.outputs import cli

BOTH = ["good.jsonl", "bad.jsonl"]


def labelled(number, order_id, **labels):
    spans = agent_spans(order_id)
    spans[0][1].update({attributes.LABEL_PREFIX + key: value for key, value in labels.items()})
    return otlp_trace(number, spans)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--max-failure-rate 0.5", 0, "held: 1 of 2 judged runs failed (50.0%)"),
        ("--max-failure-rate 49%", 1, "not held"),
        ("--max-failure-rate 0", 1, "not held"),
        ("--max-failure-rate 40% blind.jsonl --allow-unscored", 1, "1 of 2"),
        ("--max-failure-rate 100% blind.jsonl", 2, "could not be scored"),
        ("--max-failure-rate 100% broken.json", 2, "part of the input"),
        ("--max-failure-rate 5", 2, "percentage"),
        ("--max-failure-rate 1", 2, "1% or 100%"),
        ("--max-failure-rate nan", 2, "percentage"),
        ("--fail-under 0.9", 2, "overall_score applies to no run"),
        ("--fail-under 0.99 --contract rule.yaml", 1, "mean overall_score"),
        ("--fail-under silence=0 --contract rule.yaml", 0, "mean silence_score"),
        ("--fail-under silence=0 --max-failure-rate 0 --contract rule.yaml", 1, "not held"),
        ("--fail-under silense=0.5", 2, "Try silence_score"),
        ("--fail-under hallucination_probability=0.5", 2, "use --fail-over"),
        ("--fail-over hallucination_severity=4", 0, "at most 4"),
        ("--fail-over hallucination_probability=0", 1, "not held"),
        ("--baseline typo.txt", 2, "typo.txt: No such file"),
        ("--baseline rule.yaml", 2, "rule.yaml:1"),
        ("--write-baseline rule.yaml", 2, "no fingerprint"),
        ("-o bad.jsonl", 2, "is an input"),
        ("-o empty --format csv", 2, "is a folder"),
        ("-o report.docx", 2, "names no format"),
        ("-o a.xml -o b.md --format junit", 2, "several files"),
    ],
)
def test_exit_status(arguments, status, message):
    done = cli("score", *BOTH, *arguments.split())
    assert (done.exit_code, message in done.stderr) == (status, True), done.stderr


def test_a_baseline_accepts_old_problems_and_no_new_one():
    assert cli("score", *BOTH, "--write-baseline", "known.txt").exit_code == 0
    assert "passed to get_order.order_id" in Path("known.txt").read_text()
    write_lines(Path("again.jsonl"), [chat_log("again", "ORD-11111")])
    done = cli("score", "again.jsonl", "--baseline", "known.txt", "--format", "jsonl")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["verdict"]) == (0, "pass")
    assert result["findings"][0]["message"].endswith("(accepted in the baseline)")
    assert cli("score", "again.jsonl", "--baseline", "known.txt", "--contract", "rule.yaml").exit_code == 1
    assert "did not occur" in cli("score", "good.jsonl", "--baseline", "known.txt").stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_survives_an_editor_and_keeps_its_comments(encoding):
    known = Path("known.txt")
    cli("score", *BOTH, "--write-baseline", known)
    known.write_text(known.read_text().rstrip() + ", says Zoë\n", encoding, newline="\r\n")
    assert cli("score", *BOTH, "--baseline", known).exit_code == 0
    cli("score", *BOTH, "--write-baseline", known)
    assert known.read_text("utf-8").endswith(", says Zoë\n")


def test_a_baseline_is_not_written_from_part_of_the_input_nor_read_from_the_future():
    assert cli("score", *BOTH, "broken.json", "--write-baseline", "known.txt").exit_code == 2
    assert not Path("known.txt").exists()
    Path("known.txt").write_text("# groundspan baseline 3\n")
    assert "newer groundspan" in cli("score", *BOTH, "--baseline", "known.txt").stderr


def test_one_pass_writes_every_format():
    names = {"junit": "r.xml", "markdown": "r.md", "csv": "r.csv", "json": "r.json", "table": "r.txt"}
    arguments = ["score", *BOTH, "blind.jsonl", "--max-failure-rate", "10%"]
    done = cli(*arguments, *(f"--output=out/{name}" for name in names.values()))
    assert "3 runs · 1 failed" in done.stdout
    written = {kind: Path("out", name).read_bytes() for kind, name in names.items()}
    assert written == {kind: cli(*arguments, "--format", kind).stdout_bytes for kind in names}

    suites = ElementTree.fromstring(written["junit"])
    for suite in (suites, *suites):
        counts = [len(suite.findall(f".//{tag}")) for tag in ("testcase", "failure", "error", "skipped")]
        assert counts == [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")]
    assert suites.attrib == {
        "name": "groundspan",
        "tests": "5",
        "failures": "2",
        "errors": "1",
        "skipped": "1",
    }
    assert f"called get_order  order_id = {INVENTED}" in suites.find(".//testcase[@name='bad']/failure").text

    document = json.loads(written["json"])
    lines = cli(*arguments, "--format", "jsonl").stdout.splitlines()
    assert document["results"] == list(map(json.loads, lines))
    assert document["summary"]["verdicts"] == {"pass": 1, "fail": 1, "unscored": 1}

    rows = list(csv.DictReader(io.StringIO(written["csv"].decode())))
    assert [row["verdict"] for row in rows] == ["fail", "pass", "unscored"]
    assert rows[0].keys() >= document["results"][0]["scores"].keys()
    assert all(part in written["markdown"].decode() for part in ("incomplete", "Not held", INVENTED))


def test_no_format_looks_clean_without_runs():
    assert json.loads(cli("score", "empty", "--format", "json").stdout)["summary"]["outcome"] == "trouble"
    assert ElementTree.fromstring(cli("score", "empty", "--format", "junit").stdout).get("errors") == "1"
    assert "incomplete" in cli("score", "empty", "--format", "markdown").stdout


def test_a_repeated_case_keeps_each_of_its_runs_in_junit():
    write_lines(
        Path("twice.jsonl"), [*labelled(1, INVENTED, case="late"), *labelled(2, INVENTED, case="late")]
    )
    suites = ElementTree.fromstring(cli("score", "twice.jsonl", "--format", "junit").stdout)
    assert [case.get("name") for case in suites.iter("testcase")] == ["late", "late (2)"]


def test_a_comment_stays_within_the_size_that_github_takes():
    logs = [chat_log(f"{n}{'😀' * 100}", "ORD-9" + "😀" * 400) for n in range(40)]
    for n, log in enumerate(logs):
        log["messages"][1]["tool_calls"][0]["function"]["name"] = f"{n}" + "\U000e0001" * 400
        log["tools"] = []
    write_lines(Path("many.jsonl"), logs)
    comment = cli("score", "many.jsonl", "--format", "markdown").stdout
    assert 30_000 < len(comment) < 65_536
    assert "rarer problems not shown" in comment


def test_a_probes_variants_count_in_no_gate():
    write_lines(Path("probed.jsonl"), labelled(3, INVENTED, **{VARIANT_LABEL: "swapped"}))
    done = cli("score", "good.jsonl", "probed.jsonl")
    assert (done.exit_code, "1 run · 1 passed" in done.stdout) == (0, True)
    assert len(cli("score", "good.jsonl", "probed.jsonl", "--format", "jsonl").stdout.splitlines()) == 2
    assert cli("score", "probed.jsonl").exit_code == 2


def test_a_backend_that_refuses_is_asked_once_and_named():
    with http_backend((401,)) as backend:
        done = cli("score", "good.jsonl", "--forward", backend.endpoint)
    assert (done.exit_code, backend.requests) == (0, 1)
    assert "groundspan: the backend for results: HTTP 401" in done.stderr


@pytest.mark.parametrize(
    ("contract", "warning"),
    [
        ("artifacts_dir: nowhere", "nowhere does not exist"),
        ("artifacts_dir: data", "Left out: orders.xlsx"),
        ("roles: {clerk: {subsystems: [orders]}}", "the `subsystems` of `clerk` forbid nothing"),
        ("roles: {clerk: {subsystems: [orders]}}\ntools: {get_order: {subsystem: orders}}", None),
        ("roles: {clerk: {tools: [get_order]}}", None),
    ],
)
def test_a_contract_that_sees_less_than_it_seems_to_is_warned_of(tmp_path, contract, warning):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "orders.xlsx").touch()
    (tmp_path / "lax.yaml").write_text(contract)
    done = cli("score", "good.jsonl", "--contract", "lax.yaml")
    assert done.exit_code == 0
    assert warning in done.stderr if warning else done.stderr == ""
