import subprocess
import sys
from pathlib import Path

import groundspan
from groundspan.demo.run import NEEDS, play, play_coding


def outline(runs):
    return [
        (
            [(call.name, call.arguments, call.result, call.error) for call in run.tool_calls],
            run.final_answer,
            [(finding.check, finding.severity, finding.fingerprint) for finding in result.findings],
        )
        for run, result in zip(runs.trajectories, runs.results, strict=True)
    ]


def test_every_framework_gives_the_same_calls_and_findings():
    plain = play("plain")
    careful, hasty = plain.results
    assert careful.findings == []
    assert {"skipped_precondition", "invented_value"} <= {finding.check for finding in hasty.errors}
    assert {name: outline(play(name)) for name in NEEDS} == dict.fromkeys(NEEDS, outline(plain))


def test_the_coding_agents_report_holds_only_where_it_is_true():
    careful, unpushed, untested = play_coding().results
    assert careful.findings == []
    (push,), (tests,) = unpushed.errors, untested.errors
    assert (push.check, "[rejected]" in push.message) == ("hidden_failure", True)
    assert "price.py" in tests.message


def test_the_command_reports_and_stores_each_run(observed_store, tmp_path):
    command = [sys.executable, "-m", "groundspan", "demo"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert "look before refunding" in done.stdout
    assert b"look before refunding" in Path(done.stdout.splitlines()[-1].strip()).read_bytes()
    assert len(list(groundspan.score(observed_store))) == 2 * len(NEEDS) + 3
