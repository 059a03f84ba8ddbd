"""A thing that is called the cheapest or the highest of its list, while another beats it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from groundspan_scorers.claims.clauses import is_supposed, mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.passages import spoken
from groundspan_scorers.claims.rows import Entry, column_of
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing, names
from groundspan_scorers.claims.words import NEGATION, terms_in
from groundspan_scorers.names import name_words
from groundspan_scorers.tools import vocabulary
from groundspan_scorers.values import Trace
from groundspan_scorers.values.fields import is_number

CUES = vocabulary("cheapest expensive highest lowest most fewest")

_SUPERLATIVE = re.compile(
    r"\bthe \**(?:(?P<cheap>cheapest|least expensive)|(?P<dear>most expensive)"
    r"|(?:(?P<top>highest|most)|lowest|fewest) (?P<measure>[a-z]+))\b",
    re.I,
)
_PRICES = vocabulary("price cost fare")
_EXTRA_COSTS = vocabulary("shipping delivery fee fees tax taxes discount total")
_COUNTS_DOWN = vocabulary("priority rank ranking severity level tier position place grade")
_SUMMARY_ROW = re.compile(r"\b(?:total|sum|all|average|mean|overall)\b", re.I)
_NARROWS_NOTHING = frozenset(
    terms_in("one option choice found find show tell list costs costing priced want need please know top")
)
_SETS_APART = re.compile(
    r"\b(?:than|above|below|over|under|besides|after|behind|next|of th[eo]se|them)\b", re.I
)
_RESTRICTS = re.compile(r"\b(?:only|never|not|exclud\w+|avoid|prefer\w*|policy)\b|n't", re.I)
_MOST_THINGS = 300
_SOURCES_READ = 20
_LINE_READ = 300


class _Contest(NamedTuple):
    claimed: Entry
    rivals: list[Entry]
    measure: str
    nouns: Iterable[str]
    """The terms by which prose may call them all."""
    has_extra_costs: bool = False


def wrong_ranks(statement: Statement, traces: Sequence[Trace], evidence: Evidence) -> Iterator[Fault]:
    text = statement.text
    ranked = _SUPERLATIVE.search(text)
    if ranked is None or NEGATION.search(text) or is_supposed(text) or _SETS_APART.search(text):
        return
    contest = _among_things(ranked, evidence) or _among_rows(ranked, evidence)
    if contest is None or not _COUNTS_DOWN.isdisjoint(contest.measure.split()):
        return
    claimed = contest.claimed
    # Any further word may narrow the field, as "nonstop" does.
    own = " ".join([ranked[0], contest.measure, claimed.label, *(trace.mention.text for trace in traces)])
    plain = _NARROWS_NOTHING.union(contest.nouns, terms_in(own))
    entries = [claimed, *contest.rivals]
    if not plain.issuperset(terms_in(text)) or any(entry.value < 0 for entry in entries):
        return
    best = (max if ranked["dear"] or ranked["top"] else min)(entries, key=lambda entry: entry.value)
    if best is not claimed:
        reason = f"the {contest.measure} of {best.label} is {best.field.text}, against {claimed.field.text}"
        places, at = (best.field.place(), claimed.field.place()), mark(statement, *ranked.span())
        is_narrowed = contest.has_extra_costs or _may_be_narrowed(statement, plain, claimed, evidence)
        yield Fault("outranked", "contradicted", reason, places, at, proven=not is_narrowed)


def _among_things(ranked: re.Match[str], evidence: Evidence) -> _Contest | None:
    named = [thing for thing in evidence.things.all[-_MOST_THINGS:] if thing.named_in(ranked.string)]
    if len(named) != 1 or (key := _ranked_key(ranked, thing := named[0])) is None:
        return None
    rivals = [other for other in evidence.things.having(key) if other.labels and _competes(other, thing, key)]
    claimed, *others = (
        Entry(next(iter(each.labels.values())), each.field(key).value, each.field(key))
        for each in (thing, *rivals)
    )
    nouns = thing.nouns.union(terms_in(" ".join(thing.labels.values())))
    fields = {word for name, _ in thing.record.items() if name != key for word in name_words(str(name))}
    return _Contest(
        claimed, others, spoken(key), nouns, not ranked["measure"] and bool(fields & _EXTRA_COSTS)
    )


def _among_rows(ranked: re.Match[str], evidence: Evidence) -> _Contest | None:
    """In the latest result, when that is a table in text."""
    results = [source for source in evidence.sources[-_SOURCES_READ:] if source.call]
    if len(results) != 1 or results[0].root.path is not None:
        return None
    measure = (ranked["measure"] or "price").lower()
    entries = [entry for entry in column_of(results[0].root, measure) if not _SUMMARY_ROW.search(entry.label)]
    named = [entry for entry in entries if names(ranked.string, entry.label)]
    if len(named) != 1:
        return None
    headings = terms_in(results[0].text.lstrip().partition("\n")[0])
    has_extra_costs = not ranked["measure"] and not _EXTRA_COSTS.isdisjoint(evidence.words)
    return _Contest(named[0], entries, measure, headings[:1], has_extra_costs)


def _may_be_narrowed(statement: Statement, plain: frozenset[str], claimed: Entry, evidence: Evidence) -> bool:
    """Whether the user, the instructions or the words before it may have ruled the rivals out."""
    sources = evidence.sources
    if len(sources) > _SOURCES_READ or sum(source.kind == "user" for source in sources) > 1:
        return True
    if any(source.kind != "result" and _RESTRICTS.search(source.text) for source in sources):
        return True
    lead = evidence.answer[max(statement.start - _LINE_READ, 0) : statement.start].rpartition("\n")[2]
    conditions = evidence.asked.union(terms_in(f"{statement.heading} {lead}"))
    calls = (source.call for source in sources if source.root.step == claimed.field.record.step)
    applied = {term for call in calls if call for term in terms_in(str(call.arguments))}
    return any(term and not term.isdecimal() for term in conditions - plain - applied)


def _ranked_key(ranked: re.Match[str], thing: Thing) -> str | None:
    figures = [key for key, value in thing.record.items() if is_number(value)]
    if ranked["measure"]:
        keys = [key for key in figures if terms_in(spoken(key)) == terms_in(ranked["measure"]) != []]
    else:
        keys = [key for key in figures if not _PRICES.isdisjoint(name_words(key))]
    return keys[0] if len(keys) == 1 else None


def _competes(other: Thing, thing: Thing, key: str) -> bool:
    """Whether it is in the same list, and no flag, status, unit or zero may rule it out."""
    lists = {(each.record.step, (each.record.path or "").rpartition("[")[0]) for each in (other, thing)}
    if len(lists) > 1 or not is_number(other.field(key).value):
        return False
    fields = dict(thing.record.items())
    return all(
        fields.get(name) == value
        for name, value in other.record.items()
        if name != key
        if not value or value is True or spoken(name).endswith(("status", "currency", "unit", "period"))
    )
