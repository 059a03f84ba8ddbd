"""Lays out the report on a batch."""

from rich.table import Table
from rich.text import Text

from groundspan_exporters.terminal.printer import MARKS, STYLES, Printer
from groundspan_exporters.terminal.tally import Example, Group, Row, Tally
from groundspan_exporters.text import counted
from groundspan_exporters.titles import problem_title, statement_words

MAX_GROUPS_SHOWN = 15

_COLUMNS = ("verdict", "run", "agent", "calls", "score", "findings", "prompt")
_FEW_ROWS = 8
_FEW_RUNS = 5
"""Up to here a report shows several examples of a problem, and beyond it one."""


class Layout(Printer):
    def print_report(self, tally: Tally, *, show_silencers: bool) -> None:
        if not tally.rows:
            self._print(self._text("No runs."))
            return
        self._print_runs(tally)
        groups = tally.worst_groups()
        shown = groups[:MAX_GROUPS_SHOWN]
        for group in shown:
            self._print_group(group, in_full=tally.totals.runs <= _FEW_RUNS)
        if left_out := len(groups) - len(shown):
            more = f"{'At least ' if tally.ungrouped else ''}{counted(left_out, 'rarer problem')} not shown."
            self._print(self._text(f"{more} --format jsonl gives every finding.", "dim"), gap=True)
        self._print_unscored(tally)
        if show_silencers and shown:
            self._print_silencers(shown)
        self._print_scores("scores" if tally.totals.runs == 1 else "mean scores", tally.totals.means)
        self._print_summary(tally)

    def _print_runs(self, tally: Tally) -> None:
        rows, width = tally.rows, self._console.width
        if tally.totals.runs > len(rows):  # Of a large batch, passed runs only fill the table up.
            rows = [row for n, row in enumerate(rows) if row.verdict != "pass" or n < _FEW_ROWS]
        run_width = min(max(3, *(self._text(row.run).cell_len for row in rows)), max(width // 2, 8))
        checks_width = min(max(8, *(self._checks(row).cell_len for row in rows)), 42)
        columns = {"verdict": 10, "run": run_width}
        wanted = {"findings": checks_width} if any(row.checks for row in rows) else {}
        if any(row.overall >= 0 for row in rows):
            wanted["score"] = 5
        if len({row.agent for row in rows}) > 1:
            wanted["agent"] = min(max(5, *(self._text(row.agent).cell_len for row in rows)), 28)
        if any(row.calls for row in rows):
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
                "verdict": self._text(f"{MARKS[row.verdict]} {row.verdict}", f"bold {STYLES[row.verdict]}"),
                "run": self._text(row.run),
                "agent": self._text(row.agent),
                "calls": self._text(str(row.calls)),
                "score": self._text(f"{row.overall:.2f}" if row.overall >= 0 else "-"),
                "findings": self._checks(row),
                "prompt": self._text(row.prompt, "dim"),
            }
            table.add_row(*(cells[name] for name in names))
        self._print(table)
        if left_out := tally.totals.runs - len(rows):
            self._print(self._text(f"… and {counted(left_out, 'more run')}", "dim"))

    def _checks(self, row: Row) -> Text:
        return Text(", ").join(self._text(check, STYLES[severity]) for severity, check in row.checks)

    def _print_group(self, group: Group, *, in_full: bool) -> None:
        finding, style = group.first, STYLES[group.severity]
        runs = counted(group.runs, "run") + group.milder
        heading = [
            self._text(f"{MARKS[group.severity]} {finding.problem}", f"bold {style}"),
            self._text(problem_title(finding), "bold"),
            self._text(f"{group.severity} · {runs}", "dim"),
        ]
        self._print(Text("  ").join(filter(None, heading)), gap=True)
        shown = group.examples if in_full else group.examples[:1]
        for number, example in enumerate(shown):
            self._print_example(example, gap=number > 0)
        if more := group.findings - len(shown):
            others = dict.fromkeys(example.run for example in group.examples if example.run != shown[0].run)
            runs = "" if in_full else ", ".join(list(others)[:2])
            self._print(self._text(f"and {more:,} more{f', as in {runs}' if runs else ''}", "dim"), indent=4)

    def _print_example(self, example: Example, *, gap: bool) -> None:
        self._print(self._text(example.message), indent=2, gap=gap)
        self._print_spots(example.spots, indent=4)
        span = example.span_id and f"span {example.span_id}"
        facts = (f"run {example.run}", span, f"finding {example.finding}", example.marked)
        self._print(self._text(" · ".join(filter(None, facts)), "dim"), indent=4)

    def _print_unscored(self, tally: Tally) -> None:
        for reason, runs in tally.commonest_reasons():
            heading = [self._text("? unscored", "bold yellow"), self._text(counted(runs, "run"), "dim")]
            self._print(Text("  ").join(heading), gap=True)
            self._print(self._text(reason), indent=2)

    def _print_silencers(self, groups: list[Group]) -> None:
        self._print(self._text("To silence a false alarm, add its line to your contract:", "bold"), gap=True)
        lines = dict.fromkeys(line for group in groups for line in group.silencers)
        # Past the console, since a wrapped line can't be pasted.
        self._file.write("ignore:\n" + "".join(f"  {line}\n" for line in lines))

    def _print_summary(self, tally: Tally) -> None:
        parts = [self._text(counted(tally.totals.runs, "run"), "bold")]
        parts += (self._text(words, f"bold {STYLES[verdict]}") for verdict, words in tally.totals.outcomes())
        if tally.warned:
            parts[-1].append(self._text(f" ({tally.warned:,} with warnings)", "yellow"))
        if tally.traced:
            parts.append(self._text(f"{counted(tally.traced, 'value')} traced to evidence", "dim"))
        if tally.ignored:
            parts.append(self._text(f"{counted(tally.ignored, 'finding')} silenced", "dim"))
        if tally.dismissed:
            parts.append(self._text(f"{counted(tally.dismissed, 'false alarm')} marked", "dim"))
        if checked := statement_words(tally.totals.statements):
            self._print(self._text(checked), gap=True)
        self._print(self._text(" · ", "dim").join(parts), gap=not checked)
