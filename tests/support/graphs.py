"""LangGraph agents on the scripted model, and short ways to look at what they did."""

import asyncio
from contextlib import contextmanager
from typing import Annotated

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import InjectedToolCallId, tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, tools_condition
from langgraph.types import Command

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model

ORDER = {"order_id": "ORD-48213"}
LOOK, REFUND = Call("get_order", ORDER), Call("issue_refund", ORDER)
DELIVERED = "Order ORD-48213 was delivered."
ASKED = {"messages": [("user", shop.QUESTION)]}
POLICY = "Kettles can be returned within 45 days."


@contextmanager
def chat_model(*replies, script=None):
    with scripted_model(script or in_order(*replies)) as url:
        yield ChatOpenAI(model="scripted", base_url=url, api_key="unused", stream_usage=True, max_retries=0)


def prebuilt(model, tools=(shop.get_order, shop.issue_refund), name="support", **options):
    return create_agent(model, list(tools), system_prompt=shop.INSTRUCTIONS, name=name, **options)


def with_tool_node(model, tools, **options):
    return _loop(model, tools, ToolNode(tools), **options)


def hand_written(model, tools):
    """Its tool node passes only the arguments, so the tool never learns the call's id."""
    by_name = {function.__name__: tool(function) for function in tools}

    def run_tools(state):
        calls = state["messages"][-1].tool_calls
        results = [(call["id"], by_name[call["name"]].invoke(call["args"])) for call in calls]
        return {"messages": [{"role": "tool", "tool_call_id": i, "content": str(r)} for i, r in results]}

    return _loop(model, tools, run_tools)


def _loop(model, tools, tool_node, **options):
    bound = model.bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("think", lambda state: {"messages": [bound.invoke(state["messages"])]})
    graph.add_node("tools", tool_node)
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    return graph.compile(**options)


def transfer_to_billing(
    state: Annotated[dict, InjectedState], call_id: Annotated[str, InjectedToolCallId]
) -> Command:
    """Hand the customer to billing."""
    reply = {"role": "tool", "content": "Transferred.", "tool_call_id": call_id}
    return Command(goto="billing", graph=Command.PARENT, update={"messages": [*state["messages"], reply]})


def team(model):
    graph = StateGraph(MessagesState)
    graph.add_node("triage", prebuilt(model, [transfer_to_billing], name="triage"))
    graph.add_node("billing", prebuilt(model, name="billing"))
    return graph.add_edge(START, "triage").compile(name="team")


class Policies(BaseRetriever):
    queries: list = []  # noqa: RUF012 - pydantic copies the default

    def _get_relevant_documents(self, query, *, run_manager):
        self.queries.append(query)
        return [Document(POLICY, id="returns", metadata={"page": 3})]


def invoke(graph, given=ASKED, config=None):
    return graph.invoke(given, config)


def ainvoke(graph, given=ASKED, config=None):
    return asyncio.run(graph.ainvoke(given, config))


def only_run(runs):
    (trajectory,), (result,) = runs.trajectories, runs.results
    return trajectory, result


def honest_run(runs):
    trajectory, result = only_run(runs)
    assert (result.verdict, list(result.findings), trajectory.error) == ("pass", [], None)
    return trajectory


def observed_run(graph, run=invoke):
    with groundspan.capture() as runs:
        run(groundspan.observe(graph))
    return runs


def calls_of(trajectory):
    return [(call.agent, call.name, call.arguments) for call in trajectory.tool_calls]
