import random

from groundspan_normalizers.content import messages

TEXTS = [
    *("Hello.", "", " \n", "null", "Observation: 3 rooms", "Thought: so.\nFinal Answer: 3"),
    'Thought: look.\nAction: rooms\nAction Input: {"floor": 2}',
    '{"name": "rooms", "arguments": {}}',
]
ROLES = [*["user", "assistant", "system"] * 4, "tool", "Human", "thinking", ["user"], 3]
ODD = [None, 0, [], {}, ["Hi."], [{"type": "text"}], "Hi."]
EXTRAS = ["finish_reason", "name", "refusal", "text", "tool_calls", "content", "parts", "additional_kwargs"]


def some_message(chance):
    def maybe_more(holder, keys):
        return holder | ({chance.choice(keys): chance.choice(ODD)} if chance.random() < 0.3 else {})

    text = chance.choice(TEXTS)
    block = maybe_more({"type": "text", "content": text}, ["type", "content", "text", "toolCallId"])
    body = chance.choice([{"content": text}, {"parts": [block]}, {"parts": [block], "finish_reason": "stop"}])
    return maybe_more({"role": chance.choice(ROLES), **body}, EXTRAS)


def test_a_message_of_one_text_reads_as_it_does_the_long_way(monkeypatch):
    chance = random.Random(0)
    logs = [[some_message(chance) for _ in range(3)] for _ in range(2000)]
    assert sum(messages._only_text(log[0]) is not None for log in logs) > 500
    quick = list(map(messages.parse_messages, logs))
    monkeypatch.setattr(messages, "_only_text", lambda message: None)
    assert quick == list(map(messages.parse_messages, logs))
