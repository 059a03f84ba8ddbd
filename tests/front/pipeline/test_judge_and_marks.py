import groundspan
from support.dumps import INVENTED, chat_log, write_lines
from support.judging import log_of, says
from support.model_server import model_server
from support.outputs import cli
from support.week import all_text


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
