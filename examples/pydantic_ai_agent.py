"""A refund agent in Pydantic AI. Set OPENAI_API_KEY, and OPENAI_BASE_URL if you need it."""

import os

from pydantic_ai import Agent

import groundspan

agent = Agent(
    f"openai-chat:{os.environ.get('OPENAI_MODEL', 'gpt-4o-mini')}",
    instructions="You handle refunds for a shop. Look an order up before you refund it.",
    name="refunds",
)


@agent.tool_plain
def get_order(order_id: str) -> dict:
    """Look up one order."""
    return {"order_id": order_id, "status": "delivered", "delivered_on": "2026-03-04", "total": 84.5}


@agent.tool_plain
def issue_refund(order_id: str) -> dict:
    """Refund an order in full."""
    return {"order_id": order_id, "status": "refunded", "amount": 84.5, "reference": "RF-90417"}


@groundspan.observe
def answer(question: str) -> str:
    return agent.run_sync(question).output


if __name__ == "__main__":
    print(answer("The kettle from order ORD-48213 leaks. Please refund it."))
