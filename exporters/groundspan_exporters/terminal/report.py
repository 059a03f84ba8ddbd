"""The report on a batch of runs."""

from typing import TextIO

from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.terminal.tally import Tally


class TerminalReport:
    """Takes runs one by one, and prints when it has them all. Colour and width follow the terminal."""

    def __init__(self, file: TextIO, *, show_silencers: bool = False) -> None:
        self._file = file
        self._show_silencers = show_silencers
        self._tally = Tally()

    def add(self, trajectory: Trajectory, result: Result) -> None:
        self._tally.add(trajectory, result)

    def finish(self) -> None:
        # Rich is slow to import, and `verdict_line` shares this package.
        from groundspan_exporters.terminal.layout import Layout

        Layout(self._file).print_report(self._tally, show_silencers=self._show_silencers)
