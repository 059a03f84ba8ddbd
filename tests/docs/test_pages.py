"""The docs' links lead somewhere, and their examples work."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import groundspan
from support.documents import PAGES, ROOT, blocks
from support.dumps import agent_spans, otlp_trace, write_lines


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(blocks(page, language))
    ]


def stands_alone(code):
    """A fragment uses names that it never defines, such as the reader's own `agent`."""
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
    return not subprocess.run(command, input=code.encode()).returncode


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [
        page.name for page in PAGES if page.parent.name == "docs" and f"docs/{page.name}" not in readme
    ] == []


@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_runs_or_at_least_imports(code, tmp_path):
    ours = [
        ast.unparse(node)
        for node in ast.parse(code).body
        if isinstance(node, ast.Import | ast.ImportFrom) and "groundspan" in ast.unparse(node)
    ]
    assert not any("groundspan_" in line for line in ours), "examples import from groundspan alone"
    assert set(re.findall(r"(?<![\w.\"]) ?groundspan\.(\w+)\(", code)) <= set(groundspan.__all__)
    if not stands_alone(code):
        exec("\n".join(ours), {})
        return
    (tmp_path / "dumps").mkdir()
    write_lines(tmp_path / "dumps" / "spans.jsonl", otlp_trace(1, agent_spans()))
    (tmp_path / "contract.yaml").write_text("contract: 1\n")
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("text", examples("yaml"))
def test_a_yaml_example_parses_and_a_whole_contract_loads(text, tmp_path):
    content = YAML(typ="safe").load(text)
    assert isinstance(content, dict | list)
    if "contract" in content:
        Path(tmp_path, "contract.yaml").write_text(text)
        assert groundspan.load_contract(tmp_path / "contract.yaml").contract == 1
