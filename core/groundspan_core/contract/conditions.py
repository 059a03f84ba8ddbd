"""The grammar of conditions: facts whose values may be comparisons, and may name the action's arguments."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated, Any, Final

from pydantic import AfterValidator

from groundspan_core.contract.sections import Facts, compilable
from groundspan_core.instants import instant

ORDERINGS: Final = ("at_least", "at_most", "above", "below")
OPERATORS: Final = (*ORDERINGS, "equals", "not", "one_of", "none_of", "contains", "matches", "present")

_REFERENCE = re.compile(r"\$[^\W\d][\w.*-]*")
_SPELT_ELSEWHERE = {
    **dict.fromkeys((">=", "gte", "ge"), "at_least"),
    **dict.fromkeys(("<=", "lte", "le"), "at_most"),
    **dict.fromkeys((">", "gt", "greater_than", "more_than"), "above"),
    **dict.fromkeys(("<", "lt", "less_than"), "below"),
    **dict.fromkeys(("==", "eq"), "equals"),
    **dict.fromkeys(("!=", "ne"), "not"),
    "any_of": "one_of",
    "not_in": "none_of",
}
_COMPARISON_AS_TEXT = re.compile(r"([<>]=?|[!=]=) ?\$[^\W\d]|([<>!=]=) ?\S")


def is_comparison(expected: Any) -> bool:
    return isinstance(expected, dict) and bool(expected) and all(key in OPERATORS for key in expected)


def reference(expected: Any) -> str | None:
    """The path of the argument that `$amount` names. `$20` names none."""
    return expected[1:] if isinstance(expected, str) and _REFERENCE.fullmatch(expected) else None


def references(expected: Any) -> Iterator[str]:
    """Every argument that a condition names, in its values or in its paths."""
    if isinstance(expected, dict):
        for path, value in expected.items():
            yield from references([*path.split("."), value])
    elif isinstance(expected, list):
        for item in expected:
            yield from references(item)
    elif name := reference(expected):
        yield name


def _well_formed(conditions: Facts) -> Facts:
    for path, expected in conditions.items():
        _check(path, expected)
    return conditions


def _check(path: str, expected: Any) -> None:
    if isinstance(expected, str) and (sign := _COMPARISON_AS_TEXT.match(expected)):
        operator = _SPELT_ELSEWHERE[sign[1] or sign[2]]
        raise ValueError(f"would match `{path}` against the text `{expected}`. Write `{{{operator}: …}}`")
    if not isinstance(expected, dict):
        return
    comparing = any(key in OPERATORS for key in expected)
    for key, operand in expected.items():
        if key in OPERATORS:
            _check_operand(path, key, operand)
            continue
        near = get_close_matches(key, OPERATORS, n=1, cutoff=0.6 if comparing else 0.85)
        if meant := _SPELT_ELSEWHERE.get(key) or next(iter(near), None):
            raise ValueError(
                f"has no comparison `{key}`. Did you mean `{meant}`? A field of that name is `{path}.{key}`"
            )
        if comparing:
            raise ValueError(f"mixes comparisons with the field `{key}`. Write that as `{path}.{key}`")
        _check(f"{path}.{key}", operand)


def _check_operand(path: str, operator: str, operand: Any) -> None:
    is_number = isinstance(operand, int | float) and not isinstance(operand, bool)
    if operator in ORDERINGS and not (is_number or reference(operand) or instant(operand)):
        needed = "a number, a date or an argument such as `$amount`"
    elif operator in ("one_of", "none_of") and not (isinstance(operand, list) or reference(operand)):
        needed = "a list"
    elif operator == "present" and not isinstance(operand, bool):
        needed = "true or false"
    elif operator == "matches" and not isinstance(operand, str):
        needed = "a regular expression"
    else:
        if operator == "matches":
            compilable(operand)
        elif operator == "not":
            _check(path, operand)
        return
    raise ValueError(f"needs {needed} for `{operator}` under `{path}`")


Conditions = Annotated[Facts, AfterValidator(_well_formed)]
