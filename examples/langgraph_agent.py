"""A LangGraph agent, observed. Set OPENAI_API_KEY, and optionally OPENAI_BASE_URL and OPENAI_MODEL."""

import os

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

import groundspan


def get_order(order_id: str) -> dict:
    """Look up one order."""
    return {"order_id": order_id, "status": "delivered", "delivered_on": "2026-03-04", "total": 84.5}


def issue_refund(order_id: str) -> dict:
    """Refund an order in full."""
    return {"order_id": order_id, "status": "refunded", "amount": 84.5, "reference": "RF-90417"}


agent = create_agent(
    ChatOpenAI(model=os.environ.get("OPENAI_MODEL", "gpt-4o-mini")),
    [get_order, issue_refund],
    system_prompt="You handle refunds for a shop. Look an order up before you refund it.",
    name="support",
)


@groundspan.observe
def answer(question: str) -> str:
    state = agent.invoke({"messages": [{"role": "user", "content": question}]})
    return state["messages"][-1].text


if __name__ == "__main__":
    print(answer("The kettle from order ORD-48213 leaks. Please refund it."))
