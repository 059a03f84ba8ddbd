"""Each quick way gives what the plain way would."""

import gc
import random
from itertools import pairwise

import pytest

from groundspan_scorers import score
from groundspan_scorers.evidence import Evidence, Source
from groundspan_scorers.text.language import english
from groundspan_scorers.text.phrases import tokens_in
from groundspan_scorers.text.reading import Reading
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.values.seen import name_beside
from groundspan_scorers.text.words import words_in
from support.runs import Run


def test_words_are_the_tokens_of_any_script():
    chance = random.Random(0)
    parts = ["Ab", "7", " ", "_", ".", "é", "—", "’", "\u00a0", "日", "कि", "ß", "\ud800", "€"]
    for _ in range(2000):
        text = "".join(chance.choices(parts, k=6))
        tokens = tokens_in(text)
        words, spans = tokens.words, zip(tokens.starts, tokens.ends, strict=True)
        assert words_in(text) == words == [text[start:end].lower() for start, end in spans]


def test_terms_are_neighbours_with_at_most_one_between_them():
    chance, evidence, near = random.Random(0), Evidence(english()), set()
    terms = ["oak", "elm", "ash", "fir", "yew", "palm", "teak", "birch"]
    for step in range(6):
        line = chance.sample(terms, 4)
        evidence.add(Source(step, "result", " ".join(line), english()))
        near |= set(map(frozenset, [*pairwise(line), *zip(line, line[2:], strict=False)]))
        for one in terms:
            for other in terms:
                assert evidence.passages.are_neighbours(one, other) == (frozenset((one, other)) in near)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("Failures: 2", "Failures"),
        ('{"unit_price": -4.5}', "unit_price"),
        ("and the net total was 12", "net total"),
        ("84 files", "files"),
    ],
)
def test_the_name_beside_a_value(line, name):
    assert name_beside(line, find_values(line)[0]) == name


@pytest.mark.parametrize(
    ("text", "kind"),
    [("12\tpm", "clock"), ("May 12, then", "date"), ("$ 12, then", "amount"), ("rows: 12, then", "number")],
)
def test_what_stands_beside_a_number_decides_its_kind(text, kind):
    assert [value.kind for value in find_values(text)] == [kind]


def test_reading_a_text_leaves_its_shared_values_as_they_were():
    [value] = find_values("It is 12.")
    assert Reading("Well. It is 12.").values[0].start == 12
    assert find_values("It is 12.")[0].start == value.start == 6


def test_a_sentence_outlives_its_reading():
    [first, _] = Reading("It came. It left.").sentences
    assert [sentence.text for sentence in first.reading.sentences] == ["It came.", "It left."]


def test_tables_and_lines_are_freed_without_the_collector():
    table = "item,price\nlamp,20.5\ndesk,64.0\n\nDelivery took 3 days."
    run = Run().call("get_order", {}, table).say("The total is $84.50.").build()
    score(run)
    gc.collect()
    gc.disable()
    try:
        before = len(gc.get_objects())
        for _ in range(100):
            score(run)
        assert len(gc.get_objects()) - before < 100
    finally:
        gc.enable()
