"""One agent in each framework, on a scripted model that reads its input, with tools that count their runs."""

import asyncio
import json
from collections import Counter
from functools import wraps

import groundspan
from groundspan.demo import shop
from groundspan.demo.agents.plain import _complete

FRAMEWORKS = ("plain", "langgraph", "maf", "crewai")


class Counted:
    def __init__(self, *functions):
        self.runs = Counter()
        self.tools = [self._counting(function) for function in functions]

    def _counting(self, function):
        @wraps(function)
        def counted(*args, **kwargs):
            self.runs[function.__name__] += 1
            return function(*args, **kwargs)

        return counted


def build(framework, url, tools):
    """The framework's own object, or for `plain` a function."""
    if framework == "langgraph":
        from langchain_openai import ChatOpenAI

        from support.graphs import prebuilt

        return prebuilt(ChatOpenAI(model="scripted", base_url=url, api_key="unused", max_retries=0), tools)
    if framework == "maf":
        from agent_framework import Agent
        from agent_framework.openai import OpenAIChatCompletionClient

        from support.maf import connection

        client = OpenAIChatCompletionClient(model="scripted", async_client=connection(url))
        return Agent(client, shop.INSTRUCTIONS, name="support", tools=list(tools))
    if framework == "crewai":
        from support.crews import Model

        return Model(url, None, [], writes_text=False).crew(*tools, question="{question}")
    return _plain(url, {function.__name__: groundspan.tool(function) for function in tools})


def ask(framework, agent, question=shop.QUESTION):
    if framework == "langgraph":
        return agent.invoke({"messages": [("user", question)]})["messages"][-1].text
    if framework == "maf":
        return asyncio.run(_run(agent, question)).text
    return str(agent.kickoff(inputs={"question": question})) if framework == "crewai" else agent(question)


async def _run(agent, question):
    return await agent.run(question)


def _plain(url, tools):
    def support(question):
        messages = [{"role": "user", "content": question}]
        while (reply := _complete(url, messages)).get("tool_calls"):
            messages.append(reply)
            for call in reply["tool_calls"]:
                result = tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
        return reply["content"]

    return support
