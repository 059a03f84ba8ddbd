"""Whether anything that the agent saw could yield a figure, by one or two steps of any arithmetic.

This finds no derivation to show. It only keeps a figure from being called invented.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from math import inf

from groundspan_scorers.text.values.units import PERCENT, units_of
from groundspan_scorers.values.arithmetic import Calculations, is_operand
from groundspan_scorers.values.match import Context, Trace

Range = tuple[float, float]

_CONSTANTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 24, 30, 52, 60, 100, 365, 1000)
_FEWEST, _SEEN, _STATED = 2, 120, 16
_NEIGHBOURHOOD = 0.1


def could_yield(trace: Trace, bounds: Range, context: Context, tolerated: float) -> bool:
    """A search that would reach more than `tolerated` of the neighbouring figures by chance is left out."""
    if not tolerated:
        return False
    sums = Calculations(trace, context)
    others = sorted(
        (o for o in context.traces if is_operand(o) and o is not trace),
        key=lambda o: abs(o.mention.start - trace.mention.start),
    )
    stated = _values(
        [
            *(
                other.mention.value
                for other in others[:_STATED]
                if other.mention.value != trace.mention.value
            ),
            *(f.value for f in sums.stated[-_STATED:]),
        ]
    )
    shares = [other.mention.value / 100 for other in others[:_STATED] if other.mention.unit == PERCENT]
    shares += [figure.value / 100 for figure in sums.index.measures[-_SEEN:] if figure.unit == PERCENT]
    factors = _values([*shares, *(1 + share for share in shares), *(1 - share for share in shares)])
    totals = [
        total
        for group in [*sums.columns, *sums.series]
        for total in (sum(f.value for f in group), sum(f.value for f in group) / len(group), len(group))
    ]
    seen = _values([*(figure.value for figure in sums.index.measures[-_SEEN:]), *totals, *stated])
    # A price for a tonne is also one for a kilo.
    if any(bounds[0] <= figure * scale <= bounds[1] for figure in seen for scale in (1e-3, 1e-2, 100, 1e3)):
        return True
    searches: list[tuple[list[list[float]], list[float]]] = [
        ([stated], stated),
        ([[*_CONSTANTS, *factors]], seen),
        ([seen], seen),
        ([[*stated, *factors], stated], stated),
        ([[*stated, *factors, *_CONSTANTS], [*stated, *factors]], seen),
        ([list(_CONSTANTS), seen], seen) if _FEWEST < len(seen) <= 2 * _STATED else ([], []),
        ([seen, seen], seen) if len(seen) <= 2 * _STATED else ([], []),
    ]
    value = trace.mention.value
    wide = (value * (1 - _NEIGHBOURHOOD), value * (1 + _NEIGHBOURHOOD))
    for steps, last in searches:
        if not any(_counts(list(_targets(trace, bounds)), steps, last)):
            continue
        rivals = _counts(list(_targets(trace, wide)), steps, last) if tolerated < 1 else ()
        if all(count * (bounds[1] - bounds[0]) / (wide[1] - wide[0]) <= tolerated for count in rivals):
            return True
    return False


def _values(values: Iterable[float]) -> list[float]:
    return sorted({float(value) for value in values if value > 0})


def _targets(trace: Trace, bounds: Range) -> Iterator[Range]:
    """What a calculation would have to come to, before it is put as a percentage or in the stated unit."""
    low, high = bounds
    unit = trace.mention.unit
    yield bounds
    if unit == PERCENT:
        yield from ((low / 100, high / 100), (1 + low / 100, 1 + high / 100), (1 - high / 100, 1 - low / 100))
    elif unit is not None and unit.dimension != "temperature":
        yield from (
            (unit.convert(low, other), unit.convert(high, other))
            for other in units_of(unit.dimension)
            if other != unit and (other.factor == 1 or unit.dimension in ("duration", "money"))
        )


def _counts(targets: list[Range], steps: list[list[float]], last: list[float]) -> Iterator[int]:
    """Counts up the ways from a figure of `last`, through one operand of each step, into a target."""
    for operands in steps[:-1]:
        targets = [
            undone for target in targets for operand in operands for undone in _undone(target, operand)
        ]
    found, padded = 0, [*last, inf]
    for target in targets:
        for operand in steps[-1] if steps else ():
            for low, high in _undone(target, operand):
                if padded[first := bisect_left(last, low)] <= high:
                    # A figure with itself gives 0, 1 or its double, whatever it is.
                    found += bisect_right(last, high) - first - (low <= operand <= high)
        yield found


def _undone(target: Range, operand: float) -> list[Range]:
    """What must be added to, taken from, multiplied or divided with an operand to come to a target."""
    low, high = target
    if low <= 0:
        return []
    if type(operand) is int:  # A constant scales a figure, and is never added to one.
        return [(low / operand, high / operand), (low * operand, high * operand)]
    return [
        (low - operand, high - operand),
        (low + operand, high + operand),
        (operand - high, operand - low),
        (low / operand, high / operand),
        (low * operand, high * operand),
        (operand / high, operand / low),
    ]
