import json
import os
import pty
import random
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
import pytest

from support.dumps import INVENTED, QUESTION, agent_spans, chat_log, otlp_trace, write_lines
from support.outputs import cli

PROGRAM = [sys.executable, "-m", "groundspan"]
JSONL = ["--format", "jsonl"]


def lines(done):
    return [msgspec.json.decode(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "status", "runs", "message"),
    [
        ("good.jsonl", 0, 1, ""),
        ("good.jsonl bad.jsonl", 1, 2, ""),
        ("good.jsonl --contract rule.yaml", 1, 1, "sign_in"),
        ("good.jsonl unrelated.jsonl", 0, 1, "skipped 1 trace with no agent activity"),
        ("bad.jsonl blind.jsonl", 2, 2, "1 run could not be scored"),
        ("bad.jsonl blind.jsonl --allow-unscored", 1, 2, ""),
        ("blind.jsonl --allow-unscored", 0, 1, ""),
        ("bad.jsonl broken.json --allow-unscored", 2, 1, "broken.json"),
        ("good.jsonl typo.json", 2, 1, "typo.json: No such file"),
        ("empty", 2, 0, "no agent runs"),
        ("unrelated.jsonl", 2, 0, "no agent runs"),
        ("good.jsonl --contract typo.yaml", 2, 0, "typo.yaml"),
        ("good.jsonl --contract empty", 2, 0, "empty"),
        ("good.jsonl --store .", 2, 0, "holds other things"),
        ("good.jsonl --store good.jsonl/store", 2, 0, "can't create the store"),
        ("good.jsonl --silence", 2, 0, "--silence"),
        ("good.jsonl --contract draft.yaml", 2, 0, "is a draft"),
        ("good.jsonl --contract draft.yaml --allow-draft-config", 0, 1, ""),
        ("", 2, 0, "Missing argument"),
    ],
)
def test_exit_status(arguments, status, runs, message):
    done = cli("score", *arguments.split(), *JSONL)
    assert (done.exit_code, len(lines(done))) == (status, runs)
    assert message in done.stderr if message else not done.stderr
    assert "Traceback" not in done.stderr


def test_the_lines_have_the_promised_keys():
    [result] = lines(cli("score", "bad.jsonl", *JSONL))
    assert result.keys() >= {"run_id", "trace_id", "verdict", "scores"}
    assert result["findings"][0].keys() >= {"check", "severity", "message", "span_id", "fingerprint"}
    [trajectory] = lines(cli("normalize", "bad.jsonl", *JSONL))
    assert trajectory.keys() >= {"run_id", "trace_id", "conversation_id", "final_answer", "tools", "gaps"}
    assert trajectory["tool_calls"][0].keys() >= {"name", "arguments", "result", "error", "agent"}
    assert trajectory["prompt"] == QUESTION


def test_normalize_fails_only_for_its_input():
    assert cli("normalize", "bad.jsonl", "blind.jsonl").exit_code == 0
    assert cli("normalize", "bad.jsonl", "broken.json").exit_code == 2


def test_the_table_is_the_default_and_can_show_silencers():
    plain, helpful = cli("score", "bad.jsonl").stdout, cli("score", "bad.jsonl", "--silence").stdout
    assert INVENTED in plain
    assert "reason:" in helpful
    assert "reason:" not in plain


@pytest.mark.parametrize("command", [["score", *JSONL], ["normalize"], ["score"]])
def test_the_same_bytes_from_a_dump_scattered_files_and_a_store(command):
    records = [line for n in range(1, 6) for line in otlp_trace(n, agent_spans(f"ORD-4821{n}"))]
    records += [chat_log("b", INVENTED), chat_log("a")]
    expected = cli(*command, str(write_lines(Path("dump.jsonl"), records)), "--store", "store")
    assert expected.stdout
    assert not expected.stderr
    random.Random(0).shuffle(records)
    for part in range(3):
        write_lines(Path(f"scattered/{part}.jsonl"), records[part::3])
    assert cli(*command, "scattered").stdout == expected.stdout
    assert cli(*command, "store").stdout == expected.stdout
    assert cli(*command, "store", "scattered", "dump.jsonl").stdout == expected.stdout


@pytest.mark.parametrize("command", [["score", *JSONL], ["normalize"]])
def test_odd_values_survive_the_lines_and_the_store(command):
    odd = {"text": "\ud83d", "ratio": float("nan"), "count": 10**40}
    write_lines(Path("odd.jsonl"), [{**chat_log("odd\udc00", INVENTED, json.dumps(odd)), "extra": odd}])
    done = cli(*command, "odd.jsonl", "--store", "store")
    assert ([line["run_id"] for line in lines(done)], done.stderr) == (["odd\ufffd"], "")
    assert cli(*command, "store").stdout == done.stdout


def test_a_newer_store_is_refused_and_the_rest_is_scored():
    Path("empty/groundspan-store.json").write_text('{"format": 99}')
    done = cli("score", "empty", "good.jsonl", *JSONL)
    assert (done.exit_code, len(lines(done))) == (2, 1)
    assert "store format 99" in done.stderr


def test_messages_are_inert_and_few():
    done = cli("score", *(f"\x1b[2J{number}" for number in range(25)))
    assert "\x1b" not in done.stderr
    assert "5 more errors not shown" in done.stderr


def test_one_hopeless_file_does_not_hide_another_error():
    write_lines(Path("hopeless.jsonl"), [chat_log("a"), *range(100)])
    assert "typo.json" in cli("score", "hopeless.jsonl", "typo.json").stderr


def test_closed_standard_streams_are_taken_as_empty():
    command = ["sh", "-c", '"$@" <&- >&-', "sh", *PROGRAM, "score", "bad.jsonl", "-"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (1, 2)
    assert "Traceback" not in done.stderr


def test_standard_input_in_an_ascii_locale():
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    text = json.dumps(chat_log("東京", INVENTED)).encode()
    done = subprocess.run([*PROGRAM, "score", "-"], input=text, capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (1, b"")
    assert INVENTED.encode() in done.stdout


@pytest.mark.parametrize("command", ["score", "normalize", "show"])
def test_a_closed_pipe_is_quiet(command):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*PROGRAM, command, "bad.jsonl"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def on_a_terminal(*arguments, **environment):
    """What the command writes to standard error when that is a terminal, and its standard output."""
    near, far = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **environment}
    with subprocess.Popen(
        [*PROGRAM, *arguments], stdout=subprocess.PIPE, stderr=far, env=environment
    ) as child:
        os.close(far)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(near, 4096):
                shown += chunk
        os.close(near)
        return shown, child.stdout.read()


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_progress_shows_on_a_terminal_and_leaves_the_data_alone(no_colour):
    shown, data = on_a_terminal("score", "good.jsonl", *JSONL, NO_COLOR=no_colour)
    assert b"1 run" in shown
    assert bool(re.search(rb"\x1b\[[\d;]+m", shown)) == (not no_colour)
    assert data == cli("score", "good.jsonl", *JSONL).stdout_bytes


def test_a_pipe_gets_no_progress_even_with_forced_colour(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert not cli("score", "good.jsonl").stderr


def test_version():
    assert cli("--version").stdout == f"groundspan {version('groundspan')}\n"


def after_running(arguments, expression):
    """The value of an expression once the program has ended."""
    code = f"""
import gc, json, sys
from groundspan.cli import main
try:
    main()
finally:
    print(json.dumps({expression}))
"""
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


HEAVY = {
    "pyarrow",
    "rich",
    "grpc",
    "google.protobuf",
    "opentelemetry",
    "requests",
    "starlette",
    "ruamel.yaml",
}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {*HEAVY, "pydantic", "groundspan_scorers"}),
        (["score", "good.jsonl", *JSONL], {*HEAVY, "jsonschema", "groundspan.cli.commands.serve"}),
    ],
)
def test_only_what_is_needed_is_imported(arguments, unwanted):
    imported = set(after_running(arguments, "list(sys.modules)"))
    assert {"typer", "groundspan.cli.commands.score"} <= imported
    assert not imported & unwanted


@pytest.mark.parametrize("command", ["score", "normalize"])
def test_a_batch_turns_the_collector_on_again(command):
    assert after_running([command, "good.jsonl"], "gc.isenabled()") is True
