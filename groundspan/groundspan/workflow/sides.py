"""The scored runs on one side of a comparison."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from groundspan.pipeline import Batch
from groundspan.pipeline.errors import OnError
from groundspan.pipeline.inputs import Inputs
from groundspan.pipeline.runs import score_run
from groundspan.workflow.result_files import read_result_file
from groundspan_core.contract import Contract
from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.probe import is_variant
from groundspan_core.result import Result, identity_of
from groundspan_core.selection import Selection
from groundspan_core.store import Store, is_store
from groundspan_core.store.marks import read_marks
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.comparing import ScoredRun

_SCORE_FILES = ("observed_scores*.json", "task_results_*.json")


def read_side(name: str, contract: Contract | None, on_error: OnError, where: Selection) -> list[ScoredRun]:
    """Results that were kept stand as they were judged, unless a contract is given. The rest is scored."""
    path = None if name in ("", "-") else Path(name).expanduser()
    runs = path and kept_runs(path, contract, on_error)
    if not runs:
        # An output folder stands for its own runs, not for those of the output folders in it.
        own = (
            sorted([*path.glob("observed_run.json"), *path.glob("observed_run_[0-9]*.json")]) if path else []
        )
        inputs = Inputs(own or [name], on_error)
        runs = [ScoredRun(*scored) for scored in Batch(inputs, on_error, where=where).score(contract)]
    elif contract:
        trajectories = [run.trajectory for run in runs if run.trajectory and run.trajectory.steps]
        if len(trajectories) < len(runs):
            raise InputError(name, "it holds results without their runs, so --contract can't be applied")
        runs = [ScoredRun(run, score_run(run, contract, on_error)) for run in trajectories]
    runs = [run for run in runs if not is_variant(run.result.labels) and where.holds(run.result)]
    if not runs:
        raise GroundspanError(f"{name}: no runs or results were found{' that fit --where' * bool(where)}")
    return runs


def kept_runs(path: Path, contract: Contract | None, on_error: OnError) -> list[ScoredRun] | None:
    """The results in a result file, a store or an output folder, as they were judged."""
    if path.is_file():
        return read_result_file(path)
    if is_store(path):
        return None if contract else _stored(Store(path), on_error)
    return _in_score_files(path.glob)


def judged_below(folder: Path) -> list[ScoredRun]:
    """The runs that `observe` and `task` scored, from their files at any depth. Hidden ones are left out."""

    def find(pattern: str) -> Iterator[Path]:
        found = (file.relative_to(folder) for file in folder.rglob(pattern))
        return (folder / file for file in found if not any(part.startswith(".") for part in file.parts))

    return [run for run in _in_score_files(find) if run.result.trace_id]


def _in_score_files(find: Callable[[str], Iterable[Path]]) -> list[ScoredRun]:
    files = sorted(file for pattern in _SCORE_FILES for file in find(pattern))
    return [run for file in files for run in read_result_file(file) or ()]


def _with_usage(result: Result, run: Trajectory) -> Result:
    """The first release's results lack their run's models, tokens and duration."""
    return result if result.models or result.duration_ms else replace(result, **identity_of(run))


def _stored(store: Store, on_error: OnError) -> list[ScoredRun]:
    results = {origin.run_key: result for result, origin in store.results(on_error)}
    marks = read_marks(store.location)
    return [
        ScoredRun(
            run, marks.apply(_with_usage(results.get(origin.run_key) or score_run(run, None, on_error), run))
        )
        for run, origin in store.trajectories(on_error)
    ]
