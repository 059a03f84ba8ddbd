import json
import random
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
WORDS = [first + last for first in ("am", "bo", "ci", "du", "fe", "go", "hu") for last in ("rak", "lop")]


def run(script, *arguments):
    command = [sys.executable, BENCHMARKS / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_users_labels_give_a_calibration_that_a_contract_can_name(tmp_path):
    """These labels tolerate three new words, which the shipped weights don't."""
    rng, lines = random.Random(0), []
    for number in range(150):
        words, is_bad = rng.sample(WORDS, 14), number % 2 == 0
        answer = " ".join(words[4:] if is_bad else words[3:9])
        record = {"id": number, "evidence": " ".join(words[:6]), "answer": answer, "hallucinated": is_bad}
        lines.append(json.dumps(record))
    (tmp_path / "own.jsonl").write_text("\n".join(lines))
    (tmp_path / "contract.yaml").write_text("calibration: weights.json")

    assert run("calibrate.py", tmp_path, "--out", tmp_path / "weights.json").returncode == 0

    assert "| 0.500 |" in run("accuracy.py", tmp_path).stdout
    assert (
        "| 1.000 | 1.000 |" in run("accuracy.py", tmp_path, "--contract", tmp_path / "contract.yaml").stdout
    )


def test_a_bad_record_is_named(tmp_path):
    (tmp_path / "own.jsonl").write_text('\n{"evidence": [], "answer": "Yes."}')
    outcome = run("accuracy.py", tmp_path)
    assert outcome.returncode == 1
    assert "own.jsonl, line 2: the record has no 'hallucinated'" in outcome.stderr
