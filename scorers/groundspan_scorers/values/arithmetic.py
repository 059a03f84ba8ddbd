"""Figures that the agent worked out itself.

Enough arithmetic explains any number. So operands must be related (stated together, or in one record or
column), and each family of calculations is weighed: if it would explain many neighbouring wrong figures
as well, a hit in it proves nothing.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations, islice, permutations, product

from groundspan_scorers.values.index import Figure
from groundspan_scorers.values.match import Context, Match
from groundspan_scorers.values.mention import SMALL_COUNT, Mention
from groundspan_scorers.values.tables import Group, Tables
from groundspan_scorers.values.units import PERCENT, Unit

Outcome = tuple[float, str, Sequence[Figure]]

_CONVINCING = 0.05
"""The share of neighbouring figures that a family may explain, and still count as an explanation."""
_POSSIBLE = 0.15
"""Past this share (twice it, for money) a hit is disregarded. Between the two, it leaves a warning."""
_FEW = 3
_STATED, _GROUPS, _ROW, _SUBSETS, _MEASURES, _SOURCES = 14, 60, 10, 9, 200, 50
_MULTIPLES = range(2, 10)


def match_arithmetic(
    mention: Mention, bounds: tuple[float, float], context: Context, tables: Tables
) -> Match | None:
    low, high = bounds
    value = mention.readings[0].value
    possible = None
    is_money = mention.kind == "amount"
    rivals: set[int] = set()
    for family in _Calculations(mention, context, tables).families():
        neighbours = [outcome for outcome in family() if value / 2 <= outcome[0] <= value * 1.5]
        hit = next((outcome for outcome in neighbours if low <= outcome[0] <= high), None)
        # Agents reckon with money in many ways, and with other figures in few: those share one allowance.
        if is_money:
            rivals.clear()
        rivals.update(round(outcome[0] / (high - low)) for outcome in neighbours)
        if hit is None:
            continue
        chance = len(rivals) * (high - low) / value
        match = Match(hit[1], [figure.field for figure in hit[2][:_SOURCES]])
        if chance <= _CONVINCING or len(rivals) <= _FEW:
            return match
        if chance <= _POSSIBLE * (2 if is_money else 1) and possible is None:
            possible = Match(match.how, match.sources, may_be_chance=True)
    return possible


class _Calculations:
    """The families of calculations that could yield one value, the closest operands first."""

    def __init__(self, mention: Mention, context: Context, tables: Tables) -> None:
        self.unit, self.tables = mention.unit, tables
        stated = [
            item for item in context.near if item.mention.kind != "identifier" and item.mention.readings
        ]
        stated.sort(key=lambda item: abs(item.mention.start - mention.start))
        nearest = sorted(stated[:_STATED], key=lambda item: item.mention.start)
        self.near = [item.figure for item in nearest]
        self.just_before = [item.figure for item in nearest if item.mention.start < mention.start][-_FEW:]
        earlier = [
            item.figure
            for item in context.recent
            if item.mention.kind != "identifier" and item.mention.readings
        ]
        asked = {request.record.step for request in context.requests}
        told = [figure for figure in tables.measures[-_MEASURES:] if figure.field.record.step in asked]
        self.stated = _distinct([*earlier[-2 * _STATED :], *told[-_ROW:], *self.near])

    def families(self) -> list[Callable[[], Iterable[Outcome]]]:
        near, stated = self.alike(self.near), self.alike(self.stated)
        rows, columns, series = map(_latest, (self.tables.rows, self.tables.columns, self.tables.series))
        short_rows = [row.figures for row in rows if 2 <= len(row.figures) <= _ROW]
        return [
            lambda: _runs(self.alike(self.just_before)),
            lambda: _pairs(near),
            lambda: self.totals([*columns, *rows, *series]),
            lambda: _runs(near),
            lambda: self.products(self.near),
            lambda: (o for row in short_rows for o in _pairs(self.alike(row))),
            lambda: (o for row in short_rows for o in self.products(row)),
            lambda: self.weighted_totals(columns),
            lambda: _pairs(stated),
            lambda: self.products(self.stated),
            lambda: self.products([*self.just_before, *self.tables.measures[-_ROW:]]),
            lambda: self.multiples(stated),
            lambda: _subsets(near),
            lambda: (o for column in columns for o in _runs(self.alike(column.figures[-_STATED:]))),
            lambda: (o for group in [*columns, *series] for o in self.within(group)),
            lambda: (o for row in short_rows for o in _subsets(self.alike(row))),
            lambda: _against(near, self.alike(self.tables.measures[-_MEASURES:])),
            lambda: _subsets(stated),
            lambda: _balances(stated[-_STATED:]),
            lambda: self.multiples_of(_pairs(stated[-_STATED:])),
            lambda: _against(stated[-_STATED:], self.alike(self.tables.measures[-_MEASURES:])),
            lambda: self.products(self.tables.measures) if len(self.tables.measures) <= _STATED else (),
            lambda: _pairs(self.alike(self.tables.measures)) if len(self.tables.measures) <= _STATED else (),
        ]

    def alike(self, figures: Iterable[Figure]) -> list[Figure]:
        """The figures that could be added up to the value, in its unit."""
        unit, found = self.unit, []
        for figure in figures:
            if unit is None or figure.unit == unit:
                found.append(figure)
            elif figure.unit is None:
                # A bare figure may be anything, unless it is a small count or a word of some text.
                is_field = not isinstance(figure.field.value, str) and figure.value > SMALL_COUNT
                found += [figure] if is_field or (figure.value % 1 and unit.dimension == "money") else []
            elif figure.unit.dimension == unit.dimension:
                value = figure.unit.convert(figure.value, unit) if figure.unit.certain else figure.value
                found.append(Figure(value, unit, figure.field))
        return found

    def totals(self, groups: Iterable[Group]) -> Iterator[Outcome]:
        for group in groups:
            if len(group.figures) > 1 and (first := self.alike(group.figures[:1])):
                total = group.total * first[0].value / group.figures[0].value
                yield total, "sum", group.figures
                yield total / len(group.figures), "mean", group.figures

    def weighted_totals(self, columns: list[Group]) -> Iterator[Outcome]:
        """Price times quantity, over all the lines of an order."""
        short_columns = [column.figures for column in columns[-_ROW:] if 1 < len(column.figures) <= _MEASURES]
        for one, other in permutations(short_columns, 2):
            if (
                len(one) == len(other)
                and one[0].field.record is other[0].field.record
                and (prices := self.alike(one))
            ):
                yield (
                    sum(a.value * b.value for a, b in zip(prices, other, strict=False)),
                    "sum",
                    [*one, *other],
                )

    def within(self, group: Group) -> Iterator[Outcome]:
        if len(group.figures) <= _STATED:
            figures = self.alike(group.figures)
            yield from _pairs(figures)
            yield from _subsets(figures)
            if self.unit == PERCENT:
                yield from self.products(group.figures)
                yield from (
                    (100 * f.value / group.total, "share", [f, *group.figures]) for f in group.figures
                )

    def products(self, figures: Sequence[Figure]) -> Iterator[Outcome]:
        """Products, quotients and percentages, where the units allow them."""
        for one, other in permutations([figure for figure in figures if figure.value], 2):
            a, b, operands = one.value, other.value, (one, other)
            if self.unit == PERCENT:
                if _dimension(one.unit) == _dimension(other.unit):
                    yield 100 * a / b, "share", operands
                    yield 100 * abs(a - b) / b, "change", operands
            elif other.unit == PERCENT or (other.unit is None and b < 1):
                share = b / 100 if other.unit else b
                for base in self.alike([one]):
                    yield from (
                        (base.value * f, "percentage", operands) for f in (share, 1 + share, 1 - share)
                    )
            elif self.unit is None or one.unit is None or _dimension(one.unit) == self.unit.dimension:
                if self.unit is None or other.unit is None or _dimension(other.unit) != self.unit.dimension:
                    base = next(iter(self.alike([one])), one)
                    yield base.value * b, "product", operands
                    yield base.value / b, "quotient", operands
            elif one.unit and other.unit and PERCENT not in (one.unit, other.unit):
                yield a * b, "product", operands
                yield a / b, "quotient", operands

    def multiples(self, figures: Sequence[Figure]) -> Iterator[Outcome]:
        return self.multiples_of((figure.value, "", [figure]) for figure in figures)

    def multiples_of(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """A price for each of a few people or items, whose number is seldom written down."""
        if _dimension(self.unit) == "money":
            yield from (
                (value * n, "product", operands) for value, _, operands in outcomes for n in _MULTIPLES
            )


def _latest(groups: dict[Hashable, Group]) -> list[Group]:
    return list(islice(reversed(groups.values()), _GROUPS))[::-1]


def _dimension(unit: Unit | None) -> str | None:
    return unit.dimension if unit else None


def _distinct(figures: Iterable[Figure]) -> list[Figure]:
    latest: dict[tuple[float, Unit | None], Figure] = {}
    for figure in figures:
        latest.pop((figure.value, figure.unit), None)
        latest[figure.value, figure.unit] = figure
    return list(latest.values())


def _sum_and_difference(pairs: Iterable[tuple[Figure, Figure]]) -> Iterator[Outcome]:
    for pair in pairs:
        yield pair[0].value + pair[1].value, "sum", pair
        yield abs(pair[0].value - pair[1].value), "difference", pair


def _pairs(figures: Sequence[Figure]) -> Iterator[Outcome]:
    return _sum_and_difference(combinations(figures, 2))


def _against(stated: Sequence[Figure], seen: Sequence[Figure]) -> Iterator[Outcome]:
    """A stated figure beside a seen one of the same unit, such as a new price less the old."""
    return _sum_and_difference(product(stated, [figure for figure in _distinct(seen) if figure.unit]))


def _runs(figures: Sequence[Figure]) -> Iterator[Outcome]:
    for first, figure in enumerate(figures):
        total = figure.value
        for last in range(first + 1, len(figures)):
            total += figures[last].value
            yield total, "sum", figures[first : last + 1]


def _subsets(figures: Sequence[Figure]) -> Iterator[Outcome]:
    sums: list[tuple[float, tuple[Figure, ...]]] = [(0.0, ())]
    for figure in figures[-_SUBSETS:]:
        sums += [(total + figure.value, (*operands, figure)) for total, operands in sums]
    return ((total, "sum", operands) for total, operands in sums if len(operands) > 2)


def _balances(figures: Sequence[Figure]) -> Iterator[Outcome]:
    """What is left of two or four figures against one another, such as two new prices less two old ones."""
    sums = [(a.value + b.value, (a, b)) for a, b in combinations(figures, 2)]
    for total, pair in sums:
        yield from ((abs(total - figure.value), "difference", (*pair, figure)) for figure in figures)
    for (total, pair), (other_total, other_pair) in combinations(sums, 2):
        yield abs(total - other_total), "difference", pair + other_pair
