"""Small OTLP backends on loopback that keep what they are sent."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2, logs_service_pb2_grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc


@dataclass
class Backend:
    endpoint: str = ""
    spans: list = field(default_factory=list)
    logs: list = field(default_factory=list)
    headers: dict = field(default_factory=dict)
    requests: int = 0

    def take(self, request):
        self.spans += [
            span for r in request.resource_spans for scope in r.scope_spans for span in scope.spans
        ]

    def take_logs(self, request):
        self.logs += [
            log for r in request.resource_logs for scope in r.scope_logs for log in scope.log_records
        ]


@contextmanager
def http_backend(*answers):
    """Each answer, as (status, headers, body), is given to one request before any is taken. None hangs up."""
    backend, answers = Backend(), list(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            backend.requests += 1
            backend.headers = {name.lower(): value for name, value in self.headers.items()}
            if answers:
                if answer := answers.pop(0):
                    self.answer(*answer)
                return
            if self.headers["Content-Encoding"] == "gzip":
                body = gzip.decompress(body)
            if self.path == "/v1/traces":
                backend.take(trace_service_pb2.ExportTraceServiceRequest.FromString(body))
            elif self.path == "/v1/logs":
                backend.take_logs(logs_service_pb2.ExportLogsServiceRequest.FromString(body))
            self.answer(200 if self.path in ("/v1/traces", "/v1/logs") else 404)

        def do_GET(self):
            self.answer(200)

        def answer(self, status, headers=(), body=b""):
            self.send_response(status)
            for name, value in {"Content-Length": str(len(body)), **dict(headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        backend.endpoint = f"http://127.0.0.1:{server.server_port}"
        try:
            yield backend
        finally:
            server.shutdown()


@contextmanager
def grpc_backend(*refusals):
    """Each refusal, as (code, trailers), is given to one request of logs before any is taken."""
    backend, refusals = Backend(), list(refusals)

    class Service(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):
            backend.headers = dict(context.invocation_metadata())
            backend.take(request)
            return trace_service_pb2.ExportTraceServiceResponse()

    class Logs(logs_service_pb2_grpc.LogsServiceServicer):
        def Export(self, request, context):
            backend.requests += 1
            backend.headers = dict(context.invocation_metadata())
            if refusals:
                code, trailers = refusals.pop(0)
                context.set_trailing_metadata(trailers)
                context.abort(code, "no")
            backend.take_logs(request)
            return logs_service_pb2.ExportLogsServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    logs_service_pb2_grpc.add_LogsServiceServicer_to_server(Logs(), server)
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Service(), server)
    backend.endpoint = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield backend
    finally:
        server.stop(None).wait()
