"""What runs can be sliced by, from chat logs and from spans."""

import pytest

from groundspan_normalizers import normalize_plain
from support.dumps import chat_log
from support.reading import read_clean
from support.telemetry import DONE, USER, agent, chat, one, span


def logged(**fields):
    (record,) = read_clean(chat_log("r") | fields)
    return normalize_plain(record)


def test_a_chat_log_keeps_its_version_model_time_and_labels():
    run = logged(version=1.5, model="m1", time="2026-03-01T00:00:00Z", labels={"user": "u3", "tier": 2})
    assert (run.version, run.start_ns) == ("1.5", 1772323200 * 10**9)
    assert run.labels == {"tier": "2", "user": "u3"}
    assert [call.model for call in run.model_calls] == ["m1", "m1"]


@pytest.mark.parametrize("time", [3.2, "morning", {"total": 1}, [], True])
def test_a_time_that_is_no_date_is_left_out(time):
    assert logged(time=time).start_ns is None


def test_a_logged_request_names_its_user_and_its_tokens():
    run = logged(user="u1", metadata={"plan": "pro"}, usage={"prompt_tokens": 9, "completion_tokens": 2})
    assert run.labels == {"plan": "pro", "user": "u1"}
    assert [(call.input_tokens, call.output_tokens) for call in run.model_calls] == [(None, None), (9, 2)]


@pytest.mark.parametrize(
    "values",
    [
        {"metadata": {"user_id": "u1", "plan": "pro", "langgraph_step": 1, "notes": ["a"]}},
        {"langsmith.metadata.user_id": "u1", "langsmith.metadata.plan": "pro"},
        {"user.id": "u1", "traceloop.association.properties.plan": "pro"},
        {"ai.telemetry.metadata.userId": "u1", "ai.telemetry.metadata.plan": "pro"},
        {"enduser.id": "u1", "metadata.plan": "pro", "langsmith.metadata.LANGSMITH_ENDPOINT": "x"},
        {"user.id": "u0", "groundspan.label.user": "u1", "groundspan.label.plan": "pro"},
    ],
)
def test_the_apps_metadata_becomes_labels_without_the_frameworks_own(values):
    assert one(agent(values=values), chat(10, [USER], DONE)).labels == {"plan": "pro", "user": "u1"}


def test_the_user_may_be_named_on_any_span():
    run = one(agent(), chat(10, [USER], DONE), span(None, 20, values={"user.id": 7}))
    assert run.labels == {"user": "7"}
