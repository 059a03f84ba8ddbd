"""Markdown for a pull request comment or a job summary: the outcome first, and the proof folded away."""

from collections.abc import Iterator
from typing import IO

from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.ci.gate import Outcome
from groundspan_exporters.markdown import block, code, table
from groundspan_exporters.proof import spot_line
from groundspan_exporters.terminal.tally import Group, Tally
from groundspan_exporters.text import counted, inert
from groundspan_exporters.titles import problem_title, statement_words
from groundspan_exporters.totals import LOWER_IS_BETTER, Totals

MOST_BYTES = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""

_MARKER = "<!-- groundspan -->"  # lets a job find its earlier comment
_MOST_GROUPS = 15
_TITLES = {
    "pass": "✅ groundspan: passed",
    "fail": "❌ groundspan: failed",
    "trouble": "⚠️ groundspan: incomplete",
}
_HELD = {True: "✅ Held", False: "❌ Not held", None: "⚠️ Undecided"}


class Comment:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._tally = Tally()

    def add(self, trajectory: Trajectory, result: Result) -> None:
        self._tally.add(trajectory, result)

    def finish(self, outcome: Outcome) -> None:
        for most in range(_MOST_GROUPS, -1, -1):
            text = ("\n\n".join(_parts(self._tally, outcome, most)) + "\n").encode()
            if len(text) <= MOST_BYTES:
                break
        self._file.write(text)
        self._file.flush()


def _parts(tally: Tally, outcome: Outcome, most: int) -> Iterator[str]:
    totals = outcome.totals
    yield _MARKER
    yield f"## {_TITLES[outcome.verdict]}"
    yield " · ".join([f"**{counted(totals.runs, 'run')}**", *(words for _, words in totals.outcomes())])
    if checked := statement_words(totals.statements):
        yield f"{checked}."
    if outcome.conditions:
        yield "\n".join(f"- {_HELD[item.held]}: {code(item.detail)}" for item in outcome.conditions)
    groups = tally.worst_groups()
    if shown := groups[:most]:
        yield table(("severity", "problem", "runs", "key"), map(_problem, shown))
    if left_out := len(groups) - len(shown):
        yield f"{'At least ' if tally.ungrouped else ''}{counted(left_out, 'rarer problem')} not shown."
    if shown:
        yield _folded("An example of each, with its proof", *map(_example, shown))
    if reasons := tally.commonest_reasons():
        lines = (f"- {counted(runs, 'run')}: {code(clipped(reason, 400))}" for reason, runs in reasons)
        yield _folded("Why runs are unscored", "\n".join(lines))
    if totals.means:
        yield _folded("Mean scores", _scores(totals))


def _problem(group: Group) -> tuple[str, ...]:
    finding = group.first
    severity = "**error**" if group.severity == "error" else group.severity
    return (
        severity,
        code(problem_title(finding)),
        f"{group.runs:,}{group.milder}",
        code(finding.problem),
    )


def _example(group: Group) -> str:
    example = group.examples[0]
    lines = [example.message, *(f"  {spot_line(at)}" for at in example.spots)]
    return f"{code(group.first.problem)} in run {code(example.run)}\n\n" + block("\n".join(map(inert, lines)))


def _scores(totals: Totals) -> str:
    rows = (
        (
            code(name) + " (lower is better)" * (name in LOWER_IS_BETTER),
            f"{mean:.2f}",
            f"{totals.scored[name]:,}",
        )
        for name, mean in totals.means.items()
    )
    return table(("score", "mean", "runs"), rows)


def _folded(title: str, *parts: str) -> str:
    return "\n\n".join([f"<details><summary>{title}</summary>", *parts, "</details>"])
