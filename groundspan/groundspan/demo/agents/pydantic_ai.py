import asyncio

from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from groundspan.demo import shop


def ask(model_url: str, question: str) -> str:
    return asyncio.run(_ask(model_url, question))


async def _ask(model_url: str, question: str) -> str:
    # The model is local, so a proxy named in the environment must not be used.
    direct = DefaultAsyncHttpxClient(trust_env=False)
    async with AsyncOpenAI(base_url=model_url, api_key="unused", http_client=direct) as connection:
        model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=connection))
        tools = [shop.get_order, shop.issue_refund]
        agent = Agent(model, instructions=shop.INSTRUCTIONS, name="refunds", tools=tools)
        return (await agent.run(question)).output
