"""Confirms the source or derivation that a judge gives for a value that the rules could not trace."""

from typing import NamedTuple

from groundspan_core.result import Finding, Place, Result, TracedValue
from groundspan_scorers.judge.figures import figures_in, is_figure, numbers_in
from groundspan_scorers.judge.formulas import calculate
from groundspan_scorers.judge.quotations import find
from groundspan_scorers.judge.reply import Source, UnprovenError
from groundspan_scorers.judge.transcript import Passage, Transcript, apart

_UNTRACED = ("unverified", "unseen")
_SOURCE_KINDS = ("instruction", "user", "document", "result")


class OpenValue(NamedTuple):
    text: str
    at: Place


def sought_by(finding: Finding) -> OpenValue | None:
    """What a finding rests on not having found."""
    text = finding.value or (finding.at and finding.at.quote)
    return OpenValue(text, finding.at) if finding.unfound and finding.at and text else None


def is_untraced(value: TracedValue) -> bool:
    return value.how in _UNTRACED


def open_values(result: Result) -> list[OpenValue]:
    """Those that a finding rests on come first, and then the latest."""
    untraced = [OpenValue(value.value, value.at) for value in reversed(result.values) if is_untraced(value)]
    return list(dict.fromkeys([*filter(None, map(sought_by, result.findings)), *untraced]))


def confirm(source: Source, transcript: Transcript, result: Result) -> list[TracedValue]:
    """The open values that it traces: none if it speaks of no open value. Raises UnprovenError.

    It is the rules' value that must follow from the evidence, and never the judge's copy of it.
    """
    meant = [
        value
        for value in open_values(result)
        if value.at.step == source.step and _is_same(transcript.masked(value.text), source.value)
    ]
    if not meant:
        return []
    passages = list(dict.fromkeys(transcript.locate(each.step, each.quote) for each in source.evidence))
    for passage in passages:
        _require_seen(transcript, passage, source.step)
    places = tuple(place for passage in passages for place in passage.places)
    return [
        TracedValue(value.text, value.at, _how(value, source, passages, transcript), places)
        for value in meant
    ]


def _is_same(ours: str, theirs: str) -> bool:
    """The rules and the judge may differ on whether a currency or a unit belongs to a figure."""
    if is_figure(ours) and is_figure(theirs):
        return not set(numbers_in(ours)).isdisjoint(numbers_in(theirs))
    return bool(find(ours, theirs) and find(theirs, ours))


def _require_seen(transcript: Transcript, passage: Passage, before: int) -> None:
    step, agent = transcript.run.steps[passage.step], transcript.run.steps[before].agent
    if passage.step >= before or step.kind not in _SOURCE_KINDS or step.agent not in (None, agent):
        raise UnprovenError(f"step {passage.step} is nothing that this agent was given before step {before}")


def _how(value: OpenValue, source: Source, passages: list[Passage], transcript: Transcript) -> str:
    text = transcript.masked(value.text)
    own = [passage for passage in passages if not _is_echo(transcript, passage, text)]
    if any(find(text, passage.text, any_case=True) for passage in own):
        return "copied"
    # An argument that the rules doubt is an identifier, and the next or the nearest one is no source for it.
    if not is_figure(text) or transcript.run.steps[value.at.step].kind == "call":
        raise UnprovenError("its evidence does not hold the value")
    figures = figures_in(text)
    if source.formula:
        calculation = calculate(source.formula, [passage.text for passage in apart(own)])
        if not any(figure.is_rounding_of(calculation.value) for figure in figures):
            raise UnprovenError(f"its formula gives {calculation.value:.10g}")
        return "calculated"
    quoted = [number for passage in own for number in numbers_in(passage.text)]
    if not any(figure.is_rounding_of(number) for figure in figures for number in quoted):
        raise UnprovenError("its evidence does not hold the value, and it has no formula")
    return "rounded"


def _is_echo(transcript: Transcript, passage: Passage, text: str) -> bool:
    """Whether it is a result that only repeats what the agent put into the call."""
    steps = transcript.run.steps
    result = steps[passage.step]
    return result.kind == "result" and any(
        step.kind == "call"
        and (step.call, step.earlier) == (result.call, result.earlier)
        and find(text, entry.text)
        for step, entry in zip(steps[: passage.step], transcript.entries, strict=False)
    )
