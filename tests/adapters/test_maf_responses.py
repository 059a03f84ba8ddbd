"""The Responses API, where the service keeps the conversation and runs some tools itself."""

import asyncio
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from agent_framework import Agent, AgentSession
from agent_framework.openai import OpenAIChatClient

import groundspan
from groundspan.demo import shop
from support.maf import DELIVERED, LOOK, asked, assert_clean, calls, connection, findings, observed

CALL = {"name": LOOK.name, "arguments": json.dumps(LOOK.arguments)}


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content}


class Responses(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        head = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "created_at": 0, "model": "scripted"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({**head, "output": self.server.outputs.pop(0)}).encode())


@pytest.fixture
def service():
    with HTTPServer(("127.0.0.1", 0), Responses) as server:
        server.requests = []
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.client = OpenAIChatClient(model="scripted", async_client=connection(url))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_history_that_the_service_keeps_is_evidence(service):
    look = {"type": "function_call", "id": "fc", "call_id": "call_1", **CALL}
    service.outputs = [[look], [said(DELIVERED)], [said("It cost $84.50.")]]
    agent = groundspan.observe(Agent(service.client, name="refunds", tools=[shop.get_order]))
    session = agent.create_session()

    async def talk():
        await agent.run(shop.QUESTION, session=session)
        await agent.run("What did it cost?", session=session)

    with groundspan.capture() as runs:
        asyncio.run(talk())
    assert "84.5" not in json.dumps(service.requests[-1])
    assert [call.name for call in runs.trajectories[1].earlier_calls] == ["get_order"]
    assert_clean(runs.results[0])
    assert_clean(runs.results[1])


def test_history_from_another_process_is_a_gap(service):
    service.outputs = [[said("It cost $84.50.")]]
    agent = Agent(service.client, name="refunds")
    session = AgentSession(service_session_id="resp_elsewhere")

    run, result, _ = observed(lambda: agent.run("What did it cost?", session=session))
    assert service.requests[0]["previous_response_id"] == "resp_elsewhere"
    assert [gap.kind for gap in run.gaps] == ["missing_spans"]
    assert ("invented_value", "error") not in findings(result)


def test_a_hosted_tools_result_is_evidence(service):
    order = json.dumps(shop.get_order("ORD-48213"))
    look = {"type": "mcp_call", "id": "mcp_1", "server_label": "shop", "output": order, **CALL}
    service.outputs = [[look, said(DELIVERED)]]
    hosted = service.client.get_mcp_tool(name="shop", url="https://shop.example/mcp")

    run, result, _ = asked(Agent(service.client, name="refunds", tools=[hosted]))
    assert (calls(run), run.tool_calls[0].result) == ([("refunds", "get_order")], json.loads(order))
    assert_clean(result)
