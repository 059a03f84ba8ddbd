"""Who may use the server: a bearer token, a browser's cookie, or without a token a known host."""

import hmac
from http import HTTPStatus
from urllib.parse import parse_qs, quote, urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from groundspan.server.intake import Refusal
from groundspan.server.otlp_http import media_type, refusal_response
from groundspan.server.settings import Settings
from groundspan_core.addresses import is_loopback

_READS = ("GET", "HEAD")
_FORM = "application/x-www-form-urlencoded"
_LONGEST_FORM = 8_192
_SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Sign in to groundspan</title><h1>groundspan</h1>{notice}
<form method="post"><label>This server's token <input name="token" type="password" required autofocus></label>
<button>Sign in</button></form></html>"""
_SIGN_IN_HEADERS = {
    "WWW-Authenticate": "Bearer",
    "Content-Security-Policy": "default-src 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
}


def check_bearer(authorization: str, token: str) -> None:
    scheme, _, given = authorization.partition(" ")
    if not (scheme.lower() == "bearer" and _same(given.strip(), token)):
        raise Refusal(HTTPStatus.UNAUTHORIZED, "send this server's token as `Authorization: Bearer TOKEN`")


def check_own_origin(request: Request) -> None:
    """For a write. A browser tells where its request comes from, and other clients send neither header."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    is_own = (
        site == "same-origin"
        if site
        else origin is None or origin.partition("://")[2] == request.headers.get("host")
    )
    if not is_own:
        raise Refusal(HTTPStatus.FORBIDDEN, "only this server's own page may write")
    if media_type(request) != "application/json":
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send application/json")


class Guard:
    """Stands before every route but /healthz, also before those that are added later."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._token = settings.token or ""
        self._secure = settings.tls_cert is not None
        self._named = {_host_of(name) for name in settings.allowed_hosts} - {None}
        self._own = _host_of(settings.host) if settings.host not in ("0.0.0.0", "::") else None
        # A browser sends a host's cookies to all its ports, so the cookie is not the token, and only reads.
        self._cookie = hmac.new(self._token.encode(), b"groundspan browser", "sha256").hexdigest()
        self._cookie_name = f"groundspan-{self._cookie[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp | None = None
        if scope["path"] != "/healthz":
            request = Request(scope, receive)
            try:
                if self._token:
                    answer = await self._authenticate(request)
                else:
                    self._check_host(request)
            except Refusal as refusal:
                answer = refusal_response(request, refusal)
        await (answer or self._app)(scope, receive, send)

    async def _authenticate(self, request: Request) -> Response | None:
        """Gives a response where the request is a step of a browser's signing in."""
        reads = request.method in _READS
        if "authorization" not in request.headers:
            if reads and "token" in request.query_params:
                return self._trade(request, request.query_params["token"])
            if reads and _same(request.cookies.get(self._cookie_name, ""), self._cookie):
                return None
            if "text/html" in request.headers.get("accept", "") and reads:
                return _sign_in_page()
            if (
                media_type(request) == _FORM
                and 0 < int(request.headers.get("content-length", 0)) < _LONGEST_FORM
            ):
                return self._trade(request, await _form_token(request))
        check_bearer(request.headers.get("authorization", ""), self._token)
        return None

    def _trade(self, request: Request, given: str) -> Response:
        if not _same(given.strip(), self._token):
            return _sign_in_page('<p role="alert">That is not the token.</p>')
        path = "/" + quote(request.scope["path"].lstrip("/"))  # Two slashes would name another host.
        pairs = request.scope["query_string"].decode("latin-1").split("&")
        query = "&".join(
            pair for pair in pairs if pair and "token" not in parse_qs(pair, keep_blank_values=True)
        )
        response = RedirectResponse(f"{path}?{query}" if query else path, HTTPStatus.SEE_OTHER)
        response.set_cookie(
            self._cookie_name, self._cookie, httponly=True, secure=self._secure, samesite="lax"
        )
        return response

    def _check_host(self, request: Request) -> None:
        """A web page can point its own name at this address, or post to it from afar."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = _host_of(host)
        if not (name and (is_loopback(name) or name == self._own or name in self._named)):
            raise Refusal(HTTPStatus.FORBIDDEN, f"the host {host[:100]!r} is not named by --allow-host")
        if origin is not None and origin.partition("://")[2] != host and _host_of(origin) not in self._named:
            raise Refusal(HTTPStatus.FORBIDDEN, f"the origin {origin[:100]!r} is not named by --allow-host")


async def _form_token(request: Request) -> str:
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > _LONGEST_FORM:
            break
    return parse_qs(body.decode("latin-1")).get("token", [""])[0]


def _sign_in_page(notice: str = "") -> Response:
    return HTMLResponse(_SIGN_IN.format(notice=notice), HTTPStatus.UNAUTHORIZED, _SIGN_IN_HEADERS)


def _host_of(text: str) -> str | None:
    """The name in a Host or Origin header, or in an address as a user gives it."""
    if text.count(":") > 1 and "[" not in text and "/" not in text:
        return text.lower()
    try:
        return urlsplit(text if "://" in text else f"//{text}").hostname
    except ValueError:
        return None


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
