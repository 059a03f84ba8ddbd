"""Units of measure, as prose and field names spell them."""

from functools import lru_cache

from msgspec import Struct

from groundspan_scorers.names import name_words


class Unit(Struct, frozen=True, gc=False):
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
MINUTES = Unit("duration", 60)
HOURS = Unit("duration", 3600)
DAYS = Unit("duration", 86400)

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪฿"
CURRENCY_CODES = "USD EUR GBP JPY CHF CAD AUD NZD CNY RMB INR BRL MXN SEK NOK DKK PLN CZK KRW SGD HKD ZAR AED"

_SPELLINGS = {
    MONEY: f"{' '.join(CURRENCY_SIGNS)} {CURRENCY_CODES.lower()} dollar dollars dólares euro euros yen "
    "rupees francs franken yuan pesos reais kr zł 円 元 원",
    CENTS: "cent cents ¢ pence",
    PERCENT: "% ％ percent percentage pct prozent pourcent",
    Unit("percent", 0.01): "bps",
    Unit("duration", 0.001): "ms millis millisecond milliseconds",
    Unit("duration"): "sec secs second seconds sekunden secondes segundos 秒",
    MINUTES: "min mins minute minutes minuten minutos minuti 分钟",
    HOURS: "h hr hrs hour hours std stunde stunden heure heures hora horas 小时 時間",
    DAYS: "day days night nights tage tagen jour jours días dias giorni 天",
    Unit("duration", 604_800): "week weeks wochen semaines semanas",
    Unit("duration", 2_629_800): "month months monate monaten mois meses",
    Unit("duration", 31_557_600): "year years yr yrs jahre jahren ans años anos",
    Unit("length", 0.001): "mm millimeters millimetres",
    Unit("length", 0.01): "cm centimeters centimetres",
    Unit("length"): "meter meters metre metres",
    Unit("length", certain=False): "m",
    Unit(
        "length", 1000
    ): "km kilometer kilometers kilometre kilometres kilometern kilomètres kilómetros 公里",
    Unit("length", 0.0254): "inch inches",
    Unit("length", 0.3048): "ft foot feet",
    Unit("length", 1609.344): "mi mile miles",
    Unit("mass", 0.001): "mg milligrams",
    Unit("mass"): "g gram grams",
    Unit("mass", 1000): "kg kilo kilos kilogram kilograms",
    Unit("mass", 28.349523): "oz ounce ounces",
    Unit("mass", 453.59237): "lb lbs",
    Unit("mass", 453.59237, certain=False): "pound pounds",
    Unit("volume", 0.001): "ml milliliters millilitres",
    Unit("volume"): "liter liters litre litres",
    Unit("volume", 3.785412): "gal gallon gallons",
    Unit("speed"): "km/h kmh kph",
    Unit("speed", 1.609344): "mph",
    Unit("speed", 3.6): "m/s",
    Unit("speed", 1.852): "knots",
    Unit("temperature"): "°c ℃ celsius",
    Unit("temperature", 5 / 9, -160 / 9): "°f ℉ fahrenheit",
    Unit("temperature", 1, -273.15): "kelvin",
    Unit("temperature", certain=False): "° degree degrees grad",
    Unit("power"): "watt watts",
    Unit("power", 1000): "kw kilowatt kilowatts",
    Unit("energy"): "wh",
    Unit("energy", 1000): "kwh",
    Unit("data"): "byte bytes",
    **{Unit("data", 1000**power): f"{letter}b" for power, letter in enumerate("kmgt", 1)},
    **{Unit("data", 1024**power): f"{letter}ib" for power, letter in enumerate("kmgt", 1)},
}
UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}

# What a field's name suggests when it spells no unit.
_HINTS = {
    MONEY: "price prices cost costs fee fees balance refund subtotal salary revenue fare",
    Unit("money", certain=False): "total amount tax shipping charge payment",
    Unit("duration", certain=False): "duration elapsed latency uptime timeout eta",
    Unit("length", certain=False): "distance length height width altitude elevation",
    Unit("mass", certain=False): "weight mass",
    Unit("speed", certain=False): "speed",
    Unit("temperature", certain=False): "temp temperature",
    Unit("data", certain=False): "size memory",
}
_HINTED = {word: unit for unit, words in _HINTS.items() for word in words.split()}
# In a field's name these are parts of a date, or mean "minimum" and "2nd".
_NO_UNIT_IN_A_NAME = frozenset({"year", "month", "day", "week", "min", "second", "m", "h", "g"})
# After a word such as `weight` or `duration`, they are units after all.
_SHORT_UNITS = {"g": Unit("mass"), "m": Unit("length"), "h": HOURS, "s": Unit("duration")}


@lru_cache(maxsize=4096)
def unit_of_field(name: str) -> Unit | None:
    """The unit that a field's name gives its number, as in `distance_km` or `totalCents`."""
    words = name_words(name)
    if "per" in words or "rate" in words or "count" in words:
        return None
    if (
        len(words) > 1
        and words[-1] in ("c", "f")
        and words[-2] in ("temp", "temperature", "like", "high", "low")
    ):
        return UNITS[f"°{words[-1]}"]
    if len(words) > 1 and (hinted := _HINTED.get(words[-2])) and (short := _SHORT_UNITS.get(words[-1])):
        return short if short.dimension == hinted.dimension else hinted
    spelt = [UNITS[word] for word in words if word in UNITS and word not in _NO_UNIT_IN_A_NAME]
    if spelt:
        return spelt[0] if len(spelt) == 1 else None
    return _HINTED.get(words[-1]) if words else None


BINARY = {UNITS[f"{letter}b"]: UNITS[f"{letter}ib"] for letter in "kmgt"}
"""A GB is as often 1,024 MB."""


@lru_cache(maxsize=32)
def units_of(dimension: str) -> tuple[Unit, ...]:
    return tuple(unit for unit in _SPELLINGS if unit.dimension == dimension and unit.certain)


def _differ(one: Unit, other: Unit) -> bool:
    return one != other and BINARY.get(one, one) != BINARY.get(other, other)


def conflict(one: Unit | None, other: Unit | None) -> bool:
    """Whether the same numeral must mean different things under these two units."""
    return one is not None and other is not None and one.certain and other.certain and _differ(one, other)
