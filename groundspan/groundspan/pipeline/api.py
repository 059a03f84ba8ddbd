"""Scoring from Python."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from groundspan.pipeline.batch import Batch
from groundspan.pipeline.inputs import Inputs, PathLike
from groundspan.pipeline.joining import Earlier
from groundspan.pipeline.problems import BatchError, OnError
from groundspan.pipeline.support import SupportSource, load_support
from groundspan_core.contract import Contract, ContractSource, load_contract
from groundspan_core.errors import GroundspanError, InputError, StoreError
from groundspan_core.result import Result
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
    on_error: OnError | None = None,
) -> Iterator[Result]:
    """Score the runs in files, folders or stores, as `groundspan score` does.

    Args:
        paths: One path or several. `-` is standard input.
        contract: A contract's path, or its content.
        support: What judges the claims: `rules`, `model` or `judge`, or a `model_tier` or `judge_tier`.
        store: A folder in which to keep the records, trajectories and results.
        on_error: Called for each unreadable part of the input, each run that crashed a scorer, and an
            input with no runs. Without it, these raise a `BatchError` after the last result.

    Raises:
        GroundspanError: At once, when the contract, `support` or `store` can't be used.
    """
    names = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    terms = None if contract is None else load_contract(contract)
    tier = load_support(support)
    return _results(names, terms, tier, None if store is None else Store(store, create=True), on_error)


def _results(
    paths: list[PathLike],
    contract: Contract | None,
    support: Support | None,
    store: Store | None,
    on_error: OnError | None,
) -> Iterator[Result]:
    kept: list[GroundspanError] = []
    count = 0

    def note(error: GroundspanError) -> None:
        nonlocal count
        count += 1
        if on_error is not None:
            on_error(error)
        elif len(kept) < _MOST_KEPT_ERRORS:
            kept.append(error)

    inputs = Inputs(paths, note)
    batch = Batch(inputs, note, store, support)
    coverage = Coverage(contract)
    with closing(batch.score(contract)) as scored:
        for trajectory, result in scored:
            coverage.add(trajectory)
            yield result
    for warning in coverage.warnings():
        logging.getLogger("groundspan").warning("%s", warning)
    if not batch.runs and not count:
        note(InputError(", ".join(inputs.paths) or "the input", "no agent runs were found"))
    if kept:
        raise BatchError(kept, count)


def score_records(
    records: Iterable[Record],
    contract: Contract | None,
    store: Path | None,
    support: Support | None = None,
    earlier: Earlier | None = None,
) -> list[tuple[Trajectory, Result]]:
    """Score a few finished runs, and store them with their records.

    A crash on one run is logged, and costs no other. A store that can't be written raises StoreError.
    """
    opened = None if store is None else Store(store, create=True)
    return list(Batch(records, _log_unless_store_failed, opened, support, earlier).score(contract))


def _log_unless_store_failed(error: GroundspanError) -> None:
    if isinstance(error, StoreError):
        raise error
    logging.getLogger("groundspan").warning("%s", error)
