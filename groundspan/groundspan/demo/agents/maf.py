import asyncio

from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient
from openai import AsyncOpenAI, DefaultAsyncHttpxClient

from groundspan.demo import shop


def ask(model_url: str, question: str) -> str:
    return asyncio.run(_ask(model_url, question))


async def _ask(model_url: str, question: str) -> str:
    # The model is local, so a proxy named in the environment must not be used.
    direct = DefaultAsyncHttpxClient(trust_env=False)
    async with AsyncOpenAI(base_url=model_url, api_key="unused", http_client=direct) as connection:
        agent = Agent(
            OpenAIChatCompletionClient(model="scripted", async_client=connection),
            shop.INSTRUCTIONS,
            name="refunds",
            tools=[shop.get_order, shop.issue_refund],
        )
        return (await agent.run(question)).text
