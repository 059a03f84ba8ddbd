import pytest

from groundspan_scorers.judge.figures import figures_in, is_figure
from groundspan_scorers.judge.formulas import calculate
from groundspan_scorers.judge.reply import UnprovenError


@pytest.mark.parametrize(
    ("formula", "quotations", "value"),
    [
        ("84 + 61 + 37 = 182", ["84,61,37"], 182),
        ("(1250.5 + 980) / 1000 = 2.23", ["$1,250.50", "980"], 2.2305),
        ("1234.5 - 34.5", ["1.234,50 €", "34,50 €"], 1200),
        ("1400 * 25 / 100", ["1 400 €", "25 %"], 350),
        ("1400 * (1 - 0.25)", ["1400", "25%"], 1050),
        ("(97.4 - 88.1) / 88.1 * 100 = 10.6%", ["88.1 ns", "97.4 ns"], 10.556),
        ("1200000 / 4", ["1.2M"], 300_000),
        ("(5 + 9 + 13) / 3", ["5, 9, 13"], 9),
        ("mean(5, 9, 13) + max(5, 9)", ["5, 9, 13"], 18),
        ("count()", ["taxi", "hotel"], 2),
        ('days("2031-01-05", "2031-02-01")', ["due 2031-01-05T10:00", "2031-02-01"], 27),
    ],
)
def test_a_formula_over_quoted_operands_is_evaluated(formula, quotations, value):
    assert calculate(formula, quotations).value == pytest.approx(value, rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "complaint"),
    [
        ("84 + 71", "operand 71"),
        ("84 + 61 = 155", "gives 145"),
        ("84 * 0 + 155", "operand 0"),
        ("84 + 12", "operand 12"),
        ("84 + 1 + 1 + 1 + 1 + 1", "more than 4"),
        ("84 + 61 / 61 + 61 / 61", "operand 61"),
        ("100 * 12", "works nothing out"),
        ("84 / (61 - 61)", "can't be evaluated"),
        ("84 ** 61 ** 84", "can't be evaluated"),
        ("84 +", "can't be evaluated"),
        ("sum([84, 61])[0]", "may not hold"),
        ("open('x')", "may not hold"),
        ('days("2031-01-05", "2031-02-01")', "date 2031-02-01"),
    ],
)
def test_any_other_formula_is_refused(formula, complaint):
    with pytest.raises(UnprovenError, match=complaint):
        calculate(formula, ["84 files", "61 files"])


@pytest.mark.parametrize(
    ("written", "value", "agrees"),
    [
        ("$1.11M", 1_112_400, True),
        ("$1.21M", 1_112_400, False),
        ("37.5%", 0.375, True),
        ("1,2 Mio. €", 1_180_000, True),
        ("2,961万", 29_610_000, True),
        ("about 4,200", 4230, True),
        ("4,300", 4230, False),
        ("$100", 140, False),
        ("$45", 4500, False),
        ("55120", 55121, False),
    ],
)
def test_a_figure_is_a_rounding_to_its_own_precision(written, value, agrees):
    assert any(figure.is_rounding_of(value) for figure in figures_in(written)) is agrees


def test_an_identifier_or_a_date_is_no_figure():
    texts = ["$1,200.50", "USD 12", "14 %", "26 days", "ORD-1234", "4be19c2", "2031-01-05", "v2"]
    assert list(filter(is_figure, texts)) == texts[:4]
