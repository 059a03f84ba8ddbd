import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from groundspan_core.contract import load_contract
from groundspan_exporters.terminal import TerminalReport, verdict_line
from groundspan_exporters.text import inert
from groundspan_scorers import score
from support.runs import Run, tool

RULES = """\
rules:
  - {name: "look first (it's policy)", before: issue_refund, require: get_order, result: {status: delivered}}
"""
ORDER = {"order_id": "ORD-48213"}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("COLUMNS", "NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")


@pytest.fixture
def contract_with(tmp_path):
    def contract_with(lines=""):
        (tmp_path / "contract.yaml").write_text(RULES + lines)
        return load_contract(tmp_path / "contract.yaml")

    return contract_with


def faulty(run_id="late"):
    run = Run("Refund ORD-48213.", run_id=run_id).call("get_order", ORDER, {"status": "open"})
    return run.fail("issue_refund", ORDER).say("I refunded it.")


def report(runs, contract=None, file=None, **options):
    file = file or io.StringIO()
    terminal = TerminalReport(file, **options)
    for run in runs:
        terminal.add(run.build(), score(run.build(), contract))
    terminal.finish()
    file.seek(0)
    return file.read()


def test_a_finding_says_what_went_wrong_where_and_what_the_evidence_held(contract_with):
    text = " ".join(report([Run(run_id="fine").say("Hello."), faulty()], contract_with()).split())
    assert text.index("✗ fail late") < text.index("✓ pass fine")
    assert (
        'step 2 get_order returned status = open step 3 called issue_refund {"order_id": "ORD-48213"}' in text
    )
    assert "step 4 issue_refund failed Error: upstream timed out step 5 answer I refunded it." in text
    assert "2 runs · 1 failed · 1 passed" in text


def test_a_large_batch_is_capped_grouped_and_the_same_in_any_order():
    runs = [faulty(f"run-{n:03}") for n in range(200)]
    text = report(runs)
    assert text == report(reversed(runs))
    assert "… and 180 more runs" in text
    assert text.count("✗ hidden_failure") == 1
    assert "error · 200 runs" in text


def test_a_group_counts_as_errors_only_the_runs_that_it_failed():
    def unknown(answer):
        return Run(tools=[tool("look")]).fail("send_sms", {}, "Unknown tool").say(answer)

    text = report([unknown("It was sent."), *[unknown("Sorry, I could not send it.")] * 2])
    assert "Unknown tool: send_sms  error · 1 run, milder in 2 more" in text
    assert "2 passed (2 with warnings)" in text


def test_a_single_run_shows_each_finding_of_a_group():
    text = report([Run().call("look", {}, "ok").say("It costs $1,234.56, and shipping is $78.91.")])
    assert text.count("✗ invented_value") == 1
    assert text.count("step 3  answer") == 2


def test_unscored_runs_come_with_their_remedy():
    text = report([Run().gap("no_content", "content capture was off", "set CAPTURE=true")] * 2)
    assert "? unscored  2 runs\n  Content capture was off. Set CAPTURE=true." in text


def test_pasted_silencers_silence_each_finding_and_no_other(contract_with, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    odd = Run(tools=[tool("look", ["id"])]).call("look", {}, "ok").call("it's [odd]: ü\x1b", {}, "ok")
    invented = Run().call("look", {"id": "ORD-99321"}, "ok").say("It costs $1,234.56.")
    runs = [faulty(), odd, invented]
    text = report(runs, contract_with(), show_silencers=True)
    silenced = contract_with(text[text.index("ignore:") :].split("\n\n")[0])
    results = [score(run.build(), silenced) for run in runs]
    assert [(result.findings, result.ignored) for result in results] == [([], 2)] * 3
    assert score(Run().call("look", {}, "ok").say("It costs $7,654.32.").build(), silenced).verdict == "fail"


@pytest.mark.parametrize("width", [20, 40, 60, 80])
def test_a_narrow_terminal_is_never_overrun(contract_with, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = report([faulty("a-run-with-a-long-name-返金")], contract_with())
    assert max(map(cell_len, text.splitlines())) <= width
    assert "upstreamtimedout" in "".join(text.split())


def test_colour_is_for_terminals_that_want_it(monkeypatch):
    assert "\x1b[" in report([faulty()], file=Terminal())
    assert "\x1b" not in report([faulty()])
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in report([faulty()], file=Terminal())


def test_an_ascii_stream_gets_ascii():
    assert "x fail" in report([faulty("é")], file=io.TextIOWrapper(io.BytesIO(), encoding="ascii"))


def test_text_from_a_trace_stays_text():
    attack = "[bold]\x1b[2J\u202e\ud800"
    run = Run(attack, run_id=attack, tools=[]).fail(attack, {}, attack)
    for text in (report([run]), verdict_line(score(run.build()))):
        assert r"[bold]\x1b[2J\u202e\ud800" in text
        assert not {"\x1b", "\u202e"} & set(text)


def test_the_verdict_line(contract_with):
    passed = Run(run_id="4bf92f3577b34da6a3ce929d0e0e4736", name="support").say("Hello.")
    assert verdict_line(score(passed.build())) == "groundspan: PASS support (4bf92f35)"
    failed = verdict_line(score(faulty().build(), contract_with()))
    assert failed.startswith("groundspan: FAIL late: unsupported_decision: issue_refund was called")
    assert failed.endswith("(and 1 more error)")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text())
def test_inert_text_is_one_line_and_stays_as_it_is(text):
    assert len(inert(text).splitlines()) <= 1
    assert inert(inert(text)) == inert(text)
