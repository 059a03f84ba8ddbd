"""A refund agent in LlamaIndex. Set OPENAI_API_KEY, and OPENAI_BASE_URL if you need it."""

import asyncio
import os

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI

import groundspan


def get_order(order_id: str) -> dict:
    """Look up one order."""
    return {"order_id": order_id, "status": "delivered", "delivered_on": "2026-03-04", "total": 84.5}


def issue_refund(order_id: str) -> dict:
    """Refund an order in full."""
    return {"order_id": order_id, "status": "refunded", "amount": 84.5, "reference": "RF-90417"}


agent = FunctionAgent(
    name="refunds",
    system_prompt="You handle refunds for a shop. Look an order up before you refund it.",
    llm=OpenAI(
        model=os.environ.get("OPENAI_MODEL", "gpt-4o-mini"), api_base=os.environ.get("OPENAI_BASE_URL")
    ),
    tools=[get_order, issue_refund],
)


@groundspan.observe
async def answer(question: str) -> str:
    return str(await agent.run(user_msg=question))


if __name__ == "__main__":
    print(asyncio.run(answer("The kettle from order ORD-48213 leaks. Please refund it.")))
