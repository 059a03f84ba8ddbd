"""The manual's lists match the code, and its first session goes as it is printed."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from groundspan.cli.app import app
from groundspan_core.result import CHECK_NAMES
from support.documents import PAGES, ROOT, blocks

DOCS = ROOT / "docs"
COMMANDS = get_command(app).commands


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_gives_a_command_just_the_flags_that_it_has(name):
    rows = [line.strip("|").split("|") for line in (DOCS / "cli.md").read_text().splitlines() if "`" in line]
    [own] = [row[2] for row in rows if len(row) == 3 and re.match(rf" `{name}[ `]", row[0])]
    shared = [row[0] for row in rows if len(row) == 3 and name in row[2].strip().split(", ")]
    offered = flags_in(" ".join(flag for option in COMMANDS[name].params for flag in option.opts))
    assert flags_in(" ".join([own, *shared])) == offered


def test_every_check_is_explained():
    tables = "".join(
        line
        for page in ("findings.md", "contracts.md")
        for line in (DOCS / page).read_text().splitlines()
        if line.startswith("|")
    )
    assert [name for name in CHECK_NAMES if f"`{name}`" not in tables] == []


def test_the_manual_names_just_the_variables_that_are_read():
    def variables(files):
        return {name for file in files for name in re.findall(r"GROUNDSPAN_[A-Z_]+", file.read_text())}

    sources = [*ROOT.glob("*/groundspan*/**/*.py"), *ROOT.glob("tests/support/*.py")]
    assert variables(PAGES) == variables(sources)


@pytest.mark.parametrize("page", [ROOT / "README.md", DOCS / "start.md"], ids=lambda page: page.name)
def test_a_session_prints_what_the_page_shows(page, tmp_path):
    (tmp_path / "run.json").write_text(blocks(DOCS / "start.md", "json")[0])
    (tmp_path / "my_checks.py").write_text(blocks(DOCS / "start.md", "python")[0])
    steps = "".join(blocks(page, "console")).split("$ ")[1:]
    assert steps
    for command, *shown in map(str.splitlines, steps):
        done = subprocess.run(
            [sys.executable, "-m", *shlex.split(command)],
            cwd=tmp_path,
            env=os.environ | {"COLUMNS": "120"},
            capture_output=True,
            text=True,
        )
        assert done.returncode < 2 and "Traceback" not in done.stderr, done.stderr
        assert [line for line in shown if line not in done.stdout.splitlines()] == [], done.stdout
