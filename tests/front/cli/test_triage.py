"""Problems, slices, baselines, marks and checks from a file."""

import json
from pathlib import Path

import pytest

import groundspan
from support.dumps import write_lines
from support.outputs import cli
from support.week import CHECKS, SORRY, WHATEVER, lines, logged, stored_week

TONE = ("--check", "tone.py")


@pytest.fixture(autouse=True)
def week(inputs, tmp_path):
    stored_week(tmp_path)


def failed(*options):
    return {int(r["run_id"][4:]) for r in lines("score", "store", *TONE, *options) if r["verdict"] == "fail"}


def ranked(*options):
    return {problem["problem"]: problem["runs"] for problem in lines("problems", "store", *options)}


def test_problems_are_ranked_with_their_trend_and_what_they_go_with():
    sorry, whatever = lines("problems", "store")
    assert (sorry["title"], sorry["runs"], sorry["rate"]) == ("Tone (sorry)", 12, 0.1)
    assert (sorry["trend"], sorry["goes_with"]) == ("steady", [])
    assert (whatever["runs"], whatever["trend"], whatever["example"]["run_id"]) == (8, "new", "run-116")
    assert whatever["goes_with"] == [{"key": "version", "value": "2", "runs": 8, "of": 40}]
    assert lines("problems", "week.jsonl", *TONE) == [sorry, whatever]
    table = cli("problems", "store", "--by", "model").stdout
    for words in (
        "new since 2026-03-05 09:00Z",
        "goes with version=2",
        "model=large  4 of 40",
        "1 more that",
    ):
        assert words in table
    assert ranked("--all")["tone.maybe"] == 2


@pytest.mark.parametrize(
    ("terms", "runs"),
    [
        ("version=2", 40),
        ("version=1 version=2", 120),
        ("version=2 model=large", 13),
        ("user=user3", 4),
        ("label.user=user3", 4),
        ("since=2026-03-03 until=2026-03-03T06:00:00+01:00", 5),
        ("run=run-3", 1),
    ],
)
def test_every_reader_slices_alike(terms, runs):
    where = [word for term in terms.split() for word in ("--where", term)]
    assert len(lines("normalize", "store", *where)) == runs
    assert len(lines("score", "week.jsonl", "--workers", 2, *where)) == runs
    assert f"{runs} run" in cli("problems", "store", *where).stdout
    assert f"{runs} run" in cli("report", "store", *where).stderr
    assert f"from {runs} run" in cli("draft", "store", *where).stdout


def test_one_run_and_python_can_be_sliced_too():
    assert "run-79" in cli("show", "last", "store", "--where", "version=1").stdout
    (result,) = groundspan.score("store", where={"run": "run-3"})
    assert (result.models, result.input_tokens, result.output_tokens) == (["large"], 100, 10)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("score store --where version", "KEY=VALUE"),
        ("score store --where since=yesterday", "is no time"),
        ("score store --where version=9", "fits none of 120 runs"),
        ("problems store --where version=9", "fits none of 120 runs"),
        ("problems store --by colour", "model, user, version"),
        ("mark run-10 store", "give one of"),
        ("mark run-11 store --confirmed", "has no error"),
        ("mark run-10 store --confirmed --finding nope", "Name one with --finding"),
        ("mark run-10 store --undo", "no such mark"),
        ("mark run-10 week.jsonl --confirmed", "not a groundspan store"),
        ("score store --check missing.py", "missing.py"),
        ("score store --check rule.yaml", "rule.yaml:1: NameError"),
    ],
)
def test_a_mistake_is_named(command, words):
    done = cli(*command.split())
    assert (done.exit_code, words in done.stderr) == (2, True), done.stderr


def test_a_baseline_of_one_version_hides_no_new_problem_of_the_same_check():
    cli("score", "store", *TONE, "--where", "version=1", "--write-baseline", "known.txt")
    assert failed("--baseline", "known.txt") == set(WHATEVER)
    fingerprint = lines("score", "store", *TONE, "--where", "run=run-0")[0]["findings"][0]["fingerprint"]
    Path("known.txt").write_text(f"# groundspan baseline 1\n{fingerprint}  # Ada looks into it\n")
    assert failed("--baseline", "known.txt") == set()
    cli("score", "store", *TONE, "--write-baseline", "known.txt")
    assert "tone.sorry  # Ada looks into it" in Path("known.txt").read_text()


def test_a_contract_ignores_a_problem():
    Path("quiet.yaml").write_text("ignore: [{problem: tone.sorry, reason: we like it}]")
    assert failed("--contract", "quiet.yaml") == set(WHATEVER)


def test_a_mark_changes_one_verdict_everywhere_and_can_be_undone():
    assert "fail -> pass" in cli("mark", "run-10", "store", "--false-alarm", "--why", "it was due").stdout
    Path("tone.py").write_text(CHECKS.replace("it said", "the agent said"))
    assert failed("--store", "store") == {*SORRY, *WHATEVER} - {10}
    assert ranked()["tone.sorry"] == 11
    shown = cli("show", "run-10", "store").stdout
    assert shown.startswith("✓ pass") and "marked as a false alarm: it was due" in shown
    assert "19 failed" in cli("report", "store").stderr
    assert (
        "1 improved"
        in cli("compare", "store", "store", "--old-where", "run=run-0", "--new-where", "run=run-10").stdout
    )
    assert "pass -> fail" in cli("mark", "run-10", "store", "--undo").stdout
    assert 10 in failed()


def test_a_confirmed_warning_fails_its_run():
    (finding,) = (
        f
        for f in lines("score", "store", *TONE, "--where", "run=run-7")[0]["findings"]
        if f["check"] == "tone"
    )
    cli("mark", "run-7", "store", "--confirmed", "--finding", finding["id"])
    assert 7 in failed()


def test_a_finding_that_only_a_contract_makes_can_be_marked():
    rule = ("--contract", "rule.yaml")
    assert cli("mark", "run-11", "store", "--false-alarm", *rule).exit_code == 0
    assert set(range(120)) - failed(*rule) == {11}


def test_a_whole_problem_is_marked_only_after_showing_what_changes():
    cli("mark", "run-20", "store", "--confirmed")
    asked = cli("mark", "run-10", "store", "--false-alarm", "--problem")
    assert (
        asked.exit_code == 2 and "11 of them would change" in asked.stdout and "fail -> pass" in asked.stdout
    )
    assert len(failed()) == 20
    cli("mark", "tone.sorry", "store", "--false-alarm", "--problem", "--yes")
    assert failed() == {20, *WHATEVER}
    later = write_lines(Path("later.jsonl"), [logged(30) | {"id": "run-500"}])
    assert cli("score", later, *TONE, "--store", "store").exit_code == 0
    cli("mark", "tone.sorry", "store", "--undo", "--problem")
    assert len(failed()) == 21


def test_marks_give_a_precision_and_labelled_cases_that_can_be_scored():
    for run, word in ((0, "--confirmed"), (10, "--confirmed"), (20, "--confirmed"), (30, "--false-alarm")):
        cli("mark", f"run-{run}", "store", word, "--why", "looked at it")
    for command in ("marks", "problems"):
        assert "75%  tone: 3 of 4 confirmed" in cli(command, "store").stdout
    assert len(lines("marks", "store", "--where", "model=large")) == 2
    Path("cases.jsonl").write_text(cli("marks", "store", "--format", "cases").stdout)
    cases = [json.loads(line) for line in Path("cases.jsonl").read_text().splitlines()]
    assert [case["labelled"]["verdict"] for case in cases] == ["fail", "fail", "fail", "pass"]
    assert [result["verdict"] for result in lines("score", "cases.jsonl", *TONE)] == ["fail"] * 4


def test_a_contract_names_a_file_of_checks_only_with_consent(monkeypatch):
    Path("own.yaml").write_text("checks: tone.py\nseverity: {tone: info}")
    assert "GROUNDSPAN_RUN_CODE" in cli("score", "store", "--contract", "own.yaml").stderr
    monkeypatch.setenv("GROUNDSPAN_RUN_CODE", "1")
    results = lines("score", "store", "--contract", "own.yaml", "--workers", 2)
    assert {f["severity"] for result in results for f in result["findings"] if f["check"] == "tone"} == {
        "info"
    }


def test_an_edited_check_scores_a_store_anew():
    assert "took 120 results" in cli("score", "store", *TONE, "--store", "store").stderr
    Path("tone.py").write_text(CHECKS.replace('"sorry", "error"', '"sorry", "info"'))
    assert failed("--store", "store") == set(WHATEVER)
