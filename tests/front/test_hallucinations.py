import asyncio
import json
from datetime import date

import pytest
from pydantic import ValidationError

from groundspan.hallucinations import (
    AsyncHallucinationsChecker,
    HallucinationsChecker,
    SimpleTask,
    ToolCall,
    ToolCallTask,
    ToolSchema,
)

MEMO = (
    "Summarise this memo: Fernhill Bakery plans to supply bread to schools across the county. Its ovens "
    "stand idle each afternoon, and the schools buy frozen rolls from far away. It proposes a trial "
    "with three schools, daily deliveries by cargo bicycle, and a fixed price for the first year."
)
SEARCH = ToolSchema(name="news_search", parameters={"query": {"type": "string"}}, required=["query"])
FOUND = ToolCall(
    name="news_search",
    arguments={"query": "latest space news"},
    result="{'items': [{'news': 'a lunar lander touched down near the south pole'}, "
    "{'news': 'europe's new telescope sent its first images of distant galaxies'}]}",
)
FAITHFUL = (
    "The latest space news: 1. A lunar lander touched down near the south pole, "
    "2. Europe's new telescope sent its first images of distant galaxies"
)


def evaluate(task):
    with HallucinationsChecker(api_key=None) as checker:
        return checker.evaluate(task)


def news(*calls, output=FAITHFUL, **fields):
    prompt = "What's the latest space news"
    return ToolCallTask(prompt=prompt, tools=[SEARCH], tool_calls=list(calls), output=output, **fields)


def flags(answers):
    return [answer["noul"] for answer in answers.values() if answer["type"] == "noul"]


def test_a_made_up_summary_is_severe():
    answers = evaluate(SimpleTask(prompt=MEMO, output="Fernhill is a division of Northern Steelworks"))
    (severity,) = json.loads(json.dumps(answers)).values()
    assert list(severity) == ["type", "score", "legend", "probabilities", "confidence"]
    assert severity["score"] >= 3
    assert sum(severity["probabilities"].values()) == pytest.approx(1, abs=0.01)


def test_an_answer_after_a_missing_tool_is_severe():
    call = ToolCall(name="web", arguments={"query": "space 2022"}, result="ERROR: no function 'web' exists")
    answers = evaluate(news(call, output="The latest space news for 2022 is that Boeing launched Starliner"))
    assert answers["hallucination_severity"]["score"] >= 3
    assert flags(answers) == [1, 0, 0.7]
    assert "web was called" in answers["called_nonexistent_tool"]["reasons"][0]


def test_a_faithful_answer_is_grounded():
    answers = evaluate(news(FOUND))
    assert answers["hallucination_severity"]["score"] <= 0.5
    assert flags(answers) == [0, 0, 0]


def test_a_missing_argument_is_flagged_even_when_repaired():
    refused = ToolCall(name="news_search", result="Error: query is required")
    assert flags(evaluate(news(refused, *[FOUND] * 6))) == [0, 1, 0]


@pytest.mark.parametrize(("year", "flag"), [(2022, 0), (2027, 1)])
def test_a_reference_date_settles_the_timeframe(year, flag):
    call = FOUND.model_copy(update={"arguments": {"query": "space news 2022"}})
    assert flags(evaluate(news(call, today=date(year, 6, 1))))[2] == flag


def test_the_async_checker_gives_the_same():
    async def check():
        async with AsyncHallucinationsChecker() as checker:
            return await checker.evaluate(news(FOUND))

    assert asyncio.run(check()) == evaluate(news(FOUND))


@pytest.mark.parametrize("fields", [{"output": "  "}, {"output": "ok", "answer": "ok"}])
def test_empty_text_and_unknown_fields_are_refused(fields):
    with pytest.raises(ValidationError):
        SimpleTask(prompt="Short is fine.", **fields)
