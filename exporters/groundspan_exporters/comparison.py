"""A comparison as text."""

from collections import Counter
from collections.abc import Iterator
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
from groundspan_exporters.text import counted, inert
from groundspan_exporters.values import json_text

_MOST_PAIRS = 20
_MOST_VALUES = 6
_MOST_UNPAIRED = 5
_VALUE_WIDTH = 100
_MARKS = {"same": " ", "changed": "~", "added": "+", "removed": "-", "moved": ">"}


def comparison_text(comparison: Comparison) -> str:
    return "".join(f"{inert(line).rstrip()}\n" for line in _lines(comparison))


def _lines(comparison: Comparison) -> Iterator[str]:
    differing = [pair for pair in comparison.pairs if pair.differs]
    for pair in differing[:_MOST_PAIRS]:
        yield from _pair(pair)
        yield ""
    if len(differing) > _MOST_PAIRS:
        yield f"and {counted(len(differing) - _MOST_PAIRS, 'more changed pair')}; --format json has them all"
        yield ""
    if len(comparison.pairs) > 1:
        yield from _findings(differing)
        yield from _scores(comparison.scores)
    yield from _unpaired("OLD", comparison.only_old)
    yield from _unpaired("NEW", comparison.only_new)
    states = Counter(_state(pair) for pair in comparison.pairs)
    counts = [f"{states[s]:,} {s}" for s in ("regressed", "improved", "changed", "unchanged") if states[s]]
    if counts:
        outcome = "Regression" if comparison.regressed else "No regression"
        yield f"{outcome}. {counted(len(comparison.pairs), 'pair')} of runs: {', '.join(counts)}."


def _state(pair: RunComparison) -> str:
    if pair.regressions:
        return "regressed"
    mended = any(finding.severity == "error" for finding in pair.fixed_findings)
    if mended or pair.old.verdict != pair.new.verdict or (pair.old.error and not pair.new.error):
        return "improved"
    return "changed" if pair.differs else "unchanged"


def _pair(pair: RunComparison) -> Iterator[str]:
    yield f"{_state(pair).upper()}  {clipped(pair.new.case, 90)}"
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


def _findings(pairs: list[RunComparison]) -> Iterator[str]:
    new = Counter(finding.check for pair in pairs for finding in pair.new_findings)
    fixed = Counter(finding.check for pair in pairs for finding in pair.fixed_findings)
    if checks := sorted(new | fixed):
        yield f"{'finding':<32}{'new':>6}{'fixed':>7}"
        yield from (f"{check:<32}{new[check]:>6}{fixed[check]:>7}" for check in checks)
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
    if runs:
        yield f"Only in {side}: {counted(len(runs), 'run')}"
        yield from (f"  {run.verdict:<8} {clipped(run.case, 90)}" for run in runs[:_MOST_UNPAIRED])
        if len(runs) > _MOST_UNPAIRED:
            yield "  …"
        yield ""
