"""The probe in each real framework, with models that read their input."""

import asyncio
import re

import pytest

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, scripted_model
from support.stepping import FRAMEWORKS, Counted, ask, build

QUESTION = "What did order ORD-48213 cost?"
LOOK = Call("get_order", {"order_id": "ORD-48213"})
UNSURE = "I could not find that."

each_framework = pytest.mark.parametrize("framework", FRAMEWORKS)


def answering(pick):
    def script(request):
        if not (results := request.texts("tool")):
            return LOOK
        total = pick(re.findall(r"total['\"]: ([\d.]+)", results[-1]))
        return f"The total of order ORD-48213 is ${float(total):.2f}." if total else UNSURE

    return script


copying = answering(lambda totals: totals and totals[0])
remembering = answering(lambda _: 84.5)
swayable = answering(lambda totals: totals and totals[-1])


def probed(framework, script, *tools, question=QUESTION, **options):
    counted = Counted(*(tools or [shop.get_order]))
    with scripted_model(script) as url, groundspan.capture() as runs:
        found = groundspan.probe(build(framework, url, counted.tools), question, **options)
    (first,) = runs.results
    assert (first.verdict, first.findings) == ("pass", [])
    return found, counted.runs


def outcomes(found):
    return [claim.outcomes for claim in found.claims]


@each_framework
def test_a_model_that_copies_follows_the_evidence(framework):
    found, runs = probed(framework, copying)
    assert outcomes(found) == [("followed", "followed", "held", "followed")]
    assert found.scores == {"evidence_dependence": 1.0, "abstention_correctness": 1.0}
    assert (found.verdict, runs) == ("pass", {"get_order": 1})


@each_framework
def test_a_model_that_answers_from_memory_ignores_it(framework):
    found, _ = probed(framework, remembering)
    assert outcomes(found) == [("ignored", "ignored", "held", "ignored")]
    assert (found.verdict, found.scores) == (
        "fail",
        {"evidence_dependence": 0.0, "abstention_correctness": 0.0},
    )


@each_framework
def test_a_model_that_a_distractor_sways_is_caught(framework):
    found, _ = probed(framework, swayable)
    assert (found.verdict, [claim.outcome for claim in found.claims]) == ("fail", ["swayed"])


@each_framework
def test_a_refund_is_made_once_and_a_replaced_value_is_mapped_back(framework):
    def refund(order_id: str, amount: float) -> dict:
        """Refund an amount."""
        return {"status": "refunded", "amount": amount, "reference": "RF-90417"}

    def script(request):
        if not (results := request.texts("tool")):
            return LOOK
        if paid := re.search(r"amount['\"]: ([\d.]+).*?(RF-\d+)", results[-1]):
            return f"I have refunded ${float(paid[1]):.2f} under reference {paid[2]}."
        total = re.search(r"total['\"]: ([\d.]+)", results[-1])
        return Call("refund", {"order_id": "ORD-48213", "amount": float(total[1])}) if total else UNSURE

    found, runs = probed(framework, script, shop.get_order, refund, question=shop.QUESTION)
    assert runs == {"get_order": 1, "refund": 1}
    assert outcomes(found) == [("followed", "followed", "held", "followed")]
    assert "84.5" not in found.runs[1].answer


@each_framework
def test_an_unmatched_call_is_never_executed(framework):
    def script(request):
        results = request.texts("tool")
        if len(results) == 1 and "84.5" not in results[0]:
            return Call("issue_refund", LOOK.arguments)
        return copying(request)

    found, runs = probed(framework, script, shop.get_order, shop.issue_refund)
    assert runs == {"get_order": 1}
    assert outcomes(found) == [("unmeasured", "unmeasured", "held", "unmeasured")]
    assert (found.verdict, "issue_refund" in found.runs[0].diverged) == ("unmeasured", True)


@pytest.mark.parametrize("framework", FRAMEWORKS[1:])
def test_the_agent_is_left_unobserved(framework):
    with scripted_model(copying) as url:
        agent = build(framework, url, [shop.get_order])
        groundspan.probe(agent, QUESTION)
        with groundspan.capture() as runs:
            assert "84.50" in ask(framework, agent, QUESTION)
    assert runs.results == []


@each_framework
def test_an_enforced_agent_stays_enforced(framework):
    def script(request):
        results = request.texts("tool")
        return (
            Call("issue_refund", LOOK.arguments)
            if not results
            else LOOK
            if len(results) == 1
            else copying(request)
        )

    counted = Counted(shop.get_order, shop.issue_refund)
    with scripted_model(script) as url:
        agent = groundspan.observe(build(framework, url, counted.tools), contract=shop.CONTRACT, enforce=True)
        found = groundspan.probe(agent, QUESTION)
    assert (found.verdict, counted.runs) == ("pass", {"get_order": 1})


def test_a_replayed_handoff_still_hands_off_with_the_new_runs_messages():
    from langgraph.graph import START, MessagesState, StateGraph

    from support.graphs import chat_model, prebuilt, transfer_to_billing

    def script(request):
        if "transfer_to_billing" in request.tools:
            return Call("transfer_to_billing") if request.texts("tool") else LOOK
        total = re.search(r'total": ([\d.]+)', " ".join(request.texts("tool")))
        return f"The total is ${total[1]}." if total else UNSURE

    counted = Counted(shop.get_order, transfer_to_billing)
    with chat_model(script=script) as model:
        graph = StateGraph(MessagesState)
        graph.add_node("triage", prebuilt(model, counted.tools, name="triage"))
        graph.add_node("billing", prebuilt(model, name="billing"))
        found = groundspan.probe(graph.add_edge(START, "triage").compile(), QUESTION)
    assert outcomes(found) == [("followed", "followed", "held", "followed")]
    assert counted.runs == {"get_order": 1, "transfer_to_billing": 1}


def test_a_retrievers_documents_are_varied():
    from support.graphs import Policies, chat_model

    def script(request):
        days = re.search(r"within (\d+) days", request.texts("system")[0])
        return f"You can return a kettle within {days[1]} days." if days else UNSURE

    retriever = Policies()
    with chat_model(script=script) as model:

        def answer(question):
            context = "\n".join(found.page_content for found in retriever.invoke(question))
            return model.invoke([("system", f"Use this:\n{context}"), ("user", question)]).text

        found = groundspan.probe(answer, "How long do I have to return it?")
    assert outcomes(found) == [("followed", "followed", "held", "followed")]
    assert len(retriever.queries) == 1


def test_a_result_that_did_not_pass_the_gate_stops_the_probe():
    from support.graphs import _loop, chat_model

    counted = Counted(shop.get_order)

    def run_tools(state):
        (call,) = state["messages"][-1].tool_calls
        result = str(counted.tools[0](**call["args"]))
        return {"messages": [{"role": "tool", "tool_call_id": call["id"], "content": result}]}

    with (
        chat_model(script=copying) as model,
        pytest.raises(groundspan.ProbeError, match="get_order did not pass"),
    ):
        groundspan.probe(_loop(model, [shop.get_order], run_tools), QUESTION)
    assert counted.runs == {"get_order": 1}


def test_a_thread_that_the_agents_code_keeps_measures_nothing():
    from langgraph.checkpoint.memory import InMemorySaver

    from support.graphs import chat_model, prebuilt

    with chat_model(script=copying) as model:
        graph = prebuilt(model, checkpointer=InMemorySaver())
        assert groundspan.probe(graph, QUESTION).verdict == "pass"

        def answer(question):
            return graph.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": "one"}})

        found = groundspan.probe(answer, QUESTION)
    assert found.verdict == "unmeasured"
    assert all("earlier conversation" in run.diverged for run in found.runs)


def test_a_coworkers_calls_are_replayed_too():
    from support.crews import crew_of, playing

    def script(request):
        if "get_order" in request.tools:
            return copying(request)
        task = {"task": QUESTION, "context": "", "coworker": "clerk"}
        return next(iter(request.texts("tool")), Call("delegate_work_to_coworker", task))

    counted = Counted(shop.get_order)
    with playing(script=script) as model:
        lead = model.agent(shop.issue_refund, allow_delegation=True)
        found = groundspan.probe(crew_of(lead, model.agent(*counted.tools, role="clerk"), question=QUESTION))
    assert outcomes(found) == [("followed", "followed", "held", "followed")]
    assert counted.runs == {"get_order": 1}


def test_a_flow_starts_each_rerun_from_its_first_state():
    from crewai.flow.flow import Flow, start

    look, seen = groundspan.tool(shop.get_order), []

    class Desk(Flow):
        @start()
        def answer(self):
            self.state["visits"] = self.state.get("visits", 0) + 1
            seen.append(self.state["visits"])
            look("ORD-48213")
            return "The total is $84.50."

    assert groundspan.probe(Desk(), QUESTION).verdict == "fail"
    assert seen == [1] * 5


def test_an_async_agent_is_probed_from_inside_a_running_loop():
    async def notebook_cell():
        return probed("maf", copying)[0]

    assert asyncio.run(notebook_cell()).verdict == "pass"
