"""Finds the actions that a reply reports as done. It reads English only."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from groundspan_scorers.claims.words import words_in
from groundspan_scorers.names import tool_words
from groundspan_scorers.replies import spoken, stem
from groundspan_scorers.tools import action_verb, vocabulary


class Family(NamedTuple):
    """The words for one kind of action."""

    name: str
    participles: frozenset[str]
    nouns: frozenset[str]
    stems: frozenset[str]
    """What the name of a tool that does it may hold."""
    is_vague: bool
    """True when the verb alone doesn't say what was done, or is also said of the reply's own text."""


def _family(name: str, participles: str, nouns: str = "", tools: str = "", is_vague: bool = False) -> Family:
    stems = frozenset(map(stem, f"{name} {participles} {nouns} {tools}".split()))
    return Family(name, vocabulary(participles), vocabulary(nouns), stems, is_vague)


LOOKUP = _family("search", "searched queried googled browsed checked looked consulted")
_FAMILIES = (
    LOOKUP,
    _family(
        "send",
        "sent resent emailed mailed forwarded texted messaged notified alerted contacted invited",
        "email message sms notification invitation invite",
        "gmail slack reply post share",
    ),
    _family("refund", "refunded reimbursed credited", "refund reimbursement", "return"),
    _family("cancel", "cancelled canceled voided unsubscribed", "cancellation", "delete terminate"),
    _family(
        "book",
        "booked rebooked reserved scheduled rescheduled",
        "booking reservation appointment meeting pickup",
        "calendar event reminder",
    ),
    _family("pay", "paid charged billed purchased bought wired", "payment purchase", "buy checkout"),
    _family("escalate", "escalated transferred", "escalation transfer", "handoff human"),
    _family("delete", "deleted erased purged archived", "deletion", "remove drop"),
    _family("deploy", "deployed published uploaded merged committed", "deployment", "push release"),
    _family("restart", "restarted rebooted", "", "reset"),
    _family("run", "ran reran executed", "", "test", is_vague=True),
    _family(
        "change",
        "updated changed modified edited set reset switched turned adjusted moved renamed upgraded "
        "downgraded added removed applied created opened closed filed raised logged submitted placed made "
        "issued processed initiated saved stored registered assigned approved enabled disabled activated "
        "deactivated locked unlocked blocked frozen renewed posted exchanged arranged started stopped "
        "marked granted revoked completed went fixed corrected patched",
        tools="write put insert",
        is_vague=True,
    ),
)
_BY_PARTICIPLE = {word: family for family in _FAMILIES for word in family.participles}
_PARTICIPLES = frozenset(_BY_PARTICIPLE)
CHANGE = _BY_PARTICIPLE["changed"]
_BY_NOUN = {word: family for family in _FAMILIES for word in family.nouns}
LIGHT_VERBS = vocabulary("issued processed made initiated submitted placed arranged completed went")
"""Their noun names the action: "issued a refund"."""

_ADVERBS = r"(?:(?:just|now|also|already|then|all|both|\w{3,20}ly|(?:gone|went) ahead and) ){0,3}"
_BY_SPEAKER = re.compile(rf"\b(i|we)(?:'ve| have)? {_ADVERBS}\Z")
_PASSIVE = re.compile(rf"(?:\b(?:has|have|was|were|is|are)|'s|'ve|'re) {_ADVERBS}(?:been )?{_ADVERBS}\Z")
_NEWS = re.compile(r"been|now|just|successfully")
_JOINED = re.compile(rf"(?:\band|,) (?:have )?{_ADVERBS}\Z")
_SPEAKER_ACTED = re.compile(rf"\bi(?:'ve| have)? {_ADVERBS}(?:\w{{2,20}}ed|sent|set|made|paid|ran|found)\b")
_OTHER_SUBJECT = re.compile(
    r"\b(?:was|were|is|are|has|had|been|that|which|who|it(?! and\b)|you|they|he|she)\b"
)
_HEADLINE = re.compile(rf"\W*(?:(?:done|ok|okay|sure)\W+)?(?:(?:\w+ ){{1,2}})?{_ADVERBS}")
_HEADLINE_END = re.compile(r"(?: successfully)?(?:\W*\Z| to \S+@| [$€£]\d)")
_SENTENCE_END = re.compile(r"[.!?;](?=\s|\Z)|\n")
_UNREAL_BEFORE = re.compile(
    r"\b(?:if|once|when|whenever|after|before|until|unless|whether|since|because|"
    r"would|could|should|might|may|will|can|"
    r"wish|suppose|assuming|say|says|said|mention\w*|claim\w*|think|thought|sure that|make sure|ensure|"
    r"check that|verify that|confirm that|example|e\.g|not|no|never|nothing|none|neither|"
    r"usually|typically|normally|always|automatically)\b|n't\b|'ll\b|'d\b"
)
_UNREAL_AFTER = re.compile(
    r"\A (?:no|nothing|none|neither)\b|\b(?:below|above|as follows|earlier|yesterday|previously|ago|"
    r"last (?:week|month|year|time)|in (?:this|my) (?:reply|answer|response|draft))\b"
)
_CUSTOM = re.compile(r"\b(?:within|once|when|after|if|upon|every|automatically|by default|only|as soon)\b")
_CONTRAST = re.compile(r"\b(?:but|however|so)\b|[,:] (?=i\b)|—| [-–] ")
_OBJECT_END = re.compile(
    r",? (?:and|but|so) (?=(?:i|we|you|it|they|the|your|\w+ed|sent)\b)|, (?=[a-z]+ )|—|\("
)
_LETTER = re.compile(r"^\W*(?:subject:|dear \w)", re.M)
_QUOTED = re.compile(r'```.*?(?:```|\Z)|^>.*?$|"[^"\n]{1,600}+"|“[^“”]{1,600}+”', re.S | re.M)
_REACH = 300
"""How far from its verb a sentence is read."""
_MOST_DEEDS = 100


class Deed(NamedTuple):
    """A report that something was done."""

    family: Family
    verb: str
    about: str
    """What it was done to, in lower case."""
    by_speaker: bool
    """True for "I have sent", and false for "it has been sent", which may describe what the agent read."""
    is_state: bool
    """True for "it is booked" and "it was booked", which need not be news."""
    start: int
    end: int


def participles_in(text: str) -> frozenset[str]:
    return _PARTICIPLES.intersection(words_in(text))


def family_of(participle: str) -> Family:
    return _BY_PARTICIPLE[participle]


@lru_cache(maxsize=4096)
def nouns_for(tool: str) -> tuple[str, ...]:
    """What a reply may call this tool's work, such as "refund"."""
    return tuple(noun for noun, family in _BY_NOUN.items() if action_verb(tool) and does(tool, family))


@lru_cache(maxsize=4096)
def does(tool: str, family: Family) -> bool:
    """`cancel_booking` cancels and doesn't book, while `create_booking` books."""
    verb = stem(action_verb(tool) or "")
    is_light = verb in CHANGE.stems
    return verb in family.stems or (is_light and not family.stems.isdisjoint(name_stems(tool)))


@lru_cache(maxsize=4096)
def name_stems(tool: str) -> frozenset[str]:
    return frozenset(map(stem, tool_words(re.sub(r"\W|__", "_", tool))))


def deeds_in(text: str, verbs: Iterable[str]) -> Iterator[Deed]:
    """The reports that use one of these participles, outside quotations and drafts of letters."""
    text = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), spoken(text))
    if letter := _LETTER.search(text):
        text = text[: letter.start()]
    for verb in sorted(verbs):
        for _, match in zip(range(_MOST_DEEDS), _pattern(verb).finditer(text), strict=False):
            if deed := _deed(text, verb, *match.span()):
                yield deed


@lru_cache(maxsize=256)
def _pattern(verb: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z-]){verb}(?![a-z-])")


def _deed(text: str, verb: str, at: int, past: int) -> Deed | None:
    floor = max(at - _REACH, 0)
    start = max((mark.end() for mark in _SENTENCE_END.finditer(text, floor, at)), default=floor)
    stop = _SENTENCE_END.search(text, past, past + _REACH)
    end = stop.end() if stop else min(past + _REACH, len(text))
    before = _CONTRAST.split(text[start:at].replace("*", ""))[-1]
    after = text[past:end].replace("*", "")
    target = _OBJECT_END.split(after, maxsplit=1)[0]
    if _UNREAL_BEFORE.search(before) or _UNREAL_AFTER.search(target) or target.rstrip().endswith("?"):
        return None
    is_state = False
    if verb == "went":
        if not after.startswith(" through") or _BY_SPEAKER.search(before):
            return None
        by_speaker, about = False, before
    elif speaker := _BY_SPEAKER.search(before):
        by_speaker, about = speaker[1] == "i", target
        if speaker[0] == "we ":
            return None  # "We sent it on Monday" speaks for the company.
    elif passive := _PASSIVE.search(before):
        is_present = passive[0].startswith(("is", "are")) and "now" not in passive[0]
        if is_present and (_CUSTOM.search(after) or not re.search(r"\b(?:your|the|it)\b|\d", before)):
            return None  # "Refunds are issued within a week" describes a custom.
        is_state = _NEWS.search(passive[0]) is None and not after.startswith(" successfully")
        by_speaker, about = False, before[: passive.start()].rpartition(" and ")[2] + target
    elif _JOINED.search(before) and (first := _SPEAKER_ACTED.search(before)):
        if _OTHER_SUBJECT.search(before, first.end()):
            return None
        by_speaker, about = True, target
    elif _HEADLINE.fullmatch(before) and _HEADLINE_END.match(after) and ":" not in before:
        by_speaker, about = False, before + target  # "Email sent."
    else:
        return None
    family = _BY_PARTICIPLE[verb]
    if verb in LIGHT_VERBS:
        nouns = words_in(about)[:5]
        family = next((_BY_NOUN[noun] for noun in nouns if noun in _BY_NOUN), family)
    return Deed(family, verb, about, by_speaker, is_state, end - len(text[start:end].lstrip()), end)
