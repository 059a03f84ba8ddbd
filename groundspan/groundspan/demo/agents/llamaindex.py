import asyncio

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
from openai import DefaultAsyncHttpxClient

from groundspan.demo import shop


def ask(model_url: str, question: str) -> str:
    return asyncio.run(_ask(model_url, question))


async def _ask(model_url: str, question: str) -> str:
    # The model is local, so a proxy named in the environment must not be used.
    async with DefaultAsyncHttpxClient(trust_env=False) as direct:
        agent = FunctionAgent(
            name="refunds",
            system_prompt=shop.INSTRUCTIONS,
            # The integration takes only the names of models that it knows.
            llm=OpenAI(model="gpt-4o-mini", api_base=model_url, api_key="unused", async_http_client=direct),
            tools=[shop.get_order, shop.issue_refund],
        )
        return str(await agent.run(user_msg=question))
