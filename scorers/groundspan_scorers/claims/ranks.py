"""A thing that is called the cheapest or the highest of its list, while another beats it."""

import re
from collections.abc import Iterator, Sequence

from groundspan_scorers.claims.clauses import is_supposed, mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.passages import spoken
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing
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
_NARROWS_NOTHING = frozenset(
    terms_in("one option choice found find show tell list costs costing priced want need please know overall")
)
_MOST_THINGS = 300


def wrong_ranks(statement: Statement, traces: Sequence[Trace], evidence: Evidence) -> Iterator[Fault]:
    text = statement.text
    ranked = _SUPERLATIVE.search(text)
    if ranked is None or NEGATION.search(text) or is_supposed(text):
        return
    named = [thing for thing in evidence.things.all[-_MOST_THINGS:] if thing.named_in(text)]
    if len(named) != 1 or (key := _ranked_key(ranked, thing := named[0])) is None:
        return
    # Any further word may narrow the field, as "nonstop" does.
    own = " ".join(
        [ranked[0], spoken(key), *thing.labels.values(), *(trace.mention.text for trace in traces)]
    )
    plain = _NARROWS_NOTHING.union(thing.nouns, terms_in(own))
    if not plain.issuperset(terms_in(text)):
        return
    rivals = [other for other in evidence.things.having(key) if _competes(other, thing, key)]
    choose = max if ranked["dear"] or ranked["top"] else min
    best = choose([thing, *rivals], key=lambda each: each.field(key).value)
    if best is not thing and best.labels:
        right, claimed = best.field(key), thing.field(key)
        label = next(iter(best.labels.values()))
        reason = f"the {spoken(key)} of {label} is {right.text}, against {claimed.text}"
        is_unconditional = plain.issuperset(
            filter(None, evidence.asked - _terms_of_arguments(evidence, thing))
        )
        places, at = (right.place(), claimed.place()), mark(statement, *ranked.span())
        yield Fault("outranked", "contradicted", reason, places, at, proven=is_unconditional)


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


def _terms_of_arguments(evidence: Evidence, thing: Thing) -> set[str]:
    """The conditions that the look-up itself applied."""
    calls = (source.call for source in evidence.sources if source.root.step == thing.record.step)
    return {term for call in calls if call for term in terms_in(str(call.arguments))}
