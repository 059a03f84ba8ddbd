"""Small OTLP backends on loopback that keep what they are sent."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc


@dataclass
class Backend:
    endpoint: str = ""
    spans: list = field(default_factory=list)
    headers: dict = field(default_factory=dict)

    def take(self, request):
        self.spans += [
            span for r in request.resource_spans for scope in r.scope_spans for span in scope.spans
        ]


@contextmanager
def http_backend():
    backend = Backend()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/v1/traces":
                backend.headers = {name.lower(): value for name, value in self.headers.items()}
                backend.take(trace_service_pb2.ExportTraceServiceRequest.FromString(body))
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.send_header("Content-Length", "0")
            self.end_headers()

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
def grpc_backend():
    backend = Backend()

    class Service(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):
            backend.headers = dict(context.invocation_metadata())
            backend.take(request)
            return trace_service_pb2.ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Service(), server)
    backend.endpoint = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield backend
    finally:
        server.stop(None).wait()
