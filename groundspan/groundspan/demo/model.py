"""A scripted language model behind a local HTTP server that speaks Chat Completions and the Responses API."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from groundspan.demo import chat_api, responses_api


@dataclass(frozen=True)
class Call:
    """A tool call for the model to ask for. Text in `arguments` is sent as it is, valid JSON or not."""

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """What the model was shown. By either API, the messages have the shape of Chat Completions."""

    messages: list[dict[str, Any]]
    tools: list[str]
    streams: bool = False
    responses_api: bool = False

    def texts(self, role: str) -> list[str]:
        return [_text(message) for message in self.messages if message["role"] == role]

    @property
    def turn(self) -> int:
        """How many replies the input already holds."""
        return len(self.texts("assistant"))


Reply = str | Call | Sequence[Call]
Script = Callable[[Request], Reply]


def in_order(*replies: Reply) -> Script:
    """A script that keeps no state, so any number of conversations can share it."""
    return lambda request: replies[min(request.turn, len(replies) - 1)]


@contextmanager
def scripted_model(script: Script) -> Iterator[str]:
    """Serve the script on loopback, and give its base URL."""
    server = _Server(script)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/v1"
    finally:
        server.shutdown()
        server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.responses = responses_api.Service()


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = urlsplit(self.path).path
        try:
            if "/responses/" in path:
                raise LookupError(f"the scripted model has no {path}")
            reply = self._respond(body) if path.endswith("/responses") else self._complete(body)
        except Exception as error:
            # 400 rather than 500, which clients would retry.
            self._send(400, "application/json", json.dumps({"error": {"message": repr(error)}}))
        else:
            self._send(200, "text/event-stream" if body.get("stream") else "application/json", reply)

    def _complete(self, body: dict[str, Any]) -> str:
        tools = [tool["function"]["name"] for tool in body.get("tools") or ()]
        message = _message(self.server.script(Request(body["messages"], tools, bool(body.get("stream")))))
        if not body.get("stream"):
            return json.dumps(chat_api.completion(body, message))
        events = [*map(json.dumps, chat_api.chunks(body, message)), "[DONE]"]
        return "".join(f"data: {event}\n\n" for event in events)

    def _respond(self, body: dict[str, Any]) -> str:
        service = self.server.responses
        tools = [tool["name"] for tool in body.get("tools") or () if "name" in tool]
        request = Request(service.messages(body), tools, bool(body.get("stream")), responses_api=True)
        response = service.respond(body, _message(self.server.script(request)))
        if not request.streams:
            return json.dumps(response)
        events = responses_api.events(response)
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)

    def _send(self, status: int, content_type: str, text: str) -> None:
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep standard error for the product's own messages."""


def _text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _message(reply: Reply) -> dict[str, Any]:
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply}
    calls = [
        {
            "id": f"call_{uuid.uuid4().hex[:16]}",
            "type": "function",
            "function": {
                "name": call.name,
                "arguments": call.arguments
                if isinstance(call.arguments, str)
                else json.dumps(call.arguments),
            },
        }
        for call in ([reply] if isinstance(reply, Call) else reply)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}
