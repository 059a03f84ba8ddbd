"""Reads a calculation that an answer writes out, in plain text or LaTeX."""

import ast
import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.values.mention import Mention
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.values.units import PERCENT

_REACH = 160
_EQUALS = lazy_pattern(r"(=|≈|\\approx)[ *]{0,4}\Z")
_SIDES = lazy_pattern(r"[=≈:;\n]|\\approx|[.,] ")
_FRACTION = lazy_pattern(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_SIGNS = {"×": "*", "·": "*", "x": "*", "\\times": "*", "\\cdot": "*", "÷": "/", "\\div": "/", "−": "-"}
_SIGNS |= {"^": "**", "²": "**2", "³": "**3", "π": str(math.pi), "\\pi": str(math.pi)}
_WIDE = str.maketrans("（）＋－[]", "()+-()")
_TOKEN = lazy_pattern(
    r"\\(?:times|cdot|div|pi)\b|(?<= )x(?= )|[-+*/^()×·÷−²³π]"
    r"|(?P<other>\\.|[A-Za-z]+(?:[/·][A-Za-z]+|[²³]|\^\d)*)"
)
_NOT_ARITHMETIC = lazy_pattern(r"\*\*|\\[()]|/(?=[A-Za-z])")
_OWN_UNIT = lazy_pattern(r"\A(?:[/·][A-Za-z]+|[²³]|\^\d)+")
_OPERATIONS: dict[type, tuple[str, Callable[[float, float], float]]] = {
    ast.Add: ("sum", operator.add),
    ast.Sub: ("difference", operator.sub),
    ast.Mult: ("product", operator.mul),
    ast.Div: ("quotient", operator.truediv),
    ast.Pow: ("product", math.pow),
}


class Formula(NamedTuple):
    text: str
    value: float
    how: str
    operands: list[Mention]
    is_exact: bool
    """False after `≈`."""


def formula_before(text: str, mention: Mention) -> Formula | None:
    """The calculation that an equals sign sets a figure equal to."""
    start = max(mention.start - _REACH, 0)
    sign = _EQUALS.search(text, start, mention.start)
    if sign is None:
        return None
    # `F = 180 + 32` may be on one line, and `F = 212` on the next.
    sides = [side for side in _SIDES.split(text[start : sign.start()]) if any(map(str.isdecimal, side))]
    try:
        tree = ast.parse(_as_python(sides[-1]), mode="eval").body if sides else None
        if not isinstance(tree, ast.BinOp):
            return None
        value = abs(_evaluate(tree))
    except (SyntaxError, ValueError, ArithmeticError):
        return None
    operands = [figure for figure in find_values(sides[-1]) if figure.readings]
    return Formula(sides[-1].strip(" *-"), value, _OPERATIONS[type(tree.op)][0], operands, sign[1] == "=")


def _as_python(side: str) -> str:
    """Only figures, operators and brackets are kept, so the answer's own text is never parsed."""
    side = _FRACTION.sub(r"((\1)/(\2))", side.translate(_WIDE))
    tokens, position = [], 0
    after_unit = False
    for figure in find_values(side):
        if figure.readings:
            tokens += _signs_in(side[position : figure.start], after_unit)
            tokens.append(repr(figure.readings[0].value / (100 if figure.unit == PERCENT else 1)))
            position, after_unit = figure.end, figure.unit is not None
    tokens += _signs_in(side[position:], after_unit)
    return " ".join(tokens).lstrip("-* ")  # A list's bullet is no sign.


def _signs_in(text: str, after_unit: bool) -> list[str]:
    """The operators and brackets between two figures, without words, units and markup."""
    text = _NOT_ARITHMETIC.sub(" ", _OWN_UNIT.sub("", text) if after_unit else text)
    return [_SIGNS.get(token[0], token[0]) for token in _TOKEN.finditer(text) if not token["other"]]


def _evaluate(node: ast.expr) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_evaluate(node.operand)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
        return _OPERATIONS[type(node.op)][1](_evaluate(node.left), _evaluate(node.right))
    raise ValueError("not arithmetic")
