"""OTLP over HTTP."""

import asyncio
import gzip
import io
import sys
import zlib
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any, get_args

from google.protobuf.json_format import MessageToJson
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from groundspan.server.intake import RETRY_SECONDS, Intake, Refusal, Reserve
from groundspan_core.otlp import Signal

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_STALL_SECONDS = 30
_PIECE_BYTES = 1 << 20
_OPENERS: dict[str, Callable[[io.BytesIO], Any]] = {"gzip": gzip.open, "zstd": zstd.open}


def routes(intake: Intake) -> list[Route]:
    return [
        Route(f"/v1/{name}", partial(_export, intake, name), methods=["POST"]) for name in get_args(Signal)
    ]


def refusal_response(request: Request, refusal: Refusal) -> Response:
    """A `google.rpc.Status`, encoded as the request was."""
    headers = {"Retry-After": str(RETRY_SECONDS)} if refusal.retry else {}
    if refusal.http_status is HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return _encoded(request, refusal.status, refusal.http_status, headers)


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _export(intake: Intake, signal: Signal, request: Request) -> Response:
    with intake.admitted() as reserve:
        kind, coding = media_type(request), request.headers.get("content-encoding", "").strip().lower()
        if kind not in (_JSON, _PROTOBUF):
            raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"Content-Type must be {_PROTOBUF} or {_JSON}")
        if coding not in ("", "identity", *_OPENERS):
            raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Content-Encoding must be gzip, zstd, or absent")
        body = await _read(request, intake, reserve)
        if coding in _OPENERS:
            body = await run_in_threadpool(_decompressed, body, coding, intake, reserve)
        return _encoded(request, await run_in_threadpool(intake.export, signal, body, kind == _JSON))


async def _read(request: Request, intake: Intake, reserve: Reserve) -> bytes:
    intake.check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(_STALL_SECONDS) as stall:
            async for piece in request.stream():
                intake.check_size(len(body) + len(piece))
                reserve(len(piece))
                body += piece
                stall.reschedule(asyncio.get_running_loop().time() + _STALL_SECONDS)
    except (TimeoutError, ClientDisconnect):
        raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the body stopped before its end") from None
    return bytes(body)


def _decompressed(data: bytes, coding: str, intake: Intake, reserve: Reserve) -> bytes:
    body = bytearray()
    try:
        with _OPENERS[coding](io.BytesIO(data)) as file:
            while data and (piece := file.read(_PIECE_BYTES)):
                intake.check_size(len(body) + len(piece))
                reserve(len(piece))
                body += piece
    except (EOFError, OSError, zlib.error, zstd.ZstdError) as error:
        cause = "it is cut short" if isinstance(error, EOFError) else error
        raise Refusal(HTTPStatus.BAD_REQUEST, f"the body is not valid {coding}: {cause}") from None
    return bytes(body)


def _encoded(
    request: Request, message: Any, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    if media_type(request) == _PROTOBUF:
        return Response(message.SerializeToString(), status, headers, _PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, headers, _JSON)
