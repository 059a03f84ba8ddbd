from pathlib import Path

import pytest

from support.dumps import INVENTED, agent_spans, chat_log, otlp_trace, write_lines


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("GROUNDSPAN_STORE", "COLUMNS", "NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    write_lines(Path("good.jsonl"), [chat_log("good")])
    write_lines(Path("bad.jsonl"), [chat_log("bad", INVENTED)])
    write_lines(Path("blind.jsonl"), otlp_trace(1, agent_spans(content=False)))
    write_lines(Path("unrelated.jsonl"), otlp_trace(2, [("GET /health", {})]))
    Path("broken.json").write_text('{"resourceSpans": [')
    Path("rule.yaml").write_text("rules: [{name: sign in first, before: get_order, require: sign_in}]")
    Path("draft.yaml").write_text("reviewed: false")
    Path("empty").mkdir()
