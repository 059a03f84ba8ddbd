"""Scoring from Python."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from groundspan.pipeline.batch import Batch
from groundspan.pipeline.errors import BatchError, OnError
from groundspan.pipeline.inputs import Inputs, PathLike
from groundspan.pipeline.joining import Earlier
from groundspan.pipeline.support import SupportSource, load_support
from groundspan.pipeline.trimming import nothing, outline
from groundspan_core.contract import Contract, ContractSource, load_contract
from groundspan_core.errors import GroundspanError, InputError, StoreError
from groundspan_core.result import Result
from groundspan_core.selection import Selection
from groundspan_core.span import Record
from groundspan_core.store import Store
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support
from groundspan_scorers.rules import Coverage

_MOST_KEPT_ERRORS = 100


def score(
    paths: PathLike | Iterable[PathLike],
    *,
    contract: ContractSource | None = None,
    support: SupportSource = "rules",
    store: PathLike | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    on_error: OnError | None = None,
    where: Mapping[str, str] | None = None,
    mask_store: bool = False,
) -> Iterator[Result]:
    """Score the runs in files, folders or stores, as `groundspan score` does.

    Args:
        paths: One path or URL, or several. `-` is standard input.
        contract: A contract's path, or its content.
        support: What judges the claims: `rules`, `model` or `judge`, or a `model_tier` or `judge_tier`.
        store: A folder or URL in which to keep the records, trajectories and results. A result that
            it holds already is not made again.
        workers: How many processes to use, or None to fit the input and the machine. As with
            `multiprocessing`, a script that uses several needs an `if __name__ == "__main__":` guard.
        scheduler: The address of a Dask cluster to work on.
        on_error: Called for each unreadable part of the input, each run that crashed a scorer, and an
            input with no runs. Without it, these raise a `BatchError` after the last result.
        where: Keeps the runs with that `version`, `model`, `agent` or label, or between `since` and `until`.
        mask_store: Masks secrets in the records that `store` keeps, as they always are in results.

    Raises:
        GroundspanError: At once, when the contract, `support` or `store` can't be used.
    """
    names = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if isinstance(paths, Mapping) or any(isinstance(name, Mapping) for name in names):
        raise TypeError("score() takes paths. Write the records to a JSON lines file first.")
    terms = None if contract is None else load_contract(contract)
    tier = load_support(support)
    problems = _Problems(on_error)
    inputs = Inputs(names, problems.note)
    opened = None if store is None else Store(store, create=True)
    chosen = Selection.parse(f"{key}={value}" for key, value in (where or {}).items())
    batch = Batch(
        inputs,
        problems.note,
        opened,
        tier,
        workers=workers,
        scheduler=scheduler,
        where=chosen,
        masks_records=mask_store,
    )
    return _results(batch, inputs, terms, problems)


@dataclass
class _Problems:
    on_error: OnError | None
    kept: list[GroundspanError] = field(default_factory=list)
    count: int = 0

    def note(self, error: GroundspanError) -> None:
        self.count += 1
        if self.on_error is not None:
            self.on_error(error)
        elif len(self.kept) < _MOST_KEPT_ERRORS:
            self.kept.append(error)


def _results(
    batch: Batch, inputs: Inputs, contract: Contract | None, problems: _Problems
) -> Iterator[Result]:
    coverage = Coverage(contract)
    with closing(batch.score(contract, nothing if contract is None else outline)) as scored:
        for trajectory, result in scored:
            coverage.add(trajectory)
            yield result
    for warning in coverage.warnings():
        logging.getLogger("groundspan").warning("%s", warning)
    if not batch.runs and not problems.count:
        problems.note(InputError(", ".join(inputs.paths) or "the input", "no agent runs were found"))
    if problems.kept:
        raise BatchError(problems.kept, problems.count)


def score_records(
    records: Iterable[Record],
    contract: Contract | None,
    store: Path | Store | None,
    support: Support | None = None,
    earlier: Earlier | None = None,
    masks: bool | None = None,
) -> list[tuple[Trajectory, Result]]:
    """Score a few finished runs, and store them with their records.

    A crash on one run is logged, and costs no other. A store that can't be written raises StoreError.
    """
    opened = store if store is None or isinstance(store, Store) else Store(store, create=True)
    return list(
        Batch(records, _log_unless_store_failed, opened, support, earlier, masks=masks).score(contract)
    )


def _log_unless_store_failed(error: GroundspanError) -> None:
    if isinstance(error, StoreError):
        raise error
    logging.getLogger("groundspan").warning("%s", error)
