"""The HTTP application: every route, behind the guard."""

import os
import sqlite3
from contextlib import closing
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from groundspan.pipeline.index import Index
from groundspan.server import api, metrics, otlp_http, page
from groundspan.server.access import Guard
from groundspan.server.intake import Intake, Refusal
from groundspan.server.messages import log
from groundspan.server.settings import Settings
from groundspan.server.supervisor import Supervisor
from groundspan_core.errors import StoreError
from groundspan_core.store import Store, is_store


def build_app(settings: Settings, store: Store, intake: Intake, supervisor: Supervisor) -> ASGIApp:
    failures = dict.fromkeys((Refusal, HTTPException, StoreError, sqlite3.Error, Exception), _refuse)
    return Guard(Starlette(routes=routes(store, intake, supervisor), exception_handlers=failures), settings)


def routes(store: Store, intake: Intake, supervisor: Supervisor) -> list[Route]:
    async def health(_request: Request) -> Response:
        if is_store(store.path) and os.access(store.path, os.W_OK):
            return PlainTextResponse("ok\n")
        return PlainTextResponse("the store is gone or can't be written\n", HTTPStatus.SERVICE_UNAVAILABLE)

    def measure(_request: Request) -> Response:
        with closing(Index(store)) as index:
            return Response(metrics.render(index, intake, supervisor.restarts), media_type=metrics.MEDIA_TYPE)

    return [
        *otlp_http.routes(intake),
        Route("/healthz", health),
        Route("/metrics", measure),
        *api.routes(store),
        *page.routes(),
    ]


async def _refuse(request: Request, error: Exception) -> Response:
    """OTLP wants a Status in every failure, and the API answers in the same shape."""
    if isinstance(error, Refusal):
        return otlp_http.refusal_response(request, error)
    if isinstance(error, HTTPException):
        message = f"{error.detail}. Traces are posted to /v1/traces, and logs to /v1/logs."
        response = otlp_http.refusal_response(request, Refusal(HTTPStatus(error.status_code), message))
        response.headers.update(error.headers or {})
        return response
    log.error("could not answer for %s: %s", request.url.path[:100], error)
    refusal = Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "the server failed, and its messages say why")
    return otlp_http.refusal_response(request, refusal)
