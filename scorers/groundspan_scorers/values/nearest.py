"""The seen value of the same meaning that comes closest to an invented one, to show beside it."""

from difflib import SequenceMatcher

from groundspan_scorers.evidence import Evidence, Field
from groundspan_scorers.text.values.mention import Mention, shape_of
from groundspan_scorers.text.values.stated import paths_in

_CONSIDERED = 1000
_COMPARED = 8
_LEAST_LIKENESS = 0.7


def nearest_name(mention: Mention, evidence: Evidence) -> Field | None:
    """One of the same kind, and of the same shape or much the same letters."""
    if mention.kind == "path":
        paths = (path for source in evidence.sources[-20:] for path in paths_in(source.text[:20_000]))
        best = _likest(mention.text, list(dict.fromkeys(paths))[:_CONSIDERED])
        return evidence.find(best) if best else None
    index = evidence.index
    fields = {
        each.mention.text: each.field
        for each in index.names[-_CONSIDERED:]
        if each.mention.kind == mention.kind
    }
    if mention.kind == "identifier":
        for row in index.rows[-_CONSIDERED:]:
            fields |= {row.key: row.place} if row.key and not row.is_prose else {}
            fields |= {str(c.value): c.field for c in row.cells if type(c.value) is int and c.is_a_name}
    best = _likest(mention.text, list(fields))
    return fields[best] if best else None


def _likest(text: str, names: list[str]) -> str | None:
    # A full comparison is slow, so it is kept for those that agree in the most places from either end.
    names.sort(key=lambda name: -max(_agreement(text, name), _agreement(text[::-1], name[::-1])))
    shape = shape_of(text)
    likeness = {
        name: SequenceMatcher(None, text[:200], name[:200]).ratio()
        + _LEAST_LIKENESS * (shape_of(name) == shape)
        for name in names[:_COMPARED]
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best is not None and likeness[best] >= _LEAST_LIKENESS else None


def _agreement(one: str, other: str) -> int:
    return sum(map(str.__eq__, one, other))
