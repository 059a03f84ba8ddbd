"""Finding the values in a text."""

import re
from string import ascii_letters

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.memo import memo
from groundspan_scorers.text.values.mention import Kind, Mention
from groundspan_scorers.text.values.numerals import plain_readings, read_number
from groundspan_scorers.text.values.times import read_clock, read_date
from groundspan_scorers.text.values.units import CURRENCY_CODES

# Every repeat is bounded or possessive, so a scan stays linear on any text.
_START = re.compile(r"\d|(?<![A-Za-z_])(?:[A-Za-z_][A-Za-z_.+-]{0,63}+[\d@]|https?://|www\.)")
_SIGN = re.compile(r"[^\0-/:-?A-\x7f](?<=[\d@])")
_SIGN_OR_LINK = lazy_pattern(r"[^\0-\-/;-?A-\x7f](?:(?<=[\d@])|(?<=:)//|(?<=www\.))")
_LINK = lazy_pattern(r"""(?:https?://|www\.)(?:[^\s<>"'`()\[\]{}|\\*，。、（）「」]|\([\w%,.-]{1,80}\))++""")
_MAIL = re.compile(r"[A-Za-z0-9_][\w.+%-]{0,63}+@[A-Za-z0-9-]{1,63}+(?:\.[A-Za-z0-9-]{1,63}+)++")
_TOKEN = re.compile(
    r"[A-Za-z0-9_]++(?:-[A-Za-z0-9_]++|(?<=\d)\.\d++|(?<=[0-9A-F]{4})\.(?=[0-9A-F]{4})\w++)*+"
)
_DOTTED = re.compile(r"\d{1,5}+(?:\.\d{1,5}+){2,5}+")
_DOI = lazy_pattern(r"10\.\d{4,9}/(?![\d.]{1,6}(?![\w./-]))\w(?:[\w./-]|\(\w{1,8}\)){3,200}+", re.A)
_PHONE = re.compile(
    r"(?:(?<=\+)\d{1,3}(?:[ .-]?\(?\d{1,8}+\)?){1,5}|(?:1[ -])?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}"
    r"|\d{3} \d{3} \d{4}|\d{3}-(?!\d\d00)\d{4}|0\d{2,4}[ /]\d{3,8}+(?: \d{2,4}+){0,2})(?![\w-]|[.,]\d)"
)
_ADDRESS = re.compile(
    r"(?!(?:1[89]|20)\d\d \w+ (?:Court|Place|Way))"
    r"\d{1,5} (?:[A-Z][a-z]{1,20}\.? |\d{1,3}(?:st|nd|rd|th) ){1,3}"
    r"(?:Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Court|Way|Place|Terrace|Parkway)\b"
)
# A number with words attached (`24-hour`, `5000mAh`, `2h31min`, `3x4`), or a range.
_MEASURE = re.compile(
    r"\d++(?:\.\d++)?(?:[eE]-?\d\d?|[A-Za-z]{0,4}(?:\d\d?m(?:in)?)?|[a-z]++|x\d++|-\d{1,4}(?:\.\d++)?[A-Za-z]{0,3})"
    r"(?:-[A-Za-z]++(?:-\d{1,3})?)*+"
)
# A word attached to a number (`mid-2024`, `top-10`, `USD45`).
_WORD_BEFORE = re.compile(
    r"(?i:mid|pre|post|early|late|top|sub|under|over|non|circa|fy|utc|gmt)-?(?=\d{1,4}s?\b)"
    rf"|(?:{CURRENCY_CODES.replace(' ', '|')}|x)(?=\d)"
)
# Most numbers are followed by nothing that could make them more, which spares a dozen patterns.
_BARE = re.compile(
    r"(?!0\d)\d{1,5}+(?:\.\d{1,20}+)?(?=[\t\n\]}|\"]|[,;:)]?\Z|  |[,;:] |,[\"'\t\n])(?!\s[AaPpUuOo])", re.A
)
_IN_A_NAME = frozenset(f"{ascii_letters}_.+-")
_DIGITS = re.compile(r"\d++")
_GAPS = frozenset({" ", "  ", ": ", "= ", "| ", "\t "})
_SHORT = 200
_LONGEST_MEASURE = 30
_SHORTEST_NUMERIC_IDENTIFIER = 6


def find_values(text: str) -> list[Mention]:
    """The identifiers, links, numbers, dates and the like in a text, in order. Others may share them."""
    return list(_scan_again(text)) if len(text) <= _SHORT else scan(text)


def scan(text: str) -> list[Mention]:
    """The same, for a caller that changes them."""
    found: list[Mention] = []
    position = 0
    # `_START` is slow on prose, so it is tried only on the words that have a sign of a value.
    next_sign = (_SIGN_OR_LINK if "://" in text or "www." in text else _SIGN).search
    while start := next_sign(text, position):
        at = start.start()
        if not text[at].isdecimal() or (at > position and text[at - 1] in _IN_A_NAME):
            if not (start := _START.search(text, text.rfind(" ", position, at) + 1 or position)):
                break
            at = start.start()
        mention = _at_digit(text, at) if text[at].isdecimal() else _at_letter(text, at)
        if mention is None:
            position = max(start.end() - 1, at + 1)
        else:
            found.append(mention)
            position = mention.end
    return found


_scan_again = memo(4096)(scan)


def _at_letter(text: str, start: int) -> Mention | None:
    if text[start] in "hw" and (match := _LINK.match(text, start)):
        return _span("link", text, start, start + len(match[0].rstrip(".,;:!?")))
    if match := _MAIL.match(text, start):
        return _span("mail", text, start, match.end())
    if text[start] == "T" and text[start - 1 : start].isdecimal():
        return read_clock(text, start + 1)
    match = _TOKEN.match(text, start)
    if match is None or _WORD_BEFORE.match(text, start):
        return None
    token = match[0].rstrip("_")
    if token.replace("-", "").replace("_", "").isalpha() or not token:
        return None
    return _span("identifier", text, start + len(token) - len(token.lstrip("_")), start + len(token))


def _at_digit(text: str, start: int) -> Mention | None:
    if (bare := _BARE.match(text, start)) and _stands_clear(text, start):
        return Mention("number", bare[0], start, bare.end(), plain_readings(bare[0]))
    end = _DIGITS.match(text, start).end()  # type: ignore[union-attr]
    digits, after = end - start, text[end : end + 1]
    if after == "." and (match := _DOI.match(text, start)):
        return _span("identifier", text, start, start + len(match[0].rstrip("./-")))
    if digits in (1, 2, 4) and (mention := read_date(text, start, end)):
        return mention
    if digits <= 2 and (mention := read_clock(text, start)):
        return mention
    if after != " " and (match := _MAIL.match(text, start)):
        return _span("mail", text, start, match.end())
    if (match := _PHONE.match(text, start)) and sum(map(str.isdecimal, match[0])) >= 7:
        opened = text[start - 1 : start] == "+" or (text[start - 1 : start] == "(" and ")" in match[0])
        return _span("phone", text, start - opened, match.end())
    if after == " " and (match := _ADDRESS.match(text, start)):
        return _span("address", text, start, match.end())
    number = read_number(text, start)
    if number is None or number.kind == "amount":
        return number
    goes_on = (following := text[number.end : number.end + 1]) in "_.-" or following.isalnum()
    token = goes_on and (_DOTTED.match(text, start) or _TOKEN.match(text, start))
    if token and token.end() > number.end and not _is_measure(token[0]):
        return _span("identifier", text, start, token.end())
    if number.text.isdecimal() and (
        len(number.text) >= _SHORTEST_NUMERIC_IDENTIFIER
        or (len(number.text) > 2 and text[start - 1 : start] == "#")
    ):
        return Mention("identifier", number.text, start, number.end, plain_readings(number.text))
    return number


def _stands_clear(text: str, start: int) -> bool:
    """Whether no month, currency or sign can stand before a number."""
    return not start or text[start - 1] in "\t\n([{=|\"'" or text[max(start - 2, 0) : start] in _GAPS


def _is_measure(token: str) -> bool:
    return len(token) <= _LONGEST_MEASURE and _MEASURE.fullmatch(token.rstrip("_")) is not None


def _span(kind: Kind, text: str, start: int, end: int) -> Mention:
    return Mention(kind, text[start:end], start, end)
