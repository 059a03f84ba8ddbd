import json
import re

import pyarrow.parquet as pq
import pytest

import groundspan

TOKEN = "a1B2c3D4" * 4


def stored_text(store):
    return "".join(str(pq.read_table(path).to_pylist()) for path in store.rglob("*.parquet"))


def run(result, **options):
    lookup = groundspan.tool(lambda: result, name="lookup")

    @groundspan.observe(**options)
    def agent(question):
        assert lookup() == result
        return "Done."

    with groundspan.capture() as runs:
        agent("Mail ana@example.com")
    return runs


def test_no_secret_reaches_the_store(observed_store):
    runs = run({"api_key": "hunter-two", "note": json.dumps({"header": f"Bearer {TOKEN}"}), "plan": "gold"})
    assert runs.trajectories[0].tool_calls[0].result["plan"] == "gold"
    assert "gold" in stored_text(observed_store)
    assert not re.search(f"{TOKEN}|hunter-two", stored_text(observed_store))


def test_masking_can_be_switched_off():
    assert run({"api_key": TOKEN}, mask_secrets=False).trajectories[0].tool_calls[0].result == {
        "api_key": TOKEN
    }


def test_the_hook_rewrites_texts_and_numbers(observed_store):
    runs = run({"card": 4111111111111111}, redact=lambda text: re.sub(r"\S+@\S+|\d{16}", '"gone"', text))
    assert runs.trajectories[0].prompt == 'Mail "gone"'
    assert not re.search("ana@|4111111111111111", stored_text(observed_store))


def test_content_is_dropped_when_the_hook_fails(observed_store):
    runs = run({"plan": "gold"}, redact=lambda text: None)
    assert runs.results[0].verdict == "unscored"
    assert not re.search("ana@|gold", stored_text(observed_store))


@pytest.mark.parametrize("variable", [None, "false", "flase"])
def test_without_content_the_run_is_unscored(observed_store, monkeypatch, variable):
    if variable:
        monkeypatch.setenv("GROUNDSPAN_CAPTURE_CONTENT", variable)
    runs = run({"plan": "gold"}, **({} if variable else {"capture_content": False}))
    assert runs.results[0].verdict == "unscored"
    assert [call.name for call in runs.trajectories[0].tool_calls] == ["lookup"]
    assert not re.search("ana@|gold", stored_text(observed_store))
