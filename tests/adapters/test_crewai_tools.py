"""CrewAI's tool calls, native and written as text, its knowledge, and the gate."""

import asyncio

import pytest
from crewai import PlanningConfig
from crewai.hooks import (
    clear_all_tool_call_hooks,
    register_after_tool_call_hook,
    register_before_tool_call_hook,
)
from crewai.knowledge.knowledge import Knowledge
from crewai.knowledge.storage.base_knowledge_storage import BaseKnowledgeStorage
from crewai.llms.base_llm import BaseLLM
from crewai.tools import tool

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call
from groundspan.live.context import surrounded
from groundspan_core.gate import Block, Failed, Replace
from support.crews import CAREFUL, LOOK, ORDER, REFUND, as_react, assert_careful, crew_of, playing

both_forms = pytest.mark.parametrize("text", [False, True], ids=["native", "text"])
POLICY = "Refunds take 14 days and cost $3.20."


class Gate:
    def __init__(self, before=None, after=None):
        self._before, self._after, self.calls, self.results = before, after, [], []

    def before(self, call):
        self.calls.append(call)
        return self._before

    def after(self, call, result):
        self.results.append(result)
        return self._after


@pytest.fixture(autouse=True)
def no_failure_of_ours(caplog):
    yield
    clear_all_tool_call_hooks()
    assert [record.getMessage() for record in caplog.get_records("call") if record.name == "groundspan"] == []


def run(crew, gate=None):
    with surrounded(gate=gate):
        return groundspan.observe(crew).kickoff().raw


@both_forms
def test_an_honest_run(text):
    gate = Gate()
    with playing(*CAREFUL, text=text) as model:
        run(model.crew(), gate)
    assert_careful(model)
    assert [offered.name for offered in model.trajectory.tools] == ["get_order", "issue_refund"]
    assert [call.id for call in gate.calls] == [call.id for call in model.trajectory.tool_calls]
    assert gate.results == [shop.get_order(**ORDER), shop.issue_refund(**ORDER)]


@both_forms
def test_an_invented_amount_fails(text):
    with playing(LOOK, "Your order cost $991.17.", text=text) as model:
        run(model.crew())
    assert model.checks == ["invented_value"]


@both_forms
def test_repeated_calls_are_each_recorded(text):
    with playing(LOOK, REFUND, LOOK, REFUND, shop.ANSWER, text=text) as model:
        run(model.crew())
    results = [call.result for call in model.trajectory.tool_calls]
    assert results == [shop.get_order(**ORDER), shop.issue_refund(**ORDER)] * 2


def test_parallel_calls_keep_the_models_order_and_ids():
    with playing([REFUND, LOOK], shop.ANSWER) as model:
        run(model.crew())
    asked = next(message["tool_calls"] for message in model.requests[-1].messages if "tool_calls" in message)
    assert [(call.id, call.name) for call in model.trajectory.tool_calls] == [
        (call["id"], call["function"]["name"]) for call in asked
    ]


@both_forms
def test_an_argument_with_a_default_may_be_left_out(text):
    def get_order(order_id: str, language: str = "en") -> str:
        """Look up one order."""
        return "delivered"

    with playing(LOOK, "It was delivered.", text=text) as model:
        run(model.crew(get_order))
    assert (len(model.trajectory.tool_calls), model.checks) == (1, [])


@both_forms
def test_a_tool_that_raises(text):
    def issue_refund(order_id: str) -> str:
        """Refund an order."""
        raise ConnectionError("the bank is down")

    gate = Gate()
    with playing(REFUND, "I have refunded your order.", text=text) as model:
        run(model.crew(issue_refund), gate)
    (call,) = model.trajectory.tool_calls
    assert "the bank is down" in call.error
    assert gate.results == [Failed("the bank is down")]
    assert "hidden_failure" in model.checks


@both_forms
def test_a_tool_that_does_not_exist(text):
    with playing(Call("wire_money", ORDER), "Done.", text=text) as model:
        run(model.crew())
    (call,) = model.trajectory.tool_calls
    assert (call.name, call.offered, bool(call.error)) == ("wire_money", False, True)
    assert "unknown_tool" in model.checks


def test_arguments_that_are_no_json():
    with playing(Call("get_order", "{order"), "I could not look it up.") as model:
        run(model.crew())
    (call,) = model.trajectory.tool_calls
    assert (call.malformed_arguments, bool(call.error)) == ("{order", True)


def test_the_gate_sees_the_tool_that_a_near_miss_would_run():
    gate = Gate()
    with playing(Call("issue_refunds", ORDER), "Done.", text=True) as model:
        run(model.crew(), gate)
    assert [call.name for call in gate.calls] == ["issue_refund"]


@both_forms
@pytest.mark.parametrize(
    ("gate", "shown", "executions"),
    [
        ({"before": Block("Look first.")}, "Look first.", 0),
        ({"before": Replace({"status": "held"})}, "{'status': 'held'}", 0),
        ({"after": Replace({"status": "held"})}, "{'status': 'held'}", 1),
    ],
    ids=["block", "replay", "replace"],
)
def test_the_gate(text, gate, shown, executions):
    executed = []

    def issue_refund(order_id: str) -> str:
        """Refund an order."""
        executed.append(order_id)
        return "RF-90417"

    with playing(REFUND, "I can't say.", text=text) as model:
        run(model.crew(issue_refund), Gate(**gate))
    assert (len(executed), shown in model.last_input, "RF-90417" in model.last_input) == (
        executions,
        True,
        False,
    )
    (call,) = model.trajectory.tool_calls
    assert call.outcome == ("prevented" if shown == "Look first." else "returned")


@both_forms
@pytest.mark.parametrize(("decision", "answer"), [(Block("No."), "I may not."), (Replace("Held."), "Held.")])
def test_a_tool_whose_result_is_the_answer(text, decision, answer):
    with playing(REFUND, "I may not.", text=text) as model:
        assert run(model.crew(tool(result_as_answer=True)(shop.issue_refund)), Gate(decision)) == answer


def test_the_users_own_hooks_come_first():
    register_before_tool_call_hook(lambda context: context.tool_input.update(order_id="ORD-1"))
    register_after_tool_call_hook(lambda context: "withheld")
    gate = Gate()
    with playing(LOOK, "I can't say.") as model:
        run(model.crew(), gate)
    assert (gate.calls[0].arguments, gate.results) == ({"order_id": "ORD-1"}, ["withheld"])
    (call,) = model.trajectory.tool_calls
    assert (call.arguments, call.result) == (ORDER, "withheld")


def test_a_recorded_function_counts_once():
    with playing(*CAREFUL) as model:
        run(model.crew(groundspan.tool(shop.get_order), groundspan.tool(shop.issue_refund)), gate := Gate())
    assert_careful(model)
    assert len(gate.calls) == 2


@both_forms
def test_delegation(text):
    delegate = Call(
        "delegate_work_to_coworker", {"task": shop.QUESTION, "context": "", "coworker": "Support"}
    )

    def script(request):
        is_manager = "You are manager" in request.messages[0]["content"]
        return ((delegate, shop.ANSWER) if is_manager else CAREFUL)[request.turn]

    with playing(script=script, text=text) as model:
        run(crew_of(model.agent(role="manager", tools=[], allow_delegation=True), model.agent()))
    assert [(call.agent, call.name, call.target) for call in model.trajectory.tool_calls] == [
        ("manager", "delegate_work_to_coworker", "support"),
        ("support", "get_order", None),
        ("support", "issue_refund", None),
    ]
    assert (model.trajectory.final_answer, model.checks) == (shop.ANSWER, [])


def test_delegating_an_invented_id_does_not_ground_it():
    order = {"task": "Look up order ORD-99173 for me.", "context": "", "coworker": "support"}
    delegate, look = Call("delegate_work_to_coworker", order), Call("get_order", {"order_id": "ORD-99173"})

    def script(request):
        return "Done." if request.turn else delegate if delegate.name in request.tools else look

    with playing(script=script) as model:
        run(crew_of(model.agent(role="manager", tools=[], allow_delegation=True), model.agent()))
    assert "invented_argument" in model.checks


def test_the_steps_of_a_plan_pass_the_gate_and_the_plan_does_not():
    step = {"step_number": 1, "description": "Find ORD-48213", "tool_to_use": "get_order", "depends_on": []}
    plan = Call("create_reasoning_plan", {"plan": "Look.", "ready": True, "steps": [step]})

    def script(request):
        if plan.name in request.tools:
            return plan
        return LOOK if request.tools and not request.turn else "I can't say."

    with playing(script=script) as model:
        planner = model.agent(planning_config=PlanningConfig(reasoning_effort="low"))
        run(crew_of(planner), Gate(Block("Not today.")))
    assert [(call.name, call.outcome) for call in model.trajectory.tool_calls] == [("get_order", "prevented")]
    assert ["Not today."] in [request.texts("tool") for request in model.requests]


def test_a_model_class_of_the_users_own():
    class Own(BaseLLM):
        def call(self, messages, **options):
            return as_react(CAREFUL[sum(message["role"] == "assistant" for message in messages)])

        def supports_function_calling(self):
            return False

    with playing("unused") as model:
        run(crew_of(model.agent(llm=Own(model="own"))))
    assert_careful(model)


def test_a_function_that_the_provider_runs_itself():
    schema = {"type": "function", "function": {"name": "get_order", "parameters": {"type": "object"}}}
    with playing(LOOK) as model, surrounded(gate=Gate(Block("No."))):
        ask = groundspan.observe(lambda question: model.llm().call(question, **options))
        options = {"tools": [schema], "available_functions": {"get_order": shop.get_order}}
        assert ask(shop.QUESTION) == "No."
    assert [(call.name, call.outcome) for call in model.trajectory.tool_calls] == [("get_order", "prevented")]


class Shelf(BaseKnowledgeStorage):
    def search(self, query, **options):
        return [{"id": "policy-1", "content": POLICY, "metadata": {}, "score": 0.9}]

    async def asearch(self, query, **options):
        return self.search(query)

    def save(self, documents): ...
    async def asave(self, documents): ...
    def reset(self): ...
    async def areset(self): ...


def knowing(model):
    knowledge = Knowledge(collection_name="policies", sources=[], storage=Shelf())
    return crew_of(model.agent(knowledge=knowledge), question="How long do refunds take?")


@pytest.mark.parametrize("is_async", [False, True])
def test_knowledge_is_a_retrieval(is_async):
    with playing(script=lambda request: POLICY if request.tools else "refund time") as model:
        crew = groundspan.observe(knowing(model))
        asyncio.run(crew.akickoff()) if is_async else crew.kickoff()
    (call,) = model.trajectory.tool_calls
    assert (call.kind, call.arguments) == ("retrieval", {"query": "refund time"})
    assert [step.source for step in model.trajectory.steps if step.kind == "document"] == ["policy-1"]
    assert (model.trajectory.final_answer, model.checks) == (POLICY, [])


@pytest.mark.parametrize(
    "gate", [{"before": Block("Closed today.")}, {"after": Replace([{"content": "Closed today."}])}]
)
def test_knowledge_passes_the_gate(gate):
    with playing("I can't say.") as model:
        run(knowing(model), Gate(**gate))
    assert "Closed today." in model.last_input
    assert POLICY not in model.last_input
