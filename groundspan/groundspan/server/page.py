"""What a browser is shown. These routes come last and stand behind the guard, like the API that they read."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from groundspan_exporters.page import content_policy, live_page


def routes() -> list[Route]:
    page = live_page()
    headers = {
        "Content-Security-Policy": f"{content_policy(live=True)}; frame-ancestors 'none'",
        "Cache-Control": "no-cache",
        "X-Content-Type-Options": "nosniff",
    }

    async def home(_request: Request) -> Response:
        return HTMLResponse(page, headers=headers)

    return [Route("/", home)]
