"""Two real values that changed places: each stands by the words that the evidence has by the other."""

from collections.abc import Iterator
from itertools import combinations

from groundspan_scorers.evidence.rows import Home
from groundspan_scorers.memo import cached_property
from groundspan_scorers.statements.scene import Fault, Scene, contradiction
from groundspan_scorers.statements.sightings import homes_of
from groundspan_scorers.text.names import spoken
from groundspan_scorers.text.values.units import dimension_of
from groundspan_scorers.values import Trace
from groundspan_scorers.values.wording import phrase_terms

_MOST_JUDGED = 30
_OPENING = 40


class _Placed:
    def __init__(self, scene: Scene, trace: Trace, homes: list[Home]) -> None:
        self._scene, self.trace, self.homes = scene, trace, homes
        self.sort = trace.mention.kind, dimension_of(trace.mention.unit)

    @cached_property
    def said(self) -> frozenset[str]:
        """The terms beside it in the reply."""
        said, sentence = phrase_terms(self.trace), self.trace.sentence
        if sentence and sentence.kind == "item" and sentence.series >= 0:
            mark = "**" if sentence.text.startswith("**") else "\0"
            said |= self._scene.terms(sentence.text[:_OPENING].partition(mark)[2].partition("**")[0])
        return _words(said)

    @cached_property
    def seen(self) -> frozenset[str]:
        """Those beside it in the evidence."""
        return _words(frozenset().union(*(_terms_around(self._scene, home) for home in self.homes)))


def swapped_values(scene: Scene) -> Iterator[Fault]:
    placed = list(filter(None, (_placed(scene, trace) for trace in scene.traces[:_MOST_JUDGED])))
    for one, other in combinations(placed, 2):
        first, second = one.trace.mention, other.trace.mention
        if (
            one.sort != other.sort
            or first.key == second.key
            or not (_takes(one, other) and _takes(other, one))
        ):
            continue
        assert one.trace.sentence is not None
        reason = f'the evidence has "{first.text}" and "{second.text}" the other way round'
        fields = (other.homes[0].field, one.homes[0].field)
        yield contradiction(
            "swap", "value_misplaced", one.trace.sentence, reason, fields, (first.start, first.end)
        )
        return


def _takes(one: _Placed, other: _Placed) -> bool:
    """Whether the words that mark it in the reply are the other's in the evidence, and none is its own."""
    words = one.said - other.said
    if not words or words.isdisjoint(other.seen):
        return False
    return not words.isdisjoint(other.seen - one.seen) and words.isdisjoint(one.seen - other.seen)


def _placed(scene: Scene, trace: Trace) -> _Placed | None:
    sentence, clause = trace.sentence, trace.clause
    if sentence is None or clause is None or not trace.is_traced or not clause.is_factual or clause.denies():
        return None
    if trace.mention.kind in ("link", "path", "quotation", "identifier") or (
        sentence.series < 0 and not sentence.cells and sentence.has("compared")
    ):
        return None
    homes = [home for home in homes_of(trace, scene) if home.row.source.is_found]
    return _Placed(scene, trace, homes) if homes else None


def _terms_around(scene: Scene, home: Home) -> frozenset[str]:
    row = home.row
    if not row.is_prose:
        return row.name_terms | scene.terms(" ".join(map(spoken, [home.name, *row.labels[:3]])))
    start, end = home.field.start or 0, home.field.end or 0
    since = max(
        (cell.field.end or 0 for cell in row.cells if (cell.field.end or 0) <= start),
        default=row.place.start or 0,
    )
    until = min(
        (cell.field.start or 0 for cell in row.cells if (cell.field.start or 0) >= end),
        default=row.place.end or 0,
    )
    text = home.field.value
    before = (
        text[since:start]
        if since == row.place.start
        else text[since:start].rpartition(",")[2].rpartition(";")[2]
    )
    after = text[end:until].partition(",")[0].partition(";")[0]
    title, colon, _ = row.source.text[:_OPENING].partition(":")
    return row.name_terms | scene.terms(f"{title if colon and not row.key else ''} {before} {after}")


def _words(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in terms if len(term) > 3 or (len(term) > 1 and not term.isdecimal()))
