"""Yes-or-no fields: a claim that flips one, or asserts one that is null."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from groundspan_scorers.claims.clauses import clauses_of, is_supposed, mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing, spoken_of
from groundspan_scorers.claims.words import NEGATION, terms_in
from groundspan_scorers.tools import vocabulary
from groundspan_scorers.values.units import name_words

_AUXILIARY = vocabulary("is are was has have can allow allows accepts offers supports enabled flag for")
_ABOUT_THE_CALL = vocabulary("ok success successful error errors result data value found more next message")
_SPELLED = {"yes": True, "no": False, "true": True, "false": False}
_OPPOSITE = r"(?P<opposite>non[- ]?|un|in|dis|out[- ]of[- ])?"
_DENIED_AFTER = re.compile(
    r"(?:,? (?:and |or )?[\w-]+){0,5}? (?:is|are|was|were)(?:n['’]t| not| un(?=av)| off\b| disabled| in(?=act))"
    r"|\W{0,3}:\W{0,4}(?:no|not|false|none|off|unavailable|disabled)\b",
    re.I,
)
_RATHER = re.compile(r"\b(?:rather than|instead of|absence of)\b")
_NEW_PHRASE = re.compile(r"\b(?:with|which|making|offering)\b|, and an? | and (?=its?\b|their\b)", re.I)


def flipped_flags(statement: Statement, evidence: Evidence) -> Iterator[Fault]:
    lowered = statement.text.lower()
    for key, (words, things) in evidence.derived(_Flags).update(evidence).items():
        if words[-1][:-1] not in lowered:
            continue
        for clause in clauses_of(statement):
            found = _pattern(words).search(clause.text)
            if found and (fault := _fault(key, things, found, clause, statement, evidence)):
                yield fault


class _Flags:
    """The yes-or-no fields by key, each with the words by which prose would name it."""

    def __init__(self) -> None:
        self._flags: dict[str, tuple[tuple[str, ...], list[Thing]]] = {}
        self._read = 0

    def update(self, evidence: Evidence) -> dict[str, tuple[tuple[str, ...], list[Thing]]]:
        things = evidence.things.all
        for thing in things[self._read :]:
            keys = [key for key, value in thing.record.items() if value is None or _truth(value) is not None]
            openings = Counter(name_words(key)[:1] for key in keys)
            for key in keys[:100]:
                words = name_words(key)
                if len(words) > 1 and openings[words[:1]] > 2:  # a prefix that only groups the keys
                    words = words[1:]
                words = tuple(word for word in words if word not in _AUXILIARY)
                if (
                    len("".join(words)) > 2
                    and not _ABOUT_THE_CALL.issuperset(words)
                    and len(self._flags) < 500
                ):
                    self._flags.setdefault(key, (words, []))[1].append(thing)
        self._read = len(things)
        return self._flags


def _truth(value: object) -> bool | None:
    if isinstance(value, str):
        return _SPELLED.get(value.lower()) if len(value) < 6 else None
    return value if isinstance(value, bool) else None


@lru_cache(maxsize=1024)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    stems = [re.escape(word.removesuffix("s")) + "s?" for word in words]
    spelling = r"(?:[- ]?| (?:for|is|are|was|of|has been) (?:not )?)".join(stems)
    if words[0] == "in" and len(words) > 1:
        spelling = f"(?:in[- ]|(?<=of[- ])){'[- ]?'.join(stems[1:])}"
    elif len(words) == 2:
        spelling += f"|{stems[1]} {stems[0]}"
    return re.compile(rf"\b{_OPPOSITE}(?:{spelling})\b(?! of\b)", re.I)


def _fault(
    key: str,
    things: list[Thing],
    found: re.Match[str],
    clause: Statement,
    whole: Statement,
    evidence: Evidence,
) -> Fault | None:
    meant, is_sure = spoken_of(clause.text, whole.text, things[-300:])
    values = {_truth(thing.field(key).value) for thing in meant}
    if len(values) != 1 or _is_part_of_a_name(found):
        return None
    thing, value, affirms = meant[-1], values.pop(), _affirms(found)
    if value == affirms or thing.record.step < evidence.last_action:
        return None
    field, supposed = thing.field(key), is_supposed(clause.text)
    place, at = field.place(), mark(clause, *found.span())
    terms = frozenset(terms_in(found[0]))
    in_prose = any(
        passage.is_prose and passage.kind != "user" and bool(NEGATION.search(passage.text)) != affirms
        for passage in evidence.holding(terms)
    )
    if value is None:
        among_flags = any(
            isinstance(other, bool) or other is None for k, other in thing.record.items() if k != key
        )
        if supposed or not (affirms or among_flags) or (in_prose and affirms):
            return None
        reason = f"{place.path} is null, which says neither yes nor no"
        return Fault("null_asserted" if affirms else "null_denied", "unsupported", reason, (place,), at)
    reason = f"{place.path} is {str(field.value).lower()}"
    if supposed or in_prose:
        return None if supposed else Fault("flag_disputed", "unsupported", reason, (place,), at)
    is_specific = len(name_words(key)) > 1 and len(found[0]) > 3 and len({id(t.bearer) for t in meant}) == 1
    return Fault("flag_flipped", "contradicted", reason, (place,), at, proven=is_sure or is_specific)


def _affirms(found: re.Match[str]) -> bool:
    before = _NEW_PHRASE.split(found.string[: found.end()])[-1]
    before = re.sub(r"^\W*no,", "", before, flags=re.I)
    is_denied = (
        NEGATION.search(before) or _RATHER.search(before) or _DENIED_AFTER.match(found.string, found.end())
    )
    return bool(is_denied) == bool(found["opposite"])


def _is_part_of_a_name(found: re.Match[str]) -> bool:
    """As `Street` is in `Main Street`."""
    before = found.string[: found.start()].split()
    return found[0].istitle() and len(before) > 1 and before[-1].istitle() and before[-1].isalnum()
