"""Evaluates a judge's formula, whose operands must stand in its quotations. No code is ever run."""

import ast
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean, median
from typing import Final

from groundspan_scorers.judge.figures import figures_in, numbers_in
from groundspan_scorers.judge.quotations import find
from groundspan_scorers.judge.reply import UnprovenError

FACTORS: Final = (2, 4, 7, 8, 10, 12, 24, 30, 52, 60, 100, 365, 1000, 1024, 3600, 86400, 10**6, 10**9)
"""What a formula may multiply or divide by with no quotation: the factors between common units."""

_TERMS = (1, 100)  # as in 1 + rate, and 100 - share
_MOST_UNQUOTED = 4
_USES_OF_AN_OPERAND = 3
_LONGEST = 2000
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "mean": fmean,
    "median": median,
    "min": min,
    "max": max,
}


@dataclass(frozen=True)
class Calculation:
    expression: str
    value: float
    operands: tuple[float, ...]
    """The quoted numbers that it uses."""
    quoted: tuple[float, ...]
    """The last number of each quotation, used or not."""

    def __str__(self) -> str:
        return f"{self.expression} = {self.value:.10g}"

    @property
    def rivals(self) -> list[float]:
        """What the same evidence gives in the other plain calculations."""
        operands = self.operands
        rivals = [work(each) for each in (operands, self.quoted) if len(each) > 1 for work in (sum, fmean)]
        if len(operands) == 2 and all(operands):
            first, second = operands
            rivals += [first - second, first * second, first / second, second / first]
        return rivals


def calculate(formula: str, quotations: Sequence[str]) -> Calculation:
    """Of `expression` or `expression = result`. Raises UnprovenError."""
    expression, _, result = (part.strip() for part in formula.replace("≈", "=").partition("="))
    if len(formula) > _LONGEST:
        raise UnprovenError(f"its formula is longer than {_LONGEST} characters")
    evaluation = _Evaluation(quotations)
    try:
        value = evaluation.value_of(ast.parse(expression, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
        raise UnprovenError("its formula can't be evaluated") from None
    if not math.isfinite(value) or not evaluation.uses_quotations:
        raise UnprovenError("its formula works nothing out from the quoted evidence")
    if result and not any(figure.may_stand_for(value) for figure in figures_in(result.rpartition("=")[2])):
        raise UnprovenError(f"its formula gives {value:.10g}")
    quoted = tuple(figures[-1].value for figures in map(figures_in, quotations) if figures)
    return Calculation(expression, value, tuple(evaluation.operands), quoted)


class _Evaluation:
    def __init__(self, quotations: Sequence[str]) -> None:
        self._quotations = quotations
        self._quoted = Counter(_rounded(number) for text in quotations for number in numbers_in(text))
        self._unquoted = 0
        self.operands: list[float] = []
        self.uses_quotations = False

    def value_of(self, node: ast.expr, *, is_factor: bool = False) -> float:
        match node:
            case ast.Constant(value=int(number) | float(number)):
                return self._operand(float(number), is_factor)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self.value_of(operand, is_factor=is_factor)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                scales = not isinstance(op, ast.Add | ast.Sub)
                sides = [self.value_of(side, is_factor=scales) for side in (left, right)]
                return _OPERATORS[type(op)](*sides)
            case ast.Call(func=ast.Name(id="count"), args=[], keywords=[]):
                self.uses_quotations = True
                return self._unquoted_number(len(self._quotations))
            case ast.Call(func=ast.Name(id="days"), args=[first, second], keywords=[]):
                return (self._instant(second) - self._instant(first)).total_seconds() / 86400
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
                return _FUNCTIONS[name]([self.value_of(argument) for argument in arguments])
        raise UnprovenError(f"its formula may not hold `{ast.unparse(node)}`")

    def _operand(self, number: float, is_factor: bool) -> float:
        if self.operands.count(number) < self._quoted[_rounded(number)] * _USES_OF_AN_OPERAND:
            self.operands.append(number)
            self.uses_quotations = True
            return number
        is_count = number == len(self.operands)  # the divisor of a mean
        if number in _TERMS or (is_factor and (number in FACTORS or is_count)):
            return self._unquoted_number(number)
        raise UnprovenError(f"its formula's operand {number:.15g} stands in none of its evidence")

    def _unquoted_number(self, number: float) -> float:
        """Enough of them could be put together into any figure."""
        self._unquoted += 1
        if self._unquoted > _MOST_UNQUOTED:
            raise UnprovenError(f"its formula has more than {_MOST_UNQUOTED} numbers that are not quoted")
        return number

    def _instant(self, node: ast.expr) -> datetime:
        written = str(ast.literal_eval(node))
        if not any(find(written, text) for text in self._quotations):
            raise UnprovenError(f"its formula's date {written} stands in none of its evidence")
        self.uses_quotations = True
        return datetime.fromisoformat(written)


def _rounded(number: float) -> float:
    """Scaling leaves noise in the last digits."""
    return float(f"{number:.14g}")
