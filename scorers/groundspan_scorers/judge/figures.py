"""The numbers in a quotation, in every way that they can be read, and what each may be rounded from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_NUMBER = re.compile(
    r"\d{1,3}(?:[ \u00a0\u202f'’]\d{3}){1,6}(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*(?:[eE][-+]?\d{1,2}\b)?|\.\d+"
)
_WITH_POINT = re.compile(r"(?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d+)?")
_WITH_COMMA = re.compile(r"(?:\d{1,3}(?:\.\d{3})+|\d+)(?:,\d+)?")
_CELL = re.compile(r"\d{1,30}(?:\.\d{1,30})?")
_MAGNITUDES = {
    r"%|％|percent|per cent": 0.01,
    r"k\b|thousand|tsd\b|mil\b|千": 1e3,
    r"万|萬": 1e4,
    r"m\b|mm\b|mn\b|mio\b|mill|milh|百万": 1e6,
    r"億|亿": 1e8,
    r"b\b|bn\b|billion|mrd\b|milliard|bilh": 1e9,
}
_SCALES = [(re.compile(rf"\s?(?:{words})", re.IGNORECASE), scale) for words, scale in _MAGNITUDES.items()]
_LONE_FIGURE = re.compile(rf"(?:[A-Z]{{3}} |[A-Z]{{1,2}}\$)?\W{{0,3}}?(?:{_NUMBER.pattern})[^\d@]{{0,16}}")
_LONGEST_NUMBER = 60
_MOST_ROUNDING = 0.05
_NOISE = 1e-12


@dataclass(frozen=True)
class Figure:
    value: float
    """Without its sign, which prose gives in words."""
    unit: float
    """What its last digit stands for."""
    leeway: float
    """How far from it a value may lie that it was rounded from."""

    def is_rounding_of(self, value: float) -> bool:
        return abs(abs(value) - self.value) <= self.leeway + self.value * _NOISE

    def may_stand_for(self, value: float) -> bool:
        """Also with its further digits cut off, as in "25 days" for 25.6."""
        return self.is_rounding_of(value) or 0 <= abs(value) - self.value < self.unit * 0.999

    @property
    def is_distinctive(self) -> bool:
        """Whether a number that rounds to it is unlikely to do so by chance."""
        return self.leeway <= self.value / 200


def figures_in(text: str) -> list[Figure]:
    """`1.200 k` gives 1.2, 1,200 and a thousand times each, as the writer's language is not known."""
    figures = []
    for number in _NUMBER.finditer(text):
        if len(number[0]) <= _LONGEST_NUMBER:
            scales = [1.0, *(scale for words, scale in _SCALES if words.match(text, number.end()))]
            figures += [
                Figure(figure.value * scale, figure.unit * scale, figure.leeway * scale)
                for figure in _readings(number[0])
                for scale in scales
            ]
    return figures


def numbers_in(text: str) -> list[float]:
    """Also those that only look like parts of one number, as the cells of `84,610` in a CSV row do."""
    whole = [figure.value for figure in figures_in(text)]
    known = set(whole)
    return whole + [cell for cell in map(float, _CELL.findall(text)) if cell not in known]


def is_figure(text: str) -> bool:
    """Whether it is one number, perhaps with a currency or a unit, and so no identifier or date."""
    return _LONE_FIGURE.fullmatch(text.strip()) is not None


def _readings(written: str) -> Iterator[Figure]:
    digits, _, exponent = re.sub(r"[\s'’]", "", written).lower().partition("e")
    spellings = [digits.replace(",", "")] if _WITH_POINT.fullmatch(digits) else []
    if _WITH_COMMA.fullmatch(digits) and not (spellings and digits.startswith("0")):
        spellings.append(digits.replace(".", "").replace(",", "."))
    scale = 10.0 ** int(exponent or 0)
    for plain in dict.fromkeys(spellings):
        value, unit = float(plain) * scale, 10.0 ** -len(plain.partition(".")[2]) * scale
        leeway = unit / 2
        # Closing zeros show rounding, but not in a long run of bare digits, which may be an identifier.
        if "." not in plain and (len(plain) < 5 or plain != written):
            zeros = len(plain) - len(plain.rstrip("0"))
            leeway = max(leeway, min(10.0**zeros / 2, value * _MOST_ROUNDING))
        yield Figure(value, unit, leeway)
