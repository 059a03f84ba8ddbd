"""The JSON API for runs, problems and marks."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any, get_args

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from groundspan.pipeline.index import Index, RunFilter, RunQueries
from groundspan.server.access import check_own_origin
from groundspan.server.intake import Refusal
from groundspan.server.marking import LONGEST_BODY, set_mark
from groundspan_core.errors import GroundspanError
from groundspan_core.jsontext import portable_json
from groundspan_core.result import MarkKind, Severity, Verdict
from groundspan_core.selection import label_key
from groundspan_core.store import Store
from groundspan_core.store.marks import read_marks
from groundspan_core.store.probes import read_probe
from groundspan_exporters.problems import precisions
from groundspan_exporters.regression import regression_test

_LISTS = (
    "verdict",
    "agent",
    "version",
    "trace_id",
    "conversation_id",
    "check",
    "severity",
    "fingerprint",
    "problem",
    "mark",
)
_FILTERS = (*_LISTS, "model", "since", "until", "arrived_after", "q")
_LABEL = "label."
_CHOICES = {"verdict": get_args(Verdict), "severity": get_args(Severity), "mark": get_args(MarkKind)}
_PAGE, _LONGEST_PAGE = 50, 1_000
_MOST_WORDS = 16
_LONGEST_SEARCH = 1_000
_MOST_LABELS = 16
_LARGEST = 2**63 - 1
_CURSOR = re.compile(r"([0-9]{1,19})-([0-9]{1,18})")
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def routes(store: Store) -> list[Route]:
    def route(path: str, answer: Callable[[RunQueries, Request], Any]) -> Route:
        def endpoint(request: Request) -> Response:
            with closing(Index(store)) as index:
                return _json(answer(RunQueries(index), request))

        return Route(path, endpoint)

    async def mark(request: Request) -> Response:
        check_own_origin(request)
        body = b""
        async for piece in request.stream():
            if len(body := body + piece) > LONGEST_BODY:
                raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a mark may have {LONGEST_BODY:,} bytes")
        return _json(_with_probe(store, await run_in_threadpool(set_mark, store, body)))

    return [
        route("/api/runs", _runs),
        route("/api/runs/{name:path}", lambda queries, request: _with_probe(store, _run(queries, request))),
        route("/api/counts", _counts),
        route("/api/problems", _problems),
        route("/api/problems/{problem}/effect", _effect),
        route("/api/tests/{name:path}", _test),
        route("/api/marks", lambda *_: _marks(store)),
        Route("/api/marks", mark, methods=["POST"]),
    ]


def _json(answer: Any) -> Response:
    return Response(portable_json(answer), headers=_HEADERS, media_type="application/json")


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
    return queries.counts(_filter(request.query_params, "by"), request.query_params.get("by"))


def _problems(queries: RunQueries, request: Request) -> Any:
    return queries.problems(_filter(request.query_params, "by"), request.query_params.getlist("by"))


def _effect(queries: RunQueries, request: Request) -> Any:
    kind: Any = request.query_params.get("mark")
    if kind not in _CHOICES["mark"]:
        raise _bad(f"mark must be one of {', '.join(_CHOICES['mark'])}")
    return queries.effect_of_mark(request.path_params["problem"], kind)


def _marks(store: Store) -> Any:
    marks = read_marks(store.path).all
    return {"marks": marks, "precision": precisions(Counter((m.check, m.kind) for m in marks if m.finding))}


def _test(queries: RunQueries, request: Request) -> Any:
    run, given = _run(queries, request), request.query_params
    if not given.get("agent"):
        raise _bad("agent must name the agent to run, as in package.module:name")
    if run["trajectory"] is None:
        raise _bad("only the result of this run is stored, without its steps")
    try:
        return regression_test(
            run["trajectory"], run["result"], given["agent"], given.get("contract")
        )._asdict()
    except GroundspanError as error:
        raise _bad(str(error)) from None


def _run(queries: RunQueries, request: Request) -> dict[str, Any]:
    if (run := queries.run(request.path_params["name"])) is None:
        raise Refusal(HTTPStatus.NOT_FOUND, "no scored run has this key, run id or trace id")
    return run


def _with_probe(store: Store, run: dict[str, Any]) -> dict[str, Any]:
    return run | {"probe": read_probe(store.path, run["result"].run_id)}


def _filter(given: QueryParams, *others: str) -> RunFilter:
    labels = [name for name in given if name.startswith(_LABEL)]
    if unknown := sorted(set(given) - {*_FILTERS, *others, *labels}):
        known = ", ".join((*_FILTERS, f"{_LABEL}NAME", *others))
        raise _bad(f"{unknown[0][:50]!r} is no parameter here; there are {known}")
    if len(labels) > _MOST_LABELS:
        raise _bad(f"{_MOST_LABELS} labels may be asked for at once")
    keys = {"model": "model"} | {name: label_key(name.removeprefix(_LABEL)) for name in labels}
    facets = tuple((key, value) for name, key in keys.items() for value in given.getlist(name) if value)
    lists: dict[str, Any] = {name: tuple(filter(None, given.getlist(name))) for name in _LISTS}
    for name, choices in _CHOICES.items():
        if not set(lists[name]) <= set(choices):
            raise _bad(f"{name} must be one of {', '.join(choices)}")
    text = given.get("q", "")
    if len(text.split()) > _MOST_WORDS or len(text) > _LONGEST_SEARCH:
        raise _bad(f"q may hold {_MOST_WORDS} words and {_LONGEST_SEARCH:,} characters")
    return RunFilter(
        **lists,
        facets=facets,
        arrived_after_ns=_time(given, "arrived_after"),
        since_ns=_time(given, "since"),
        until_ns=_time(given, "until"),
        text=text,
    )


def _time(given: QueryParams, name: str) -> int | None:
    if not (text := given.get(name)):
        return None
    if re.fullmatch("0|[0-9]{16,19}", text):
        return min(int(text), _LARGEST)
    try:
        moment = datetime.fromisoformat(re.sub(r"(T[0-9:.]+) ", r"\1+", text))  # A URL's + reads as a space.
    except ValueError:
        raise _bad(f"{name} must be a time such as 2026-03-01T12:00:00Z, or nanoseconds since 1970") from None
    elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return max(0, min(elapsed // timedelta(microseconds=1) * 1_000, _LARGEST))


def _bad(message: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, message)
