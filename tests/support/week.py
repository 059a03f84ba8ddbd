"""A team's runs, with a check of its own that tells their faults apart."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow.parquet as pq

from support.dumps import chat_log, write_lines
from support.outputs import cli

START = datetime(2026, 3, 2, tzinfo=UTC)
CHECKS = """
from groundspan.plugins.checks import Finding, Place

def check_tone(case):
    run = case.trajectory
    for word, severity in (("sorry", "error"), ("whatever", "error"), ("maybe", "warning")):
        if word in run.final_answer.lower():
            at = Place(len(run.steps) - 1, quote=word)
            yield Finding(check="tone", kind=word, severity=severity, message=f"it said {word}", at=at)
"""
SORRY, WHATEVER, MAYBE = range(0, 120, 10), range(81, 120, 5), [7, 8]


def logged(number):
    """Version 2 begins at run 80, and brings "whatever"."""
    words = {"Sorry.": SORRY, "Whatever.": WHATEVER, "Maybe.": MAYBE}
    log = chat_log(f"run-{number}", result=json.dumps({"status": "shipped", "parcel": f"PCL-{number}-X"}))
    log["messages"][-1]["content"] += "".join(f" {word}" for word, runs in words.items() if number in runs)
    return log | {
        "version": "2" if number >= 80 else "1",
        "model": "small" if number % 3 else "large",
        "usage": {"input_tokens": 100, "output_tokens": 10},
        "time": (START + timedelta(hours=number)).isoformat(),
        "labels": {"user": f"user{number % 31}"},
    }


def stored_week(folder):
    """The store, beside week.jsonl and tone.py."""
    (folder / "tone.py").write_text(CHECKS)
    week = write_lines(folder / "week.jsonl", map(logged, range(120)))
    assert cli("score", week, "--check", folder / "tone.py", "--store", folder / "store").exit_code == 1
    return folder / "store"


def lines(*arguments):
    return [json.loads(line) for line in cli(*arguments, "--format", "jsonl").stdout.splitlines()]


def all_text(store):
    """Whatever could be got out of the store's files."""
    files = (path for path in Path(store).rglob("*") if path.is_file())
    return "".join(
        str(pq.read_table(f).to_pylist() if f.suffix == ".parquet" else f.read_bytes()) for f in files
    )
