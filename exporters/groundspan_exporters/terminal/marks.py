"""A store's marks."""

from collections import Counter

from rich.text import Text

from groundspan_core.marks import Mark
from groundspan_exporters.problems import precisions
from groundspan_exporters.terminal.printer import Printer
from groundspan_exporters.text import short_id


class MarksView(Printer):
    def print(self, marks: list[Mark]) -> None:
        for mark in marks:
            target = f"run {short_id(mark.run_id)}, finding {mark.finding}" if mark.run_id else "in every run"
            parts = [
                self._text(
                    mark.kind.replace("_", " "), "bold red" if mark.kind == "confirmed" else "bold blue"
                ),
                self._text(mark.problem, "bold"),
                self._text(target, "dim"),
                self._text(mark.why or ""),
            ]
            self._print(Text("  ").join(filter(None, parts)))
        self._print_precision(precisions(Counter((mark.check, mark.kind) for mark in marks if mark.finding)))
