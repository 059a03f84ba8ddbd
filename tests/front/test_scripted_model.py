"""The scripted model's Responses API, as OpenAI's own client reads it."""

import openai
import pytest

from groundspan.demo.model import Call, in_order, scripted_model

LOOK = Call("get_order", {"order_id": "ORD-48213"})
ANSWER = "It was delivered on March 4, 2026."


@pytest.fixture
def client():
    with (
        scripted_model(in_order([LOOK, LOOK], ANSWER)) as url,
        openai.OpenAI(base_url=url, api_key="unused") as connection,
    ):
        yield connection


def respond(client, streams, **request):
    if not streams:
        return client.responses.create(model="scripted", **request), None
    with client.responses.stream(model="scripted", **request) as stream:
        deltas = "".join(event.delta for event in stream if event.type.endswith(".delta"))
        return stream.get_final_response(), deltas


@pytest.mark.parametrize("streams", [False, True])
def test_a_conversation_goes_on_from_a_stored_response(client, streams):
    first, deltas = respond(client, streams, input="Where is it?")
    written = '{"order_id": "ORD-48213"}'
    assert [(call.name, call.arguments) for call in first.output] == [("get_order", written)] * 2
    assert deltas == (written * 2 if streams else None)
    results = [{"type": "function_call_output", "call_id": c.call_id, "output": "here"} for c in first.output]
    second, deltas = respond(client, streams, input=results, previous_response_id=first.id)
    assert (second.output_text, deltas) == (ANSWER, ANSWER if streams else None)
    assert second.usage.input_tokens > first.usage.input_tokens > 0


def test_a_response_that_was_not_stored_is_refused(client):
    first, _ = respond(client, False, input="Where is it?", store=False)
    with pytest.raises(openai.BadRequestError, match="no stored response"):
        respond(client, False, input="And now?", previous_response_id=first.id)
