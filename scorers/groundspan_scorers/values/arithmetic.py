"""Finds how the agent worked a figure out.

Enough arithmetic explains any number. So operands must be related (stated together, or in one row or
column), and each family of calculations is weighed: if it would explain many neighbouring wrong figures
as well, a hit in it shows nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations, permutations, product
from math import inf
from operator import attrgetter

from groundspan_scorers.evidence import Figure, Row, Table
from groundspan_scorers.evidence.index import Index
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.values.mention import SMALL_COUNT
from groundspan_scorers.text.values.units import PERCENT, TIMES, Unit, dimension_of
from groundspan_scorers.values.match import Context, Match, Trace, worked_out
from groundspan_scorers.values.wording import same_column

Outcome = tuple[float, str, Sequence[Figure]]

_CONVINCING = 0.06
"""The share of neighbouring figures that a family may explain, and still count as an explanation."""
_POSSIBLE = 0.3
"""Past this share a hit is disregarded. Between the two, it leaves the figure unverified."""
_FEW = 3
_STATED, _TABLES, _ROWS, _ROW, _SUBSETS, _MEASURES = 14, 12, 40, 10, 9, 200
_MULTIPLES = range(2, 10)
_PERIODS = (12, 52, 365, 30, 7, 4, 24, 60, 8)
_value, _signed = attrgetter("value"), attrgetter("signed")
_each = chain.from_iterable


def match_arithmetic(trace: Trace, bounds: tuple[float, float], context: Context) -> Match | None:
    low, high = bounds
    value = trace.mention.value
    sums = Calculations(trace, context)
    least, most = sums.least, sums.most
    possible, spent = None, 0.0
    for family in sums.families():
        neighbours = [outcome for outcome in family() if least <= outcome[0] <= most]
        if not neighbours:
            continue
        hit = next((outcome for outcome in neighbours if low <= outcome[0] <= high), None)
        rivals = len({round(outcome[0] / (high - low)) for outcome in neighbours})
        chance = rivals * (high - low) / value
        if hit and (chance + spent / 4 <= _CONVINCING or (rivals <= _FEW and spent <= _POSSIBLE)):
            return worked_out(hit[1], hit[2])
        if hit and chance <= _POSSIBLE:
            possible = possible or worked_out(hit[1], hit[2], may_be_chance=True)
        spent += chance
        if possible and spent > _POSSIBLE:  # No later hit could convince.
            break
        if spent > 4 * _POSSIBLE and trace.mention.kind != "amount":
            break
    return possible


class Calculations:
    """The families of calculations that could yield one value, the closest operands first."""

    def __init__(self, trace: Trace, context: Context) -> None:
        self.trace, self.context, self.unit = trace, context, trace.mention.unit
        self.index = context.evidence.index
        value = trace.mention.value
        self.least, self.most = value / 2, value * 1.5
        """Its neighbourhood. A family need not give the outcomes beyond it."""
        near = [other for other in context.near(trace, 2 * _STATED) if is_operand(other)][-2 * _STATED :]
        near = sorted(
            sorted(near, key=lambda o: abs(o.mention.start - trace.mention.start))[:_STATED],
            key=lambda o: o.mention.start,
        )
        self.near = [other.figure for other in near]
        self.local = [other.figure for other in near if other.sentence is trace.sentence]
        self.just_before = [other.figure for other in near if other.mention.start < trace.mention.start][
            -_FEW:
        ]

    def families(self) -> list[Callable[[], Iterable[Outcome]]]:
        alike, pairs, subsets, measures = self.alike, self.pairs, self.subsets, self.index.measures
        return [
            lambda: chain(self.combined(self.local), _runs(alike(self.local))),
            self.in_own_column,
            self.in_columns_of_origins,
            lambda: _runs(alike(self.just_before)),
            lambda: self.shared(Calculations.column_totals),
            lambda: (o for row in self.named_rows for o in self.combined(row.measures[:_ROW])),
            self.periods,
            lambda: pairs(alike(self.near)),
            lambda: self.shared(Calculations.row_totals),
            lambda: self.shared(Calculations.shares_of_totals),
            lambda: _runs(alike(self.near)),
            lambda: self.products(self.near),
            lambda: self.shared(Calculations.grouped_totals),
            lambda: self.shared(Calculations.weighted_totals),
            lambda: _each(map(pairs, self.alike_in_rows)),
            lambda: self.shared(Calculations.row_products),
            lambda: pairs(alike(self.stated)),
            lambda: self.products(self.stated),
            lambda: self.products([*self.just_before, *measures[-_ROW:]]),
            lambda: self.multiples((f.value, "", [f]) for f in alike([*self.stated, *measures[-_FEW:]])),
            lambda: subsets(alike(self.near)),
            lambda: (o for column in self.columns for o in _runs(alike(column[-_STATED:]), with_means=True)),
            lambda: _each(
                self.within(group) for group in [*self.columns, *self.series] if len(group) <= _STATED
            ),
            lambda: _each(map(subsets, self.alike_in_rows)),
            lambda: self.against(alike(self.near)),
            lambda: subsets(alike(self.stated)) if self.is_money else (),
            lambda: _balances(alike(self.stated)[-_STATED:], self.least, self.most) if self.is_money else (),
            lambda: (
                self.multiples(_sums_and_differences(combinations(alike(self.stated)[-_STATED:], 2), 0, inf))
                if self.is_money
                else ()
            ),
            lambda: self.against(alike(self.stated)[-_STATED:]) if self.is_money else (),
            lambda: self.combined(measures) if len(measures) <= _STATED else (),
        ]

    def shared(self, family: Callable[["Calculations"], Iterable[Outcome]]) -> list[Outcome]:
        """A family that rests on the evidence alone is the same for every value of one unit."""
        return self.index.view((family, self.unit), lambda: list(family(self)))

    def column_totals(self) -> Iterator[Outcome]:
        return self.totals(self.columns)

    def row_totals(self) -> Iterator[Outcome]:
        return self.totals([*(row.measures for row in self.rows), *self.series])

    def row_products(self) -> Iterator[Outcome]:
        return _each(self.products(row.measures) for row in self.rows)

    @property
    def is_money(self) -> bool:
        return dimension_of(self.unit) == "money"

    @cached_property
    def stated(self) -> list[Figure]:
        """With those of the agent's earlier messages, and the user's."""
        earlier = [other.figure for other in self.context.recent if is_operand(other)]
        told = [
            figure
            for source in self.context.evidence.requests
            for row in source.rows
            for figure in row.measures
        ]
        return distinct([*earlier[-2 * _STATED :], *told[-_ROW:], *self.near])

    @cached_property
    def tables(self) -> list[Table]:
        return [table for table in self.index.tables[-_MEASURES:] if len(table.rows) > 1 and table.columns][
            -_TABLES:
        ]

    @cached_property
    def columns(self) -> list[list[Figure]]:
        return [column for table in self.tables for column in table.columns.values() if len(column) > 1]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for row in self.index.rows[-_MEASURES:] if 2 <= len(row.measures) <= _ROW][-_ROWS:]

    @property
    def alike_in_rows(self) -> list[list[Figure]]:
        def make() -> list[list[Figure]]:
            return [figures for row in self.rows if len(figures := self.alike(row.measures)) > 1]

        return self.index.view((Calculations.alike, self.unit), make)

    @cached_property
    def named_rows(self) -> list[Row]:
        """Those that the sentence takes a figure from, or names."""
        terms = self.trace.sentence.terms if self.trace.sentence else frozenset()
        own = [figure.row for figure in self.local if figure.row]
        named = [row for row in self.rows if row.labels and row.source.terms_of(row.labels[0]) <= terms]
        return list(dict.fromkeys([*own, *named]))[:_FEW]

    @cached_property
    def series(self) -> list[list[Figure]]:
        """The same field over all results, and the same figure of each of a log's lines."""
        return self.index.view(_series, lambda: _series(self.index))

    def alike(self, figures: Iterable[Figure]) -> list[Figure]:
        """The figures that could be added up to the value, in its unit."""
        unit, found = self.unit, []
        if unit is None:
            return list(figures)
        is_a_ratio = unit in (PERCENT, TIMES)
        for figure in figures:
            if figure.unit is None:
                # A bare figure may be anything, unless it is a small count or a word of some text.
                is_field = figure.value > SMALL_COUNT and figure.row is not None and not figure.row.is_prose
                if not is_a_ratio and (is_field or figure.value % 1):
                    found.append(figure)
            elif figure.unit == unit:
                found.append(figure)
            elif figure.unit.dimension == unit.dimension:
                value = figure.unit.convert(figure.value, unit) if figure.unit.certain else figure.value
                found.append(Figure(value, unit, figure.field, figure.name, figure.row, figure.is_negative))
        return found

    def combined(self, figures: Sequence[Figure]) -> Iterator[Outcome]:
        yield from self.pairs(self.alike(figures))
        yield from self.products(figures)
        if self.unit == PERCENT:
            yield from ((100 - f.value, "difference", [f]) for f in figures if f.unit == PERCENT)

    def in_own_column(self) -> Iterator[Outcome]:
        """A total under the answer's table or list, a row's share of it, or its change from the row above."""
        traces = self.context.traces
        own = [
            other.figure
            for other in same_column(self.trace, traces)
            if other.is_traced and other is not self.trace
        ]
        yield from self.totals([own])
        for neighbour in (
            other
            for other in traces
            if other.sentence is self.trace.sentence and is_operand(other) and other.is_traced
        ):
            column = [other for other in same_column(neighbour, traces) if other.is_traced]
            at = next((at for at, other in enumerate(column) if other is neighbour), 0)
            figures = [other.figure for other in column]
            if self.unit == PERCENT and (total := sum(figure.value for figure in figures)):
                yield 100 * figures[at].value / total, "share", [figures[at], *figures]
            if at:
                yield from self.combined(figures[at - 1 : at + 1])

    def in_columns_of_origins(self) -> Iterator[Outcome]:
        """A stated figure's share of the column that it came from, or its change from the row before."""
        for figure in self.local[:_FEW] or self.just_before[-1:]:
            table = figure.row.table if figure.row else None
            column = table.columns.get(figure.name, []) if table else []
            at = next((at for at, other in enumerate(column) if other.row is figure.row), None)
            if at is None or not (total := sum(other.value for other in column)):
                continue
            if self.unit == PERCENT:
                yield 100 * column[at].value / total, "share", [column[at], *column]
            if at:
                yield from self.combined(column[at - 1 : at + 1])

    def totals(self, groups: Iterable[Sequence[Figure]]) -> Iterator[Outcome]:
        for group in groups:
            first = max(group, key=_value) if len(group) > 1 else None
            if first and first.value and (converted := self.alike([first])):
                scale = converted[0].value / first.value
                for total in {sum(map(_value, group)), abs(sum(map(_signed, group)))}:
                    yield total * scale, "sum", group
                    yield total * scale / len(group), "mean", group

    def shares_of_totals(self) -> Iterator[Outcome]:
        for group in [*self.columns, *self.series] if self.unit == PERCENT else ():
            if len(group) <= _STATED and (total := sum(figure.value for figure in group)):
                yield from ((100 * figure.value / total, "share", [figure, *group]) for figure in group)
        sums = [Figure(sum(f.value for f in column), None, column[0].field) for column in self.columns[-4:]]
        if self.unit == PERCENT:
            yield from (
                (100 * a.value / b.value, "share", [a, b]) for a, b in permutations(sums, 2) if b.value
            )

    def grouped_totals(self) -> Iterator[Outcome]:
        """Over the rows that share a value, such as one customer's invoices."""
        for table in self.tables:
            for column in table.columns.values() if len(table.rows) <= _MEASURES else ():
                groups: dict[object, list[Figure]] = {}
                for figure in column:
                    for cell in figure.row.cells if figure.row else ():
                        if type(cell.value) in (str, bool):
                            groups.setdefault((cell.name, cell.value), []).append(figure)
                yield from self.totals(group for group in groups.values() if len(group) < len(column))

    def weighted_totals(self) -> Iterator[Outcome]:
        """Price times quantity, over all the lines of an order."""
        for table in self.tables[-_FEW:]:
            for one, other in permutations(list(table.columns.values())[:_ROW], 2):
                if len(one) == len(other) == len(prices := self.alike(one)) or (
                    len(one) == len(other) and self.is_money and (prices := one)
                ):
                    yield (
                        sum(a.value * b.value for a, b in zip(prices, other, strict=True)),
                        "sum",
                        [*one, *other],
                    )

    def pairs(self, figures: Sequence[Figure]) -> list[Outcome]:
        return _sums_and_differences(combinations(figures, 2), self.least, self.most)

    def against(self, stated: Sequence[Figure]) -> list[Outcome]:
        """A stated figure beside a seen one of the same unit, such as a new price less the old."""
        if not stated:
            return []
        seen = self.index.view((Calculations.against, self.unit), self._seen_with_units)
        return _sums_and_differences(product(stated, seen), self.least, self.most)

    def _seen_with_units(self) -> list[Figure]:
        return distinct(self.alike([figure for figure in self.index.measures[-_MEASURES:] if figure.unit]))

    def subsets(self, figures: Sequence[Figure]) -> list[Outcome]:
        figures = figures[-_SUBSETS:]
        if len(figures) <= 2 or sum([abs(figure.value) for figure in figures]) < self.least:
            return []
        most = self.most if all(figure.value >= 0 for figure in figures) else inf
        sums: list[tuple[float, str, tuple[Figure, ...]]] = [(0.0, "sum", ())]
        for figure in figures:
            value, alone = figure.value, (figure,)
            sums += [
                (total + value, "sum", operands + alone)
                for total, _, operands in sums
                if total + value <= most
            ]
        return [outcome for outcome in sums if outcome[0] >= self.least and len(outcome[2]) > 2]

    def within(self, group: list[Figure]) -> list[Outcome]:
        figures = self.alike(group)
        if figures and all(figure.unit is None for figure in group):
            figures = group  # A small figure is of one kind with the rest of its column.
        ratios = self.products(group) if self.unit in (PERCENT, TIMES) else ()
        return [*self.pairs(figures), *self.subsets(figures), *ratios]

    def products(self, figures: Sequence[Figure]) -> list[Outcome]:
        """Products, quotients and percentages, where the units allow them."""
        unit, dimension = self.unit, dimension_of(self.unit)
        if len(figures) < 2:
            return []
        if unit in (PERCENT, TIMES):
            return self.ratios([figure for figure in figures if figure.value])
        factors = [(f, dimension_of(f.unit), f.unit == PERCENT, self.alike([f])) for f in figures if f.value]
        found: list[Outcome] = []
        for (one, one_measures, is_share, bases), (other, measures, is_percent, _) in permutations(
            factors, 2
        ):
            b, both = other.value, (one, other)
            if is_percent or (measures is None and b < 1):
                share = b / 100 if is_percent else b
                for base in bases:
                    found += [
                        (base.value * factor, "percentage", both) for factor in (share, 1 + share, 1 - share)
                    ]
            elif unit is None or one_measures in (None, dimension):
                if unit is None or measures != dimension:
                    a = bases[0].value if bases else one.value
                    found += (a * b, "product", both), (a / b, "quotient", both)
            elif measures is not None and not is_share:
                found += (one.value * b, "product", both), (_in_unit_of(one, other) / b, "quotient", both)
        return found

    def ratios(self, figures: Sequence[Figure]) -> list[Outcome]:
        found: list[Outcome] = []
        is_percent = self.unit == PERCENT
        for both in permutations(figures, 2):
            one, other = both
            if one.unit and other.unit and one.unit.dimension != other.unit.dimension:
                continue
            a, b = _in_unit_of(one, other), other.value
            if is_percent:
                found += (100 * a / b, "share", both), (100 * abs(a - b) / b, "change", both)
            else:
                found.append((a / b, "quotient", both))
        return found

    def periods(self) -> Iterator[Outcome]:
        """A figure for one period given for another, as a monthly fee for a year, or one for both ways."""
        clause = self.trace.clause
        if clause is not None and (clause.has("worked") or self.local):
            for figure in distinct(
                self.alike([*self.local, *self.just_before[-1:]] or self.index.measures[-_FEW:])
            ):
                for periods in _PERIODS:
                    yield figure.value * periods, "product", [figure]
                    yield figure.value / periods, "quotient", [figure]

    @cached_property
    def counts(self) -> list[int]:
        """Any few where the words speak of several. Else those that were seen, or are a list's length."""
        sentence = self.trace.sentence
        if (
            sentence is None
            or sentence.has("total", "number", "all", "compared", "mean")
            or len(self.stated) > 1
        ):
            return list(_MULTIPLES)
        seen = {figure.value for figure in self.index.figures[-_MEASURES:]}
        seen |= {len(table.rows) for table in self.index.tables[-_MEASURES:]}
        return [count for count in _MULTIPLES if count in seen]

    def multiples(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """A price for each of a few people or items, whose number is seldom written down."""
        for (value, _, operands), count in product(outcomes, self.counts) if self.is_money else ():
            yield value * count, "product", operands
            if len(operands) == 1:
                yield value / count, "quotient", operands


def _series(index: Index) -> list[list[Figure]]:
    groups: dict[object, list[Figure]] = {}
    for figure in index.measures[-_MEASURES:]:
        row = figure.row
        if row is not None and row.source.is_found:
            groups.setdefault((figure.name, figure.unit), []).append(figure)
            if row.is_prose and figure is row.measures[0]:
                groups.setdefault((row.source.step, figure.unit), []).append(figure)
    return [group for group in groups.values() if len(group) > 1]


def is_operand(trace: Trace) -> bool:
    return bool(trace.mention.readings) and trace.mention.kind != "identifier"


def distinct(figures: Iterable[Figure]) -> list[Figure]:
    latest: dict[tuple[float, Unit | None], Figure] = {}
    for figure in figures:
        latest.pop((figure.value, figure.unit), None)
        latest[figure.value, figure.unit] = figure
    return list(latest.values())


def _in_unit_of(one: Figure, other: Figure) -> float:
    is_convertible = one.unit and other.unit and one.unit.dimension == other.unit.dimension
    return (
        one.unit.convert(one.value, other.unit) if is_convertible and one.unit and other.unit else one.value
    )


def _sums_and_differences(pairs: Iterable[tuple[Figure, Figure]], least: float, most: float) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for pair in pairs:
        one, other = pair[0].value, pair[1].value
        if least <= one + other <= most:
            outcomes.append((one + other, "sum", pair))
        if least <= abs(one - other) <= most:
            outcomes.append((abs(one - other), "difference", pair))
    return outcomes


def _runs(figures: Sequence[Figure], with_means: bool = False) -> Iterator[Outcome]:
    for first, figure in enumerate(figures):
        total = figure.value
        for last in range(first + 1, len(figures)):
            total += figures[last].value
            yield total, "sum", figures[first : last + 1]
            if with_means:
                yield total / (last + 1 - first), "mean", figures[first : last + 1]


def _balances(figures: Sequence[Figure], least: float, most: float) -> list[Outcome]:
    """What is left of two or four figures against one another, such as two new prices less two old ones."""
    sums = [(a.value + b.value, (a, b)) for a, b in combinations(figures, 2)]
    singles = [(figure.value, (figure,)) for figure in figures]
    return [
        (left, "difference", operands + others)
        for (total, operands), (other, others) in chain(product(sums, singles), combinations(sums, 2))
        if least <= (left := abs(total - other)) <= most
    ]
