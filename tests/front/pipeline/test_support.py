"""The tiers as users reach them: from Python, from the command line and from the decorator."""

import json
import sys

import pytest
from typer.testing import CliRunner

import groundspan
from groundspan.cli.app import app
from support.judging import finding, says
from support.model_server import KEY, Fail, model_server

RECORD = {
    "id": "policy",
    "question": "Can I return it?",
    "evidence": ["Returns are accepted within a month of delivery."],
    "answer": "Returns are accepted within a month.",
}
UNSUPPORTED = says(finding(2, "within a month", "unsupported_claim", evidence={1: "of delivery"}))


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    for name in ("GROUNDSPAN_JUDGE_MODEL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("GROUNDSPAN_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def runs(tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_text(json.dumps(RECORD))
    return path


def score_command(*arguments):
    return CliRunner().invoke(app, ["score", *map(str, arguments)])


def test_the_judge_from_python_is_set_up_by_the_environment(runs, monkeypatch):
    with model_server(UNSUPPORTED) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("GROUNDSPAN_JUDGE_MODEL", "scripted")
        (result,) = groundspan.score(runs, support="judge")
    assert [(f.check, f.severity, f.tier) for f in result.findings] == [
        ("unsupported_claim", "error", "judge")
    ]
    assert result.verdict == "fail"
    assert not next(groundspan.score(runs)).findings


def test_the_command_caches_unless_told_not_to(runs):
    with model_server(UNSUPPORTED) as server:
        judge = ["--support", "judge", "--support-model", "anthropic:scripted", "--judge-url", server.url]
        outputs = [
            score_command(runs, *judge, "--format", "jsonl", *more) for more in ([], [], ["--no-cache"])
        ]
    assert json.loads(outputs[0].stdout)["findings"][0]["tier"] == "judge"
    assert len({output.stdout for output in outputs}) == 1
    assert "1 run in 1 request, with 30 tokens in and 7 out" in outputs[0].stderr
    assert "0 requests, with 0 tokens in and 0 out; 1 more came from the cache" in outputs[1].stderr
    assert len(server.bodies) == 2


def test_a_refused_key_leaves_the_run_unscored_and_is_written_nowhere(runs, tmp_path):
    with model_server(Fail(401, f"Wrong key: {KEY}")) as server:
        judge = ["--support", "judge", "--support-model", "scripted", "--judge-url", server.url]
        output = score_command(runs, *judge, "--format", "jsonl", "--store", tmp_path / "store")
    assert output.exit_code == 2
    assert "Wrong key: [key]" in json.loads(output.stdout)["undecided"][0]
    assert KEY not in output.output


def test_an_observed_agent_is_judged():
    @groundspan.tool
    def policy():
        return RECORD["evidence"][0]

    with model_server(says(finding(3, "within a month", evidence={2: "of delivery"}))) as server:

        @groundspan.observe(support=groundspan.judge_tier(server.client()))
        def agent(question):
            policy()
            return RECORD["answer"]

        with groundspan.capture() as captured:
            agent(RECORD["question"])
    assert [[error.tier for error in result.errors] for result in captured.results] == [["judge"]]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--support", "judge"], "needs a model"),
        (["--support", "judge", "--support-model", "claude-x"], "Set ANTHROPIC_API_KEY"),
        (["--support", "model"], "groundspan[model]"),
        (["--support-model", "gpt-x"], "needs --support"),
        (["--support", "model", "--judge-max-calls", "3"], "needs --support judge"),
        (["--judge-replies", "replies.jsonl"], "needs --support judge"),
        (["--support", "judge", "--judge-sample", "5"], "such as 5% or 0.05"),
        (["--support", "judge", "--judge-max-bytes", "10"], "at least 4000"),
        (
            ["--support", "judge", "--judge-replies", "absent.jsonl"],
            "absent.jsonl: the judge's replies can't be read",
        ),
    ],
)
def test_a_tier_that_cannot_work_is_refused_before_any_run(runs, monkeypatch, flags, complaint):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setenv("GROUNDSPAN_ENTAILMENT_MODEL", "never/loaded")
    output = score_command(runs, *flags)
    assert (output.exit_code, output.stdout) == (2, "")
    assert complaint in output.stderr


def test_an_unknown_tier_is_named(runs):
    with pytest.raises(groundspan.GroundspanError, match="support is 'llm'"):
        groundspan.score(runs, support="llm")
