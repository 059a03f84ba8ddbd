"""Figures that the agent worked out itself.

Enough arithmetic explains any number. So operands must be related (stated together, or in one record or
column), and each family of calculations is weighed: if it would explain many neighbouring wrong figures
as well, a hit in it proves nothing.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, combinations, islice, permutations, product

from groundspan_scorers.values.index import Figure
from groundspan_scorers.values.match import Context, Match
from groundspan_scorers.values.mention import SMALL_COUNT, Mention
from groundspan_scorers.values.stance import sentence_of
from groundspan_scorers.values.tables import Group, Tables, is_cell
from groundspan_scorers.values.units import DAYS, HOURS, PERCENT, Unit

Outcome = tuple[float, str, Sequence[Figure]]
Range = tuple[float, float]

_CONVINCING = 0.05
"""The share of neighbouring figures that a family may explain, and still count as an explanation."""
_POSSIBLE = 0.15
"""Past this share (twice it, for money) a hit is disregarded. Between the two, it leaves a warning."""
_FEW = 3
_STATED, _GROUPS, _ROW, _SUBSETS, _MEASURES, _SOURCES = 14, 60, 10, 9, 200, 50
_MULTIPLES = range(2, 10)
_PERIODS = (12, 52, 365, 30)
_WORKING_DAY = 8
_PER_PERIOD = re.compile(
    r"(?:\b(?:a|per|each) |/)(?:year|month|week|day)\b|\b(?:annual|yearly|monthly)", re.I
)
_ENDS_CELL = re.compile(r" *(?:[|;\t\r\n)]|,\S|\Z)")
_HOW_MANY = re.compile(r"(?<![\w$€£.,])(\d{1,4}|two|three|four|five|six) (?:of|[a-z]+s|people)\b", re.I)
_SPELT = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_OF_A_WHOLE = re.compile(r"% of\b|\b(?:share|total|account\w* for|ma[kd]es? up)\b", re.I)
_BOTH_WAYS = re.compile(r"round.trip|there and back|both ways", re.I)
_PER_HEAD = re.compile(r"\b(?:per|each|apiece|split|average|pro|je|par|chacun|por|cada)\b", re.I)


def match_arithmetic(
    mention: Mention, bounds: tuple[float, float], context: Context, tables: Tables
) -> Match | None:
    low, high = bounds
    value = mention.readings[0].value
    possible = None
    is_money = mention.kind == "amount"
    rivals: set[int] = set()
    least, most = value / 2, value * 1.5
    for family in _Calculations(mention, context, tables, (least, most)).families():
        neighbours = [outcome for outcome in family() if least <= outcome[0] <= most]
        hit = next((outcome for outcome in neighbours if low <= outcome[0] <= high), None)
        # Agents reckon with money in many ways, and with other figures in few: those share one allowance.
        if is_money:
            rivals.clear()
        if hit or not is_money:
            rivals.update([round(outcome[0] / (high - low)) for outcome in neighbours])
        chance = len(rivals) * (high - low) / value if len(rivals) > _FEW else 0.0
        if chance > _POSSIBLE * (2 if is_money else 1):
            if not is_money:
                break
        elif hit:
            sources = [figure.field for figure in hit[2][:_SOURCES]]
            if chance <= _CONVINCING:
                return Match(hit[1], sources)
            possible = possible or Match(hit[1], sources, may_be_chance=True)
    return possible


class _Calculations:
    """The families of calculations that could yield one value, the closest operands first."""

    def __init__(self, mention: Mention, context: Context, tables: Tables, reach: Range) -> None:
        self.unit, self.tables = mention.unit, tables
        self.wording = sentence_of(mention, context.text)
        self.sentence = self.wording if mention.kind == "amount" else ""
        """For the calculations that apply to money alone."""
        self.reach = reach
        """The large families leave out what falls beyond this, before they list its operands."""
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
        latest = [*stated[-_FEW:], *self.alike(self.tables.measures[-_ROW:])]
        return [
            lambda: _runs(self.alike(self.just_before)),
            lambda: _pairs(near),
            lambda: self.totals([*columns, *rows, *series]),
            lambda: self.shares_of_totals([*columns, *series]) if _OF_A_WHOLE.search(self.wording) else (),
            lambda: self.shares_in_rows(short_rows),
            self.doubles,
            lambda: _runs(near),
            lambda: self.products(self.near),
            lambda: (o for row in short_rows for o in _pairs(self.alike(row))),
            lambda: (o for row in short_rows for o in self.products(row)),
            lambda: self.weighted_totals(columns),
            lambda: _pairs(stated),
            lambda: self.products(self.stated),
            lambda: self.products([*self.just_before, *self.tables.measures[-_ROW:]]),
            lambda: self.multiples(stated),
            lambda: self.shares(latest),
            lambda: self.rates(latest),
            self.working_days,
            self.remainders,
            lambda: self.for_several(self.alike(self.tables.measures[-_STATED:])),
            lambda: _subsets(near),
            lambda: (o for column in columns for o in _runs(self.alike(column.figures[-_STATED:]))),
            lambda: (o for group in [*columns, *series] for o in self.within(group)),
            lambda: (o for row in short_rows for o in _subsets(self.alike(row))),
            lambda: _against(near, self.alike(self.tables.measures[-_MEASURES:])),
            lambda: _subsets(stated),
            lambda: _balances(stated[-_STATED:], self.reach),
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
                is_field = figure.value > SMALL_COUNT and _fills_a_field(figure)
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

    def shares_of_totals(self, groups: Iterable[Group]) -> Iterator[Outcome]:
        for group in groups if self.unit == PERCENT else ():
            if 1 < len(group.figures) <= _STATED:
                yield from (
                    (100 * f.value / group.total, "share", [f, *group.figures]) for f in group.figures
                )

    def shares_in_rows(self, rows: list[list[Figure]]) -> Iterator[Outcome]:
        """A stated amount against a greater one of its record, such as a balance against its limit."""
        amounts = [f for f in self.near if _dimension(f.unit) == "money"] if self.unit == PERCENT else []
        for part, row in product(amounts[:_FEW], rows):
            if any(figure.value == part.value for figure in row):
                yield from (
                    (100 * part.value / f.value, "share", [part, f]) for f in row if f.value > part.value
                )

    def doubles(self) -> Iterator[Outcome]:
        if _BOTH_WAYS.search(self.wording):
            yield from ((2 * f.value, "product", [f]) for f in self.alike(self.tables.measures[-_ROW:]))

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
            if figures and all(figure.unit is None for figure in group.figures):
                figures = group.figures  # A small figure is of one kind with the rest of its column.
            yield from _pairs(figures)
            yield from _subsets(figures)
            if self.unit == PERCENT:
                yield from self.products(group.figures)
                yield from self.shares_of_totals([group])

    def products(self, figures: Sequence[Figure]) -> Iterator[Outcome]:
        """Products, quotients and percentages, where the units allow them."""
        unit, dimension = self.unit, _dimension(self.unit)
        is_share = unit == PERCENT
        factors = [(f, _dimension(f.unit), f.unit == PERCENT, self.alike([f])) for f in figures if f.value]
        for (one, one_measures, one_is_share, bases), (other, measures, other_is_share, _) in permutations(
            factors, 2
        ):
            a, b, operands = one.value, other.value, (one, other)
            if is_share:
                if one_measures == measures:
                    yield 100 * a / b, "share", operands
                    yield 100 * abs(a - b) / b, "change", operands
            elif other_is_share or (measures is None and b < 1):
                share = b / 100 if other_is_share else b
                for base in bases:
                    for factor in (share, 1 + share, 1 - share):
                        yield base.value * factor, "percentage", operands
            elif unit is None or one_measures is None or one_measures == dimension:
                if unit is None or measures != dimension:
                    base = bases[0] if bases else one
                    yield base.value * b, "product", operands
                    yield base.value / b, "quotient", operands
            elif measures is not None and not one_is_share:
                yield a * b, "product", operands
                yield a / b, "quotient", operands

    def multiples(self, figures: Sequence[Figure]) -> Iterator[Outcome]:
        return self.multiples_of((figure.value, "", [figure]) for figure in figures)

    def shares(self, figures: Sequence[Figure]) -> Iterator[Outcome]:
        """A price split evenly among the members of a list."""
        if _PER_HEAD.search(self.sentence):
            counts = [n for n in _MULTIPLES if n in self.tables.counts]
            yield from ((f.value / n, "quotient", [f]) for f in _distinct(figures) for n in counts)

    def rates(self, figures: Sequence[Figure]) -> Iterator[Outcome]:
        """A price for one period given for another, such as a monthly fee for a year."""
        if _PER_PERIOD.search(self.sentence):
            for figure, periods in product(_distinct(figures), _PERIODS):
                yield figure.value * periods, "product", [figure]
                yield figure.value / periods, "quotient", [figure]

    def working_days(self) -> Iterator[Outcome]:
        """Hours of work or leave that were just stated, given again as days."""
        if self.unit == DAYS:
            yield from (
                (f.value / _WORKING_DAY, "quotient", [f]) for f in self.just_before if f.unit == HOURS
            )

    def remainders(self) -> Iterator[Outcome]:
        """What a share that was just stated leaves of the whole."""
        if self.unit == PERCENT:
            yield from ((100 - f.value, "difference", [f]) for f in self.just_before if f.unit == PERCENT)

    def for_several(self, prices: Sequence[Figure]) -> Iterator[Outcome]:
        """A seen price for as many as the sentence supposes, as in "100 shares would cost"."""
        for count in _HOW_MANY.findall(self.sentence)[:_FEW]:
            times = _SPELT.get(count.lower()) or int(count)
            yield from ((price.value * times, "product", [price]) for price in prices)

    def multiples_of(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """A price for each of a few people or items, whose number is seldom written down."""
        if _dimension(self.unit) == "money":
            yield from (
                (value * n, "product", operands) for value, _, operands in outcomes for n in _MULTIPLES
            )


def _fills_a_field(figure: Figure) -> bool:
    field = figure.field
    return not isinstance(field.value, str) or (
        is_cell(field) and _ENDS_CELL.match(field.value, field.end or 0) is not None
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
        one, other = pair[0].value, pair[1].value
        yield one + other, "sum", pair
        yield abs(one - other), "difference", pair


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


def _balances(figures: Sequence[Figure], reach: Range) -> list[Outcome]:
    """What is left of two or four figures against one another, such as two new prices less two old ones."""
    sums = [(a.value + b.value, (a, b)) for a, b in combinations(figures, 2)]
    least, most = reach
    singles = [(figure.value, (figure,)) for figure in figures]
    return [
        (left, "difference", operands + others)
        for (total, operands), (other, others) in chain(product(sums, singles), combinations(sums, 2))
        if least <= (left := abs(total - other)) <= most
    ]
