"""A refund agent in the OpenAI Agents SDK. Set OPENAI_API_KEY, and OPENAI_BASE_URL if you need it."""

import asyncio
import os

from agents import Agent, Runner, function_tool, set_default_openai_api, set_tracing_disabled

import groundspan

set_tracing_disabled(True)  # The SDK would upload its own traces to OpenAI. groundspan works either way.
set_default_openai_api("chat_completions")  # More servers speak it than the Responses API.


@function_tool
def get_order(order_id: str) -> dict:
    """Look up one order."""
    return {"order_id": order_id, "status": "delivered", "delivered_on": "2026-03-04", "total": 84.5}


@function_tool
def issue_refund(order_id: str) -> dict:
    """Refund an order in full."""
    return {"order_id": order_id, "status": "refunded", "amount": 84.5, "reference": "RF-90417"}


agent = Agent(
    name="refunds",
    instructions="You handle refunds for a shop. Look an order up before you refund it.",
    model=os.environ.get("OPENAI_MODEL", "gpt-4o-mini"),
    tools=[get_order, issue_refund],
)


@groundspan.observe
async def answer(question: str) -> str:
    return (await Runner.run(agent, question)).final_output


if __name__ == "__main__":
    print(asyncio.run(answer("The kettle from order ORD-48213 leaks. Please refund it.")))
