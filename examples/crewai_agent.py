"""A CrewAI refund agent, observed by one decorator.

Set OPENAI_API_KEY, and OPENAI_BASE_URL and OPENAI_MODEL for another provider or model.
"""

import os

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

import groundspan


@tool
def get_order(order_id: str) -> dict:
    """Look up one order."""
    return {"order_id": order_id, "status": "delivered", "delivered_on": "2026-03-04", "total": 84.5}


@tool
def issue_refund(order_id: str) -> dict:
    """Refund an order in full."""
    return {"order_id": order_id, "status": "refunded", "amount": 84.5, "reference": "RF-90417"}


@groundspan.observe
def answer(question: str) -> str:
    agent = Agent(
        role="support",
        goal="Settle the customer's request.",
        backstory="You handle refunds for a shop. Look an order up before you refund it.",
        llm=LLM(model=os.environ.get("OPENAI_MODEL", "gpt-4o-mini"), provider="openai"),
        tools=[get_order, issue_refund],
    )
    task = Task(description=question, expected_output="A reply to the customer.", agent=agent)
    return Crew(agents=[agent], tasks=[task]).kickoff().raw


if __name__ == "__main__":
    print(answer("The kettle from order ORD-48213 leaks. Please refund it."))
