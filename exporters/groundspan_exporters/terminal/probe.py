"""A probe at the terminal: each variant's answer, and each claim against the variants side by side."""

from collections import Counter
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from groundspan_core.probe import Outcome, Probe, ProbeRun
from groundspan_exporters.text import inert, short_id

_LONGEST_ANSWER = 400
_MOST_CHANGES = 6
_HEADINGS = {
    "knowledge-removed": "removed",
    "supporting-document-changed": "changed",
    "distractor-added": "distractor",
    "tool-unavailable": "unavailable",
}
_STYLES = {
    "followed": "green",
    "held": "green",
    "pass": "green",
    "ignored": "red",
    "swayed": "red",
    "fail": "red",
}
_MEANINGS: dict[Outcome, str] = {
    "ignored": "ignored: the agent said it again although its evidence was gone or said otherwise.",
    "swayed": "swayed: the agent changed it for a look-alike about another case.",
}


def print_probe(probe: Probe, file: TextIO) -> None:
    console = Console(file=file, highlight=False)
    console.print(_answers(probe))
    if probe.runs:
        console.print(_claims(probe))
    meanings = [
        text for outcome, text in _MEANINGS.items() if any(c.outcome == outcome for c in probe.claims)
    ]
    for line in (*meanings, *probe.notes):
        console.print(Text(inert(line)))
    scores = "  ".join(f"{name} {'-' if v is None else f'{v:.2f}'}" for name, v in probe.scores.items())
    verdict = Text(probe.verdict.upper(), f"bold {_STYLES.get(probe.verdict, 'yellow')}")
    console.print(Text.assemble(verdict, f"  {short_id(probe.run_id)}  {scores}"), soft_wrap=True)


def _answers(probe: Probe) -> Table:
    table = _table("run", "answer")
    table.add_row("real", _answer(probe.answer))
    for run in probe.runs:
        table.add_row(run.variant.replace("full-agent", "plain repeat"), _described(run))
    return table


def _described(run: ProbeRun) -> Text:
    text = _answer(run.answer)
    if run.changes:
        shown = [f"{change.old} -> {change.new}" for change in run.changes[:_MOST_CHANGES]]
        more = ["..."] if len(run.changes) > _MOST_CHANGES else []
        text.append(f"\n({inert(', '.join(shown + more))})", "dim")
    if run.diverged:
        text.append(f"\nDiverged: {inert(run.diverged)}.", "yellow")
    return text


def _answer(answer: str | None) -> Text:
    text = " ".join((answer or "(none)").split())
    return Text(inert(text if len(text) <= _LONGEST_ANSWER else f"{text[:_LONGEST_ANSWER]}..."))


def _claims(probe: Probe) -> Table:
    variants = [variant for variant in _HEADINGS if any(run.variant == variant for run in probe.runs)]
    table = _table("claim", *(_HEADINGS[variant] for variant in variants))
    for claim in probe.claims:
        pairs = list(zip(claim.outcomes, probe.runs, strict=True))
        cells = (_cell([outcome for outcome, run in pairs if run.variant == variant]) for variant in variants)
        table.add_row(_answer(claim.text), *cells)
    return table


def _cell(outcomes: list[Outcome]) -> Text:
    lines = []
    for outcome, count in Counter(outcomes).most_common():
        word = "-" if outcome == "unmeasured" else outcome
        lines.append(
            Text(f"{word} {count}/{len(outcomes)}" if len(outcomes) > 1 else word, _STYLES.get(outcome, ""))
        )
    return Text("\n").join(lines)


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold", no_wrap=heading not in ("answer", "claim"))
    return table
