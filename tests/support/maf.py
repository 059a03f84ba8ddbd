"""Agents of Microsoft Agent Framework on the scripted model."""

import asyncio
import ssl
from contextlib import ExitStack

import pytest
from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient
from openai import AsyncOpenAI, DefaultAsyncHttpxClient

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model

LOOK = Call("get_order", {"order_id": "ORD-48213"})
REFUND = Call("issue_refund", {"order_id": "ORD-48213"})
DELIVERED = "Order ORD-48213 was delivered on March 4, 2026."

# Loading the system's certificates for each client would take longer than the tests.
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def connection(url):
    direct = DefaultAsyncHttpxClient(trust_env=False, verify=_NO_CERTIFICATES)
    return AsyncOpenAI(base_url=url, api_key="unused", http_client=direct)


class Agents:
    """Builds agents, each with a model of its own, and keeps what the models were sent."""

    def __init__(self, servers):
        self._servers = servers
        self.requests = []

    def __call__(self, *replies, name="refunds", tools=(shop.get_order, shop.issue_refund), **options):
        script = replies[0] if callable(replies[0]) else in_order(*replies)

        def noting(request):
            self.requests.append(request)
            return script(request)

        url = self._servers.enter_context(scripted_model(noting))
        client = OpenAIChatCompletionClient(model="scripted", async_client=connection(url))
        return Agent(client, shop.INSTRUCTIONS, name=name, tools=list(tools), **options)


@pytest.fixture
def build():
    with ExitStack() as servers:
        yield Agents(servers)


def in_sequence(*replies):
    """A script for an agent whose input also holds other agents' replies."""
    remaining = iter(replies)
    return lambda _request: next(remaining)


def observed(function, **options):
    """Run an async function as one run. Returns its trajectory, its result and its value."""
    with groundspan.capture() as runs:
        value = asyncio.run(groundspan.observe(function, **options)())
    (trajectory,), (result,) = runs.trajectories, runs.results
    return trajectory, result, value


def asked(runnable, *, stream=False, **options):
    """One run of an agent or workflow on the shop's question."""

    async def answer():
        started = runnable.run(shop.QUESTION, stream=stream)
        return await (started.get_final_response() if stream else started)

    return observed(answer, **options)


def calls(trajectory):
    return [(call.agent, call.name) for call in trajectory.tool_calls]


def findings(result):
    return [(finding.check, finding.severity) for finding in result.findings]


def assert_clean(result):
    assert (result.verdict, findings(result)) == ("pass", [])


class Gate:
    """Gives set answers by the call's name, and notes what it was asked."""

    def __init__(self, before=(), after=()):
        self._before, self._after = dict(before), dict(after)
        self.calls, self.results = [], []

    def before(self, call):
        self.calls.append(call)
        return self._before.get(call.name)

    def after(self, call, result):
        self.results.append(result)
        return self._after.get(call.name)
