"""One hostile run through every output."""

import csv
import io
import json
import re
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import pypdfium2
import pytest
from markdown_it import MarkdownIt

from support.dumps import chat_log, write_lines
from support.outputs import cli, pdf_pages, svg_elements

MARKUP = "<script>x</script>"
CONTROLS = "\x1b[2J\x9b\x00\x07\r\n\u202e\u2028\uffff\ud800"
HOSTILE = f'=1+1 {MARKUP}[bold]{{nb}}]]>"&|``` ![i](a.png) @team{CONTROLS}# H\n</details>;=2+2'


@pytest.fixture(autouse=True)
def hostile_run(inputs):
    log = chat_log(HOSTILE, HOSTILE, f"Error: {HOSTILE}")
    question, call, _, answer = log["messages"]
    question["content"] = answer["content"] = call["tool_calls"][0]["function"]["name"] = HOSTILE
    write_lines(Path("hostile.jsonl"), [{**log, "tools": []}])


def output(*arguments):
    done = cli(arguments[0], "hostile.jsonl", *arguments[1:])
    assert done.exit_code in (0, 1)
    text = done.stdout_bytes.decode().replace("\r\n", "\n")
    assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Cs")} == {"\n"}
    return text


@pytest.mark.parametrize("command", [["score"], ["score", "--silence"], ["show"], ["show", "--full"]])
def test_terminal(command):
    assert f"{MARKUP}[bold]" in output(*command)


@pytest.mark.parametrize("kind", ["json", "jsonl"])
def test_json(kind):
    document = json.loads(output("score", "--format", kind))
    [result] = document.get("results", [document])
    assert result["run_id"] == HOSTILE.replace("\ud800", "\ufffd")


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", "\r=", "  =", "＝"])
def test_csv(start):
    write_lines(Path("formula.jsonl"), [chat_log(f"{start}SUM(A1)")])
    header, *rows = csv.reader(io.StringIO(output("score", "formula.jsonl", "--format", "csv")))
    assert [len(row) for row in rows] == [len(header)] * 2
    assert not [cell for row in rows for cell in row if re.match(r"\s*[-=+@＝]", cell)]
    assert any(row[0].endswith("SUM(A1)") for row in rows)


def test_markdown():
    tokens = MarkdownIt("commonmark").enable("table").parse(output("score", "--format", "markdown"))
    tokens += [child for token in tokens for child in token.children or ()]
    assert any(MARKUP in token.content for token in tokens if token.type == "code_inline")
    live = [token for token in tokens if token.type not in ("code_inline", "fence", "inline")]
    assert not [token for token in live if re.search("script|@team|a.png|2\\+2", token.content)]
    assert not {"image", "link_open", "html_inline"} & {token.type for token in live}
    assert sum(token.type == "heading_open" for token in live) == 1


def test_junit():
    suites = ElementTree.fromstring(output("score", "--format", "junit"))
    assert [element.tag for element in suites.iter()] == ["testsuites", "testsuite", "testcase", "failure"]
    assert MARKUP in suites.find(".//failure").text


def test_svg():
    svg = output("show", "--format", "svg")
    tags = {element.tag.partition("}")[2] for element in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "title", "style", "rect", "path", "text"}
    assert any(MARKUP in text.text for text in svg_elements(svg, "text"))


def test_pdf():
    content = cli("show", "hostile.jsonl", "--format", "pdf").stdout_bytes
    [page] = pdf_pages(content)
    assert f"{MARKUP}[bold]{{nb}}" in page
    assert r"\x1b[2J" in page
    assert pypdfium2.raw.FPDFPage_GetAnnotCount(pypdfium2.PdfDocument(content)[0]) == 0


def test_baseline():
    cli("score", "hostile.jsonl", "--write-baseline", "known.txt")
    entries = Path("known.txt").read_bytes().decode().splitlines()[2:]
    assert entries
    assert all(re.match("[a-z0-9_.-]+  # ", line) and line.isprintable() for line in entries)
    assert cli("score", "hostile.jsonl", "--baseline", "known.txt").exit_code == 0
