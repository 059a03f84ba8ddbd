"""Another value of the same kind, spelt as the one that it replaces."""

import re
from collections.abc import Callable, Hashable, Iterable
from random import Random
from string import ascii_lowercase, digits

from groundspan_scorers.text.values.mention import NUMERIC, Mention
from groundspan_scorers.text.values.scan import find_values

_DIGITS = re.compile(r"\d+")
_ATTEMPTS = 40
_HALF_DAY = 12
_YEARS = range(1800, 2100)
_NAMES = [
    "Halden",
    "Marlow",
    "Corvin",
    "Ashby",
    "Linwood",
    "Tarrant",
    "Belmont",
    "Kendry",
    "Norvale",
    "Ellery",
]
_KINDS = [
    kind.split()
    for kind in (
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february april june july august september october november december",
        "two three four five six seven eight nine ten eleven twelve",
        "red blue green yellow black white grey purple brown",
        "north south east west",
        "spring summer autumn winter",
        "morning afternoon evening",
        "daily weekly monthly yearly",
        "delivered shipped pending cancelled processing delayed",
        "approved rejected",
        "accepted declined",
        "active suspended expired",
        "open closed",
        "available unavailable",
        "eligible ineligible",
        "allowed forbidden",
        "required optional",
        "included excluded",
        "enabled disabled",
        "valid invalid",
        "paid unpaid",
        "gold silver bronze platinum",
        "economy business premium",
        "low medium high",
        "sunny cloudy rainy snowy foggy",
        "increased decreased",
        "always never",
    )
]
_KIN = {word: kind for kind in _KINDS for word in kind}


def kin_of(word: str) -> list[str]:
    return _KIN.get(word.lower(), [])


def key_of(mention: Mention) -> Hashable:
    """The same for two spellings of a value, such as a date with and without its year."""
    if mention.days:
        day = mention.days[0]
        return (day.month, day.day) if day.day else (day.year, day.month)
    return ("clock", mention.minutes[0] % (_HALF_DAY * 60)) if mention.minutes else mention.key


class Substitutes:
    """The same seed gives one value the same substitute, wherever and in whatever order it is met."""

    def __init__(self, seed: str, seen: str) -> None:
        self._seed = seed
        self._seen = seen.lower()
        self._taken = set(map(key_of, find_values(seen)))
        self._attempts: dict[Hashable, int] = {}
        self._words: dict[str, str] = {}

    def value(self, mention: Mention) -> str:
        key = key_of(mention)
        if key not in self._attempts:
            self._attempts[key] = next((n for n in range(_ATTEMPTS) if self._is_new(mention, n)), 0)
        return self._varied(mention, self._attempts[key])

    def word(self, word: str) -> str:
        old = word.lower()
        if old not in self._words:
            kin = [other for other in kin_of(old) or map(str.lower, _NAMES) if other != old]
            unused = [other for other in kin if other not in self._seen and other not in self._words.values()]
            self._words[old] = Random(f"{self._seed} {old}").choice(unused or kin)
        new = self._words[old]
        return new.upper() if word.isupper() else new.title() if word.istitle() else new

    def _is_new(self, mention: Mention, attempt: int) -> bool:
        keys = set(map(key_of, find_values(self._varied(mention, attempt))))
        if keys <= self._taken:
            return False
        self._taken |= keys
        return True

    def _varied(self, mention: Mention, attempt: int) -> str:
        return _varier(mention)(mention, Random(f"{self._seed} {key_of(mention)!r} {attempt}"))


def _varier(mention: Mention) -> Callable[[Mention, Random], str]:
    if mention.days:
        return _date
    if mention.minutes:
        return _clock
    if mention.kind in NUMERIC:
        return _number
    return _mail if mention.kind == "mail" else _code


def _number(mention: Mention, random: Random) -> str:
    """Only the significant digits change, so that 84.5, $84.50 and 8,450 cents keep their shapes."""
    text = mention.text
    if text.isdecimal() and int(text) in _YEARS:
        return str(int(text) + random.choice((-1, 1)) * random.randint(2, 9))
    places = [at for at, character in enumerate(text) if character in digits]
    significant = [at for at in places if text[at] != "0"]
    if not significant:
        return _overwritten(text, places[:1], random.choice("23456"))
    places = [at for at in places if significant[0] <= at <= significant[-1]]
    first = int(text[places[0]])
    # Far enough that no rounding gives the old figure, and near enough to be believed.
    new = [random.choice([str(n) for n in range(1, 10) if 2 <= abs(n - first) <= 4])]
    return _overwritten(text, places, new + [random.choice(digits[1:]) for _ in places[1:]])


def _date(mention: Mention, random: Random) -> str:
    old = mention.days[0]
    if old.day:
        number, new = old.day, random.choice([day for day in range(13, 29) if abs(day - old.day) > 2])
        wanted = old._replace(day=new)
    else:
        number, new = old.year or 0, (old.year or 0) - random.randint(1, 3)
        wanted = old._replace(year=new)
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", mention.text)
    runs = (run for run in _DIGITS.finditer(text) if int(run[0]) == number)
    spellings = (f"{text[: run.start()]}{new}{text[run.end() :]}" for run in runs)
    return next((s for s in spellings if any(wanted in m.days for m in find_values(s))), mention.text)


def _clock(mention: Mention, random: Random) -> str:
    def moved(run: re.Match[str]) -> str:
        hour = int(run[0])
        new = random.choice([n for n in range(1, _HALF_DAY) if 0 < abs(n - hour % _HALF_DAY) <= 4])
        is_late = hour >= _HALF_DAY and "m" not in mention.text.lower()
        return str(new + _HALF_DAY * is_late).zfill(2 if run[0].startswith("0") else 1)

    return _DIGITS.sub(moved, mention.text, count=1)


def _mail(mention: Mention, random: Random) -> str:
    return f"{'.'.join(random.sample(_NAMES, 2)).lower()}@{mention.text.partition('@')[2]}"


def _code(mention: Mention, random: Random) -> str:
    """An identifier, link, phone number or address keeps its prefix and its layout."""
    text = mention.text
    if places := [at for at, character in enumerate(text) if character in digits][-6:]:
        return _overwritten(text, places, [random.choice(digits[1:]) for _ in places])
    places = [at for at, character in enumerate(text) if character.isalpha()][-4:]
    letters = (random.choice(ascii_lowercase) for _ in places)
    return _overwritten(
        text, places, [c.upper() if text[at].isupper() else c for at, c in zip(places, letters, strict=True)]
    )


def _overwritten(text: str, places: list[int], new: Iterable[str]) -> str:
    by_place = dict(zip(places, new, strict=False))
    return "".join(by_place.get(at, character) for at, character in enumerate(text))
