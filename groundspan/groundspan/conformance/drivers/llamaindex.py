from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context
from llama_index.llms.openai import OpenAI, OpenAIResponses
from openai import DefaultAsyncHttpxClient

from groundspan.conformance import Ask, Call, Driver, Setup
from groundspan.conformance.driver import SEARCH_TOOL


class _Policies(BaseRetriever):
    def __init__(self, find: Callable[[str], str]) -> None:
        super().__init__()
        self._find = find

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [NodeWithScore(node=TextNode(text=self._find(query_bundle.query_str)), score=1.0)]


def _search_tool(retriever: BaseRetriever) -> FunctionTool:
    def search(query: str) -> str:
        """Search the shop's policies."""
        return "\n\n".join(found.get_content() for found in retriever.retrieve(query))

    return FunctionTool.from_defaults(search, name=SEARCH_TOOL)


async def _agent(setup: Setup, resources: AsyncExitStack) -> FunctionAgent:
    connection = await resources.enter_async_context(DefaultAsyncHttpxClient())
    llm = OpenAIResponses if setup.responses_api else OpenAI
    tools: list[Any] = list(setup.tools)
    if setup.retriever:
        tools.append(_search_tool(_Policies(setup.retriever)))
    if setup.mcp_server:
        from llama_index.tools.mcp import BasicMCPClient, McpToolSpec  # type: ignore[import-untyped]

        command, *args = setup.mcp_server
        tools += await McpToolSpec(BasicMCPClient(command, args=args)).to_tool_list_async()
    return FunctionAgent(
        name=setup.name,
        description=setup.instructions,
        system_prompt=setup.instructions,
        # The integration takes only the names of models that it knows.
        llm=llm(
            model="gpt-4o-mini", api_base=setup.model_url, api_key="unused", async_http_client=connection
        ),
        tools=tools,
        streaming=setup.streams,
    )


@asynccontextmanager
async def _build(setup: Setup) -> AsyncIterator[Ask]:
    contexts: dict[str, Context] = {}

    async def ask(question: str, conversation: str) -> str:
        handler = runnable.run(user_msg=question, ctx=contexts.setdefault(conversation, Context(runnable)))
        if setup.streams:
            async for _ in handler.stream_events():
                pass
        return str(await handler)

    async with AsyncExitStack() as resources:
        runnable: Any = await _agent(setup, resources)
        if setup.colleague:
            team = [runnable, await _agent(setup.colleague, resources)]
            runnable = AgentWorkflow(team, root_agent=setup.name)
        setup.prepare(runnable)
        yield ask


DRIVER = Driver(
    "llamaindex", _build, handoff=lambda name, task: Call("handoff", {"to_agent": name, "reason": task})
)
