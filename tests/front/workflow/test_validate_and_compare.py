import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from groundspan.cli.app import app
from groundspan_core.contract import load_contract
from support.dumps import INVENTED, chat_log, write_lines

RULE = "rules: [{name: sign in first, before: get_order, require: sign_in}]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(Path("good.jsonl"), [chat_log("run")])
    write_lines(Path("bad.jsonl"), [chat_log("run", INVENTED)])
    Path("rule.yaml").write_text(RULE)


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# café 🙂\r\nreviewed:   false  # not yet\r\n", "# café 🙂\r\nreviewed:   true  # not yet\r\n"),
        (
            "groundeval:\n  config_status: 'draft' # a\n  reviewed: false\n",
            "groundeval:\n  config_status: 'reviewed' # a\n  reviewed: true\n",
        ),
        (
            '{\n\t"groundeval": {"config_status": "draft"}\n}',
            '{\n\t"groundeval": {"config_status": "reviewed"}\n}',
        ),
        (
            "# top\ngroundeval: {generated_from_observation: true}\n",
            "# top\nreviewed: true\ngroundeval: {generated_from_observation: true}\n",
        ),
    ],
)
def test_marking_changes_nothing_but_the_mark(before, after, encoding):
    Path("c.yaml").write_bytes(before.encode(encoding))
    assert run("validate --config c.yaml --mark-reviewed").exit_code == 0
    assert Path("c.yaml").read_bytes() == after.encode(encoding)
    assert not load_contract("c.yaml").is_draft


def test_a_contract_with_a_dangling_reference_is_not_marked():
    Path("data").mkdir()
    Path("data/order.json").write_text('{"id": "order", "status": "paid"}')
    text = (
        "reviewed: false\nartifacts_dir: data\ntask_contracts:\n- name: refund\n  preconditions:\n"
        "  - {check: paid, required_facts: [status], ground_truth_field: order.statos}\n"
    )
    Path("c.yaml").write_text(text)
    done = run("validate --config c.yaml --mark-reviewed")
    assert (done.exit_code, Path("c.yaml").read_text()) == (2, text)
    assert "c.yaml:6" in done.stderr


def test_an_edit_to_the_drafts_copy_is_pointed_out():
    run("draft good.jsonl")
    command = "validate --config eval_output/draft_config/config.yaml"
    assert "was edited" not in run(command).stderr
    copy = Path("eval_output/draft_config/task_contracts/inferred_task.yaml")
    assert load_contract(copy, allow_draft=True).is_draft
    copy.write_text(RULE)
    os.utime(copy, (0, copy.stat().st_mtime + 60))
    assert "was edited" in run(command).stderr


@pytest.mark.parametrize(
    ("command", "status", "shown"),
    [
        ("compare good.jsonl good.jsonl", 0, "No regression. 1 pair of runs: 1 unchanged."),
        ("compare good.jsonl bad.jsonl", 1, "invented_argument"),
        ("compare bad.jsonl good.jsonl", 0, "IMPROVED"),
        ("compare good.jsonl typo.jsonl", 2, "typo.jsonl: No such file"),
        ("draft", 2, "name the runs"),
        ("draft typo.jsonl", 2, "no agent runs"),
        ("draft good.jsonl --output good.jsonl/out", 2, "can't be made"),
        ("observe", 2, "--agent-class"),
        ("observe --agent-class a.b --framework crew", 2, "none of crewai"),
    ],
)
def test_statuses(command, status, shown):
    done = run(command)
    assert done.exit_code == status
    assert shown in done.output


def test_stores_and_result_files_keep_their_verdicts_unless_a_contract_is_given():
    Path("lax.jsonl").write_text(run("score good.jsonl --format jsonl --store lax").stdout)
    Path("strict.jsonl").write_text(
        run("score good.jsonl --format jsonl --store strict --contract rule.yaml").stdout
    )
    for sides in ("lax strict", "lax.jsonl strict.jsonl", "good.jsonl strict"):
        done = run(f"compare {sides}")
        assert (done.exit_code, "skipped_precondition" in done.stdout) == (1, True)
        assert "only one side" in done.stderr
    assert run("compare lax strict --contract rule.yaml").exit_code == 0
    assert "can't be applied" in run("compare lax.jsonl strict --contract rule.yaml").stderr


def test_groundevals_own_result_files_are_compared():
    for name, score, violations in (("old", 1.0, 0), ("new", 0.91, 1)):
        task = {
            "task_name": "t",
            "answer_correct": True,
            "overall_score": score,
            "subsystem_violations": violations,
        }
        Path(f"{name}.json").write_text(json.dumps({"meta": {}, "summary": {"per_task": [task]}}, indent=2))
    done = run("compare old.json new.json")
    assert done.exit_code == 1
    assert "overall_score 1.00 -> 0.91" in done.stdout
    assert "forbidden_access" in done.stdout
