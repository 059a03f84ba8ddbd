"""What happens to finished runs: privacy, then scoring and storing, then sending on."""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundspan.live.privacy import scrub
from groundspan.live.recent import RecentRuns
from groundspan.live.settings import Settings
from groundspan_adapters.recorder import Recording, report_once, safely
from groundspan_core.errors import GroundspanError
from groundspan_core.result import Result
from groundspan_core.span import Span

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory

_recent = RecentRuns()


@dataclass(frozen=True, kw_only=True)
class Destinations:
    """Where one run goes, as decided when it started."""

    settings: Settings
    scores: bool
    store: Path | None
    endpoint: str | None
    listeners: tuple[Callable[["Trajectory", Result], object], ...]


@dataclass(frozen=True)
class FinishedRun:
    recording: Recording
    destinations: Destinations


def deliver(runs: list[FinishedRun]) -> None:
    """Each stage fails alone, so that a full disk or a backend that is down costs nothing else."""
    to_score: dict[tuple[int, int, Path | None], list[tuple[FinishedRun, list[Span]]]] = defaultdict(list)
    to_send: dict[str, list[Span]] = defaultdict(list)
    for run in runs:
        to = run.destinations
        spans = _spans_of(run) or []
        if to.scores:
            to_score[id(to.settings.contract), id(to.settings.support), to.store].append((run, spans))
        elif not to.endpoint:
            report_once("export", GroundspanError("GROUNDSPAN_MODE=export needs GROUNDSPAN_ENDPOINT"))
        if to.endpoint:
            to_send[to.endpoint] += spans
    for batch in to_score.values():
        _score(batch)
    for endpoint, spans in to_send.items():
        _send(endpoint, spans)


@safely
def _spans_of(run: FinishedRun) -> list[Span]:
    settings = run.destinations.settings
    spans = run.recording.collect()
    for span in spans:
        span.resource = _resource()
        scrub(span, redact=settings.redact, mask_secrets=settings.mask_secrets)
    return spans


@cache
def _resource() -> dict[str, Any]:
    # Not Resource.create(), which needs a thread pool and so fails while the process exits.
    from opentelemetry.sdk.resources import OTELResourceDetector

    return {"service.name": "unknown_service", **OTELResourceDetector().detect().attributes}


@safely
def _score(batch: list[tuple[FinishedRun, list[Span]]]) -> None:
    from groundspan.live.judging import JudgedStore, review_later
    from groundspan.pipeline import score_records
    from groundspan_scorers.case import Reviewer

    shared = batch[0][0].destinations
    judge = shared.settings.support if isinstance(shared.settings.support, Reviewer) else None
    records = [span for _, spans in batch for span in spans]
    score_into = partial(
        score_records,
        records,
        shared.settings.contract,
        support=None if judge else shared.settings.support,
        earlier=partial(_recent.of, shared.store),
    )
    try:
        store = JudgedStore(shared.store) if judge and shared.store else None
        scored = score_into(store or shared.store)
    except (GroundspanError, OSError) as error:
        report_once(f"storing runs in {shared.store}", error)
        store, scored = None, score_into(None)
    for trajectory, _ in scored:
        _recent.add(shared.store, trajectory)
    by_run = {result.run_id: (trajectory, result) for trajectory, result in scored}
    for run, _ in batch:
        if found := by_run.get(run.recording.run_id):
            _announce(*found, run.destinations, is_final=judge is None)
            if judge:
                on_done = partial(_announce_review, *found, run.destinations)
                review_later(judge, shared.settings.contract, *found, store, on_done)


def _announce_review(trajectory: "Trajectory", by_rules: Result, to: Destinations, revised: Result) -> None:
    _announce(trajectory, revised, to, is_new=revised != by_rules)


@safely
def _announce(
    trajectory: "Trajectory", result: Result, to: Destinations, *, is_final: bool = True, is_new: bool = True
) -> None:
    """A capture gets the final result. `on_result` gets the rules' at once, and then a judge's revision."""
    for listener in to.listeners if is_final else ():
        listener(trajectory, result)
    if not is_new:
        return
    if to.settings.on_result:
        try:
            to.settings.on_result(result)
        except BaseException as error:  # Even sys.exit() in the callback must leave the worker alive.
            report_once("on_result", error)
    if not to.listeners and sys.stderr is not None and sys.stderr.isatty():
        from groundspan_exporters.terminal import verdict_line

        print(verdict_line(result), file=sys.stderr, flush=True)


@safely
def _send(endpoint: str, spans: list[Span]) -> None:
    from groundspan_exporters.otlp import send_spans

    send_spans(endpoint, spans)
