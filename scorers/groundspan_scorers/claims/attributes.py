"""A name or a word given for a field that holds another: the wrong carrier, assignee, colour or priority."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from groundspan_core.result import ClaimStatus
from groundspan_scorers.claims.clauses import clauses_of, is_reported, mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing
from groundspan_scorers.claims.words import NEGATION, term_of, terms_in
from groundspan_scorers.names import name_words
from groundspan_scorers.tools import vocabulary

_NAME = r"\**(?P<name>[A-Z][A-Za-z]++(?: [A-Z][A-Za-z]++){0,2})(?![\w-]|['’]s)"
_AS_FIELD = re.compile(rf"\b(?P<noun>[A-Za-z]{{3,20}}+)(?: is| was|\**:\**) {_NAME}")
_AS_PARTY = re.compile(rf"\b(?P<verb>\w{{1,20}}+) (?P<link>to|by|with|via|in) {_NAME}")
_MAY_NAME = re.compile(r"(?:[:*]|[ia]s|to|by|with|via|in) \**[A-Z]")
_NAMELIKE = re.compile(r"[A-Z][A-Za-z.]*+(?:[ -][A-Za-z.]++){0,3}")
_IS = re.compile(r"(?:\b(?:is|are)|['’]s) (?:currently |now )?\**\Z")
_CARRIERS = vocabulary("carrier courier shipper")
_BUYERS = vocabulary("customer buyer purchaser")
_PARTIES = {
    **{(verb, link): _CARRIERS for verb in ("shipped", "ships", "way") for link in ("with", "via", "by")},
    **{(verb, "by"): _BUYERS for verb in ("placed", "ordered", "bought")},
    ("written", "by"): vocabulary("author"),
}
_PLACES = vocabulary("city town location destination")
_ANY_PLACE = _PLACES | vocabulary("origin airport departure arrival")
# A person or a firm has one name. A status, a plan or a place may be put in other words, so it is no proof.
_NAMED_PARTIES = (_CARRIERS | _BUYERS).union(
    vocabulary(
        "to by assignee owner manager supervisor author reporter reviewer approver organizer host sender "
        "recipient payee driver doctor technician airline vendor supplier seller merchant manufacturer brand"
    )
)
_NO_PARTY = frozenset(
    terms_in(
        "monday tuesday wednesday thursday friday saturday sunday january february march april june july "
        "august september october november december today tomorrow noon midnight christmas "
        "air sea ground road rail mail post courier freight express standard priority overnight "
        "nobody unassigned"
    )
)
_MOST_KEYS = 500
_FEW_SOURCES = 10
_ANSWER_READ = 2000


class _Scale(NamedTuple):
    """Words of which a field holds one. Those of a group mean much the same."""

    keys: frozenset[str]
    groups: dict[str, int]
    needs_key: bool
    """True when the words say nothing unless the field's name stands beside them."""


def _scale(keys: str, groups: str, needs_key: bool = False) -> _Scale:
    numbered = {word: number for number, group in enumerate(groups.split(",")) for word in group.split()}
    return _Scale(vocabulary(keys), numbered, needs_key)


_SCALES = (
    _scale("color colour", "black, white, red, blue, green, yellow, pink, purple, brown, grey gray silver"),
    _scale("priority severity urgency", "low minor, medium normal, high urgent critical", needs_key=True),
    _scale(
        "condition conditions weather",
        "sunny, rain rainy raining drizzle showers, snow snowy snowing",
    ),
)
_SCALE_WORDS = frozenset(word for scale in _SCALES for word in scale.groups)


def wrong_attributes(statement: Statement, words: list[str], evidence: Evidence) -> Iterator[Fault]:
    unseen = _SCALE_WORDS.intersection(words) - evidence.words
    if not (unseen or _MAY_NAME.search(statement.text)):
        return
    for clause in clauses_of(statement):
        faults = [*_wrong_names(clause, evidence), *_wrong_words(clause, sorted(unseen), evidence)]
        if faults and not NEGATION.search(clause.text) and is_reported(statement.text):
            yield from faults


def _wrong_names(clause: Statement, evidence: Evidence) -> Iterator[Fault]:
    for found in (*_AS_FIELD.finditer(clause.text), *_AS_PARTY.finditer(clause.text)):
        terms = set(terms_in(found["name"]))
        is_unseen = terms.isdisjoint(evidence.terms) and terms.isdisjoint(evidence.asked)
        link = found.groupdict().get("link")
        if link == "in" and terms and terms <= evidence.asked - evidence.terms:
            yield from _place_not_looked_up(clause, found, evidence)
        if terms <= _NO_PARTY or not (is_unseen or link in ("to", "by")):
            continue
        for key in evidence.things.keys[-_MOST_KEYS:]:
            if not (_is_named_by(key, found) or _is_its_place(key, found, evidence)):
                continue
            holders = evidence.things.having(key)
            values = _other_values(holders, key, clause, evidence)
            if not values or not all(_is_comparable(value, found["name"]) for value in values):
                continue
            is_party = not _NAMED_PARTIES.isdisjoint([w for w in name_words(key) if w != "name"][-1:])
            is_swapped = is_party and any(v == found["name"] for _, v in holders[-1].record.items())
            if is_unseen or (is_swapped and len(values) == 1):
                at = mark(clause, *found.span("name"))
                yield _fault(holders[-1], key, at, proven=len(values) == 1 and is_party)
                break


def _place_not_looked_up(clause: Statement, found: re.Match[str], evidence: Evidence) -> Iterator[Fault]:
    """The user's place, when the only look-up was for another. One may lie in the other, so it's no proof."""
    calls = [source.call for source in evidence.sources[-_FEW_SOURCES:] if source.call]
    if len(calls) != 1 or NEGATION.search(evidence.answer[:_ANSWER_READ]):
        return
    for key, place in (calls[0].arguments or {}).items():
        if key in _PLACES and isinstance(place, str) and _is_comparable(place, found["name"]):
            said = evidence.asked.union(terms_in(evidence.answer[:_ANSWER_READ]))
            if said.isdisjoint(terms_in(place)):
                reason, at = f'the look-up was for "{place}"', mark(clause, *found.span("name"))
                yield Fault("attribute_wrong", "unsupported", reason, (), at)


def _is_named_by(key: str, found: re.Match[str]) -> bool:
    """`assignee` and `assigned_to` by "assigned to", `carrier_name` by "the carrier is" or "shipped with"."""
    words = [word for word in name_words(key) if word != "name"]
    if not words:
        return False
    if found.re is _AS_FIELD:
        return words[-1] == found["noun"].lower()
    verb, link = found["verb"], found["link"]
    if words[-1] in _PARTIES.get((verb, link), ()) or words[-2:] == [verb, link]:
        return True
    endings = {"to": ("ee",), "by": ("er", "or")}.get(link, ())
    return verb.endswith("ed") and words[-1] in [verb[:-2] + ending for ending in endings]


def _is_its_place(key: str, found: re.Match[str], evidence: Evidence) -> bool:
    """As in "on its way to Lyon.", where the evidence tells of one place and has no code for another."""
    if found.groupdict().get("link") not in ("to", "in") or _PLACES.isdisjoint(name_words(key)[-1:]):
        return False
    things = evidence.things
    keys = [each for each in things.keys[-_MOST_KEYS:] if not _ANY_PLACE.isdisjoint(name_words(each))]
    return keys == [key] and not found.string[found.end() :].strip("*. ")


def _is_comparable(value: str, name: str) -> bool:
    """A code such as `JFK` may stand for any name, so it is compared only with another code or a brand."""
    if _NAMELIKE.fullmatch(value) is None or name.isupper() != value.isupper():
        code, other = (name, value) if name.isupper() else (value, name)
        is_brand = not (other.istitle() or other.isupper() or other.islower()) and other.isalpha()
        return is_brand and code.isupper() and code[0] != other[0]
    return not name.lower().startswith(value.lower())  # `Prod` is "Production".


def _wrong_words(clause: Statement, unseen: list[str], evidence: Evidence) -> Iterator[Fault]:
    for word in unseen:
        scale = next(scale for scale in _SCALES if word in scale.groups)
        found = re.search(rf"\b{word}\b(?![-'’])", clause.text)
        if found is None or term_of(word) in evidence.asked or term_of(word) in evidence.terms:
            continue
        for key in evidence.things.keys[-_MOST_KEYS:]:
            if scale.keys.isdisjoint(name_words(key)[-1:]):
                continue
            holders = evidence.things.having(key)
            values = _other_values(holders, key, clause, evidence)
            groups = {scale.groups.get(value.lower().rpartition(" ")[2]) for value in values}
            if not groups or None in groups or scale.groups[word] in groups:
                continue
            noun = name_words(key)[-1]
            as_field = rf"(?:\b(?:has|is|a|as|with)|['’]s) \W*{word}\W{{1,3}}{noun}"
            as_field += rf"|{noun}(?: is| was|\W+) ?\W*{word}"
            is_as_field = re.search(as_field, clause.text, re.I) is not None
            if is_as_field or not scale.needs_key:
                is_about_it = is_as_field or _describes(found, holders[-1])
                yield _fault(holders[-1], key, mark(clause, *found.span()), is_about_it and len(values) == 1)


def _other_values(holders: list[Thing], key: str, clause: Statement, evidence: Evidence) -> set[str]:
    """The texts under a key. None if the clause has a word of one, or an action may have changed them."""
    values = [thing.field(key).value for thing in holders]
    if holders[-1].record.step < evidence.last_action or not all(type(value) is str for value in values):
        return set()
    stated = set(terms_in(clause.text))
    return set(values) if all(stated.isdisjoint(terms_in(value[:200])) for value in values) else set()


def _describes(word: re.Match[str], thing: Thing) -> bool:
    """As in "a white lamp" and "the lamp is white", but not "the lamp is in a white box"."""
    names = terms_in(" ".join(thing.bearer.labels.values()))
    if not names or not set(terms_in(word.string)).issuperset(names):
        return False
    is_predicate = _IS.search(word.string[: word.start()]) is not None
    return is_predicate or terms_in(word.string[word.end() :].partition(" in ")[0])[:1] == names[:1]


def _fault(holder: Thing, key: str, at: tuple[int, int], proven: bool) -> Fault:
    place = holder.field(key).place()
    status: ClaimStatus = "contradicted" if proven else "unsupported"
    return Fault("attribute_wrong", status, f'{place.path} is "{place.quote}"', (place,), at, proven)
