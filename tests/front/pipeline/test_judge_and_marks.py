import groundspan
from groundspan_core.store import Store
from support.dumps import INVENTED, chat_log, write_lines
from support.judging import log_of, says
from support.model_server import model_server
from support.outputs import cli
from support.week import all_text

RULE = {"rules": [{"name": "sign in first", "before": "get_order", "require": "sign_in"}]}


def test_the_judge_is_shown_marks_on_the_same_problem_and_its_cache_forgets(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDSPAN_CACHE", str(tmp_path / "cache"))
    logs = [chat_log("marked", INVENTED), chat_log("alike", "ORD-70021"), chat_log("sound")]
    cli("score", write_lines(tmp_path / "logs.jsonl", logs), "--store", store := tmp_path / "store")
    cli("mark", "marked", store, "--false-alarm", "--why", "the widget supplies the order")
    replies = [says(notes=f"on {name}") for name in ("alike", "marked", "sound")]
    with model_server(*replies) as server:
        list(groundspan.score(store, support=groundspan.judge_tier(server.client(), concurrency=1)))
    assert ["the widget supplies" in log_of(body) for body in server.bodies] == [True, False, False]
    assert "on alike" in all_text(tmp_path / "cache")
    cli("forget", store, "--where", "run=alike", "--yes")
    assert "on alike" not in all_text(tmp_path / "cache") and "on sound" in all_text(tmp_path / "cache")


def test_an_observed_run_is_given_marked_and_stored_as_it_was_scored(observed_store):
    get_order = groundspan.tool(lambda order_id: {"status": "shipped"}, name="get_order")

    def ask(**options):
        def clerk(question):
            return f"It has {get_order('ORD-70021')['status']}."

        with groundspan.capture() as runs:
            groundspan.observe(clerk, contract=RULE, **options)("Where is ORD-70021?")
        return runs.results[0]

    assert ask().verdict == "fail"
    cli("mark", "last", "--false-alarm", "--problem", "--yes", "--why", "the portal signs them in")
    with model_server(says()) as server:
        assert ask(support=groundspan.judge_tier(server.client(), cache=False)).verdict == "pass"
    assert "the portal signs them in" in log_of(server.bodies[0])
    assert [result.verdict for result, _ in Store(observed_store).results()] == ["fail", "fail"]
