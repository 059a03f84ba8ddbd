import asyncio

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
from openai import AsyncOpenAI, DefaultAsyncHttpxClient

from groundspan.demo import shop


def ask(model_url: str, question: str) -> str:
    return asyncio.run(_ask(model_url, question))


async def _ask(model_url: str, question: str) -> str:
    # The model is local, so a proxy named in the environment must not be used.
    direct = DefaultAsyncHttpxClient(trust_env=False)
    async with AsyncOpenAI(base_url=model_url, api_key="unused", http_client=direct) as connection:
        agent = Agent(
            name="refunds",
            instructions=shop.INSTRUCTIONS,
            model=OpenAIChatCompletionsModel("scripted", connection),
            tools=[function_tool(shop.get_order), function_tool(shop.issue_refund)],
        )
        result = await Runner.run(agent, question, run_config=RunConfig(tracing_disabled=True))
        return str(result.final_output)
