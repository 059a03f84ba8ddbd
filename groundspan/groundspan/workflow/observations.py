"""Writes observed runs to a folder, under GroundEval's file names."""

import logging
from pathlib import Path
from typing import Any

from groundspan.agents import ObservedRun
from groundspan.workflow.files import free_stamp, make_folder, write_bytes, write_text
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.groundeval.observe_report import observe_report
from groundspan_exporters.groundeval.observed_run import observed_run
from groundspan_exporters.groundeval.observed_scores import observed_scores
from groundspan_exporters.values import json_text
from groundspan_scorers.rules import summarize

_NO_FRAMEWORK = "plain"
_log = logging.getLogger("groundspan")


class Observations:
    """The files of one `observe` command."""

    def __init__(
        self, folder: Path, agent_class: str, *, framework: str | None, stamped: bool, runs: int
    ) -> None:
        """Makes the folder at once, so that no run is paid for and then lost."""
        make_folder(folder)
        self.written: list[Path] = []
        self.runs: list[ObservedRun] = []
        self._folder = folder
        self._agent_class = agent_class
        self._framework = framework
        self._stamp = f"_{free_stamp(folder)}" if stamped else ""
        self._digits = 0 if runs == 1 else max(3, len(str(runs)))

    def add(self, run: ObservedRun) -> None:
        """Every file that shows one run is written here, under the same suffix."""
        self.runs.append(run)
        framework = self._framework_of(run)
        suffix = self._stamp + (f"_{len(self.runs):0{self._digits}}" if self._digits else "")
        record = observed_run(run.trajectory, framework, self._agent_class)
        report = observe_report(run.trajectory, run.result, framework, self._agent_class)
        self._write_json(f"observed_run{suffix}.json", record)
        self._write(f"observe_report{suffix}.md", report)
        if framework != _NO_FRAMEWORK:
            self._write_json(f"observed_run_{framework}{suffix}.json", record["framework_extra"])
            self._write(f"observe_report_{framework}{suffix}.md", report)
        self._write_diagram(f"observe_diagram{suffix}.pdf", run.trajectory)

    def add_scores(self, config: Path) -> None:
        meta = {
            "framework": self._framework_of(self.runs[0]),
            "agent_class": self._agent_class,
            "config_path": str(config),
        }
        scored = [(run.trajectory, run.result) for run in self.runs]
        summary = summarize([run.result for run in self.runs])
        self._write_json(f"observed_scores{self._stamp}.json", observed_scores(scored, summary, meta))

    def _framework_of(self, run: ObservedRun) -> str:
        return run.framework or self._framework or _NO_FRAMEWORK

    def _write_diagram(self, name: str, run: Trajectory) -> None:
        from groundspan_exporters.diagram import pdf_diagram

        try:
            diagram = pdf_diagram(run)
        except Exception as error:  # A damaged font on the machine must not cost the runs and the draft.
            _log.warning("groundspan: %s could not be drawn: %r", name, error)
            return
        write_bytes(self._folder / name, diagram.content)
        self.written.append(self._folder / name)
        if diagram.warning:
            _log.warning("groundspan: %s: %s", name, diagram.warning)

    def _write_json(self, name: str, value: Any) -> None:
        self._write(name, json_text(value, indent=2) + "\n")

    def _write(self, name: str, text: str) -> None:
        write_text(self._folder / name, text)
        self.written.append(self._folder / name)
