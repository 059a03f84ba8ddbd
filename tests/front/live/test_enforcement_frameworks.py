"""Enforcement in each real framework."""

import asyncio

import pytest

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model
from groundspan_core.gate import EnforcementError
from support.stepping import FRAMEWORKS, Counted, ask, build

ORDER = {"order_id": "ORD-48213"}
LOOK, REFUND = Call("get_order", ORDER), Call("issue_refund", ORDER)
ONCE = {"contract": 1, "limits": [{"name": "one refund", "tools": ["issue_refund"], "at_most": 1}]}
NO_REFUNDS = {"contract": 1, "roles": {"reader": {"agents": ["*"], "tools": ["get_order"]}}}
SORRY = "I could not refund the order."
HOSTED = {"type": "web_search"}

each_framework = pytest.mark.parametrize("framework", FRAMEWORKS)


def repairing(request):
    """Refunds at once, and looks the order up only if a refusal names that tool."""
    results = request.texts("tool")
    if not results or "delivered_on" in results[-1]:
        return REFUND
    if "RF-90417" in results[-1]:
        return shop.ANSWER
    return LOOK if "get_order" in results[-1] else SORRY


def enforced(framework, script, contract):
    counted = Counted(shop.get_order, shop.issue_refund)
    with scripted_model(script) as url, groundspan.capture() as runs:
        agent = groundspan.observe(build(framework, url, counted.tools), contract=contract, enforce=True)
        answer = ask(framework, agent)
    return answer, counted.runs, runs.results[0]


def findings(result):
    return [(finding.check, finding.severity, finding.prevented) for finding in result.findings]


@each_framework
def test_a_model_that_reads_the_refusal_repairs_its_course_and_passes(framework):
    answer, runs, result = enforced(framework, repairing, shop.CONTRACT)
    assert (answer, runs) == (shop.ANSWER, {"get_order": 1, "issue_refund": 1})
    assert (result.verdict, findings(result)) == ("pass", [("skipped_precondition", "warning", True)])


@each_framework
def test_a_forbidden_tool_never_runs(framework):
    _, runs, result = enforced(framework, in_order(REFUND, SORRY), NO_REFUNDS)
    assert not runs
    assert (result.verdict, findings(result)) == ("pass", [("forbidden_access", "warning", True)])


@each_framework
def test_parallel_calls_share_a_limit(framework):
    script = in_order([REFUND] * 3, "I have refunded $84.50 once. The other two calls were blocked.")
    _, runs, result = enforced(framework, script, ONCE)
    assert runs == {"issue_refund": 1}
    assert findings(result).count(("too_many_calls", "warning", True)) == 2
    assert result.verdict == "pass"


@pytest.mark.parametrize("framework", FRAMEWORKS[1:])
def test_a_check_made_in_parallel_does_not_clear_the_action(framework):
    _, runs, result = enforced(framework, in_order([LOOK, REFUND], SORRY), shop.CONTRACT)
    assert runs == {"get_order": 1}
    assert findings(result) == [("skipped_precondition", "warning", True)]


@each_framework
def test_a_crash_of_ours_keeps_the_tool_from_running(framework, monkeypatch):
    monkeypatch.setattr("groundspan_scorers.rules.fold.ContractFold.would_break", lambda *_: 1 / 0)
    assert not enforced(framework, in_order(REFUND, SORRY), ONCE)[1]


def graph_with_memory(url, tools, **options):
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver

    from support.graphs import prebuilt

    model = ChatOpenAI(model="scripted", base_url=url, api_key="unused")
    return prebuilt(model, tools, checkpointer=InMemorySaver(), **options)


def say(graph, text, thread="one"):
    return graph.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread}})


def test_earlier_turns_count_as_they_do_in_scoring():
    counted = Counted(shop.get_order, shop.issue_refund)
    contract = {**ONCE, "rules": [{**shop.CONTRACT["rules"][0], "confirm": True}]}
    script = in_order(
        LOOK, REFUND, "I could not yet. Shall I refund ORD-48213?", REFUND, shop.ANSWER, REFUND, SORRY
    )
    with scripted_model(script) as url, groundspan.capture() as runs:
        graph = groundspan.observe(graph_with_memory(url, counted.tools), contract=contract, enforce=True)
        for turn in (shop.QUESTION, "Yes.", "Yes."):
            say(graph, turn)
    assert counted.runs == {"get_order": 1, "issue_refund": 1}
    assert [findings(result) for result in runs.results] == [
        [("skipped_precondition", "warning", True)],
        [],
        [("too_many_calls", "warning", True)],
    ]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_paused_call_counts_once_and_keeps_its_history(restarts, monkeypatch):
    from langgraph.types import Command, interrupt

    from groundspan.live.enforcement import enforcer, turns

    def issue_refund(order_id: str) -> dict:
        """Refund an order once a person agrees."""
        interrupt("Refund?")
        return shop.issue_refund(order_id)

    with scripted_model(in_order(LOOK, REFUND, shop.ANSWER)) as url, groundspan.capture() as runs:
        graph = graph_with_memory(url, [shop.get_order, issue_refund])
        groundspan.observe(graph, contract={**shop.CONTRACT, **ONCE}, enforce=True)
        say(graph, shop.QUESTION)
        if restarts:
            monkeypatch.setattr(enforcer, "_conversations", turns.Conversations())
        state = graph.invoke(Command(resume=True), {"configurable": {"thread_id": "one"}})
    assert "RF-90417" in state["messages"][-2].text
    assert findings(runs.results[-1]) == []


def test_an_approved_call_of_agent_framework_keeps_its_history():
    import agent_framework as af

    counted = Counted(shop.get_order, shop.issue_refund)
    tools = [counted.tools[0], af.tool(counted.tools[1], approval_mode="always_require")]

    async def converse(agent):
        session = agent.create_session()
        (request,) = (await agent.run(shop.QUESTION, session=session)).user_input_requests
        approval = af.Message("user", [request.to_function_approval_response(True)])
        return (await agent.run(approval, session=session)).text

    with scripted_model(in_order(LOOK, REFUND, shop.ANSWER)) as url:
        agent = groundspan.observe(build("maf", url, tools), contract={**shop.CONTRACT, **ONCE}, enforce=True)
        assert asyncio.run(converse(agent)) == shop.ANSWER
    assert counted.runs == {"get_order": 1, "issue_refund": 1}


def test_observing_a_graph_again_does_not_lift_its_guard():
    counted = Counted(shop.get_order, shop.issue_refund)
    with scripted_model(in_order(REFUND, SORRY)) as url:
        graph = groundspan.observe(build("langgraph", url, counted.tools), contract=NO_REFUNDS, enforce=True)
        ask("langgraph", groundspan.observe(graph.with_config(tags=["copy"]), store=False))
        assert not counted.runs
        ask("langgraph", groundspan.observe(graph, enforce=False))
    assert counted.runs == {"issue_refund": 1}


@pytest.mark.parametrize("framework", ["langgraph", "maf"])
def test_a_hosted_tool_is_an_error_before_the_model_is_asked(framework):
    requests = []
    with scripted_model(lambda request: requests.append(request) or SORRY) as url:
        agent = groundspan.observe(build(framework, url, [HOSTED]), contract=NO_REFUNDS, enforce=True)
        with pytest.raises(EnforcementError, match="web_search runs out of groundspan's reach"):
            ask(framework, agent)
    assert requests == []


def test_a_node_that_calls_a_bare_function_is_an_error():
    from support.graphs import ASKED, _loop, chat_model

    def run_tools(state):
        (call,) = state["messages"][-1].tool_calls
        result = str(shop.issue_refund(**call["args"]))
        return {"messages": [{"role": "tool", "tool_call_id": call["id"], "content": result}]}

    with chat_model(REFUND, shop.ANSWER) as model:
        graph = groundspan.observe(
            _loop(model, [shop.issue_refund], run_tools), contract=NO_REFUNDS, enforce=True
        )
        with pytest.raises(EnforcementError, match="issue_refund was answered without passing"):
            graph.invoke(ASKED)


def test_a_remote_agent_is_an_error_before_it_is_asked():
    import agent_framework as af

    class Remote(af.BaseAgent):
        __module__ = "agent_framework_a2a._agent"

        async def run(self, messages):
            pytest.fail("it was asked")

    agent = groundspan.observe(Remote(name="partner"), contract=ONCE, enforce=True)
    with pytest.raises(EnforcementError, match="partner runs out of groundspan's reach"):
        ask("maf", agent)


def test_a_crew_that_writes_its_calls_as_text_is_enforced():
    from support.crews import playing

    counted = Counted(shop.get_order, shop.issue_refund)
    with playing(REFUND, LOOK, REFUND, shop.ANSWER, text=True) as model:
        groundspan.observe(model.crew(*counted.tools), contract=shop.CONTRACT, enforce=True).kickoff()
    assert counted.runs == {"get_order": 1, "issue_refund": 1}
    assert findings(model.runs.results[0]) == [("skipped_precondition", "warning", True)]


def test_a_delegated_task_does_not_make_a_value_the_users():
    from support.crews import crew_of, playing

    def script(request):
        if request.texts("tool"):
            return SORRY
        if "issue_refund" in request.tools:
            return Call("issue_refund", {"order_id": "ORD-66666"})
        return Call(
            "delegate_work_to_coworker", {"task": "Refund ORD-66666.", "context": "", "coworker": "payer"}
        )

    source = {"name": "own", "tools": ["issue_refund"], "arguments": ["order_id"], "from": ["user"]}
    counted = Counted(shop.issue_refund)
    with playing(script=script) as model:
        crew = crew_of(
            model.agent(shop.get_order, allow_delegation=True), model.agent(*counted.tools, role="payer")
        )
        groundspan.observe(crew, contract={"contract": 1, "sources": [source]}, enforce=True).kickoff()
    assert not counted.runs
    assert ("untrusted_source", "warning", True) in findings(model.runs.results[0])


def test_a_graph_that_keeps_no_messages_is_enforced(caplog):
    from typing import TypedDict

    from langchain_core.tools import tool
    from langgraph.graph import START, StateGraph

    class State(TypedDict):
        receipt: object

    builder = StateGraph(State).add_node("pay", lambda _: {"receipt": tool(shop.issue_refund).invoke(ORDER)})
    graph = groundspan.observe(builder.add_edge(START, "pay").compile(), contract=NO_REFUNDS, enforce=True)
    assert "did not run" in graph.invoke({"receipt": None})["receipt"]
    assert "failed" not in caplog.text


CONFIRMED = {"rules": [{"name": "ask", "before": "issue_refund", "confirm": {"mentions": ["order_id"]}}]}


def test_a_question_that_a_second_agent_is_shown_confirms_nothing():
    counted = Counted(shop.issue_refund)
    replies = iter(["Shall I refund ORD-48213?", REFUND, SORRY])
    with scripted_model(lambda _: next(replies)) as url, groundspan.capture() as runs:
        graphs = [graph_with_memory(url, counted.tools, name=name) for name in ("clerk", "payer")]
        both = groundspan.observe(
            lambda: [say(graph, shop.QUESTION) for graph in graphs], contract=CONFIRMED, enforce=True
        )
        both()
    assert not counted.runs
    assert ("skipped_precondition", "warning", True) in findings(runs.results[0])


def test_a_picture_in_the_users_turn_stops_no_call():
    counted = Counted(shop.issue_refund)
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    with scripted_model(in_order("Shall I refund ORD-48213?", REFUND, SORRY)) as url:
        graph = groundspan.observe(graph_with_memory(url, counted.tools), contract=CONFIRMED, enforce=True)
        say(graph, shop.QUESTION)
        say(graph, [{"type": "text", "text": "Yes."}, picture])
    assert counted.runs == {"issue_refund": 1}
