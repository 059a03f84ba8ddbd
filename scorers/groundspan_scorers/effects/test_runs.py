"""Reads how a run of tests ended. `runners.toml` has one row for each runner."""

import re
from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_core.text import clipped
from groundspan_scorers.effects.effect import Effect
from groundspan_scorers.effects.tables import table
from groundspan_scorers.memo import memo
from groundspan_scorers.text.names import name_words
from groundspan_scorers.text.sieves import AnyOf

_COUNT_FIRST = lazy_pattern(r"(?<![\w.:=])(\d{1,7}) (?:tests? (?=fail|pass))?([A-Za-z]+)")
_WORD_FIRST = lazy_pattern(
    r"([A-Za-z]+)(?:[:=]\s*|(?<=[#ℹ] \w{4}) |(?<=[#ℹ] \w{5}) )(\d{1,7})\b(?! (?:pass|fail|skip))"
)
_COLOUR = lazy_pattern(r"\x1b\[[0-9;]*m")
_SELECTS = (
    "-k",
    "-t",
    "-run",
    "-m",
    "-e",
    "-pl",
    "-g",
    "--filter",
    "--grep",
    "--tests",
    "--deselect",
    "--ignore",
    "-Dtest",
    "--lf",
    "--testNamePattern",
)
_ONE_FILE = lazy_pattern(r".*(?:::|\.(?:py|[jt]sx?|rb|php|exs)(?::\d+)?$)")
_TEXT_READ = 20_000


class TestRun(NamedTuple):
    is_green: bool
    quote: str
    """The line that says so."""
    counts: Counter[str]
    """`passed`, `failed`, `skipped`, `deselected` and `total`, as far as the runner gives them."""
    figures: frozenset[int]
    """Every count on its lines, with their sums and what follows from them."""


def read_test_run(output: Any) -> TestRun | None:
    """None when the output shows no runner's end."""
    if isinstance(output, dict):
        counts = Counter(
            {
                kind: value
                for key, value in output.items()
                if type(value) is int and (kind := _kind_of(str(key)))
            }
        )
        if "passed" in counts or "failed" in counts:
            return _run(
                [counts], not counts["failed"], ", ".join(f"{count} {kind}" for kind, count in counts.items())
            )
        return None
    text = _COLOUR.sub("", output[-_TEXT_READ:])
    summary, red, green = map(_signs, ("summary", "red", "green"))
    lines = [_line_of(found) for found in summary.finditer(text)][-200:]
    counted = [(line, _counts(line)) for line in dict.fromkeys(lines)]
    failing = next((line for line, counts in reversed(counted) if counts["failed"]), None)
    if failing is None and (found := red.search(text)):
        failing = text[found.start() :].lstrip().partition("\n")[0]
    passing = (
        counted[-1][0]
        if counted
        else (found := green.search(text)) and text[found.start() :].partition("\n")[0]
    )
    quote = failing or passing
    return (
        _run([counts for _, counts in counted], failing is None, clipped(quote.strip("= \t\r"), 120))
        if quote
        else None
    )


def selects_some(effect: Effect) -> bool:
    """Whether a test command names the tests to run, and so leaves others out."""
    words = effect.words[1:]
    return any(
        word.partition("=")[0] in _SELECTS or _ONE_FILE.match(word) for word in words if "manage" not in word
    )


def _line_of(found: re.Match[str]) -> str:
    """A sign that opens with space may take in the blank lines above its own."""
    text, at = found.string, found.end() - len(found[0].lstrip())
    end = text.find("\n", at)
    return text[text.rfind("\n", 0, at) + 1 : end if end >= 0 else None]


def _run(lines: list[Counter[str]], is_green: bool, quote: str) -> TestRun:
    together = sum(lines, Counter[str]())
    figures: set[int] = set()
    for counts in (*lines, together):
        passed = counts["passed"] or max(counts["total"] - counts["failed"] - counts["skipped"], 0)
        ran = passed + counts["failed"]
        figures |= {*counts.values(), passed, ran, passed + counts["skipped"], ran + counts["skipped"]}
    return TestRun(is_green, quote, together, frozenset(figures - {0}))


def _counts(line: str) -> Counter[str]:
    pairs = [(word, count) for word, count in _WORD_FIRST.findall(line)]
    pairs = (
        pairs
        if len(pairs) > 1 or line[0] in "#ℹ"
        else [(word, count) for count, word in _COUNT_FIRST.findall(line)] + pairs
    )
    counts: Counter[str] = Counter()
    for word, count in pairs:
        if kind := _kind_of(word):
            counts[kind] += int(count)
    return counts


@memo(1024)
def _kind_of(name: str) -> str | None:
    words = name_words(name)
    return next(
        (
            kind
            for kind, listed in table("runners")["counts"].items()
            if not set(listed.split()).isdisjoint(words)
        ),
        None,
    )


@cache
def _signs(part: str) -> AnyOf:
    return AnyOf([sign for row in table("runners")["runners"].values() for sign in row.get(part, ())])
