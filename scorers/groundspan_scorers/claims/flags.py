"""Yes-or-no fields: a claim that flips one, or asserts one that is null."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from groundspan_scorers.claims.clauses import clauses_of, is_supposed, mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.passages import spoken
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import spoken_of
from groundspan_scorers.claims.words import NEGATION, terms_in
from groundspan_scorers.names import name_words
from groundspan_scorers.tools import vocabulary

_MOST_FLAGS = 300
_AUXILIARY = vocabulary("is are was has have can allow allows accepts offers supports enabled flag for")
_ABOUT_THE_CALL = vocabulary("ok success successful error errors result data value found more next message")
_SPELLED = {"yes": True, "no": False, "true": True, "false": False}
_OPPOSITE = r"(?P<opposite>non[- ]?|un|in|dis|out[- ]of[- ])?"
_DENIED_AFTER = re.compile(
    r"(?:,? (?:and |or )?[\w-]+){0,5}? (?:is|are|was|were)(?: also| currently| still)?"
    r"(?:n['’]t| not| un(?=av)| off\b| disabled| in(?=act))"
    r"|\W{0,3}:\W{0,4}(?:no|not|false|none|off|unavailable|disabled)\b",
    re.I,
)
_VERB_AFTER = re.compile(
    r"(?: \w+)? (?:is|are|was|were) (?:also |currently |still |now )?"
    r"(?P<affirms>(?:on|available|enabled|active|offered|provided|allowed|accepted|included|free|true)\b)?"
)
_KIND_BEFORE = re.compile(r"\b(?:no|allow|offer|accept|take|have|provide) (\w+) \Z")
_VERB_BEFORE = re.compile(
    r"\b(?:(?:does|do) ?n[o'’]t )?(?:offer|provide|accept|take|ha(?:ve|s)|no)s? (?:\w+ )?\Z", re.I
)
_RATHER = re.compile(r"\b(?:rather than|instead of|absence of)\b")
_NEW_PHRASE = re.compile(
    r"\b(?:with|which|except|making|offering)\b|, (?:and )?an? | and (?=its?\b|their\b)", re.I
)


def flipped_flags(statement: Statement, evidence: Evidence) -> Iterator[Fault]:
    lowered = statement.text.lower()
    flags = evidence.derived(_Flags).update(evidence)
    likely = {key: words for key, words in flags.items() if words[-1][:-1] in lowered}
    for clause in clauses_of(statement) if likely else ():
        named = {key: m for key, words in likely.items() if (m := _pattern(words).search(clause.text))}
        for key, found in named.items():
            # "Rear door" names `rear_door`, and not `door`.
            if any(
                m.start() <= found.start() < m.end() and len(m[0]) > len(found[0]) for m in named.values()
            ):
                continue
            if fault := _fault(key, found, clause, statement, evidence):
                yield fault


class _Flags:
    """The keys of the yes-or-no fields, each with the words by which prose would name it."""

    def __init__(self) -> None:
        self._words: dict[str, tuple[str, ...]] = {}
        self._read = 0

    def update(self, evidence: Evidence) -> dict[str, tuple[str, ...]]:
        things = evidence.things.all
        for thing in things[self._read :]:
            keys = [key for key, value in thing.record.items() if _is_flag(value)]
            if len(self._words) >= _MOST_FLAGS or all(key in self._words for key in keys):
                continue
            openings = Counter(name_words(key)[:1] for key in keys)
            for key in keys[:_MOST_FLAGS]:
                words = name_words(key)
                if len(words) > 1 and openings[words[:1]] > 2:  # a prefix that only groups the keys
                    words = words[1:]
                words = tuple(word for word in words if word not in _AUXILIARY)
                if 2 < len("".join(words)) < 60 and not _ABOUT_THE_CALL.issuperset(words):
                    self._words.setdefault(key, words)
        self._read = len(things)
        return self._words


def _is_flag(value: object) -> bool:
    return value is None or _truth(value) is not None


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
    key: str, found: re.Match[str], clause: Statement, whole: Statement, evidence: Evidence
) -> Fault | None:
    meant, is_sure = spoken_of(clause.text, whole.text, evidence.things.having(key))
    given = [thing.field(key).value for thing in meant]
    values = set(map(_truth, given))
    if len(values) != 1 or not all(map(_is_flag, given)):
        return None
    if _is_part_of_a_name(found) or _is_only_the_topic(found):
        return None
    thing, value, affirms = meant[-1], values.pop(), _affirms(found)
    if value == affirms or thing.record.step < evidence.last_action:
        return None
    field, supposed = thing.field(key), is_supposed(clause.text)
    place, at = field.place(), mark(clause, _lead_in(found), found.end())
    terms = frozenset(terms_in(found[0]))
    in_prose = any(
        passage.is_prose and passage.kind != "user" and bool(NEGATION.search(passage.text)) != affirms
        for passage in evidence.index.holding(terms)
    )
    if supposed:
        return None
    if value is None:
        # Null means "none" in most records, and "unknown" only among fields that say yes or no.
        among_flags = any(_truth(other) is not None for _, other in thing.record.items())
        if in_prose if affirms else not among_flags:
            return None
        reason = f"{place.path} is null, which says neither yes nor no"
        return Fault("null_asserted" if affirms else "null_denied", "unsupported", reason, (place,), at)
    reason = f"{place.path} is {str(field.value).lower()}"
    if in_prose:
        return Fault("flag_disputed", "unsupported", reason, (place,), at)
    if not affirms and _is_narrowed(found):
        return None
    if len(name_words(key)) > 1 or len(evidence.things.all) == 1:
        is_sure = is_sure or len({id(other.bearer) for other in meant}) == 1
    elif thing.bearer is not thing:  # Under `doors_locked`, `driver` means something only with "locked".
        is_sure = not set(terms_in(spoken(thing.record.name))[-1:]).isdisjoint(terms_in(clause.text))
    return Fault("flag_flipped", "contradicted", reason, (place,), at, proven=is_sure)


def _lead_in(found: re.Match[str]) -> int:
    """Where the verb begins that goes with a flag's words, as in "does not offer"."""
    verb = _VERB_BEFORE.search(found.string, max(found.start() - 40, 0), found.start())
    return verb.start() if verb else found.start()


def _affirms(found: re.Match[str]) -> bool:
    before = _NEW_PHRASE.split(found.string[: found.end()])[-1]
    before = re.sub(r"^\W*no,", "", before, flags=re.I)
    is_denied = (
        NEGATION.search(before) or _RATHER.search(before) or _DENIED_AFTER.match(found.string, found.end())
    )
    return bool(is_denied) == bool(found["opposite"])


def _is_only_the_topic(found: re.Match[str]) -> bool:
    """As in "fog lights are useful", which doesn't say whether they are on."""
    verb = _VERB_AFTER.match(found.string, found.end())
    return verb is not None and not (verb["affirms"] or _DENIED_AFTER.match(found.string, found.end()))


def _is_narrowed(found: re.Match[str]) -> bool:
    """To deny "group bookings" is not to deny bookings."""
    before = _KIND_BEFORE.search(found.string, max(found.start() - 40, 0), found.start())
    return before is not None and bool(terms_in(before[1]))


def _is_part_of_a_name(found: re.Match[str]) -> bool:
    """As `Street` is in `Main Street`."""
    before = found.string[: found.start()].split()
    return found[0].istitle() and found[0].isalpha() and len(before) > 1 and before[-1][-1] not in ":*"
