"""A scripted model on loopback that speaks both OpenAI's and Anthropic's wire formats, failures included.

with model_server(Fail(429), Say(calls=[("search", {"query": "Acme"})])) as server:
    client = server.client("anthropic")

Replies are given in order and the last repeats. One may be a function of the request's body.
"""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from groundspan.providers import connect

KEY = "sk-test-4f9a1c77e2b05d38"


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()
    """Each is (name, arguments). Text is sent as it is, valid JSON or not."""
    stop: str = "done"
    tokens: tuple = (30, 7)
    thinking: tuple = ()
    """Anthropic's blocks, or the Responses API's items, which come first."""


@dataclass
class Fail:
    status: int
    message: str = "It went wrong."
    code: str | None = None


@dataclass
class Raw:
    """A 200 with just this body."""

    body: str
    content_type: str = "application/json"


class Hangup:
    """Close the connection with no answer."""


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies, self.headers = [], []
        self._replies, self._lock = replies, threading.Lock()

    def client(self, provider="openai", **settings):
        return connect(f"{provider}:scripted", base_url=self.url, **{"api_key": KEY, **settings})

    def reply_to(self, body, headers):
        with self._lock:
            reply = self._replies[min(len(self.bodies), len(self._replies) - 1)]
            self.bodies.append(body)
            self.headers.append(headers)
            number = len(self.bodies)
        return number, reply(body) if callable(reply) else reply


@contextmanager
def model_server(*replies):
    server = ModelServer(replies)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number, reply = self.server.reply_to(body, {k.lower(): v for k, v in self.headers.items()})
        render = {
            "/v1/chat/completions": _completion,
            "/v1/responses": _response,
            "/v1/messages": _message,
        }.get(self.path)
        if render is None:
            reply = Fail(404, f"No route {self.path}")
        if isinstance(reply, Fail):
            error = {"error": {"type": "api_error", "message": reply.message, "code": reply.code}}
            self._send(reply.status, json.dumps({"type": "error", **error} if render is _message else error))
        elif isinstance(reply, Raw):
            self._send(200, reply.body, reply.content_type)
        elif isinstance(reply, Say):
            self._send(
                200, json.dumps({"id": f"reply_{number}", "model": body["model"], **render(reply, number)})
            )

    def _send(self, status, text, content_type="application/json"):
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass


def _completion(reply, number):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}_{i}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for i, (name, given) in enumerate(reply.calls)
        ]
    reasons = {"done": "tool_calls" if reply.calls else "stop", "cut": "length", "refused": "content_filter"}
    sent, received = reply.tokens
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": reasons[reply.stop]}],
        "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
    }


def _response(reply, number):
    output = list(reply.thinking)
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        output.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    for call in _completion(reply, number)["choices"][0]["message"].get("tool_calls", ()):
        output.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    reason = {"cut": "max_output_tokens", "refused": "content_filter"}.get(reply.stop)
    return {
        "object": "response",
        "output": output,
        "incomplete_details": reason and {"reason": reason},
        "usage": dict(zip(("input_tokens", "output_tokens"), reply.tokens, strict=True)),
    }


def _message(reply, number):
    content = [*reply.thinking, *([{"type": "text", "text": reply.text}] if reply.text else [])]
    content += [
        {"type": "tool_use", "id": f"toolu_{number}_{i}", "name": name, "input": given}
        for i, (name, given) in enumerate(reply.calls)
    ]
    reasons = {"done": "tool_use" if reply.calls else "end_turn", "cut": "max_tokens", "refused": "refusal"}
    return {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": reasons[reply.stop],
        "stop_sequence": None,
        "usage": dict(zip(("input_tokens", "output_tokens"), reply.tokens, strict=True)),
    }
