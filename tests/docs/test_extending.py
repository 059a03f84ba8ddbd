"""Installs examples/plugin as a plug-in package, and uses them from another process."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from support.documents import ROOT, blocks
from support.dumps import otlp_trace, write_lines

PAGE = ROOT / "docs" / "architecture.md"
AGENT = """
import acme, groundspan

ran = []
plan = lambda agent, question: str(agent.use("refund", {"order": "A-1"}))
agent = acme.Agent("clerk", plan, {"refund": lambda order: ran.append(order) or "refunded"})
rule = {"rules": [{"name": "look first", "before": "refund", "require": "get_order"}]}
with groundspan.capture() as runs:
    groundspan.observe(agent, contract=rule, enforce=ENFORCE).run("Refund A-1")
[call] = runs.trajectories[0].tool_calls
print(ran, call.arguments, [(f.check, f.prevented) for f in runs.results[0].findings if f.rule])
"""


@pytest.fixture
def python(tmp_path):
    shutil.copytree(ROOT / "examples" / "plugin", tmp_path, dirs_exist_ok=True)
    groups = tomllib.loads(blocks(PAGE, "toml")[0])["project"]["entry-points"]
    sections = [
        f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in names.items()) for group, names in groups.items()
    ]
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("".join(sections))

    def run(*arguments):
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return done.stdout

    return run


def test_the_check(python, tmp_path):
    write_lines(
        tmp_path / "runs.jsonl", [{"id": "a", "question": "Hi", "evidence": ["Hello"], "answer": "HELLO"}]
    )
    result = json.loads(python("-m", "groundspan", "score", "runs.jsonl", "--format", "jsonl"))
    assert (result["verdict"], [finding["check"] for finding in result["findings"]]) == ("fail", ["shouting"])


def test_the_dialect(python, tmp_path):
    call = {"acme.tool": "get_order", "acme.in": '{"id": 7}', "acme.out": "shipped"}
    spans = [("agent", {"gen_ai.operation.name": "invoke_agent"}), ("step", call)]
    write_lines(tmp_path / "spans.jsonl", otlp_trace(1, spans))
    [read] = json.loads(python("-m", "groundspan", "normalize", "spans.jsonl"))["tool_calls"]
    assert (read["name"], read["arguments"], read["result"]) == ("get_order", {"id": 7}, "shipped")


@pytest.mark.parametrize(("enforce", "ran"), [(False, ["A-1"]), (True, [])])
def test_the_adapter(python, enforce, ran):
    printed = python("-c", AGENT.replace("ENFORCE", str(enforce)))
    assert printed == f"{ran} {{'order': 'A-1'}} [('skipped_precondition', {enforce})]\n"
