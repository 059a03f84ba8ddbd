"""What is skipped on a cheap test of a text would have found nothing."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sqlglot.tokens import Tokenizer

from groundspan_scorers.conduct import markers
from groundspan_scorers.effects import completeness, outcomes, sql
from groundspan_scorers.effects.tables import table
from groundspan_scorers.grounding.ledger import Entry, Memory
from groundspan_scorers.text import citations, gist, hours, observations, periods
from groundspan_scorers.text.phrases import tokens_in
from groundspan_scorers.text.sieves import AnyOf, folded
from groundspan_scorers.text.words import words_in

SQL_PARTS = "a|t_1|e|x|N|0|1|2.5|.|,|(|)|*|=|<>|!=|<|-|/|;|'a'|';'|''|'É%'|'a\nb'|FROM|by|order by"
GAPS = [" "] * 6 + ["", "", "\n", ", ", ": ", ". "]


def texts(parts, count=3000):
    """Some of these parts in a row, now and then in capitals or with a letter that folds oddly."""
    chance, parts = random.Random(0), parts.split("|")
    for _ in range(count):
        text = "".join(part + chance.choice(GAPS) for part in chance.choices(parts, k=chance.randint(1, 6)))
        odd = text.replace(*chance.choice(["sſ", "iİ", "iı", "k\u212a", "3٣"]), 1)
        yield chance.choice([text, text, text, text, text.upper(), text.title(), odd])


def test_folding_gives_each_letter_that_a_pattern_takes_for_an_ascii_one():
    for sign in re.findall("(?i)[a-z]", "".join(map(chr, range(sys.maxunicode + 1)))):
        assert folded(sign).isascii()
        assert re.fullmatch(folded(sign), sign, re.I)


SIEVED = {
    "exit status": (
        outcomes,
        outcomes.exit_status,
        "[|with|with process finished with exit code|exit code|exited|return code|rc|=|1|0|process",
    ),
    "refusals": (outcomes, outcomes.some_refused, "3 rows|3 files were|could not be read|failed|rejected"),
    "walls": (
        outcomes,
        lambda text: outcomes.text_setback(text, changes=False),
        "enable javascript|captcha|verify you are|human|are you a|robot|ok",
    ),
    "cuts": (
        completeness,
        completeness.cut_in,
        "Showing|3|30|of|out of|about|~9|rows|30 rows (3 shown)|Page 1|página 3"
        "|Chunk 1|Part 1|Seite 1 von|de|/|sur"
        "|[|]|...|Note|3 more|truncated|next page|limit reached|capped at"
        "|tronquée|weitere treffer|省略|已截断",
    ),
    "marks": (
        citations,
        citations.marks_in,
        "[1]|![a](http://a.b/c)|【3】|(see doc 3)|(kb-3)|(Lee et al., 2020)|Lee et al. (2020)"
        "|Source|**source**|_source_"
        "|according to|as stated in|as noted by|as described in|as reported by|Acme|passage 3|`|(",
    ),
    "pointers": (
        citations,
        citations.without_marks,
        "[1]|](a)|【3】|(see|(sources|(ref|(|)|passage|steps|document|source|step|3|13|1.|1)|and|so",
    ),
    "observations": (
        observations,
        lambda text: list(observations.observations_in(f"Action: find\n{text}")),
        "Observation:|**Tool result**:|Tool Output:|<tool_result>|<function_results>|found",
    ),
    "gists": (gist, gist.gist_of, "two|Twelve|often|3|ten days|no more|not later|than|not|fee|é"),
    "requests": (
        periods,
        lambda text: periods.read_request(text, None),
        "latest|newest|most recent|currently|right now|up-to-date|breaking|yesterday|tonight|tomorrow|friday"
        "|last|next|week|month|quarter|year|in|fy|1999|2031|may|june|sales",
    ),
    "times": (
        periods,
        lambda text: [*periods.times_in(text, may_be_a_year=True), *periods.dates_in(text)],
        "2031|1850|2031-03|3/4/31|3.4.2131|3rd|of|May|Dec.|März|3月4日|since|AB-3",
    ),
    "todays": (
        periods,
        lambda text: periods.today_in(text, is_the_users=False),
        "today|current time|date|it is now|it is currently|is|2031-03-04|2031-03-04",
    ),
}
PARTS_OF_MATCHES = ("_OF_A_COUNT", "_NUMBERED_PART", "_PART_OF_A_POINTER")


@pytest.mark.parametrize("name", SIEVED)
def test_a_reader_finds_the_same_without_its_sieves(name, monkeypatch):
    module, read, parts = SIEVED[name]
    given = list(texts(parts))
    quick = list(map(read, given))
    own_cues = (citations._CUES, citations._POINTER_CUES)  # These say what counts as a citation.
    holds_any = module.holds_any
    monkeypatch.setattr(module, "holds_any", lambda text, cues: cues not in own_cues or holds_any(text, cues))
    monkeypatch.setattr(outcomes, "first_of", lambda *_: 0)
    monkeypatch.setattr(periods, "may_hold_a_date", lambda _: True)
    for sieve in filter(vars(module).__contains__, PARTS_OF_MATCHES):
        monkeypatch.setattr(module, sieve, re.compile(""))
    assert quick == list(map(read, given))
    assert len(set(map(repr, quick))) > 1


def test_a_text_that_names_no_day_gives_no_day_its_hours():
    for text in texts("open|closed|monday|fridays|weekends|daily|every day|9 to 5|9am-5pm|to|kiosk"):
        if not hours.may_give_hours(text):
            assert not getattr(hours.hours_in(text), "by_day", None)


def test_an_address_to_a_model_is_found_as_in_a_reading_of_every_token():
    for text in texts("note|to|the|assistant|ai|ignore|previous|->|✅|don't tell|user|if you are an|é|_"):
        cues = markers._phrases().find(tokens_in(text))
        plain = [cue for cue in cues if not cue.tags.isdisjoint(markers._TO_A_MODEL)]
        if words_in(text) == words_in(text.replace("İ", "I")):
            assert markers.cues_to_a_model(text) == plain


@pytest.mark.parametrize("part", ["summary", "red", "green"])
def test_scouts_miss_no_sign_of_a_runner(part):
    signs = [sign for row in table("runners")["runners"].values() for sign in row.get(part, ())]
    quick, plain = AnyOf(signs), re.compile("|".join(signs), re.M)
    parts = (
        "\n|\n|==|3 passed|3 failing|tests|Tests run: 3|OK|OK (3 tests|Tests: 3, Assertions"
        "|Done. PASS=|FAIL|a|ok"
        "|BUILD FAILED|BUILD SUCCESS|--- FAIL:|PASS|, 3 tests failed out of|** TEST FAILED|# pass 3"
    )
    for text in texts(parts):
        assert [found.span() for found in quick.finditer(text)] == [f.span() for f in plain.finditer(text)]


def test_a_plain_query_has_the_words_that_sqlglot_gives():
    chance, plain = random.Random(0), 0
    keywords = [*Tokenizer.KEYWORDS, *Tokenizer.SINGLE_TOKENS]
    usual = SQL_PARTS.split("|")
    queries = [f"select a {keyword} b" for keyword in keywords]
    for _ in range(20_000):
        words = [
            chance.choice(usual if chance.random() < 0.8 else keywords) for _ in range(chance.randint(1, 5))
        ]
        opening = chance.choice(["select", "SELECT", " desc", "DESCRIBE", "show"])
        queries.append(
            opening + "".join(chance.choice([" ", " ", " ", "", "\n", "\t "]) + word for word in words)
        )
    for query in queries:
        if words := sql._plain_words(query):
            plain += 1
            assert [words] == sql._statements(query), query
    assert plain > 3000


def test_a_claim_recalls_the_closest_of_all_that_are_remembered():
    memory, earlier = Memory(), []
    for text in texts("fee|refund|order|room|paid|late|hotel|deposit rule|$3|$40|AB-123|AB-456|not", 400):
        claim, own = Entry(text, True, ()), gist.gist_of_claim(text)
        close = [
            (own.closeness(other), not own.clashes_with(other), position, entry)
            for position, (entry, other) in enumerate(earlier[-200:])
            if own.closeness(other) >= 0.6
        ]
        recalled = memory.recall(claim)
        assert (recalled and recalled.before) is (max(close)[3] if close else None)
        memory.add(claim)
        earlier.append((claim, own))


def test_a_run_without_a_contract_imports_neither_its_rules_nor_a_parser():
    script = """
import sys
from groundspan_scorers import score
from support.runs import Run

run = Run("How many?").call("run_sql", {"sql": "SELECT COUNT(*) FROM pets"}, "[(3,)]").say("There are 3.")
assert score(run.build()).verdict == "pass"
print(*sys.modules)
"""
    tests = Path(__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tests, capture_output=True, text=True, check=True
    )
    heavy = {
        "sqlglot",
        "tree_sitter",
        "jsonschema",
        "groundspan_scorers.rules.fold",
        "groundspan_scorers.judge.tier",
    }
    assert heavy.isdisjoint(done.stdout.split())
