"""Runs from any input with their results: those that were kept as they stand, and the rest scored now."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from groundspan.cli.exits import say
from groundspan.cli.input_batch import Reading, none_found
from groundspan.workflow.sides import judged_below, kept_runs
from groundspan_core.contract import Contract
from groundspan_core.errors import GroundspanError
from groundspan_core.probe import Probe
from groundspan_core.result import Result
from groundspan_core.selection import Selection
from groundspan_core.store import is_store
from groundspan_core.store.probes import read_probe
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support
from groundspan_scorers.rules import Coverage


class Gathering:
    def __init__(
        self, paths: list[str], where: Selection, take: Callable[[Trajectory | None, Result], None]
    ) -> None:
        self.all_read = True
        self._where = where
        self._take = take
        self._runs = self._unselected = 0
        self._paths = {name: Path(name).expanduser() for name in paths}
        self._stores = [path for name, path in self._paths.items() if name and is_store(path)]
        self._judged: set[tuple[str | None, str]] = set()

    def gather(
        self, contract: Contract | None, contract_path: Path | None, tier: Support | None = None
    ) -> None:
        """With a contract or a tier, every run is scored anew."""
        if unjudged := self._add_kept() if contract is None and tier is None else list(self._paths):
            self._add_scored(unjudged, contract, contract_path, tier)
        if not self._runs:
            self.all_read = False
            say(none_found(self._unselected))

    @property
    def only_store(self) -> str | None:
        """The store that all the runs are from, as it was named."""
        return next(iter(self._paths)) if len(self._paths) == len(self._stores) == 1 else None

    def _add_kept(self) -> list[str]:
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

    def _add_scored(
        self, paths: list[str], contract: Contract | None, contract_path: Path | None, tier: Support | None
    ) -> None:
        reading, coverage = Reading(paths, None, tier, where=self._where), Coverage(contract)
        with reading.progress(), closing(reading.batch.score(contract)) as scored:
            for trajectory, result in scored:
                coverage.add(trajectory)
                if (result.trace_id, result.run_id) not in self._judged:
                    self._add(trajectory, result)
        for warning in coverage.warnings():
            say(f"{contract_path}: {warning}")
        self._unselected += reading.batch.unselected
        self.all_read &= reading.finish(needs_runs=False)

    def _add(self, trajectory: Trajectory | None, result: Result) -> None:
        if self._where.holds(result):
            self._runs += 1
            self._take(trajectory, result)
        else:
            self._unselected += 1

    def probe_of(self, run_id: str) -> Probe | None:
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
