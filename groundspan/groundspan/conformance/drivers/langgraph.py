from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import InjectedToolCallId, create_retriever_tool, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState
from langgraph.types import Command
from pydantic import SecretStr

from groundspan.conformance import SEARCH_TOOL, Ask, Call, Driver, Setup
from groundspan_adapters.hooks import if_present


class _Retriever(BaseRetriever):
    find: Any

    def _get_relevant_documents(self, query: str, *, run_manager: Any) -> list[Document]:
        return [Document(self.find(query), id="returns")]


def _transfer_to(name: str) -> Any:
    @tool(f"transfer_to_{name}", description=f"Hand the customer to {name}.")
    def transfer(
        state: Annotated[dict[str, Any], InjectedState], call_id: Annotated[str, InjectedToolCallId]
    ) -> Command[Any]:
        reply = {"role": "tool", "content": "Transferred.", "tool_call_id": call_id}
        return Command(goto=name, graph=Command.PARENT, update={"messages": [*state["messages"], reply]})

    return transfer


def _agent(setup: Setup, *tools: Any, **options: Any) -> Any:
    model = ChatOpenAI(
        model="scripted",
        base_url=setup.model_url,
        api_key=SecretStr("unused"),
        use_responses_api=setup.responses_api,
        use_previous_response_id=setup.responses_api,
    )
    offered = [*setup.tools, *tools]
    if create_agent := if_present("langchain.agents:create_agent", None):
        return create_agent(model, offered, system_prompt=setup.instructions, name=setup.name, **options)
    create_agent = if_present("langgraph.prebuilt:create_react_agent")
    return create_agent(model, offered, prompt=setup.instructions, name=setup.name, **options)


def _text(message: Any) -> str:
    return str(message.text if isinstance(message.text, str) else message.text())


def _team(setup: Setup, colleague: Setup) -> Any:
    graph = StateGraph(MessagesState)
    graph.add_node(setup.name, _agent(setup, _transfer_to(colleague.name)))
    graph.add_node(colleague.name, _agent(colleague))
    return graph.add_edge(START, setup.name).compile(InMemorySaver(), name="team")


@asynccontextmanager
async def _build(setup: Setup) -> AsyncIterator[Ask]:
    async with AsyncExitStack() as sessions:
        tools: list[Any] = []
        if setup.retriever:
            tools.append(create_retriever_tool(_Retriever(find=setup.retriever), SEARCH_TOOL, "Search."))
        if setup.mcp_server:
            from langchain_mcp_adapters.client import MultiServerMCPClient
            from langchain_mcp_adapters.tools import load_mcp_tools

            command, *args = setup.mcp_server
            client = MultiServerMCPClient(
                {"served": {"transport": "stdio", "command": command, "args": args}}
            )
            tools += await load_mcp_tools(await sessions.enter_async_context(client.session("served")))
        if setup.colleague:
            graph = _team(setup, setup.colleague)
        else:
            graph = _agent(setup, *tools, checkpointer=InMemorySaver())
        setup.prepare(graph)

        async def ask(question: str, conversation: str) -> str:
            given, config = {"messages": [("user", question)]}, {"configurable": {"thread_id": conversation}}
            if not setup.streams:
                return _text((await graph.ainvoke(given, config))["messages"][-1])
            chunks = graph.astream(given, config, stream_mode="messages")
            return "".join([_text(chunk) async for chunk, _ in chunks if chunk.type != "tool"])

        yield ask


DRIVER = Driver("langgraph", _build, handoff=lambda name, _task: Call(f"transfer_to_{name}"))
