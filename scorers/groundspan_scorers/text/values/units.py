"""Units of measure, as prose and field names spell them. CLDR gives the spellings."""

from functools import cache, lru_cache

from msgspec import Struct

from groundspan_scorers.text.language import cldr_of, languages, others
from groundspan_scorers.text.names import name_words


class Unit(Struct, frozen=True, gc=False, cache_hash=True):
    """`value * factor + offset` is the value in its dimension's base unit."""

    dimension: str
    factor: float = 1.0
    offset: float = 0.0
    certain: bool = True
    """False for a guess, such as that `total` is money. A guess never rules a match out."""

    def convert(self, value: float, to: "Unit") -> float:
        return (value * self.factor + self.offset - to.offset) / to.factor


MONEY = Unit("money")
CENTS = Unit("money", 0.01)
PERCENT = Unit("percent")
TIMES = Unit("ratio")
SECONDS = Unit("duration")
MINUTES = Unit("duration", 60)
HOURS = Unit("duration", 3600)
DAYS = Unit("duration", 86400)
CURRENCY_SIGNS = "$€£¥₹₩₽₺₪฿"
CURRENCY_CODES = "USD EUR GBP JPY CHF CAD AUD NZD CNY RMB INR BRL MXN SEK NOK DKK PLN CZK KRW SGD HKD ZAR AED"

_FACTORS = {
    "duration": {
        **{"nanosecond": 1e-9, "microsecond": 1e-6, "millisecond": 1e-3, "second": 1, "minute": 60},
        **{"hour": 3600, "day": 86400, "week": 604_800, "month": 2_629_800, "year": 31_557_600},
    },
    "length": {
        **{"millimeter": 1e-3, "centimeter": 0.01, "meter": 1, "kilometer": 1000},
        **{"inch": 0.0254, "foot": 0.3048, "mile": 1609.344},
    },
    "mass": {
        "milligram": 1e-3,
        "gram": 1,
        "kilogram": 1000,
        "tonne": 1e6,
        "ounce": 28.349523,
        "pound": 453.59237,
    },
    "volume": {"milliliter": 1e-3, "liter": 1, "gallon": 3.785412},
    "area": {"hectare": 1e4, "acre": 4046.856, "square-meter": 1},
    "speed": {"kilometer-per-hour": 1, "mile-per-hour": 1.609344, "meter-per-second": 3.6, "knot": 1.852},
    "power": {"watt": 1, "kilowatt": 1e3, "megawatt": 1e6, "gigawatt": 1e9},
    "digital": {"byte": 1, "kilobyte": 1e3, "megabyte": 1e6, "gigabyte": 1e9, "terabyte": 1e12},
}
_BY_CLDR_NAME = {
    **{
        f"{kind}-{name}": Unit("data" if kind == "digital" else kind, factor)
        for kind, factors in _FACTORS.items()
        for name, factor in factors.items()
    },
    "temperature-celsius": Unit("temperature"),
    "temperature-fahrenheit": Unit("temperature", 5 / 9, -160 / 9),
    "concentr-percent": PERCENT,
    "money": MONEY,
    "cent": CENTS,
}
_SYMBOLS = {
    **dict.fromkeys([*CURRENCY_SIGNS, *CURRENCY_CODES.lower().split()], MONEY),
    **{f"{prefix}wh": Unit("energy", 1000**power) for power, prefix in enumerate(("", "k", "m", "g", "t"))},
    **{f"{letter}ib": Unit("data", 1024**power) for power, letter in enumerate("kmgt", 1)},
    **{"％": PERCENT, "bps": Unit("percent", 0.01), "micros": Unit("money", 1e-6), "×": TIMES},
    **{"g": Unit("mass"), "m": Unit("length", certain=False), "kelvin": Unit("temperature", 1, -273.15)},
    **dict.fromkeys(("°", "degree", "degrees", "grad"), Unit("temperature", certain=False)),
    **dict.fromkeys(("pound", "pounds"), Unit("mass", 453.59237, certain=False)),
}
_TOO_COMMON = frozenset(
    {"in", "ac", "an", "j", "d", "a", "w", "t", "l", "s", "b", "kn", "mo", "ga", "年", "月", "日"}
)
"""CLDR's short forms that are far more often a word, or a part of a date."""
_NO_UNIT_IN_A_NAME = frozenset(
    {"year", "month", "day", "week", "min", "second", "m", "h", "g", "mi", "ha", "dia"}
)
_SHORT_UNITS = {"g": Unit("mass"), "m": Unit("length"), "h": HOURS, "s": SECONDS, "min": MINUTES}
"""After a word such as `weight` or `duration`, these are units after all."""


@cache
def spellings() -> dict[str, Unit]:
    """Units by their spellings, in lower case and without spaces."""
    units: dict[str, Unit] = {}
    for locale in reversed([*(language.code for language in languages()), *others().data["locales"]]):
        patterns = cldr_of(locale)["unit_patterns"]
        has_symbols = locale in ("en", "ja", "zh")
        for name, unit in _BY_CLDR_NAME.items():
            for length in ("long", "short") if has_symbols else ("long",):
                for count, pattern in patterns.get(name, {}).get(length, {}).items():
                    if count != "per" and pattern.startswith("{0}"):
                        units["".join(pattern[3:].lower().split())] = unit
    for word in _TOO_COMMON:
        units.pop(word, None)
    for language in (*languages(), others()):
        for name, listed in language.data.get("units", {}).items():
            units |= dict.fromkeys(listed.split(), _BY_CLDR_NAME[name])
    return units | _SYMBOLS


@cache
def _hints() -> dict[str, Unit]:
    return {
        word: MONEY if dimension == "money" else Unit(dimension.removeprefix("maybe_"), certain=False)
        for language in languages()
        for dimension, listed in language.data.get("dimensions", {}).items()
        for word in listed.split()
    }


@lru_cache(maxsize=4096)
def unit_of_field(name: str) -> Unit | None:
    """The unit that a field's name gives its number, as in `distance_km`, `totalCents` or `usd_micros`."""
    words, units = name_words(name), spellings()
    if "%" in name:
        return PERCENT
    if not words or "per" in words or "rate" in words or "count" in words:
        return None
    hinted = _hints().get(words[-2]) if len(words) > 1 else None
    if words[-1] in ("c", "f") and len(words) > 1 and (hinted or words[-2] in ("like", "high", "low")):
        return units[f"°{words[-1]}"]
    if hinted and (short := _SHORT_UNITS.get(words[-1])):
        return short if short.dimension == hinted.dimension else hinted
    spelt = [units[word] for word in words if word in units and word not in _NO_UNIT_IN_A_NAME]
    if len({unit.dimension for unit in spelt}) > 1:
        return None
    return min(spelt, key=lambda unit: unit.factor) if spelt else _hints().get(words[-1])


BINARY = {Unit("data", 1000.0**power): Unit("data", 1024**power) for power in range(1, 5)}
"""A GB is as often 1,024 MB."""


@lru_cache(maxsize=32)
def units_of(dimension: str) -> tuple[Unit, ...]:
    units = dict.fromkeys([*_BY_CLDR_NAME.values(), *_SYMBOLS.values()])
    return tuple(unit for unit in units if unit.dimension == dimension and unit.certain)


def conflict(one: Unit | None, other: Unit | None) -> bool:
    """Whether the same numeral must mean different things under these two units."""
    if one is None or other is None or not (one.certain and other.certain):
        return False
    return one != other and BINARY.get(one, one) != BINARY.get(other, other)


def dimension_of(unit: Unit | None) -> str | None:
    return unit.dimension if unit else None
