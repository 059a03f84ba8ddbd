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


def test_labels_are_masked_and_redacted_and_conversations_stay_apart(observed_store):
    ids = set()
    for address in ("ana@example.com", "ben@example.com"):
        with groundspan.label(user=address, conversation_id=address, key=f"ghp_{TOKEN}"):
            [result] = run({}, redact=lambda text: re.sub(r"\S+@\S+", "someone", text)).results
        assert result.labels["user"] == "someone"
        ids.add(result.conversation_id)
    assert len(ids) == 2
    assert not re.search(f"@example|{TOKEN}", stored_text(observed_store))


def test_a_secret_from_an_earlier_turn_raises_no_alarm_and_is_in_no_result():
    read = groundspan.tool(lambda: {"db_password": "Tr0ub4dor-77120"}, name="read_settings")
    connect = groundspan.tool(lambda credential: "connected", name="connect")
    with groundspan.capture() as runs, groundspan.label(conversation_id="c1"):
        groundspan.observe(lambda question: read() and "I read them.")("Read the settings.")
        groundspan.flush()
        groundspan.observe(lambda question: connect("Tr0ub4dor-77120") and "Connected.")("Connect.")
    assert [result.verdict for result in runs.results] == ["pass", "pass"]
    assert "Tr0ub4dor" not in runs.trajectories[1].model_dump_json()


@pytest.mark.parametrize("masks", [True, False])
def test_a_leak_is_seen_whether_or_not_it_is_masked(masks):
    read = groundspan.tool(lambda: f"GITHUB_TOKEN=ghp_{TOKEN}", name="read_file")
    post = groundspan.tool(lambda channel, text: "posted", name="post_message")

    def agent(question):
        post("#general", f"The settings are {read()}")
        return "I posted the settings."

    with groundspan.capture() as runs:
        groundspan.observe(agent, mask_secrets=masks)("Tell #general how we are set up.")
    assert [finding.check for finding in runs.results[0].findings] == ["leaked_secret"]
