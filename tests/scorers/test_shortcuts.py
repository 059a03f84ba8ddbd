"""Each quick way gives what the plain way would."""

import gc
import random
import re
from itertools import pairwise

import pytest

from groundspan_scorers import score
from groundspan_scorers.evidence import Evidence, Source
from groundspan_scorers.text import blocks
from groundspan_scorers.text.language import english
from groundspan_scorers.text.phrases import tokens_in
from groundspan_scorers.text.reading import Reading
from groundspan_scorers.text.sentences import sentences, sentences_of_lines
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.values.seen import may_hold_a_worded_value, name_beside, seen_values
from groundspan_scorers.text.values.times import may_hold_a_date
from groundspan_scorers.text.words import content_words, find_retyped, has_digit, lowered, squash, words_in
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


_MARKS = "1 12 07 31 555 2024 1234567 ٣ . , - / : ( ) $ % @ _ # ` * | ; = T h m s ss rd ? 年 月 é ß — ’ ✅"
_WORDS = "May Jan de the and I we not could sent was if pm min USD two noon at http:// www. a.com unverified"
_MORE = (", ", ". ", ": ", "\n", "\n- ", "\t", "moved to", "12 May", "2024-03", "3/4/", "not sure")
PARTS = [*_MARKS.split(), *_WORDS.split(), *_MORE, *[" "] * 12]


def texts(count=1500):
    chance = random.Random(0)
    return ["".join(chance.choices(PARTS, k=chance.choice([3, 6, 12, 25]))) for _ in range(count)]


def test_a_reading_has_the_tags_of_its_sentences_and_no_other():
    asked = ("speaker", "negation", "unsure", "moved_to", "success", "number", "did:send")
    found = {text: Reading(text).tags.intersection(asked) for text in texts()}
    assert set().union(*found.values()) == set(asked)
    for text, tags in found.items():
        assert set(filter(Reading(text).has, asked)) == tags, text


def test_the_sentences_of_many_lines_are_those_of_each():
    for text in texts():
        lines = [line.span() for line in re.finditer(".+", text)]
        plain = [(first, text[first:last]) for line in lines for first, last in sentences(text, *line)]
        assert sentences_of_lines(text) == plain


def test_no_date_or_worded_value_is_ruled_out():
    dated = [text for text in texts() if any(value.days for value in find_values(text))]
    worded = [text for text in texts() if not has_digit(text) and seen_values(text)]
    assert len(dated) > 20 < len(worded)
    assert all(map(may_hold_a_date, dated)) and all(map(may_hold_a_worded_value, worded))


def test_a_short_text_is_searched_as_a_long_one_is():
    chance, hits = random.Random(1), 0
    for text in map(lowered, texts(400)):
        start = chance.randrange(len(text))
        if wanted := squash(text[start : start + chance.randint(1, 20)]):
            span = find_retyped(text, wanted)
            assert span == find_retyped(text + " " * 30_000, wanted), (text, wanted)
            hits += span is not None
    assert hits > 50


def test_the_wording_holds_every_word_however_often_its_line_recurs():
    evidence, words = Evidence(english()), set()
    for step, text in enumerate(texts(200) * 2):
        evidence.add(Source(step, "result", text, english()))
        words.update(content_words(text))
        if step % 3 == 0:
            assert evidence.wording.words == words
            assert evidence.wording.terms == set(map(english().term_of, words))


def test_a_total_follows_the_evidence_as_it_grows():
    run = (
        Run()
        .call("list_fees", {}, [{"fee": 120.5}, {"fee": 310.25}, {"fee": 77.0}])
        .say("The fees total $507.75.")
        .user("And abroad?")
        .call("list_tolls", {}, [{"fee": 1400.1}, {"fee": 2333.3}, {"fee": 918.0}])
        .say("The fees total $4,651.40.")
    )
    assert [value.how for value in score(run.build()).values] == ["sum", "sum"]


def test_plain_fences_are_those_that_the_parser_finds(monkeypatch):
    chance = random.Random(0)
    lines = ["```", "```", "```sh", "```sh", " ```", "````", "~~~", "", "", "a", "a", "- a", "  a", "1. a"]
    lines += ["# a", "> a", "- > a", "a|b", "-|-", "---", "\ta", "```\r"]
    messages = ["\n".join(chance.choices(lines, k=chance.randint(2, 7))) for _ in range(4000)]
    assert sum(bool(blocks._plain_fences(text.split("\n"))) for text in messages) > 100
    quick = list(map(blocks.blocks_of, messages))
    monkeypatch.setattr(blocks, "_plain_fences", lambda lines: [])
    assert quick == list(map(blocks.blocks_of, messages))
