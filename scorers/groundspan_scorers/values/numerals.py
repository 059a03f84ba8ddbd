"""Reading numbers, in any locale's notation, with their scale and unit."""

import re
from collections.abc import Iterator

from groundspan_scorers.values.mention import Kind, Mention, Reading
from groundspan_scorers.values.units import CURRENCY_CODES, CURRENCY_SIGNS, HOURS, MINUTES, MONEY, UNITS, Unit

_NUMERAL = re.compile(
    r"""(?P<digits>
        \d{1,3}(?:,\d{2,3}){0,6},\d{3}(?:\.\d{1,20})?(?!\d)              # 1,234.50 and 1,23,456
      | \d{1,3}(?:['’\u00a0\u202f\u2009]\d{3}){1,6}(?:[.,]\d{1,20})?(?!\d)  # 1'234.50
      | \d{1,3}(?:\ \d{3}){1,6}(?:,\d\d?(?!\d)|(?=\ ?(?:€|kr|zł)))       # 1 234,50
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
    rf"(°\s?[CF]\b|km/h|m/s|per cent|[%％°℃℉¢{CURRENCY_SIGNS}円元원万億亿秒天]"
    r"|分钟|小时|時間|公里|[A-Za-zÀ-ž]{1,12})"
)
_CURRENCY_BEFORE = re.compile(
    rf"(?:[{CURRENCY_SIGNS}]|\b(?:{CURRENCY_CODES.replace(' ', '|')}|Rs\.?))[ \u00a0]?-?\Z"
)
_THEN_MINUTES = re.compile(r",? ?(?:and |und |et |y )?(\d\d?) ?(?:minutes?|minuten|minutos|mins?|m)\b", re.I)
_THEN_SECONDS = re.compile(
    r",? ?(?:and |und |et |y )?(\d\d?) ?(?:seconds?|sekunden|segundos|secs?|s)\b", re.I
)
_POWER = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", "^{}()")
_SEPARATOR = re.compile(r"\D")

_SCALES = {
    **dict.fromkeys(["k", "K", "thousand", "tausend", "mil"], 1e3),
    **dict.fromkeys(["M", "MM", "mn", "million", "millions", "millionen", "mio", "millones", "milhões"], 1e6),
    **dict.fromkeys(["B", "bn", "billion", "milliarden", "milliarde", "milliards", "mrd"], 1e9),
    **{"T": 1e12, "trillion": 1e12, "lakh": 1e5, "crore": 1e7, "万": 1e4, "億": 1e8, "亿": 1e8},
}
_BINARY_PREFIXES = ("Ki", "Mi", "Gi", "Ti")  # `512Mi` is memory, and no distance.
_MONEY_SCALES = {"m": 1e6, "b": 1e9}

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen \
seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: number for number, word in enumerate(_ONES.split(), 1)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    **{"dozen": 12, "half": 50, "hundred": 100, "thousand": 1000},
}
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_SPELLED = re.compile(rf"\b(?=[otfsendh][neiwhoua])(?:{_WORD})\b(?:[ -](?:and )?(?:{_WORD})\b){{0,6}}", re.I)
_LARGE_WORD = re.compile(r"t(?:y|een)[ -]")


def read_number(text: str, start: int) -> Mention | None:
    """The number whose first digit is at `start`, with its currency, scale and unit."""
    numeral = _NUMERAL.match(text, start)
    if numeral is None:
        return None
    exponent = numeral["exponent"] or (numeral["power"] and numeral["power"].translate(_POWER))
    digits, scale = numeral["digits"], 10.0 ** int(exponent or 0)
    if text[start - 1 : start] == "." and digits.isdecimal() and text[max(start - 2, 0) : start - 1] in " $(":
        digits, start = f"0.{digits}", start - 1
    currency = _CURRENCY_BEFORE.search(text, max(start - 5, 0), start)
    mention = _with_suffix(
        text, currency.start() if currency else start, numeral.end(), digits, scale, currency
    )
    if mention.unit == HOURS and (minutes := _THEN_MINUTES.match(text, mention.end)):
        return _with_sixtieths(text, mention, minutes, MINUTES)
    if mention.unit == MINUTES and (seconds := _THEN_SECONDS.match(text, mention.end)):
        return _with_sixtieths(text, mention, seconds, UNITS["seconds"])
    return mention


def spelled_numbers(text: str) -> Iterator[Mention]:
    """Numbers in English words."""
    for match in _SPELLED.finditer(text):
        total = group = 0
        for word in re.split("[ -]", match[0].casefold()):
            number = _WORDS.get(word, 0)
            if number == 1000:
                total, group = total + (group or 1) * number, 0
            else:
                group = (group or 1) * number if word in ("hundred", "dozen") else group + number
        yield _with_suffix(text, match.start(), match.end(), str(total + group), 1.0, None)


def spelled_measures(text: str) -> list[Mention]:
    """Such as "ninety days". An answer's smaller and bare numbers in words are too often idiom to judge."""
    if not _LARGE_WORD.search(text):
        return []
    return [mention for mention in spelled_numbers(text) if mention.unit and _LARGE_WORD.search(mention.text)]


def readings_of(digits: str, scale: float = 1.0) -> tuple[Reading, ...]:
    """What a numeral may mean, the likelier reading first."""
    if digits.isdecimal():
        return (Reading(float(digits) * scale, scale),)
    *groups, last = _SEPARATOR.split(digits)
    whole, mark = "".join(groups), digits[-len(last) - 1]
    decimal = Reading(float(f"{whole}.{last}") * scale, scale / 10 ** len(last))
    grouped = Reading(float(whole + last) * scale, scale)
    if mark not in ".," or digits.count(mark) > 1:
        return (grouped,)
    if len(last) != 3 or len(groups) > 1 or len(whole) > 3 or whole == "0":
        return (decimal,)
    return (grouped, decimal) if mark == "," else (decimal, grouped)


def kind_of(unit: Unit | None) -> Kind:
    if unit is None:
        return "number"
    return "amount" if unit.dimension == "money" else "quantity"


def significant_digits(reading: Reading) -> int:
    """How many digits it commits to: 2 for `1,200` and `1.2 million`, 4 for `12.00`."""
    digits = str(round(reading.value / reading.step))
    return len(digits if reading.step < 1 else digits.rstrip("0"))


def _with_suffix(
    text: str, start: int, end: int, digits: str, scale: float, currency: re.Match[str] | None
) -> Mention:
    unit = MONEY if currency else None
    if suffix := _SUFFIX.match(text, end):
        word = suffix[1]
        if len(word) > 1:
            factor = _SCALES.get(word) or _SCALES.get(word.lower())
        elif suffix.start(1) == end:
            factor = _SCALES.get(word) or (_MONEY_SCALES.get(word) if currency else None)
        else:
            factor = None
        if factor:
            scale, end = scale * factor, suffix.end()
            suffix = _SUFFIX.match(text, end)
    if suffix and unit is None and suffix[1] in _BINARY_PREFIXES:
        unit, end = UNITS[f"{suffix[1].lower()}b"], suffix.end()
    elif suffix and unit is None and suffix[1] == "s" and "." in digits:  # A whole one may be a decade.
        unit, end = UNITS["seconds"], suffix.end()
    elif suffix and unit is None and (unit := UNITS.get(suffix[1].replace(" ", "").lower())):
        end = suffix.end()
    return Mention(kind_of(unit), text[start:end], start, end, readings_of(digits, scale), unit)


def _with_sixtieths(text: str, whole: Mention, match: re.Match[str], unit: Unit) -> Mention:
    """Hours and minutes, or minutes and seconds, as one value in the smaller unit."""
    start, end = match.start(1), match.end()
    rest = Mention("quantity", text[start:end], start, end, readings_of(match[1]), unit)
    total = (Reading(whole.readings[0].value * 60 + int(match[1]), 1),)
    return Mention("quantity", text[whole.start : end], whole.start, end, total, unit, parts=(whole, rest))
