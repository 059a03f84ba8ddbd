"""Lays the report out. All text passes through `Layout._text`, so none of it is read as markup."""

import os
from typing import TextIO

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from groundspan_exporters.terminal.tally import SEVERITY_ORDER, Example, Group, Row, Tally
from groundspan_exporters.text import counted, inert

MAX_GROUPS_SHOWN = 25

_COLUMNS = ("verdict", "run", "agent", "calls", "score", "findings", "prompt")
_WIDEST = 120
_NARROW = 70
_FEW_RUNS = 5
"""Up to here a report shows several examples of a problem, and beyond it one."""
_STYLES = {
    "fail": "red",
    "error": "red",
    "unscored": "yellow",
    "warning": "yellow",
    "pass": "green",
    "info": "blue",
}
_MARKS = {"fail": "✗", "error": "✗", "unscored": "?", "warning": "!", "pass": "✓", "info": "i"}
_ASCII = str.maketrans({"✗": "x", "✓": "+", "·": "|", "…": "..."})


class Layout:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._console = Console(file=file, markup=False, highlight=False, emoji=False, force_jupyter=False)
        if os.environ.get("NO_COLOR"):
            self._console = Console(file=file, color_system=None, force_jupyter=False)
        # A pipe has no width, and what goes into it must not depend on the window that it runs in.
        has_width = self._console.is_terminal or "COLUMNS" in os.environ
        self._console.width = min(max(self._console.width, 20), _WIDEST) if has_width else _WIDEST

    def print_report(self, tally: Tally, *, show_silencers: bool) -> None:
        if not tally.rows:
            self._print(self._text("No runs."))
            return
        self._print_runs(tally)
        groups = sorted(
            tally.groups.values(),
            key=lambda g: (SEVERITY_ORDER[g.severity], -g.runs, g.first.check, g.first.fingerprint),
        )
        shown = groups[:MAX_GROUPS_SHOWN]
        for group in shown:
            self._print_group(group, in_full=tally.verdicts.total() <= _FEW_RUNS)
        if left_out := len(groups) - len(shown):
            more = f"{'At least ' if tally.ungrouped else ''}{counted(left_out, 'rarer problem')} not shown."
            self._print(self._text(f"{more} --format jsonl gives every finding.", "dim"), gap=True)
        self._print_unscored(tally)
        if show_silencers and shown:
            self._print_silencers(shown)
        self._print_summary(tally)

    def _print_runs(self, tally: Tally) -> None:
        rows, width = tally.rows, self._console.width
        run_width = min(max(3, *(self._text(row.run).cell_len for row in rows)), max(width // 3, 8))
        checks_width = min(max(8, *(self._checks(row).cell_len for row in rows)), 42)
        columns = {"verdict": 10, "run": run_width}
        wanted = {"findings": checks_width} if any(row.checks for row in rows) else {}
        if any(row.overall >= 0 for row in rows):
            wanted["score"] = 5
        if len({row.agent for row in rows}) > 1:
            wanted["agent"] = min(max(5, *(self._text(row.agent).cell_len for row in rows)), 28)
        wanted["calls"] = 5
        for name, needs in wanted.items():  # A narrow terminal keeps the columns that matter most.
            room = width - sum(columns.values()) - 2 * len(columns)
            if room >= min(needs, 16):
                columns[name] = min(needs, room)
        room = width - sum(columns.values()) - 2 * len(columns)
        if room >= 12 and any(row.prompt for row in rows):
            columns["prompt"] = room
        names = [name for name in _COLUMNS if name in columns]
        table = Table(box=None, pad_edge=False, header_style="dim")
        for name in names:
            table.add_column(
                name,
                width=columns[name],
                justify="right" if name in ("calls", "score") else "left",
                no_wrap=name not in ("run", "findings"),
                overflow="fold"
                if name == "run"
                else "crop"
                if self._console.options.ascii_only
                else "ellipsis",
            )
        for row in rows:
            cells = {
                "verdict": self._text(f"{_MARKS[row.verdict]} {row.verdict}", f"bold {_STYLES[row.verdict]}"),
                "run": self._text(row.run),
                "agent": self._text(row.agent),
                "calls": self._text(str(row.calls)),
                "score": self._text(f"{row.overall:.2f}" if row.overall >= 0 else "-"),
                "findings": self._checks(row),
                "prompt": self._text(row.prompt, "dim"),
            }
            table.add_row(*(cells[name] for name in names))
        self._print(table)
        if left_out := tally.verdicts.total() - len(rows):
            self._print(self._text(f"… and {counted(left_out, 'more run')}", "dim"))

    def _checks(self, row: Row) -> Text:
        return Text(", ").join(self._text(check, _STYLES[severity]) for severity, check in row.checks)

    def _print_group(self, group: Group, *, in_full: bool) -> None:
        finding, style = group.first, _STYLES[group.severity]
        subject = ".".join(filter(None, [finding.tool, finding.argument]))
        heading = [
            self._text(f"{_MARKS[group.severity]} {finding.check}", f"bold {style}"),
            *(
                self._text(part, "bold")
                for part in (subject[:100], finding.rule and f'"{finding.rule}"')
                if part
            ),
            self._text(f"{group.severity} · {counted(group.runs, 'run')} · {finding.fingerprint}", "dim"),
        ]
        self._print(Text("  ").join(heading), gap=True)
        shown = group.examples if in_full else group.examples[:1]
        for number, example in enumerate(shown):
            self._print_example(example, gap=number > 0)
        if more := group.findings - len(shown):
            runs = ", ".join(dict.fromkeys(example.run for example in group.examples[len(shown) :]))
            self._print(self._text(f"and {more:,} more{f', as in {runs}' if runs else ''}", "dim"), indent=4)

    def _print_example(self, example: Example, *, gap: bool) -> None:
        self._print(self._text(example.message), indent=2, gap=gap)
        steps = Table.grid(padding=(0, 2))
        is_narrow = self._console.width < _NARROW
        for _ in range(2 if is_narrow else 3):
            steps.add_column(overflow="fold")
        steps.columns[0].no_wrap = True
        for spot in example.spots:
            label, quote = self._text(spot.label, "cyan"), self._text(spot.quote)
            if spot.mark:
                quote.highlight_words([self._text(spot.mark).plain], "bold underline")
            cells = [Text("  ").join([label, quote])] if is_narrow else [label, quote]
            steps.add_row(self._text(f"step {spot.step}", "dim"), *cells)
        if example.spots:
            self._print(steps, indent=4)
        origin = f"run {example.run}" + (f" · span {example.span_id}" if example.span_id else "")
        self._print(self._text(origin, "dim"), indent=4)

    def _print_unscored(self, tally: Tally) -> None:
        for reason, runs in sorted(tally.reasons.items(), key=lambda item: (-item[1], item[0])):
            heading = [self._text("? unscored", "bold yellow"), self._text(counted(runs, "run"), "dim")]
            self._print(Text("  ").join(heading), gap=True)
            self._print(self._text(reason), indent=2)

    def _print_silencers(self, groups: list[Group]) -> None:
        self._print(self._text("To silence a false alarm, add its line to your contract:", "bold"), gap=True)
        lines = dict.fromkeys(line for group in groups for line in group.silencers)
        # Past the console, since a wrapped line can't be pasted.
        self._file.write("ignore:\n" + "".join(f"  {line}\n" for line in lines))

    def _print_summary(self, tally: Tally) -> None:
        parts = [self._text(counted(tally.verdicts.total(), "run"), "bold")]
        for verdict, word in (("fail", "failed"), ("unscored", "unscored"), ("pass", "passed")):
            if runs := tally.verdicts[verdict]:
                parts.append(self._text(f"{runs:,} {word}", f"bold {_STYLES[verdict]}"))
        if tally.traced:
            parts.append(self._text(f"{counted(tally.traced, 'value')} traced to evidence", "dim"))
        if tally.ignored:
            parts.append(self._text(f"{counted(tally.ignored, 'finding')} silenced", "dim"))
        self._print(self._text(" · ", "dim").join(parts), gap=True)
        means = [
            f"{name.removesuffix('_score')} {total / tally.score_counts[name]:.2f}"
            for name, total in tally.score_sums.items()
        ]
        if means:
            self._print(self._text(f"Mean scores: {' · '.join(means)}"))

    def _text(self, text: str, style: str = "") -> Text:
        text, encoding = inert(text), self._console.encoding
        if self._console.options.ascii_only:
            text = text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
        return Text.assemble((text, style))

    def _print(self, content: RenderableType, *, indent: int = 0, gap: bool = False) -> None:
        with self._console.capture() as captured:
            self._console.print(Padding(content, (int(gap), 0, 0, indent), expand=False))
        self._file.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))
