"""What a browser is shown. These routes come last and stand behind the guard, like the API that they read."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

_DIRECTORY = """groundspan is receiving OTLP at /v1/traces and /v1/logs.

/api/runs      runs, newest first
/api/runs/RUN  one run's trajectory and result
/api/counts    verdicts and findings
/metrics       for Prometheus
"""


def routes() -> list[BaseRoute]:
    return [Route("/", _home)]


async def _home(_request: Request) -> Response:
    return PlainTextResponse(_DIRECTORY)
