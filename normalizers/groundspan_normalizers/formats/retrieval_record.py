"""A retrieval record: `{"id", "question", "evidence", "answer"}`."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.formats.format import Reject, Shape, plain_run


def _read(record: dict[str, Any], reject: Reject) -> Iterator[Record]:
    if not isinstance(record.get("answer"), str):
        reject('a retrieval record needs "answer", as text')
    elif not isinstance(record.get("evidence"), list | str):
        reject('a retrieval record needs "evidence", as a list of texts')
    elif not isinstance(record.get("question"), str | None):
        reject('"question" must be text')
    else:
        yield plain_run(record)


SHAPE = Shape(
    name="retrieval record", claims=lambda record: "evidence" in record or "answer" in record, read=_read
)
