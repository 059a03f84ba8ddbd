"""More things than a look-up found, none where it found some, or a stock of zero said to be there."""

import re
from collections.abc import Iterator, Sequence

from groundspan_core.result import Place
from groundspan_scorers.claims.clauses import clauses_of, is_supposed, mark
from groundspan_scorers.claims.evidence import Evidence, Source
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import spoken_of
from groundspan_scorers.claims.words import NEGATION, term_of
from groundspan_scorers.names import name_words, tool_words
from groundspan_scorers.tools import vocabulary
from groundspan_scorers.values import Trace

CUES = vocabulary("found there have stock")

_TALLY = re.compile(
    r"\b(?:[Ii](?:['’]ve| have)? found|[Tt]here (?:are|were)|[Yy]ou have) \**(?:"
    r"(?P<count>\d\d?|two|three|four|five|six|seven|eight|nine|ten)\** (?P<counted>[a-z]+s)\b"
    r"|no (?P<denied>[a-z]+s)(?= ?(?:(?:on|for) \w+day|today|tomorrow|scheduled|at all)?\W*\Z))"
)
_IN_STOCK = re.compile(r"\b(?:is|are|have it|have them)(?: currently| now)? \**in stock\b")
_STOCK_KEYS = ("stock", "quantity", "inventory", "in_stock", "quantity_available", "on_hand")
_SOURCES_READ = 50


def wrong_tallies(statement: Statement, traces: Sequence[Trace], evidence: Evidence) -> Iterator[Fault]:
    if "in stock" in statement.text:
        yield from _empty_stock(statement, evidence)
    tally = _TALLY.search(statement.text)
    if tally is None or len(evidence.sources) > _SOURCES_READ or is_supposed(statement.text):
        return
    noun = tally["counted"] or tally["denied"]
    fetched = [source for source in evidence.sources if _fetches(source, term_of(noun))]
    lists = [source.root.content for source in fetched if isinstance(source.root.content, list)]
    if not fetched or len(lists) < len(fetched) or fetched[-1].root.step < evidence.last_action:
        return
    total = sum(map(len, lists))
    reason = f"the look-up{'s' if lists[1:] else ''} returned {total}"
    places, at = tuple(Place(source.root.step, "$") for source in fetched), mark(statement, *tally.span())
    if tally["denied"]:
        if total and len(lists) == 1:  # They may all be of no use to the user, so this is no proof.
            yield Fault("miscounted", "contradicted", reason, places, at)
    elif int(count := term_of(tally["count"])) > total and not _may_hold_more(count, noun, evidence):
        yield Fault("miscounted", "contradicted", reason, places, at, proven=True)


def _fetches(source: Source, noun: str) -> bool:
    return source.call is not None and noun in map(term_of, tool_words(source.call.name))


def _may_hold_more(count: str, noun: str, evidence: Evidence) -> bool:
    """The figure may stand in the evidence, and a member may stand for several things."""
    if count in evidence.terms or count in evidence.asked:
        return True
    for source in evidence.sources:
        if source.root.path is None or not _fetches(source, term_of(noun)):
            continue
        for _, member in source.root.items():
            if isinstance(member, list) or (isinstance(member, dict) and _has_quantity(member, noun)):
                return True
    return False


def _has_quantity(member: dict[str, object], noun: str) -> bool:
    return any(not {"quantity", "qty", "count", noun}.isdisjoint(name_words(key)) for key in member)


def _empty_stock(statement: Statement, evidence: Evidence) -> Iterator[Fault]:
    for clause in clauses_of(statement):
        stated = _IN_STOCK.search(clause.text)
        if stated is None or NEGATION.search(clause.text) or is_supposed(statement.text):
            continue
        for key in _STOCK_KEYS:
            meant, is_sure = spoken_of(clause.text, statement.text, evidence.things.having(key))
            fields = [thing.field(key) for thing in meant]
            is_fresh = bool(meant) and meant[-1].record.step >= evidence.last_action
            if is_fresh and all(type(field.value) is int and field.value == 0 for field in fields):
                place, at = fields[-1].place(), mark(clause, *stated.span())
                yield Fault("miscounted", "contradicted", f"{place.path} is 0", (place,), at, proven=is_sure)
