"""The API's one kind of write: a person's mark on a finding or a problem."""

from contextlib import closing
from http import HTTPStatus
from typing import Any

import msgspec

from groundspan.pipeline.index import Index, RunQueries
from groundspan.server.intake import Refusal
from groundspan_core.errors import GroundspanError
from groundspan_core.marks import new_mark
from groundspan_core.result import MarkKind
from groundspan_core.store import Store
from groundspan_core.store.marks import remove_mark, write_mark

LONGEST_BODY = 32_768


class _Asked(msgspec.Struct, forbid_unknown_fields=True):
    run: str
    finding: str
    kind: MarkKind | None
    """Null undoes the mark."""
    why: str | None = None
    whole_problem: bool = False


def set_mark(store: Store, body: bytes) -> dict[str, Any]:
    """Gives the run as the mark leaves it."""
    try:
        asked = msgspec.json.decode(body, type=_Asked)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"this is no mark: {str(error)[:200]}") from None
    with closing(Index(store)) as index:
        queries = RunQueries(index)
        run = queries.run(asked.run)
        finding = next((f for f in run["result"].findings if f.id == asked.finding), None) if run else None
        if run is None or finding is None:
            raise Refusal(HTTPStatus.NOT_FOUND, "no scored run has this finding")
        try:
            mark = new_mark(
                asked.kind or "false_alarm",
                finding,
                asked.why,
                None if asked.whole_problem else run["result"],
            )
        except GroundspanError as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, str(error)) from None
        (write_mark if asked.kind else remove_mark)(store.path, mark)
        index.follow_marks()
        return queries.run(run["run_key"]) or run
