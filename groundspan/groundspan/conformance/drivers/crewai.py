import logging
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from crewai import LLM, Agent, Crew, Task
from crewai.knowledge.knowledge import Knowledge
from crewai.knowledge.storage.base_knowledge_storage import BaseKnowledgeStorage
from crewai.mcp import MCPServerStdio
from crewai.tools import tool

from groundspan.conformance import Ask, Call, Driver, Setup

# It warns before each request that it can only estimate tokens.
logging.getLogger("crewai.llms.base_llm").setLevel(logging.ERROR)


class _Policies(BaseKnowledgeStorage):
    find: Any

    def search(self, query: list[str], *_args: Any, **_options: Any) -> list[Any]:
        return [{"id": "returns", "content": self.find(" ".join(query)), "metadata": {}, "score": 0.9}]

    async def asearch(self, query: list[str], *_args: Any, **_options: Any) -> list[Any]:
        return self.search(query)

    def save(self, documents: list[str]) -> None: ...
    async def asave(self, documents: list[str]) -> None: ...
    def reset(self) -> None: ...
    async def areset(self) -> None: ...


def _agent(setup: Setup) -> Agent:
    options: dict[str, Any] = {}
    if setup.retriever:
        options["knowledge"] = Knowledge("policies", sources=[], storage=_Policies(find=setup.retriever))
    if setup.mcp_server:
        options["mcps"] = [MCPServerStdio(command=setup.mcp_server[0], args=list(setup.mcp_server[1:]))]
    api: dict[str, Any] = {"api": "responses"} if setup.responses_api else {}
    return Agent(
        role=setup.name,
        goal="Settle the customer's request.",
        backstory=setup.instructions,
        llm=LLM(model="openai/gpt-4o-mini", base_url=setup.model_url, api_key="unused", **api),
        tools=[tool(function) for function in setup.tools],
        allow_delegation=setup.colleague is not None,
        **options,
    )


@asynccontextmanager
async def _build(setup: Setup) -> AsyncIterator[Ask]:
    histories: defaultdict[str, list[Any]] = defaultdict(list)

    async def ask(question: str, conversation: str) -> str:
        # A crew runs once at a time and keeps no conversation. An agent by itself takes earlier messages.
        agents = [_agent(each) for each in (setup, setup.colleague) if each]
        history = histories[conversation]
        history.append({"role": "user", "content": question})
        outcome: Any
        if len(history) > 1:
            setup.prepare(agents[0])
            outcome = await agents[0].kickoff_async(list(history))
        else:
            task = Task(description=question, expected_output="A reply to the customer.", agent=agents[0])
            crew = Crew(agents=[*agents], tasks=[task], stream=setup.streams, tracing=False)
            setup.prepare(crew)
            outcome = await crew.kickoff_async()
            if setup.streams:
                async for _chunk in outcome:
                    pass
                outcome = outcome.result
        history.append({"role": "assistant", "content": outcome.raw})
        return str(outcome.raw)

    yield ask


def _delegate(name: str, task: str) -> Call:
    return Call("delegate_work_to_coworker", {"task": task, "context": task, "coworker": name})


DRIVER = Driver("crewai", _build, handoff=_delegate)
