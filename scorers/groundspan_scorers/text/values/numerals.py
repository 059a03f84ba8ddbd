"""Reading numbers, in any locale's notation, with their scale and unit."""

import re
from functools import cache

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.memo import memo
from groundspan_scorers.text.language import english, languages
from groundspan_scorers.text.values.mention import Kind, Mention, Reading
from groundspan_scorers.text.values.units import (
    CURRENCY_CODES,
    CURRENCY_SIGNS,
    HOURS,
    MINUTES,
    MONEY,
    SECONDS,
    TIMES,
    Unit,
    spellings,
)
from groundspan_scorers.text.words import words_in

_NUMERAL = re.compile(
    r"""(?P<digits>
        \d{1,3}(?:,\d{2,3}){0,6},\d{3}(?:\.\d{1,20})?(?!\d)              # 1,234.50 and 1,23,456
      | \d{1,3}(?:['’\u00a0\u202f\u2009]\d{3}){1,6}(?:[.,]\d{1,20})?(?!\d)  # 1'234.50
      | \d{1,3}(?:\ \d{3}){1,6}(?:,\d\d?(?!\d)|(?=\ ?(?:€|kr|zł|euros?\b)))       # 1 234,50
      | \d{1,3}(?:\.\d{3}){1,6}(?:,\d{1,20}|(?!\d))                      # 1.234,50
      | \d{1,30}(?:\.\d{1,30}|,\d{1,2}(?![\d.]\d|\d))?
    )(?:[eE](?P<exponent>[-+]?\d\d?)\b
      | \ ?(?:[×x*·]|\\times|\\cdot)\ ?10                                # 6.02 × 10^23 and 6.02×10²³
        (?P<power>\^(?:[-−]?\d\d?|\{[-−]?\d\d?\}|\([-−]?\d\d?\))(?!\d)|⁻?[⁰¹²³⁴-⁹]{1,2})
    )?""",
    re.VERBOSE,
)
_SUFFIX = re.compile(
    r"\*{0,2}[ \u00a0\u202f-]?(?:(?:business|working|calendar|more|degrees?|US) )?"
    rf"(°\s?[CF]\b|km/h|m/s|per cent|[%％°℃℉¢{CURRENCY_SIGNS}円元원万億亿兆千秒天泊晚]"
    rf"|[×x倍](?! ?[\d$€£(])(?![a-z])"
    r"|分钟|小时|時間|公里|日間|週間|年間|[かヶカ个]月|分(?![之の])|[µμ]s|[A-Za-zÀ-ÖØ-öø-ž]{1,12})"
)
_CURRENCY_ENDS = frozenset(name[-1] for name in (*CURRENCY_SIGNS, *CURRENCY_CODES.split(), "Rs", "Rs."))
_CURRENCY_BEFORE = lazy_pattern(
    rf"(?:[{CURRENCY_SIGNS}]|\b(?:{CURRENCY_CODES.replace(' ', '|')}|Rs\.?))[ \u00a0]?-?\Z"
)
_THEN_MINUTES = lazy_pattern(
    r",? ?(?:and |und |et |y )?(\d\d?) ?(?:minutes?|minuten|minutos|mins?|m)\b", re.I
)
_THEN_SECONDS = lazy_pattern(
    r",? ?(?:and |und |et |y )?(\d\d?) ?(?:seconds?|sekunden|segundos|secs?|s)\b", re.I
)
_POWER = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", "^{}()")
_SEPARATOR = re.compile(r"\D")

_LETTER_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "MM": 1e6, "B": 1e9, "T": 1e12}
_BINARY_PREFIXES = ("Ki", "Mi", "Gi", "Ti")  # `512Mi` is memory, and no distance.
_MONEY_SCALES = {"m": 1e6, "b": 1e9}

_WORDS_IN_A_ROW = re.compile(r"[^\W\d_]+")
_LARGE_WORD = re.compile(r"t(?:y|een)[ -]")


@cache
def _multipliers() -> dict[str, float]:
    listed = [language.data.get("numbers", {}).get("multipliers", {}) for language in languages()]
    return {word: factor for factors in listed for word, factor in factors.items()}


@cache
def _number_words() -> dict[str, int]:
    return {
        word: value for language in languages() for word, value in language.numbers.items() if word < "\u3040"
    }


@cache
def _number_word_set() -> frozenset[str]:
    return frozenset(_number_words())


def read_number(text: str, start: int) -> Mention | None:
    """The number whose first digit is at `start`, with its currency, scale and unit."""
    numeral = _NUMERAL.match(text, start)
    if numeral is None:
        return None
    digits, exponent, power = numeral.groups()
    scale = 10.0 ** int(exponent or power.translate(_POWER)) if exponent or power else 1.0
    if text[start - 1 : start] == "." and digits.isdecimal() and text[max(start - 2, 0) : start - 1] in " $(":
        digits, start = f"0.{digits}", start - 1
    before = start - 5 if start > 5 else 0
    has_currency = text[before:start].rstrip(" \u00a0-")[-1:] in _CURRENCY_ENDS
    currency = _CURRENCY_BEFORE.search(text, before, start) if has_currency else None
    mention = _with_suffix(
        text, currency.start() if currency else start, numeral.end(), digits, scale, currency
    )
    if (
        mention.start
        and text[mention.start - 1] in "+-−"
        and not text[mention.start - 2 : mention.start - 1].isalnum()
    ):
        mention.sign = 1 if text[mention.start - 1] == "+" else -1
    if mention.kind != "quantity":
        return mention
    if mention.unit == HOURS and (minutes := _THEN_MINUTES.match(text, mention.end)):
        return _with_sixtieths(text, mention, minutes, MINUTES)
    if mention.unit == MINUTES and (seconds := _THEN_SECONDS.match(text, mention.end)):
        return _with_sixtieths(text, mention, seconds, SECONDS)
    return mention


def spells_a_number(text: str) -> bool:
    return not _number_word_set().isdisjoint(words_in(text))


def spelled_numbers(text: str) -> list[Mention]:
    """Numbers in words. Outside English many are other words too, so there only a measure counts."""
    if not spells_a_number(text):
        return []
    known, found = _number_words(), []
    runs: list[list[re.Match[str]]] = []
    for word in _WORDS_IN_A_ROW.finditer(text):
        if word[0].lower() in known:
            if runs and text[runs[-1][-1].end() : word.start()] in (" ", "-") and len(runs[-1]) < 6:
                runs[-1].append(word)
            else:
                runs.append([word])
    for run in runs:
        total = 0
        for word in run:
            number = known[word[0].lower()]
            total = (total or 1) * number if word[0].lower() in ("hundred", "dozen") else total + number
        mention = _with_suffix(text, run[0].start(), run[-1].end(), str(total), 1.0, None)
        if mention.unit or run[0][0].lower() in english().numbers:
            found.append(mention)
    return found


def spelled_measures(text: str) -> list[Mention]:
    """Such as "ninety days". An answer's smaller and bare numbers in words are too often idiom to judge."""
    if not _LARGE_WORD.search(text):
        return []
    return [mention for mention in spelled_numbers(text) if mention.unit and _LARGE_WORD.search(mention.text)]


def readings_of(digits: str, scale: float = 1.0) -> tuple[Reading, ...]:
    """What a numeral may mean, the likelier reading first."""
    if digits.isdecimal():
        return (Reading(float(digits) * scale, scale),)
    whole, _, last = digits.partition(".")
    if len(last) != 3 and whole.isdecimal() and last.isdecimal():
        return (Reading(float(digits) * scale, scale / 10 ** len(last)),)
    *groups, last = _SEPARATOR.split(digits)
    whole, mark = "".join(groups), digits[-len(last) - 1]
    decimal = Reading(float(f"{whole}.{last}") * scale, scale / 10 ** len(last))
    grouped = Reading(float(whole + last) * scale, scale)
    if mark not in ".," or digits.count(mark) > 1:
        return (grouped,)
    if len(last) != 3 or len(groups) > 1 or len(whole) > 3 or whole == "0":
        return (decimal,)
    return (grouped, decimal) if mark == "," else (decimal, grouped)


plain_readings = memo(4096)(readings_of)
"""Those of a numeral with no scale."""


def kind_of(unit: Unit | None) -> Kind:
    if unit is None:
        return "number"
    return "amount" if unit.dimension == "money" else "quantity"


@memo(4096)
def significant_digits(reading: Reading) -> int:
    """How many digits it commits to: 2 for `1,200` and `1.2 million`, 4 for `12.00`."""
    digits = str(round(reading.value / reading.step))
    return len(digits if reading.step < 1 else digits.rstrip("0"))


def _with_suffix(
    text: str, start: int, end: int, digits: str, scale: float, currency: re.Match[str] | None
) -> Mention:
    unit = MONEY if currency else None
    suffix = _SUFFIX.match(text, end)
    if suffix is None or not _may_qualify(suffix[1]):
        readings = plain_readings(digits) if scale == 1 else readings_of(digits, scale)
        return Mention("amount" if currency else "number", text[start:end], start, end, readings, unit)
    word = suffix[1]
    factor = _multipliers().get(word.lower()) or (_LETTER_SCALES.get(word) if len(word) > 1 else None)
    is_attached = suffix.start(1) == end or text[suffix.end() : suffix.end() + 1] == "€"
    if len(word) == 1 and is_attached and not factor:
        factor = _LETTER_SCALES.get(word) or (_MONEY_SCALES.get(word) if currency else None)
    if factor:
        scale, end = scale * factor, suffix.end()
        suffix = _SUFFIX.match(text, end)
    if suffix and unit is None and suffix[1] in _BINARY_PREFIXES:
        unit, end = spellings()[f"{suffix[1].lower()}b"], suffix.end()
    elif suffix and unit is None and suffix[1] == "s" and not _may_be_a_decade(digits):
        unit, end = SECONDS, suffix.end()
    elif suffix and unit is None and suffix[1] in "x倍" and suffix.start(1) == end:
        unit, end = TIMES, suffix.end()
    elif suffix and unit is None and (unit := spellings().get(suffix[1].replace(" ", "").lower())):
        end = suffix.end()
    return Mention(kind_of(unit), text[start:end], start, end, readings_of(digits, scale), unit)


@memo(4096)
def _may_qualify(word: str) -> bool:
    """Whether a word after a number may be its scale or its unit."""
    return len(word) <= 2 or word.lower() in _multipliers() or word.replace(" ", "").lower() in spellings()


def _may_be_a_decade(digits: str) -> bool:
    return digits.isdecimal() and len(digits) == 4 and digits.endswith("0")


def _with_sixtieths(text: str, whole: Mention, match: re.Match[str], unit: Unit) -> Mention:
    """Hours and minutes, or minutes and seconds, as one value in the smaller unit."""
    start, end = match.start(1), match.end()
    rest = Mention("quantity", text[start:end], start, end, readings_of(match[1]), unit)
    total = (Reading(whole.readings[0].value * 60 + int(match[1]), 1),)
    return Mention("quantity", text[whole.start : end], whole.start, end, total, unit, parts=(whole, rest))
