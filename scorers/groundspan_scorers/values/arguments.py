"""Telling what each argument of a call is: a name for something that must exist, a figure, or free text."""

import re
from functools import lru_cache
from typing import Literal

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.evidence import Field
from groundspan_scorers.text.names import kinds_of, kinds_of_last, name_words, vocabulary
from groundspan_scorers.text.values.mention import Mention, Reading
from groundspan_scorers.text.values.numerals import kind_of
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.values.units import unit_of_field

Role = Literal["reference", "text", "generated", "other"]

_PLAIN_IDENTIFIER = re.compile(r"#?[A-Za-z]{1,12}[-_]?\d{5,20}")
_EXPRESSION = lazy_pattern(
    r"(?=.*\d[\s)]*[-+*/^%×])(?:[\d\s.,+\-*/^%()×]|sqrt|round|abs|sum|min|max|pow|math)+"
)
_DATE_OR_CODE = lazy_pattern(r"\d++(?:[-/]\d++)++|-?[\d.]++, ?-?[\d.]++|\+?[\d ()]++-[\d-]++")
"""A month, a date, a phone number or coordinates, which only look like a sum."""
_POSITIONS = lazy_pattern(r"\[\d+\]|\A\$\.?")
_LONGEST_NAME = 2048
_LONGEST_TRACED_TEXT = 2000


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    """What an argument's name says of it."""
    words = name_words(name)
    if not words:
        return "other"
    kinds, last = kinds_of(name), kinds_of_last(name)
    if "generated" in kinds:
        return "generated"
    if (
        "id" in words
        or (words[-1] in ("number", "numbers", "no") and "numbered" in kinds)
        or "reference" in last
    ):
        return "reference"
    return "text" if "text" in last else "other"


def is_request(name: str) -> bool:
    """Whether the argument asks for something, as a search's query or another agent's task does."""
    return "request" in kinds_of(name)


def argument_name(field: Field) -> str:
    """The dotted path, without list positions: `items.price`."""
    return _POSITIONS.sub("", field.record.path_of(field.key) or "")


def values_in(field: Field) -> tuple[list[Mention], bool]:
    """The values in an argument, and whether it is one value as opposed to text that holds some."""
    value, role = field.value, role_of(field.name)
    if not isinstance(value, str):
        text = str(value)
        if role == "reference" and type(value) is int:
            return [Mention("identifier", text, 0, len(text))], True
        unit = unit_of_field(field.name)
        step = 10.0 ** -min(len(text.partition(".")[2].rstrip("0")), 6)
        return [Mention(kind_of(unit), text, 0, len(text), (Reading(abs(value), step),), unit)], True
    whole = [Mention("identifier", value, 0, len(value))]
    if role != "text" and _PLAIN_IDENTIFIER.fullmatch(value):
        return whole, True
    mentions = find_values(value[:_LONGEST_TRACED_TEXT])
    if role == "text" or len(value) > _LONGEST_NAME:
        return mentions, False
    if mentions and mentions[0].kind in ("link", "mail", "phone", "address") and mentions[0].start == 0:
        return mentions, len(value.split()) <= 8
    if any(mention.kind in ("date", "clock") for mention in mentions) and role != "reference":
        return mentions, len(value.split()) <= 4
    if not value or any(map(str.isspace, value)):
        return mentions, role == "reference" and len(value.split()) <= 4
    if role == "reference" or (value.isdecimal() and _is_digit_code(value, field.name)):
        return whole, True
    return mentions, len(mentions) == 1 and len(mentions[0].text) >= len(value.lstrip("#"))


def _is_digit_code(digits: str, name: str) -> bool:
    is_year = len(digits) == 4 and digits.startswith(("19", "20"))
    return len(digits) >= 4 and not is_year and not digits.endswith("000") and unit_of_field(name) is None


@lru_cache(maxsize=4096)
def _is_a_calculator(tool: str) -> bool:
    words = set(name_words(tool)) - {"tool", "numbers", "two"}
    return bool(words) and words <= vocabulary("calculator")


def is_calculation(tool: str, fields: list[Field]) -> bool:
    """Whether the call only does arithmetic on what it is given."""
    return _is_a_calculator(tool) or (
        len(fields) == 1
        and role_of(fields[0].name) == "text"
        and _EXPRESSION.fullmatch(fields[0].text[:500]) is not None
        and (_DATE_OR_CODE.fullmatch(fields[0].text[:500]) is None or "expr" in fields[0].name)
    )
