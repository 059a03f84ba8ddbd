"""A retrieval record: `{"id", "question", "evidence", "answer"}`, also in Ragas's or DeepEval's names."""

from collections.abc import Iterable, Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.formats.fields import fold, structure
from groundspan_normalizers.formats.format import Reject, Shape, plain_run

# In order of preference: DeepEval's `context` is the ideal one, and `retrieval_context` what was seen.
_NAMES = {
    "id": ("id",),
    "question": ("question", "userinput", "input", "query"),
    "evidence": ("evidence", "retrievedcontexts", "retrievalcontext", "contexts", "context"),
    "answer": ("answer", "response", "actualoutput"),
}
_NEEDS_ANSWER = 'a retrieval record needs "answer", as text'
_NEEDS_EVIDENCE = 'a retrieval record needs "evidence", as a list of texts'


def names_a_record(keys: Iterable[str]) -> bool:
    folded = set(map(fold, keys))
    return not (folded.isdisjoint(_NAMES["evidence"]) or folded.isdisjoint(_NAMES["answer"]))


def lacking_field(keys: Iterable[str]) -> str | None:
    """What to tell the user where keys name half of a record."""
    folded = set(map(fold, keys))
    if not folded.isdisjoint(_NAMES["answer"]):
        return _NEEDS_EVIDENCE
    return None if folded.isdisjoint(_NAMES["evidence"]) else _NEEDS_ANSWER


def _renamed(given: dict[str, Any]) -> dict[str, Any]:
    record, keys = dict(given), {fold(key): key for key in given}
    for ours, names in _NAMES.items():
        present = [keys[name] for name in names if name in keys]
        if present:
            record[ours] = record.pop(next((key for key in present if given[key] is not None), present[0]))
    return record


def _read(given: dict[str, Any], reject: Reject) -> Iterator[Record]:
    record = _renamed(given)
    if isinstance(listed := structure(record.get("evidence")), list):
        record["evidence"] = listed
    if not isinstance(record.get("answer"), str | int | float):
        reject(_NEEDS_ANSWER)
    elif not isinstance(record.get("evidence"), list | str):
        reject(_NEEDS_EVIDENCE)
    elif not isinstance(record.get("question"), str | int | float | None):
        reject('"question" must be text')
    else:
        yield plain_run(record)


SHAPE = Shape(claims=lambda record: "evidence" in record and "answer" in record, read=_read)
UNDER_OTHER_KEYS = Shape(claims=names_a_record, read=_read)
