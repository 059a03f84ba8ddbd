"""Finds the citations in an answer: numbered marks, links, document ids and named sources."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.sieves import folded, holds_any

MarkKind = Literal["number", "link", "id", "name"]

_NOUN = r"(?i:sources?|passages?|documents?|docs?|refs?|references?)"
_NAME = r"[A-Z][\w&'’-]*+(?:\.[a-z]{2,4}\b)?(?: (?:(?:of|for|the|and|&) )?[A-Z][\w&'’-]*+){0,6}"
_LINK = r"https?://[^\s<>\"'()\[\]]{1,2000}+"
_IN_BRACKETS = (
    rf"(?<!!)\[[^\[\]\n]{{0,200}}+\]\((?P<linked>{_LINK})\)"
    r"|[\[【]\^?(?P<bracketed>[^\[\]【】\n]{1,100}+)[\]】](?!\()"
    rf"|\((?:see )?(?P<listed>{_NOUN} #?\d{{1,3}}(?:(?:, ?| and | & |[-–])(?:{_NOUN} )?\d{{1,3}}){{0,20}})\)"
    r"|\((?i:sources?|ref|citation): ?(?P<labelled>[^()\n]{1,200}+)\)"
    rf"|\((?:see )?(?P<aside>{_LINK}|[\w./#-]{{3,80}}+)\)"
    r"|\((?P<author>[A-Z][a-z]{2,30})(?: et al\.?,?| (?:and|&) [A-Z][a-z]+,) (?:19|20)\d\d\)"
)
_IN_WORDS = (
    r"(?:^[-*_ ]{0,4}|(?<=[.!?] ))(?i:source)[*_]{0,2}:[*_]{0,2} (?P<footed>[^\n\[]{1,200}+)$"
    r"|\b(?P<leading>[A-Z][a-z]{2,30}) et al\.? \((?:19|20)\d\d\)"
    r"|\b(?i:according to|as (?:stated|reported|noted|described) (?:in|by)) (?i:the |an? |our )?"
    rf"(?:(?P<counted>{_NOUN} \d{{1,3}})\b|(?P<followed>{_LINK})"
    rf"|(?:(?i:article|document) )?(?P<coded>[A-Za-z]{{1,12}}[-_]\d[\w-]*+)|(?P<named>{_NAME}))"
)
_IN_WORDS_CUES = (
    "source:",
    "source*",
    "source_",
    " et al",
    "according to ",
    "ted in ",
    "ted by ",
    "described ",
)
_MARK = lazy_pattern(rf"{_IN_BRACKETS}|{_IN_WORDS}", re.M)
_BRACKETED_MARK = lazy_pattern(rf"(?=[\[【(])(?:{_IN_BRACKETS})")
"""Far quicker, for a text that has none of `_IN_WORDS_CUES`."""
_NUMBERS = lazy_pattern(rf"(?:{_NOUN}:? ?#?)?(\d{{1,3}})(?: ?[-–] ?(\d{{1,3}}))?(?:(?::\d+)?†.*)?")
_LABEL = lazy_pattern(rf"(?:{_NOUN}|(?i:citation|cite|id)): ?")
_ID = lazy_pattern(
    r"(?=.*\d)[A-Za-z][\w./#:-]{1,80}|[\w./ -]{1,80}\.(?:pdf|md|txt|docx?|html?|csv|xlsx?|pptx?)"
)
_SEPARATOR = lazy_pattern(r" ?[,;] ?| and | & ")
_CODE = lazy_pattern(r"`[^`\n]{1,300}+`")
_INTRODUCES_DATA = lazy_pattern(
    r"(?i)(?:\b(?:is|are|was|were|be|of|to|list|array|range|interval|vector|returns?|gives?|press|option|type|"
    r"select|enter|choose|shape|values?|[a-z]\w*_\w+|[a-z]|arr|args|argv)|[=:+*(\[]) ?\Z"
)
_OPENS_LINE = lazy_pattern(r"(?:\A|\n)[-*> \t]*\Z")
_CUES = ("[", "(", "【", "ccording to", "ource", "s stated", "s reported", "s noted", "s described")
_POINTER = lazy_pattern(
    r"\[\^?[\w#.,:/ -]{1,40}\](?!\()|(?<=\])\([^()\s]{1,300}\)|【[^】]{1,60}】"
    r"|\((?:sources?|see|ref)\b[^()]{0,100}\)"
    r"|\b(?:passage|source|document|step)s? \d\d?\b(?:(?:,| and|, and| &) \d\b)*"
    r"|(?<=[:,;] )\d\d?[.)](?= )",  # and the numbers of a list that runs on in one line
    re.I,
)
_POINTER_CUES = ("[", "(", "【", "assage", "ource", "ocument", "tep", " 1. ", " 1) ")
_PART_OF_A_POINTER = lazy_pattern(r"\]|】|\((?i:so|see|ref)| \d(?:\d?[.)] |(?<=(?i:[etps]) \d))")
"""Each match of `_POINTER` has one, and this is quicker to find."""
_LONGEST_RANGE = 20
_MOST_MARKS = 500


class Mark(NamedTuple):
    kind: MarkKind
    target: str
    start: int
    end: int
    is_explicit: bool = True
    """False for what may be a mere aside, such as a code in parentheses."""
    opens_line: bool = False
    """As an entry of a reference list does."""


def marks_in(text: str) -> list[Mark]:
    """`text` is prose, with its code blocks and thoughts blanked."""
    if not holds_any(text, _CUES):
        return []
    prose = _CODE.sub(lambda code: " " * len(code[0]), text)
    pattern = _MARK if holds_any(folded(prose), _IN_WORDS_CUES) else _BRACKETED_MARK
    matches = zip(range(_MOST_MARKS), pattern.finditer(prose), strict=False)
    return [mark for _, match in matches for mark in _read(match)]


def without_marks(text: str) -> str:
    """The text with spaces where it cites, so that offsets still hold."""
    if not (holds_any(text, _POINTER_CUES) and _PART_OF_A_POINTER.search(text)):
        return text
    return _POINTER.sub(lambda found: " " * len(found[0]), text)


def _read(match: re.Match[str]) -> Iterator[Mark]:
    group, (start, end) = match.lastgroup or "", match.span()
    inside = match[group].strip().rstrip(".*_")
    if inside.startswith("http"):
        yield Mark("link", inside.split()[0].rstrip(",;:"), start, end)
    elif group in ("named", "author", "leading"):
        yield Mark("name", inside, start, end)
    elif group in ("aside", "coded"):
        if _ID.fullmatch(inside):
            yield Mark("id", inside, start, end, is_explicit=group == "coded")
    else:
        label = _LABEL.match(inside)
        is_labelled = label is not None or group in ("labelled", "footed")
        before = match.string[max(start - 30, 0) : start]
        opens_line = group == "bracketed" and _OPENS_LINE.search(before) is not None
        is_data = group == "bracketed" and not opens_line and _INTRODUCES_DATA.search(before) is not None
        parts = _SEPARATOR.split(inside[label.end() if label else 0 :])
        is_data |= _is_a_list_of_figures(parts)
        marks = [Mark(*target, start, end, True, opens_line) for part in parts for target in _targets(part)]
        if marks and (is_labelled or all(map(_targets, parts))):
            yield from (mark for mark in marks if is_labelled or not (is_data and inside[0].isdecimal()))
        elif is_labelled and parts[0]:
            yield Mark("name", parts[0], start, end)


def _is_a_list_of_figures(parts: list[str]) -> bool:
    """Sources are numbered from 1, so `[100, 250, 40]` cites none."""
    return (
        len(parts) > 1
        and all(map(str.isdecimal, parts))
        and any(len(part) > 2 or part == "0" for part in parts)
    )


def _targets(part: str) -> list[tuple[MarkKind, str]]:
    if numbers := _NUMBERS.fullmatch(part):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        return [("number", str(n)) for n in range(first, last + 1)] if last - first <= _LONGEST_RANGE else []
    return [("id", part)] if _ID.fullmatch(part) else []
