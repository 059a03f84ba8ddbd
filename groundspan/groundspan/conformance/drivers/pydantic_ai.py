from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from openai import AsyncOpenAI
from pydantic_ai import Agent, Tool
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from groundspan.conformance import Ask, Call, Driver, Setup


def _delegation(colleague: Agent[Any, str]) -> Tool[Any]:
    async def delegate(task: str) -> str:
        return (await colleague.run(task)).output

    return Tool(delegate, name=f"ask_{colleague.name}", description="Give a colleague a task.")


async def _agent(setup: Setup, resources: AsyncExitStack) -> Agent[Any, str]:
    connection = await resources.enter_async_context(AsyncOpenAI(base_url=setup.model_url, api_key="unused"))
    kind = OpenAIResponsesModel if setup.responses_api else OpenAIChatModel
    tools: list[Any] = list(setup.tools)
    toolsets: list[Any] = []
    if setup.colleague:
        tools.append(_delegation(await _agent(setup.colleague, resources)))
    if setup.mcp_server:
        from fastmcp.client.transports import StdioTransport
        from pydantic_ai.mcp import MCPToolset

        command, *args = setup.mcp_server
        toolsets.append(MCPToolset(StdioTransport(command, args, keep_alive=False)))
    model = kind("scripted", provider=OpenAIProvider(openai_client=connection))
    return Agent(model, instructions=setup.instructions, name=setup.name, tools=tools, toolsets=toolsets)


@asynccontextmanager
async def _build(setup: Setup) -> AsyncIterator[Ask]:
    histories: dict[str, Any] = {}

    async def ask(question: str, conversation: str) -> str:
        history = histories.get(conversation)
        if setup.streams:
            async with agent.run_stream(question, message_history=history) as stream:
                answer = "".join([piece async for piece in stream.stream_text(delta=True)])
            histories[conversation] = stream.all_messages()
            return answer
        result = await agent.run(question, message_history=history)
        histories[conversation] = result.all_messages()
        return result.output

    async with AsyncExitStack() as resources:
        agent = await _agent(setup, resources)
        setup.prepare(agent)
        yield ask


DRIVER = Driver(
    "pydantic_ai",
    _build,
    handoff=lambda name, task: Call(f"ask_{name}", {"task": task}),
    lacks={"retrieval": "it has no retriever of its own, so a search is an ordinary tool"},
)
