import json
from pathlib import Path

import pytest
from rich.cells import cell_len

import groundspan
from support.dumps import INVENTED, SEEN, chat_log, write_lines
from support.outputs import cli, pdf_pages


def shown(*arguments):
    done = cli("show", *arguments)
    assert (done.exit_code, done.stderr) == (0, "")
    return " ".join(done.stdout.split())


def test_values_and_claims_point_at_their_sources():
    text = shown("good", "good.jsonl", "bad.jsonl")
    assert f"{SEEN} ← step 0 (user)" in text
    assert "✓ supported It has shipped. ← step 2 (get_order returned) status = shipped" in text


def test_a_finding_stands_at_its_step():
    text = shown("bad.jsonl")
    assert f"{INVENTED} ← in nothing that the agent saw" in text
    assert (
        text.index("called get_order") < text.index("✗ invented_argument") < text.index("get_order returned")
    )


def test_a_store_gives_the_verdict_that_it_holds_unless_there_is_a_contract():
    cli("score", "good.jsonl", "--contract", "rule.yaml", "--store", ".groundspan")
    assert "skipped_precondition" in shown("good")
    assert shown("good", "--contract", "draft.yaml", "--allow-draft-config").startswith("✓ pass")


def test_a_store_without_results_is_scored():
    cli("normalize", "bad.jsonl", "--store", "kept")
    assert "invented_argument" in shown("bad", "kept")


def test_a_live_run_is_found_by_its_short_id_its_case_or_as_the_last():
    agent = groundspan.observe(lambda question: f"You said {question}.")
    with groundspan.capture() as runs:
        for case, question in (("a", "one"), ("a", "two"), ("b", "three")):
            with groundspan.label(case=case):
                agent(question)
    assert "said one" in shown(runs.results[0].run_id[:8])
    assert "said two" in shown("a")
    assert "said three" in shown("last")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("typo good.jsonl", "no run with the id or case 'typo'"),
        ("typo", "there is no store"),
        ("run-1 two.jsonl", "fits 2 runs"),
        ("two.jsonl", "holds 2 runs"),
        ("good good.jsonl broken.json", "broken.json"),
        ("good.jsonl -o picture.png", ".svg or .pdf"),
    ],
)
def test_trouble_is_named(arguments, message):
    write_lines(Path("two.jsonl"), [chat_log("run-1a"), chat_log("run-1b")])
    done = cli("show", *arguments.split())
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_full_shortens_nothing():
    write_lines(Path("long.jsonl"), [chat_log("long", result="word " * 200 + "finis")])
    assert "finis" not in shown("long.jsonl")
    assert "--full" in shown("long.jsonl")
    assert "finis" in shown("long.jsonl", "--full")


def test_gaps_are_shown():
    assert "? gap:" in shown("blind.jsonl")


def test_a_narrow_terminal_is_never_overrun(monkeypatch):
    monkeypatch.setenv("COLUMNS", "36")
    assert max(map(cell_len, cli("show", "bad.jsonl").stdout.splitlines())) <= 36


def test_the_suffix_chooses_the_diagram():
    shown("good.jsonl", "-o", "run.pdf")
    assert "get_order" in pdf_pages(Path("run.pdf").read_bytes())[0]
    assert shown("good.jsonl", "--format", "svg").startswith("<svg")


def test_observe_writes_the_diagram_beside_its_report():
    Path("drawn_agent.py").write_text("def answer(question):\n    return 'Déjà expédié.'\n")
    done = cli("observe", "--agent-class", "drawn_agent.answer", "--input", "Où ?", "--output", "out")
    assert "observe_diagram.pdf" in done.stdout
    assert "Déjà expédié." in pdf_pages(Path("out/observe_diagram.pdf").read_bytes())[0]
    assert "Déjà expédié." in shown("out/observed_run.json")


def test_handoffs_that_follow_on_share_a_line():
    run = json.loads(cli("normalize", "good.jsonl").stdout)
    passes = [("think", "act"), ("act", "think"), ("clerk", "auditor")]
    run["handoffs"] = [{"source": source, "target": target, "step": 1} for source, target in passes]
    write_lines(Path("graph.jsonl"), [run])
    assert "handoff think → act → think handoff clerk → auditor 1" in shown("graph.jsonl")


def test_the_heading_names_the_decisive_step_once():
    heading = shown("bad.jsonl").partition(" 0 user ")[0]
    assert "It went wrong at step 1: " in heading
    assert "At step" not in heading
