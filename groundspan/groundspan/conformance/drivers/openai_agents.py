from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from agents import Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, RunConfig, Runner, function_tool
from agents.mcp import MCPServerStdio
from openai import AsyncOpenAI

from groundspan.conformance import Ask, Call, Driver, Setup
from groundspan.conformance.stage import PATIENCE_SECONDS


async def _agent(setup: Setup, resources: AsyncExitStack) -> Agent[Any]:
    connection = await resources.enter_async_context(AsyncOpenAI(base_url=setup.model_url, api_key="unused"))
    model = OpenAIResponsesModel if setup.responses_api else OpenAIChatCompletionsModel
    agent: Agent[Any] = Agent(
        name=setup.name,
        instructions=setup.instructions,
        model=model("scripted", connection),
        tools=[function_tool(tool) for tool in setup.tools],
        handoffs=[await _agent(setup.colleague, resources)] if setup.colleague else [],
    )
    if setup.mcp_server:
        command, *args = setup.mcp_server
        server = MCPServerStdio(
            {"command": command, "args": args}, client_session_timeout_seconds=PATIENCE_SECONDS
        )
        agent.mcp_servers.append(await resources.enter_async_context(server))
    return agent


@asynccontextmanager
async def _build(setup: Setup) -> AsyncIterator[Ask]:
    histories: dict[str, list[Any]] = {}

    async def ask(question: str, conversation: str) -> str:
        asked: list[Any] = [*histories.get(conversation, ()), {"role": "user", "content": question}]
        config = RunConfig(tracing_disabled=True, group_id=conversation)
        result: Any
        if setup.streams:
            result = Runner.run_streamed(agent, asked, run_config=config)
            async for _ in result.stream_events():
                pass
        else:
            result = await Runner.run(agent, asked, run_config=config)
        histories[conversation] = result.to_input_list()
        return str(result.final_output)

    async with AsyncExitStack() as resources:
        agent = await _agent(setup, resources)
        setup.prepare(agent)
        yield ask


DRIVER = Driver(
    "openai_agents",
    _build,
    handoff=lambda name, _task: Call(f"transfer_to_{name}"),
    lacks={"retrieval": "its only retriever, file search, runs at the provider"},
)
