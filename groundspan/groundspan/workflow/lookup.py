"""Finds one run by what a person knows of it."""

from collections.abc import Iterable
from typing import TypeVar

from groundspan_core.errors import GroundspanError, StoreError
from groundspan_core.probe import is_variant
from groundspan_core.result import Result
from groundspan_core.selection import Selection
from groundspan_core.store import Store
from groundspan_core.store.store import OnError
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.text import counted

LAST = "last"

_T = TypeVar("_T")
_SHORTEST_PREFIX = 4
_MOST_NAMED = 5
_NO_FIT, _PREFIX, _NEWEST, _CASE, _TRACE, _ID = range(6)


def pick(name: str | None, runs: Iterable[tuple[Trajectory | Result, _T]], where: str) -> _T:
    """What goes with the run that has this id, trace id, case or start of an id. None picks the only run.

    A case stands for its newest run, and `last` for the newest of all.
    """
    best: tuple[tuple[int, int], _T] | None = None
    rivals: list[str] = []
    count = 0
    for run, item in runs:
        if not (fit := _fit(name, run)) or (best and fit < best[0][0]):
            continue
        if best is None or fit > best[0][0]:
            rivals, count = [], 0
        count += 1
        rivals = [*rivals, run.run_id][:_MOST_NAMED]
        if best is None or (fit, run.start_ns or 0) >= best[0]:
            best = (fit, run.start_ns or 0), item
    if best is None:
        named = "" if name in (None, LAST) else f" with the id or case {name!r}"
        raise GroundspanError(f"there is no run{named} in {where}")
    if count > 1 and best[0][0] not in (_CASE, _NEWEST):
        lead = f"{where} holds" if name is None else f"{name!r} fits"
        listed = "\n".join(rivals) + "\n..." * (count > len(rivals))
        raise GroundspanError(f"{lead} {counted(count, 'run')}; name one, as in `show RUN PATH`:\n{listed}")
    return best[1]


def stored_run(
    name: str | None, store: Store, on_error: OnError, where: Selection | None = None
) -> tuple[Trajectory, Result] | None:
    """A run as it was judged when stored, under the contract of that time. None if it never was."""
    from groundspan_core.store.files import read_derived
    from groundspan_core.store.folder import table_files
    from groundspan_core.store.tables import TRAJECTORIES

    chosen = (row for row in store.results(on_error) if not where or where.holds(row[0]))
    fitting = [(result, (result, made)) for result, made in chosen if _fit(name, result)]
    if not fitting:
        return None
    result, made = pick(name, fitting, str(store.path))
    # One file at a time: a large store's trajectories don't fit in memory.
    rows = []
    for path in table_files(store.path / TRAJECTORIES.name):
        try:
            rows += [row for row in read_derived(path) if row.provenance.run_key == made.run_key]
        except FileNotFoundError:  # A server merged it meanwhile.
            return stored_run(name, store, on_error, where)
        except StoreError as error:
            on_error(error)
    matching = [row for row in rows if row.provenance.input_digest == made.input_digest]
    return (max(matching, key=lambda row: row.stored_ns).value, result) if matching else None


def _fit(name: str | None, run: Trajectory | Result) -> int:
    """A probe's variant shares its case with the real run, so only its id finds it."""
    is_real = not is_variant(run.labels)
    if name is None:
        return _PREFIX if is_real else _NO_FIT
    fits = {
        _ID: name == run.run_id,
        _TRACE: name == run.trace_id,
        _CASE: is_real and name == run.labels.get("case"),
        _NEWEST: is_real and name == LAST,
        _PREFIX: len(name) >= _SHORTEST_PREFIX and run.run_id.startswith(name),
    }
    return max((fit for fit, holds in fits.items() if holds), default=_NO_FIT)
