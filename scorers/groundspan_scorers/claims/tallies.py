"""More things than a look-up found, none where it found some, or a stock of zero said to be there."""

import re
from collections.abc import Iterator, Sequence

from groundspan_core.result import Place
from groundspan_scorers.claims.clauses import clauses_of, is_reported, is_supposed, mark
from groundspan_scorers.claims.evidence import Evidence, Source
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing, spoken_of
from groundspan_scorers.claims.words import NEGATION, term_of, terms_in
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
_OF_STOCK = vocabulary("stock inventory available availability")
_NO_OTHER_THING = frozenset(terms_in("good great news item product"))
# One record may hold several of these, or the agent may think of more.
_DIVISIBLE = vocabulary("options choices ways issues problems steps slots hours days nights weeks")
_REPEATS = re.compile(r"recur|repeat|rrule|occurr", re.I)
_FINDINGS = ("result", "document", "heard")
_SOURCES_READ = 50
_TEXT_READ = 20_000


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
    elif int(term_of(tally["count"])) > total and not _may_hold_more(tally, fetched, evidence):
        is_all_it_saw = sum(source.kind in _FINDINGS for source in evidence.sources) == len(fetched)
        proven = is_all_it_saw and noun not in _DIVISIBLE
        yield Fault("miscounted", "contradicted", reason, places, at, proven)


def _fetches(source: Source, noun: str) -> bool:
    return source.call is not None and noun in map(term_of, tool_words(source.call.name))


def _may_hold_more(tally: re.Match[str], fetched: list[Source], evidence: Evidence) -> bool:
    """The figure may stand in the evidence, and a member may stand for several things."""
    spelt = f"{tally['count']}|{term_of(tally['count'])}"
    alone = re.compile(rf"(?<![\w./-])(?<!\d:)(?:{spelt})(?![\w/]|[-.:]\d)", re.I)
    if any(len(source.text) > _TEXT_READ or alone.search(source.text) for source in evidence.sources):
        return True
    return any(_REPEATS.search(source.text) for source in fetched) or any(
        isinstance(member, list) or (isinstance(member, dict) and _has_quantity(member, tally["counted"]))
        for source in fetched
        for _, member in source.root.items()
    )


def _has_quantity(member: dict[str, object], noun: str) -> bool:
    counts = {"quantity", "qty", "count", noun}
    return any(
        isinstance(value, list) or not counts.isdisjoint(name_words(key)) for key, value in member.items()
    )


def _empty_stock(statement: Statement, evidence: Evidence) -> Iterator[Fault]:
    for clause in clauses_of(statement):
        stated = _IN_STOCK.search(clause.text)
        if stated is None or NEGATION.search(clause.text) or not is_reported(statement.text):
            continue
        for key in _STOCK_KEYS:
            meant, is_sure = spoken_of(clause.text, statement.text, evidence.things.having(key))
            fields = [thing.field(key) for thing in meant]
            is_fresh = bool(meant) and meant[-1].record.step >= evidence.last_action
            if not is_fresh or any(type(field.value) is not int or field.value for field in fields):
                continue
            if not _has_other_stock(thing := meant[-1]):
                own = _NO_OTHER_THING.union(thing.nouns, terms_in(" ".join(thing.bearer.labels.values())))
                proven = is_sure and own.issuperset(terms_in(clause.text[: stated.start()]))
                place, at = fields[-1].place(), mark(clause, *stated.span())
                yield Fault("miscounted", "contradicted", f"{place.path} is 0", (place,), at, proven)


def _has_other_stock(thing: Thing) -> bool:
    return any(
        value == "in stock"
        or (value and not isinstance(value, str) and _OF_STOCK & set(name_words(str(key))))
        for key, value in thing.record.items()
    )
