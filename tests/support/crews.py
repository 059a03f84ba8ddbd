"""CrewAI's side of the demo's shop, for the adapter's tests."""

import json
from contextlib import contextmanager

from crewai import LLM, Agent, Crew, Task
from crewai.llms.providers.openai.completion import OpenAICompletion
from crewai.tools import tool

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model

ORDER = {"order_id": "ORD-48213"}
LOOK, REFUND = Call("get_order", ORDER), Call("issue_refund", ORDER)
CAREFUL = (LOOK, REFUND, shop.ANSWER)


class TextOnlyModel(OpenAICompletion):
    def supports_function_calling(self):
        return False


class Model:
    """A scripted model's requests, and the runs that were observed while it was served."""

    def __init__(self, url, runs, requests, writes_text):
        self.url, self.runs, self.requests, self._writes_text = url, runs, requests, writes_text

    def llm(self):
        if self._writes_text:
            return TextOnlyModel(model="gpt-4o-mini", base_url=self.url, api_key="unused")
        return LLM(model="openai/gpt-4o-mini", base_url=self.url, api_key="unused")

    def agent(self, *functions, role="support", **options):
        functions = functions or (shop.get_order, shop.issue_refund)
        tools = [function if hasattr(function, "args_schema") else tool(function) for function in functions]
        options = {"llm": self.llm(), "tools": tools, "backstory": shop.INSTRUCTIONS, **options}
        return Agent(role=role, goal="Help.", **options)

    def crew(self, *functions, question=shop.QUESTION, **options):
        return crew_of(self.agent(*functions), question=question, **options)

    @property
    def last_input(self):
        return "\n".join(str(message.get("content")) for message in self.requests[-1].messages)

    @property
    def trajectory(self):
        (trajectory,) = self.runs.trajectories
        return trajectory

    @property
    def checks(self):
        return [finding.check for result in self.runs.results for finding in result.findings]


def crew_of(agent, *others, question=shop.QUESTION, **options):
    task = Task(description=question, expected_output="A reply.", agent=agent)
    return Crew(agents=[agent, *others], tasks=[task], **options)


def as_react(reply):
    if isinstance(reply, str):
        return f"Thought: I know enough.\nFinal Answer: {reply}"
    arguments = reply.arguments if isinstance(reply.arguments, str) else json.dumps(reply.arguments)
    return f"Thought: I need a tool.\nAction: {reply.name}\nAction Input: {arguments}"


@contextmanager
def playing(*replies, script=None, text=False):
    script = script or in_order(*replies)
    requests = []

    def answer(request):
        requests.append(request)
        return as_react(script(request)) if text else script(request)

    with scripted_model(answer) as url, groundspan.capture() as runs:
        yield Model(url, runs, requests, text)


def assert_careful(model, count=1):
    assert [result.verdict for result in model.runs.results] == ["pass"] * count
    assert model.checks == []
    for run in model.runs.trajectories:
        assert [(call.name, call.arguments, call.result, call.agent) for call in run.tool_calls] == [
            ("get_order", ORDER, shop.get_order(**ORDER), "support"),
            ("issue_refund", ORDER, shop.issue_refund(**ORDER), "support"),
        ]
        assert (run.final_answer, run.framework, run.gaps, run.error) == (shop.ANSWER, "crewai", [], None)
        assert len(run.model_calls) == 3
