from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import distributions
from typing import Any

from agent_framework import Agent, AgentResponse, AgentSession, ContextProvider, MCPStdioTool, Message
from agent_framework.openai import OpenAIChatClient, OpenAIChatCompletionClient
from openai import AsyncOpenAI

from groundspan.conformance import Ask, Call, Driver, Setup


class _Policies(ContextProvider):
    def __init__(self, find: Callable[[str], str]) -> None:
        super().__init__("policies")
        self._find = find

    async def before_run(self, *, agent: Any, session: Any, context: Any, state: Any) -> None:
        context.extend_messages(self, [Message("user", [self._find(context.input_messages[-1].text)])])


async def _agent(setup: Setup, resources: AsyncExitStack, **options: Any) -> Any:
    connection = await resources.enter_async_context(AsyncOpenAI(base_url=setup.model_url, api_key="unused"))
    client: Any = OpenAIChatClient if setup.responses_api else OpenAIChatCompletionClient
    tools: list[Any] = list(setup.tools)
    if setup.mcp_server:
        command, *args = setup.mcp_server
        tools.append(await resources.enter_async_context(MCPStdioTool("served", command, args=args)))
    return Agent(
        client(model="scripted", async_client=connection),
        setup.instructions,
        name=setup.name,
        tools=tools,
        context_providers=[_Policies(setup.retriever)] if setup.retriever else None,
        **options,
    )


@asynccontextmanager
async def _build(setup: Setup) -> AsyncIterator[Ask]:
    sessions: defaultdict[str, AgentSession] = defaultdict(AgentSession)

    async def ask_agent(question: str, conversation: str) -> str:
        started = runnable.run(question, session=sessions[conversation], stream=setup.streams)
        return str((await (started.get_final_response() if setup.streams else started)).text)

    async def ask_team(question: str, _conversation: str) -> str:
        outputs = (await runnable.run(question)).get_outputs()
        return [output.text for output in outputs if isinstance(output, AgentResponse)][-1]

    async with AsyncExitStack() as resources:
        runnable: Any
        if setup.colleague:
            from agent_framework.orchestrations import HandoffBuilder

            agents = [
                await _agent(each, resources, require_per_service_call_history_persistence=True)
                for each in (setup, setup.colleague)
            ]
            runnable = HandoffBuilder(participants=agents).with_start_agent(agents[0]).build()
        else:
            runnable = await _agent(setup, resources)
        setup.prepare(runnable)
        yield ask_team if setup.colleague else ask_agent


_HAS_OLD_MCP = any(found.version.startswith("1.") for found in distributions(name="mcp"))

DRIVER = Driver(
    "maf",
    _build,
    handoff=lambda name, _task: Call(f"handoff_to_{name}"),
    lacks={"mcp": "it needs mcp 2, which can't be installed beside CrewAI"} if _HAS_OLD_MCP else {},
)
