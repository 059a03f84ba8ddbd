"""The work of `groundspan report`: runs from any input go onto a page, and the page into a file."""

import sys
from contextlib import closing
from pathlib import Path

from groundspan.cli.destinations import check_destination
from groundspan.cli.exits import say
from groundspan.cli.reading import Reading
from groundspan.workflow.files import write_bytes
from groundspan.workflow.sides import judged_below, kept_runs
from groundspan_core.contract import Contract
from groundspan_core.errors import GroundspanError
from groundspan_core.probe import Probe
from groundspan_core.result import Result
from groundspan_core.store import is_store
from groundspan_core.store.probes import read_probe
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.page import PageReport
from groundspan_scorers.case import Support
from groundspan_scorers.rules import Coverage

_NO_PAGES = (".pdf", ".svg", ".png", ".md", ".json", ".jsonl", ".csv", ".xml", ".yaml", ".yml")


class Paging:
    def __init__(self, page: PageReport, paths: list[str]) -> None:
        self.all_read = True
        self._page = page
        self._paths = {name: Path(name).expanduser() for name in paths}
        self._stores = [path for name, path in self._paths.items() if name and is_store(path)]
        self._judged: set[tuple[str | None, str]] = set()

    def add_kept(self) -> list[str]:
        """Add the results that stores and result files hold. Returns the paths that may hold other runs."""
        others = []
        added: set[tuple[object, ...]] = set()
        for name, path in self._paths.items():
            may_hold_results = path in self._stores or (name != "-" and path.is_file())
            runs = kept_runs(path, None, self._complain) if may_hold_results else None
            if not runs:
                others.append(name)
            if not may_hold_results and name not in ("", "-") and path.is_dir():
                runs = judged_below(path)
                self._judged.update((run.result.trace_id, run.result.run_id) for run in runs)
            fresh = [run for run in runs or () if _identity(run.result) not in added]
            added.update(_identity(run.result) for run in fresh)
            for run in fresh:
                self._add(*run)
        return others

    def add_scored(
        self, paths: list[str], contract: Contract | None, contract_path: Path | None, tier: Support | None
    ) -> None:
        reading, coverage = Reading(paths, None, tier), Coverage(contract)
        with reading.progress(), closing(reading.batch.score(contract)) as scored:
            for trajectory, result in scored:
                coverage.add(trajectory)
                if (result.trace_id, result.run_id) not in self._judged:
                    self._add(trajectory, result)
        for warning in coverage.warnings():
            say(f"{contract_path}: {warning}")
        self.all_read &= reading.finish()

    def _add(self, trajectory: Trajectory | None, result: Result) -> None:
        self._page.add(trajectory, result, self._probe_of(result.run_id))

    def _probe_of(self, run_id: str) -> Probe | None:
        try:
            return next(filter(None, (read_probe(store, run_id) for store in self._stores)), None)
        except GroundspanError as error:
            self._complain(error)
            return None

    def _complain(self, error: GroundspanError) -> None:
        self.all_read = False
        say(str(error))


def _identity(result: Result) -> tuple[object, ...]:
    """Tells a run that two paths hold from two chat logs that share an id."""
    return result.trace_id, result.run_id, result.verdict, *(finding.message for finding in result.findings)


def check_page(output: Path, inputs: list[str]) -> None:
    """Refuses a destination before the work is done."""
    if output.suffix.lower() in _NO_PAGES:
        raise GroundspanError(
            f"{output}: a page is HTML, so name a .html file. `score -o` writes data, `show -o` a diagram."
        )
    if str(output) != "-":
        check_destination(output.expanduser(), [name for name in inputs if name])


def write_page(output: Path, page: bytes) -> None:
    path = output.expanduser()
    if str(output) == "-":
        sys.stdout.buffer.write(page)
    elif path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
        path.write_bytes(page)
    else:
        write_bytes(path, page)
