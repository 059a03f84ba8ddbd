"""Splits an answer into claims: sentences, list items, table rows or the fields of JSON."""

import re
from collections.abc import Iterator

from msgspec import Struct

from groundspan_scorers.claims.words import term_of, terms_in, words_in
from groundspan_scorers.names import name_words
from groundspan_scorers.tools import vocabulary
from groundspan_scorers.values.fields import structure_in

_LONGEST = 1000
_BREAK = re.compile(r"""[.!?]["'”’)*_]{0,3}(?: ?\[\^?[\w, -]{1,40}\](?!\()){0,8}\s+|[。！？]""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Lt|Col|Sgt|Capt|Rev|No|vs?|approx|ca|Inc|Co"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|e\.g|i\.e)|(?:^|[:,;] )\d{1,2})\Z"
)
_MARKER = re.compile(r"\s*(?:>\s*)*(?:(?:[-*•+]|\(?\d{1,3}[.)]|[a-z]\))\s+)?")
_TABLE_RULE = re.compile(r"\s*\|?\s*:?-{2,}[-:| ]*")
_JSON_FIELD = re.compile(
    r'"((?:[^"\\]|\\.)*+)"(?:\s*:\s*("(?:[^"\\]|\\.)*+"|-?\d[\d.eE+-]*|true|false))?(\s*:)?'
)
_LABEL = re.compile(r"#{1,6} .*|\*\*[^*]{1,60}\*\*|.*[:：][*_]*")
_COURTESY = re.compile(
    r"(?:hi|hello|hey|dear|good (?:morning|afternoon|evening|luck)|sure|certainly|of course|absolutely"
    r"|okay|ok|great|perfect|got it|understood|alright|all right|no problem|no worries|yes|no|done|all set)"
    r"(?: \w+)?\W*\Z"
    r"|(?:\w+[,!] )?(?:thanks?\b|please\b|kindly\b|let me\b|let's\b|let us\b|feel free|just let|enjoy\b"
    r"|have an? \w+ (?:day|trip|flight|evening|drive|journey|time|week\w*)|safe travels|take care|goodbye"
    r"|you(?:'re| are) (?:\w+ )?welcome|(?:best|kind) regards|(?:i )?hope\b|(?:happy|glad|sorry)\b"
    r"|(?:i|we)(?:'m| am|'re| are) (?:\w+ )?(?:sorry|glad|happy|here)|my apologies"
    r"|(?:i|we) (?:\w+ly )?(?:apologi[sz]e|understand|appreciate)"
    r"|here(?:'s| is| are) (?:an?|the|your|some|what|how)\b[^:\d]*\Z"
    r"|(?:if|should|once|when) you(?:'d| would| have| need| want| wish| prefer| confirm| provide| decide))"
)
_OFFER_OR_REFUSAL = re.compile(
    r"\b(?:(?:i|we)(?:'ll|'d| will| would| need| shall| must|(?:'m| am) going to)|i (?:can|could|recommend)"
    r"|let me know|please (?:provide|confirm|let|tell|share|specify)|(?:could|can|would) you"
    r"|i (?:cannot|couldn't|(?:do|did)(?:n't| not) (?:have|know|see|find))"
    r"|(?:i'm|i am|i was|we are|we're) (?:unable|not able|not sure)"
    r"|unable to (?:answer|find|provide|determine)"
    r"|(?:passages?|context|documents?|sources?|text|data|results?) (?:\w+ )?"
    r"(?:do|does|did)(?:n't| not) "
    r"(?:\w+ly )?(?:provide|mention|contain|say|specify|include|give|state|cover)"
    r"|no (?:\w+ )?(?:information|mention)|not (?:\w+ly )?(?:mentioned|specified|stated))\b"
)
_REFERENCE = re.compile(r"\W{0,2}(?:sources?|references?|citations?)\W{0,2}:|\[\^?\w{1,20}\]:? ", re.I)
_REFERENCE_LIST = re.compile(r"\W*(?:sources?|references?|citations?)\W*", re.I)
_CITATION = re.compile(
    r"\[\^?[\w#.,:/ -]{1,40}\](?!\()|(?<=\])\([^()\s]{1,300}\)|【[^】]{1,60}】"
    r"|\((?:sources?|see|ref)\b[^()]{0,100}\)"
    r"|\b(?:passage|source|document|step)s? \d\d?\b(?:(?:,| and|, and| &) \d\b)*"
    r"|(?<=[:,;] )\d\d?[.)](?= )",  # and the numbers of a list that runs on in one line
    re.I,
)
_CITATION_CUES = ("[", "(", "【", "assage", "ource", "ocument", "tep", " 1. ", " 1) ")
_ASIDE_CUES = vocabulary(
    "ll d will would need shall must going can could recommend let please cannot t not unable no"
)


class Statement(Struct, frozen=True, gc=False):
    """One claim's words. `text` is the answer's `[start:end]`, except for a table's row or a JSON field."""

    start: int
    end: int
    text: str
    heading: str = ""
    """For an item of a list, the line that it stands under."""

    @property
    def is_verbatim(self) -> bool:
        """Whether offsets into `text` carry over to the answer."""
        return len(self.text) == self.end - self.start


def split_claims(text: str) -> list[Statement]:
    """The statements of an answer. Courtesies, questions, offers, refusals, headings and code are none."""
    thoughts, mark, _ = text.rpartition("</thinking>" if "</thinking>" in text else "</think>")
    begin = len(thoughts) + len(mark)
    if structure_in(text[begin:]) is not None:
        return list(_json_fields(text, begin, len(text)))
    return [statement for statement in _statements(text, begin) if _asserts(statement.text)]


def without_citations(text: str) -> str:
    """The text with spaces in place of marks such as `[2]`, so that offsets still hold."""
    for cue in _CITATION_CUES:
        if cue in text:
            return _CITATION.sub(lambda found: " " * len(found[0]), text)
    return text


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The sentences of one line, without the space around them."""
    for found in _BREAK.finditer(text, start, end):
        at = found.start()
        if text[at] == "." and at - start < _LONGEST:
            before = text[max(start, at - 8) : at]
            goes_on = text[found.end() : found.end() + 1].islower() and "." in before
            if goes_on or _ABBREVIATION.search(before):
                continue
        yield from _trimmed(text, start, found.end())
        start = found.end()
    yield from _trimmed(text, start, end)


def lines(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        yield start, end
        start = end + 1


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Text that never ends a sentence is cut at a space, so that no later step meets a giant."""
    while start < end:
        stop = end
        if end - start > _LONGEST:
            stop = max(text.rfind(" ", start, start + _LONGEST), start + _LONGEST // 2)
        piece = text[start:stop]
        if bare := piece.strip():
            first = start + piece.index(bare[0])
            yield first, first + len(bare)
        start = stop


def _statements(text: str, begin: int) -> Iterator[Statement]:
    fence: int | None = None
    header: list[str] | None = None
    lists_sources = False
    above: list[tuple[int, str]] = []
    for start, end in lines(text, begin):
        line = text[start:end].strip()
        if line.startswith(("```", "~~~")):
            if fence is not None and structure_in(text[fence:start]) is not None:
                yield from _json_fields(text, fence, start)
            fence = end if fence is None else None
        elif fence is not None or not line or _TABLE_RULE.fullmatch(line):
            continue
        elif _REFERENCE_LIST.fullmatch(line[:40]):
            lists_sources = True
        elif _REFERENCE.match(line) or (lists_sources and line[0] in "-*•[0123456789"):
            continue
        elif line[0] == "|" and len(line) <= _LONGEST:
            cells = [cell.strip(" *") for cell in line.strip("|").split("|")]
            if header is None and _TABLE_RULE.match(text, end):
                header = cells
                continue
            named = [f"{name}: {cell}" for name, cell in zip(header or (), cells, strict=False) if cell]
            first = text.index("|", start)
            yield Statement(first, first + len(line), ", ".join(named or cells) or line)
        else:
            header, lists_sources = None, False
            marker = _MARKER.match(text, start, end)
            begins = marker.end() if marker else start
            while above and above[-1][0] >= begins - start:
                above.pop()
            for first, last in sentences(text, begins, end):
                yield Statement(first, last, text[first:last], above[-1][1] if above else "")
            above.append((begins - start, line[:200]))


def _json_fields(text: str, start: int, end: int) -> Iterator[Statement]:
    for field in _JSON_FIELD.finditer(text, start, end):
        key, value, opens_record = field.groups()
        if opens_record:
            continue
        first, last = field.span(1 if value is None else 2)
        if value is None or (value[0] == '"' and value.count(" ") > 5):
            inside = (first, last) if value is None else (first + 1, last - 1)
            found = [Statement(a, b, text[a:b]) for a, b in sentences(text, *inside)]
            yield from (statement for statement in found if _asserts(statement.text))
        else:
            name = " ".join(name_words(key)) or key
            value = {"true": "yes", "false": "no"}.get(value, value.strip('"'))
            yield Statement(*field.span(), f"{name}: {value}"[:_LONGEST])


def _asserts(sentence: str) -> bool:
    if sentence.rstrip("*_\"')").endswith(("?", "？", "؟")):
        return False
    if (sentence[0] == "#" or sentence[-1] in ":：*_") and _LABEL.fullmatch(sentence):
        return False
    plain = sentence.lower().replace("’", "'").lstrip("*_(")
    if _COURTESY.match(plain):
        return _goes_on_to_assert(plain)
    words = words_in(plain)
    if not _ASIDE_CUES.isdisjoint(words) and _OFFER_OR_REFUSAL.search(plain):
        return False
    return any(map(term_of, words))


def _goes_on_to_assert(courtesy: str) -> bool:
    """As in "Sorry, but the order was cancelled" or "Please note that sale items are final"."""
    parts = re.split(r", but |[;—]| that |(?<=sorry), |(?<=thanks), |, (?=your |the )", courtesy, maxsplit=1)
    rest = parts[-1].strip()
    is_conditional = courtesy.startswith(("if", "should", "once", "when", "let", "i hope", "hope"))
    return len(parts) == 2 and not is_conditional and len(terms_in(rest)) > 1 and _asserts(rest[:200])
