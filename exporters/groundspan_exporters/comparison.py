"""A comparison as text."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from groundspan_core.comparison import (
    CallChange,
    Comparison,
    RunComparison,
    RunSummary,
    ScoreChange,
    ValueChange,
)
from groundspan_core.text import clipped
from groundspan_exporters.proof import SEVERITY_ORDER
from groundspan_exporters.text import counted, inert
from groundspan_exporters.titles import problem_title
from groundspan_exporters.values import json_text

_MOST_PAIRS = 10
_MOST_VALUES = 6
_MOST_UNPAIRED = 5
_VALUE_WIDTH = 100
_MARKS = {"same": " ", "changed": "~", "added": "+", "removed": "-", "moved": ">"}


def comparison_text(comparison: Comparison) -> str:
    return "".join(f"{inert(line).rstrip()}\n" for line in _lines(comparison))


def _lines(comparison: Comparison) -> Iterator[str]:
    differing = [pair for pair in comparison.pairs if pair.differs]
    # Trials of one case that changed in one way are told once.
    alike: dict[tuple[object, ...], list[RunComparison]] = {}
    for pair in differing:
        changes = (frozenset(f.problem for f in found) for found in (pair.new_findings, pair.fixed_findings))
        alike.setdefault((pair.new.case, pair.state, *changes), []).append(pair)
    # Each state has its own room, so that many regressions don't bury the fixes.
    by_state = groupby(alike.values(), lambda pairs: pairs[0].state)
    shown = [pairs for _, of_state in by_state for pairs in islice(of_state, _MOST_PAIRS)]
    for pairs in shown:
        yield from _pair(pairs[0])
        if len(pairs) > 1:
            yield f"  and {counted(len(pairs) - 1, 'more pair')} of this case, alike"
        yield ""
    if rest := len(differing) - sum(map(len, shown)):
        yield f"and {counted(rest, 'more changed pair')}; --format json has them all"
        yield ""
    if len(comparison.pairs) > 1:
        yield from _findings(differing)
        yield from _scores(comparison.scores)
    yield from _unpaired("OLD", comparison.only_old)
    yield from _unpaired("NEW", comparison.only_new)
    states = Counter(pair.state for pair in comparison.pairs)
    counts = [f"{states[s]:,} {s}" for s in ("regressed", "improved", "changed", "unchanged") if states[s]]
    if counts:
        outcome = "Regression" if comparison.regressed else "No regression"
        yield f"{outcome}. {counted(len(comparison.pairs), 'pair')} of runs: {', '.join(counts)}."


def _pair(pair: RunComparison) -> Iterator[str]:
    yield f"{pair.state.upper()}  {clipped(pair.new.case, 90)}"
    rows = {
        "verdict": [" -> ".join(dict.fromkeys([pair.old.verdict, pair.new.verdict]))],
        "raised": [_from_to(pair.old.error, pair.new.error)] if pair.old.error != pair.new.error else [],
        "new": [f"{f.severity} {f.check}: {clipped(f.message, 300)}" for f in pair.new_findings],
        "fixed": [f"{f.severity} {f.check}: {clipped(f.message, 300)}" for f in pair.fixed_findings],
        "scores": [f"{score.name} {score.old:.2f} -> {score.new:.2f}" for score in pair.scores],
        "calls": list(_calls(pair.calls or [])),
        "answer": list(_values("", pair.answer)),
    }
    for heading, lines in rows.items():
        for position, line in enumerate(lines):
            yield f"  {'' if position else heading:<8} {line}"


def _calls(calls: list[CallChange]) -> Iterator[str]:
    """Each change, with one unchanged call on either side of it."""
    changed = {position for position, call in enumerate(calls) if call.kind != "same"}
    for position, call in enumerate(calls):
        if changed.isdisjoint((position - 1, position, position + 1)):
            continue
        moved = f"  (was call {call.old + 1})" if call.kind == "moved" and call.old is not None else ""
        yield f"{_MARKS[call.kind]} {call.tool} {clipped(json_text(call.arguments), _VALUE_WIDTH)}{moved}"
        yield from _values("    argument ", call.changed_arguments)
        if not call.changed_arguments:  # Another question is bound to get another answer.
            yield from _values("    result ", call.changed_result)


def _values(lead: str, changes: list[ValueChange]) -> Iterator[str]:
    for change in changes[:_MOST_VALUES]:
        if change.kind == "changed":
            shown = _from_to(change.old, change.new)
        else:
            value = change.new if change.kind == "added" else change.old
            shown = f"{change.kind} {clipped(json_text(value), _VALUE_WIDTH)}"
        yield f"{lead}{change.path}: {shown}" if change.path else f"{lead}{shown}"
    if len(changes) > _MOST_VALUES:
        yield f"{lead}and more"


def _from_to(old: Any, new: Any) -> str:
    """Long texts are shown from just before they part."""
    texts = [json_text(old), json_text(new)]
    shared = next((n for n, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    if max(map(len, texts)) > _VALUE_WIDTH and (start := shared - 20) > 0:
        texts = [f"…{text[start:]}" for text in texts]
    return " -> ".join(clipped(text, _VALUE_WIDTH) for text in texts)


def problem_changes(pairs: list[RunComparison]) -> list[dict[str, Any]]:
    """In how many pairs each problem is new, and in how many fixed. Errors first."""
    new = Counter(key for pair in pairs for key in {(f.problem, f.severity) for f in pair.new_findings})
    fixed = Counter(key for pair in pairs for key in {(f.problem, f.severity) for f in pair.fixed_findings})
    titles = {
        f.problem: problem_title(f) for pair in pairs for f in (*pair.new_findings, *pair.fixed_findings)
    }
    keys = sorted(new | fixed, key=lambda key: (SEVERITY_ORDER[key[1]], -new[key], -fixed[key], key))
    return [
        {"problem": key[0], "title": titles[key[0]], "severity": key[1], "new": new[key], "fixed": fixed[key]}
        for key in keys
    ]


def _findings(pairs: list[RunComparison]) -> Iterator[str]:
    if changes := problem_changes(pairs):
        yield f"{'new':>6}{'fixed':>7}  problem"
        for change in changes:
            milder = "" if change["severity"] == "error" else f" ({change['severity']})"
            yield f"{change['new']:>6}{change['fixed']:>7}  {change['title']}{milder}  {change['problem']}"
        yield ""


def _scores(scores: list[ScoreChange]) -> Iterator[str]:
    has_intervals = any(score.interval for score in scores)
    yield f"{'score':<32}{'old':>6}{'new':>7}{'change':>8}{'cases':>7}{'  95% interval' * has_intervals}"
    for score in scores:
        change = score.new - score.old
        line = f"{score.name:<32}{score.old:>6.2f}{score.new:>7.2f}{change:>+8.2f}{score.cases:>7}"
        if score.interval:
            line += f"  {score.interval[0]:+.2f} to {score.interval[1]:+.2f}{'  worse' * score.worse}"
        yield line
    yield ""


def _unpaired(side: str, runs: list[RunSummary]) -> Iterator[str]:
    for reason, count in Counter(run.unpaired for run in runs).most_common():
        yield f"Only in {side}: {counted(count, 'run')}. For each, {reason}."
        alike = Counter((run.verdict, run.case) for run in runs if run.unpaired == reason)
        for verdict, case in sorted(alike, key=lambda kind: kind[0] == "pass")[:_MOST_UNPAIRED]:
            times = f" ({alike[verdict, case]:,} runs)" if alike[verdict, case] > 1 else ""
            yield f"  {verdict:<8} {clipped(case, 90)}{times}"
        if len(alike) > _MOST_UNPAIRED:
            yield "  …"
        yield ""
