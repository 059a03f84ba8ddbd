"""OTLP over gRPC."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from typing import Any

import grpc

from groundspan.server.access import check_bearer
from groundspan.server.intake import MOST_REQUESTS, Intake, Refusal
from groundspan.server.settings import Settings, address
from groundspan_core.errors import GroundspanError
from groundspan_core.otlp import Signal

_SERVICES: dict[Signal, str] = {
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
}
_STATUS_CODES = {code.value[0]: code for code in grpc.StatusCode}
_SHARES = 32  # A message's size is known only once it is read, so each first reserves a share of the budget.


def listen(settings: Settings, intake: Intake) -> tuple[grpc.Server, int]:
    """A server that is yet to be started, and its port."""
    server = grpc.server(
        ThreadPoolExecutor(MOST_REQUESTS, "groundspan-grpc"),
        options=[
            ("grpc.max_receive_message_length", settings.max_request_bytes),
            ("grpc.so_reuseport", 0),  # or a second server would silently get half of the traffic
            ("grpc.keepalive_time_ms", 60_000),  # frees the place of a sender that has vanished
        ],
    )
    for signal, service in _SERVICES.items():
        # The same on the wire as a unary method, but it is called before its message is read.
        method = grpc.stream_unary_rpc_method_handler(partial(_export, intake, settings.token, signal))
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {"Export": method})])
    place = address(settings.host, settings.grpc_port)
    try:
        if settings.tls_cert and settings.tls_key:
            pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
            return server, server.add_secure_port(place, grpc.ssl_server_credentials([pair]))
        return server, server.add_insecure_port(place)
    except RuntimeError:
        raise GroundspanError(f"can't listen for gRPC on {place}. Choose another with --grpc-port.") from None


def _export(
    intake: Intake, token: str | None, signal: Signal, messages: Iterator[bytes], context: Any
) -> Any:
    try:
        if token:
            check_bearer(dict(context.invocation_metadata()).get("authorization", ""), token)
        with intake.admitted() as reserve:
            reserve(share := intake.budget // _SHARES)
            if (data := next(messages, None)) is None:
                raise Refusal(HTTPStatus.BAD_REQUEST, "the call holds no request that can be read")
            reserve(max(0, len(data) - share))
            return intake.export(signal, data).SerializeToString()
    except Refusal as refusal:
        details = [("grpc-status-details-bin", refusal.status.SerializeToString())]
        if refusal.retry:  # where Python's exporter looks for it
            details.append(("google.rpc.retryinfo-bin", refusal.retry.SerializeToString()))
        context.set_trailing_metadata(details)
        return context.abort(_STATUS_CODES[refusal.status.code], refusal.status.message)
