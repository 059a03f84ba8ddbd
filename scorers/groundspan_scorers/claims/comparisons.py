"""A claim whose own two figures deny it, as in "grew from 1,200 to 950"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from groundspan_scorers.claims.clauses import is_supposed
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.words import NEGATION
from groundspan_scorers.tools import vocabulary
from groundspan_scorers.values import Trace
from groundspan_scorers.values.fields import is_number
from groundspan_scorers.values.mention import NUMERIC

_RISES = vocabulary("rose risen grew grown increased raised")
_FALLS = vocabulary("fell fallen shrank decreased declined reduced lowered")
_ABOVE = vocabulary("more greater higher larger above exceeds")
_BELOW = vocabulary("less fewer lower smaller below")
CUES = _RISES | _FALLS | _ABOVE | _BELOW

_LARGEST_RANK = 20
"""Bare whole numbers up to here may be places, levels or hours."""
_CHANGE = re.compile(r"\b([a-z]+) from \**\Z")
_TO = re.compile(r"\** to \**")
_COMPARISON = re.compile(
    r"\**(?:,? which)? (?:(?:is|was|are) (?:(?:well|far|still|slightly) )?(?:([a-z]+) than|(above|below))"
    r"|(exceeds)) (?:the |your )?\**"
)
# In a ranking a smaller figure is higher, and a figure below zero has lost its sign.
_OTHER_SCALE = re.compile(
    r"\b(?:rank\w*|place|position|priority|severity|number|no\.|minus|zero|combined|together)"
    r"|#|(?<!\w)[-−–]\W?\d",
    re.I,
)
_GOES_ON = re.compile(r" ?(?:[-+/×]|\* |(?:x|plus|times|per|a|each|\w+ly|thousand|million|billion)\b)")
# The first figure must be what is compared, which it is not in "half of 90" or "the load on node 12".
_SUBJECT = re.compile(
    r"\W*(?:(?:yes|no|so)\W+)?(?:(?:the|your|its|our) (?:[a-z]+ ){0,2}?"
    r"(?!half|third|quarter|share|part|rest|root|square)[a-z]+ of \**)?",
    re.I,
)


def backward_comparisons(
    statement: Statement, traces: Sequence[Trace], evidence: Evidence
) -> Iterator[Fault]:
    text, offset = statement.text, statement.start
    if not statement.is_verbatim:
        return
    for first, second in pairwise(traces):
        one, other = first.mention, second.mention
        if not (_is_plain_figure(first) and _is_plain_figure(second) and one.unit == other.unit):
            continue
        before, between = text[: one.start - offset], text[one.end - offset : other.start - offset]
        should_grow = _direction(before, between)
        a, b = one.readings[0], other.readings[0]
        # "From 900 to 1.2 million" leaves the scale off its first figure, or has none.
        if should_grow is None or a.value == b.value or (b.value > a.value) == should_grow or b.step > 1:
            continue
        if one.unit is None and max(a.value, b.value) <= _LARGEST_RANK and a.step == b.step == 1:
            continue
        if _GOES_ON.match(text, other.end - offset) or _OTHER_SCALE.search(text):
            continue
        if not (NEGATION.search(before) or is_supposed(text)):
            reason = f"{one.text} is {'more' if a.value > b.value else 'less'} than {other.text}"
            yield Fault("value_misplaced", "contradicted", reason, (), (one.start, other.end), proven=True)


def _direction(before: str, between: str) -> bool | None:
    """Whether the words make the second figure the greater. None when they don't compare the two."""
    if _TO.fullmatch(between) and (verb := _CHANGE.search(before[-30:])):
        return True if verb[1] in _RISES else False if verb[1] in _FALLS else None
    comparison = _COMPARISON.fullmatch(between) if _SUBJECT.fullmatch(before) else None
    word = comparison[comparison.lastindex or 0] if comparison else None
    return True if word in _BELOW else False if word in _ABOVE else None


def _is_plain_figure(trace: Trace) -> bool:
    sources = trace.match.sources if trace.match else ()
    is_negative = any(is_number(source.value) and source.value < 0 for source in sources)
    return trace.mention.kind in NUMERIC and not is_negative
