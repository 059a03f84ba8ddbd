"""The values that a sentence puts forward, and how each is set: in prose, in code, in a formula or quoted."""

import re
from operator import attrgetter

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.language import Language
from groundspan_scorers.text.values.mention import Mention
from groundspan_scorers.text.values.numerals import spelled_measures
from groundspan_scorers.text.values.scan import scan
from groundspan_scorers.text.words import words_in

_SET_APART = re.compile(
    r"(?P<code>`[^`\n]{1,300}+`)|(?P<formula>\\\(.{1,600}?\\\)|\$(?![\d ])[^$\n]{1,200}+\$(?!\d))"
    r'|(?P<quotation>"[^"\n]{1,600}+"|“[^“”\n]{1,600}+”|„[^“”\n]{1,600}+[“”]|«[^«»\n]{1,600}+»|「[^「」\n]{1,300}+」)'
)
_SETS_APART = re.compile(r'[`\\$"“„«「]')
_ENDINGS = (
    "py|pyi|ipynb|js|jsx|mjs|ts|tsx|vue|go|rs|rb|erb|java|kt|kts|scala|cs|csproj|c|h|cc|cpp|hpp|php|swift|ex|exs|r|sh|sql|tf|tfvars"
    "|json|jsonl|ya?ml|toml|ini|cfg|conf|xml|properties|gradle|lock|md|rst|txt|log|csv|tsv|xlsx?|parquet|pdf|docx?|pptx?"
    "|html|s?css|png|jpe?g|svg|zip|gz|bak|dump"
)
_PATH = lazy_pattern(
    rf"(?<![\w./@:*<{{-])(?:~?/)?(?:[\w.-]++/)*+(?:[\w-][\w.-]*?\.(?:{_ENDINGS})|\.env(?:\.\w+)?)(?![\w(/]|\.\w)",
    re.A,
)
_ENDING = re.compile(r"\.[a-z]")
_LIBRARY = lazy_pattern(r"[A-Z]\w+\.js|\w\.\w")
_LIST_OF_DIGITS = re.compile(r"\d+,\d\d?")
_GROUPING_SPACE = lazy_pattern(r"(?<=\d)(?<!\d{4}) (?=\d{3}(?!\d))")
_MAY = lazy_pattern(r"\bMay\b(?! (?:I|we|be|need|have|not)\b)")
"""The month, which is no doubt."""
_NAMES = ("link", "path", "mail", "identifier")
_SHORTEST_QUOTATION = 5


def stated_values(text: str, start: int, end: int, language: Language) -> tuple[list[Mention], str]:
    """The values of `text[start:end]`, and that stretch with spaces for all but the writer's prose."""
    own = text[start:end]
    if language.has_decimal_comma:
        own = _GROUPING_SPACE.sub("\u00a0", own)
    values = scan(own) + spelled_measures(own)
    if _ENDING.search(own) and (paths := _paths(own, values)):
        values = [value for value in values if not any(p.start <= value.start < p.end for p in paths)] + paths
    blanks = [found.span() for found in _MAY.finditer(own)] if "May" in own else []
    for value in values:
        if value.kind in _NAMES or (value.kind == "date" and value.text.isascii()):
            blanks.append((value.start, value.end))
    for found in _SET_APART.finditer(own) if _SETS_APART.search(own) else ():
        blanks.append(found.span())
        for value in values:
            if found.start() <= value.start < found.end():
                value.within = found.lastgroup  # type: ignore[assignment]
        inside = found[0][1:-1]
        if found.lastgroup == "quotation" and len(words_in(inside)) >= _SHORTEST_QUOTATION * (
            1 if inside < "\u3040" else 3
        ):
            values.append(Mention("quotation", inside, found.start() + 1, found.end() - 1))
    prose = own
    for first, last in blanks:
        prose = f"{prose[:first]}{' ' * (last - first)}{prose[last:]}"
    for value in values:
        value.start, value.end = value.start + start, value.end + start
        value.text = text[value.start : value.end]
        if len(value.readings) > 1 and language.has_decimal_comma:
            value.readings = value.readings[::-1]
        if (
            value.kind == "number"
            and not language.has_decimal_comma
            and _LIST_OF_DIGITS.fullmatch(value.text)
        ):
            value.within = "formula"
    return (sorted(values, key=attrgetter("start")) if len(values) > 1 else values), prose


def paths_in(text: str) -> list[str]:
    return [found[0] for found in _PATH.finditer(text)]


def _paths(text: str, values: list[Mention]) -> list[Mention]:
    taken = [value for value in values if value.kind in ("link", "mail")]
    return [
        Mention("path", found[0], *found.span())
        for found in _PATH.finditer(text)
        if not _LIBRARY.fullmatch(found[0]) and not any(v.start <= found.start() < v.end for v in taken)
    ]
