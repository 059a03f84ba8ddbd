"""Status fields: a claim that denies a thing's status, or gives it one that can't hold as well."""

import re
from collections.abc import Iterator

from groundspan_scorers.claims.clauses import clauses_of, is_supposed, mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.passages import spoken
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing, names, spoken_of
from groundspan_scorers.claims.words import terms_in, words_in

_WAITING = "pending,processing,queued,in progress"
_CALLED_OFF = "cancelled,canceled"
_REFUSED = "failed,declined,rejected,denied"
_ON_ITS_WAY = "shipped,dispatched,in transit"
_FINISHED = "completed,complete,succeeded,successful,approved,resolved,passed"
_LAPSED = "inactive,suspended,expired,disabled,closed,terminated"
# No status on the left can hold together with one on the right.
_EXCLUSIVE = (
    ("delivered", f"{_WAITING},{_CALLED_OFF},in transit,lost,out for delivery,open"),
    (_CALLED_OFF, f"{_WAITING},{_ON_ITS_WAY},active,confirmed,scheduled,on time,delayed,completed,open"),
    (_FINISHED, f"{_WAITING},{_REFUSED}"),
    (_ON_ITS_WAY, "pending,processing"),
    (_REFUSED, f"{_WAITING},confirmed,accepted"),
    ("confirmed", "pending,waitlisted,unconfirmed"),
    ("approved", "pending approval,awaiting approval,under review"),
    ("active", _LAPSED),
    ("open", "closed,resolved,merged"),
    ("paid", f"unpaid,overdue,{_REFUSED}"),
    ("on time", "delayed"),
    ("online,running,healthy", "offline,stopped,down,unhealthy"),
    ("available,in stock", "unavailable,sold out,out of stock"),
)
_CONFLICTS = {
    pair
    for left, right in _EXCLUSIVE
    for one in left.split(",")
    for other in right.split(",")
    for pair in ((one, other), (other, one))
} | {("delivered", "shipped"), ("delivered", "dispatched")}  # What is delivered was shipped; not the reverse.
_IMPLIED = {
    ("shipped", "delivered"),
    ("dispatched", "delivered"),
    ("arrived", "delivered"),
    ("canceled", "cancelled"),
    ("cancelled", "canceled"),
}
"""Denying the first status denies the second."""
_OF_ANY_THING = frozenset(terms_in("status id number unfortunately yes sorry afraid news good"))
_KNOWN = sorted({claimed for claimed, _ in _CONFLICTS | _IMPLIED})
CUES = frozenset(status.split()[-1] for status in _KNOWN)
"""A claim with none of these words and no negation can't contradict a status."""

_FILLER = r"(?:(?:yet|been|being|currently|now|still|already|actually|ever|marked|as|successfully) ){0,3}"
_DENIES = rf"(?:\bnot|n['’]t|\bnever|\bno longer) {_FILLER}"
_AFFIRMS = rf"(?:\b(?:is|are|was|were|has|have|remains|got)|['’]s|\bstatus\W{{0,3}}:) {_FILLER}"
_STATED = re.compile(rf"(?:(?P<denial>{_DENIES})|{_AFFIRMS})[*\"'“]{{0,3}}(?=\w)", re.I)


def wrong_statuses(statement: Statement, evidence: Evidence) -> Iterator[Fault]:
    statuses = evidence.derived(_Statuses).update(evidence)
    if not statuses or is_supposed(statement.text):
        return
    for clause in clauses_of(statement):
        for stated in _STATED.finditer(clause.text):
            rest = " ".join(words_in(clause.text[stated.end() : stated.end() + 40])) + " "
            for key, things in statuses.items():
                if fault := _fault(key, things, stated, rest, clause, statement, evidence):
                    yield fault


class _Statuses:
    def __init__(self) -> None:
        self._by_key: dict[str, list[Thing]] = {}
        self._read = 0

    def update(self, evidence: Evidence) -> dict[str, list[Thing]]:
        things = evidence.things.all
        for thing in things[self._read :]:
            for key, value in thing.record.items():
                if type(value) is str and len(value) < 30 and spoken(key).endswith(("status", "state")):
                    self._by_key.setdefault(key, []).append(thing)
        self._read = len(things)
        return dict(list(self._by_key.items())[-20:])


def _fault(
    key: str,
    things: list[Thing],
    stated: re.Match[str],
    rest: str,
    clause: Statement,
    whole: Statement,
    evidence: Evidence,
) -> Fault | None:
    things = things[-300:]
    candidates = {*_KNOWN, *(_status(thing, key) for thing in things)}
    claimed = max((status for status in candidates if rest.startswith(f"{status} ")), key=len, default="")
    if not claimed:
        return None
    meant, is_sure = spoken_of(clause.text, whole.text, things)
    actual = {_status(thing, key) for thing in meant}
    if not is_sure or len(actual) != 1 or meant[-1].record.step < evidence.last_action:
        return None
    thing, status = meant[-1], actual.pop()
    if not _is_subject(thing, key, clause.text[: stated.start()]):
        return None
    if stated["denial"]:
        # "Not delivered on time" and "not delivered to you" deny something else.
        is_qualified = rest[len(claimed) :].split()[:1] not in ([], ["yet"], ["and"], ["so"])
        if is_qualified or not (claimed == status or (claimed, status) in _IMPLIED):
            return None
    elif (claimed, status) not in _CONFLICTS or _also_holds(thing, claimed) or names(whole.text, status):
        return None
    place = thing.field(key).place()
    at = mark(clause, stated.start(), min(stated.end() + len(claimed), len(clause.text)))
    return Fault(
        "status_wrong", "contradicted", f'{place.path} is "{place.quote}"', (place,), at, proven=True
    )


def _is_subject(thing: Thing, key: str, before: str) -> bool:
    """Whether the verb is about the thing, and not about "the refund for" it."""
    bearer = thing.bearer
    own = {*thing.nouns, *bearer.nouns, *terms_in(" ".join([spoken(key), *bearer.labels.values()]))}
    subject = re.sub(r"(?:has|have|is|was|wo|did)\Z", "", before.rpartition(", ")[2])
    if label := bearer.named_in(subject):  # Any noun may stand before an id: "your parcel A-12".
        subject = re.sub(rf"(?<!\bof )(?<!\bfor )\b(?!of\b|for\b)\w+ \W*{re.escape(label)}", "", subject)
    return own.union(_OF_ANY_THING).issuperset(terms_in(subject))


def _status(thing: Thing, key: str) -> str:
    return " ".join(words_in(thing.field(key).value))


def _also_holds(thing: Thing, claimed: str) -> bool:
    """A thing may have several statuses: an order is pending while its payment is approved."""
    return f'"{claimed}"' in repr(thing.record.content).lower().replace("'", '"').replace("_", " ")
