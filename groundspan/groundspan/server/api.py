"""The JSON API for runs and results."""

import re
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from http import HTTPStatus
from typing import Any, get_args

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from groundspan.pipeline.index import Index, RunFilter, RunQueries
from groundspan.server.intake import Refusal
from groundspan_core.jsontext import portable_json
from groundspan_core.result import Severity, Verdict
from groundspan_core.store import Store
from groundspan_core.store.probes import read_probe

_LISTS = ("verdict", "agent", "version", "trace_id", "conversation_id", "check", "severity", "fingerprint")
_FILTERS = (*_LISTS, "since", "until", "q")
_CHOICES = {"verdict": get_args(Verdict), "severity": get_args(Severity)}
_PAGE, _LONGEST_PAGE = 50, 1_000
_MOST_WORDS = 16
_LARGEST = 2**63 - 1
_CURSOR = re.compile(r"([0-9]{1,19})-([0-9]{1,18})")
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def routes(store: Store) -> list[Route]:
    def route(path: str, answer: Callable[[RunQueries, Request], Any]) -> Route:
        def endpoint(request: Request) -> Response:
            with closing(Index(store)) as index:
                body = portable_json(answer(RunQueries(index), request))
            return Response(body, headers=_HEADERS, media_type="application/json")

        return Route(path, endpoint)

    one_run = route("/api/runs/{name:path}", partial(_run, store))
    return [route("/api/runs", _runs), one_run, route("/api/counts", _counts)]


def _runs(queries: RunQueries, request: Request) -> Any:
    given = request.query_params
    wanted = _filter(given, "limit", "cursor")
    limit = given.get("limit", str(_PAGE))
    if not (re.fullmatch("[0-9]{1,4}", limit) and 1 <= int(limit) <= _LONGEST_PAGE):
        raise _bad(f"limit must be a number from 1 to {_LONGEST_PAGE}")
    after = None
    if cursor := given.get("cursor"):
        if not (parts := _CURSOR.fullmatch(cursor)):
            raise _bad("cursor must be the `next` of an earlier page")
        after = min(int(parts[1]), _LARGEST), int(parts[2])
    page = queries.page(wanted, int(limit), after)
    return page | {"next": page["next"] and "{}-{}".format(*page["next"])}


def _counts(queries: RunQueries, request: Request) -> Any:
    return queries.counts(_filter(request.query_params))


def _run(store: Store, queries: RunQueries, request: Request) -> Any:
    if (run := queries.run(request.path_params["name"])) is None:
        raise Refusal(HTTPStatus.NOT_FOUND, "no scored run has this key, run id or trace id")
    return run | {"probe": read_probe(store.path, run["result"].run_id)}


def _filter(given: QueryParams, *others: str) -> RunFilter:
    if unknown := sorted(set(given) - {*_FILTERS, *others}):
        raise _bad(f"{unknown[0][:50]!r} is no parameter here; there are {', '.join((*_FILTERS, *others))}")
    lists: dict[str, Any] = {name: tuple(filter(None, given.getlist(name))) for name in _LISTS}
    for name, choices in _CHOICES.items():
        if not set(lists[name]) <= set(choices):
            raise _bad(f"{name} must be one of {', '.join(choices)}")
    text = given.get("q", "")
    if len(text.split()) > _MOST_WORDS:
        raise _bad(f"q may hold {_MOST_WORDS} words")
    return RunFilter(**lists, since_ns=_time(given, "since"), until_ns=_time(given, "until"), text=text)


def _time(given: QueryParams, name: str) -> int | None:
    if not (text := given.get(name)):
        return None
    if re.fullmatch("[0-9]{16,19}", text):
        return min(int(text), _LARGEST)
    try:
        moment = datetime.fromisoformat(re.sub(r"(T[0-9:.]+) ", r"\1+", text))  # A URL's + reads as a space.
    except ValueError:
        raise _bad(f"{name} must be a time such as 2026-03-01T12:00:00Z, or nanoseconds since 1970") from None
    elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return max(0, min(elapsed // timedelta(microseconds=1) * 1_000, _LARGEST))


def _bad(message: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, message)
