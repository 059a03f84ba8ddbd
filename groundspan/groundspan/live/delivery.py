"""What happens to finished runs: privacy, then scoring and storing, then sending on."""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from groundspan.live.redaction import redact_span
from groundspan.live.settings import Settings
from groundspan_adapters.recorder import Recording, report_once, safely
from groundspan_adapters.recorder.mirror import Mirror
from groundspan_core.errors import GroundspanError
from groundspan_core.masking import mask_records
from groundspan_core.result import Result
from groundspan_core.span import Span

if TYPE_CHECKING:
    from groundspan.live.earlier_turns import EarlierTurns
    from groundspan_core.trajectory import Trajectory

_MOST_STORES = 8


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


class _Ready(NamedTuple):
    run: FinishedRun
    spans: list[Span]
    can_wait: bool


class Delivery:
    """Each stage fails alone, so that a full disk or a backend that is down costs nothing else."""

    def __init__(self, forward: Callable[[str, list[Span]], None]) -> None:
        self._forward = forward
        self._earlier: dict[Path | None, EarlierTurns] = {}

    def deliver(self, runs: list[FinishedRun], *, is_behind: bool) -> int:
        """Gives how many runs were not kept. If `is_behind`, those that nobody awaits are only stored."""
        batches: dict[object, list[_Ready]] = defaultdict(list)
        lost = 0
        for run in runs:
            to, settings, spans = run.destinations, run.destinations.settings, _spans_of(run)
            if spans is None:
                lost += 1
                continue
            if run.recording.mirror:
                _finish_mirror(run.recording.mirror, spans)
            if to.scores:
                can_wait = is_behind and to.store is not None and not (to.listeners or settings.on_result)
                key = can_wait, to.store, id(settings.contract), id(settings.support), settings.mask_secrets
                batches[key].append(_Ready(run, spans, can_wait))
            elif not (to.endpoint or run.recording.mirror):
                report_once("export", GroundspanError("GROUNDSPAN_MODE=export needs GROUNDSPAN_ENDPOINT"))
                lost += 1
            if to.endpoint:
                _load_exporter(to.endpoint)
                self._forward(to.endpoint, spans)
        for batch in batches.values():
            is_kept = _store_unscored(batch) if batch[0].can_wait else self._score(batch)
            lost += 0 if is_kept else len(batch)
        return lost

    @safely
    def _score(self, batch: list[_Ready]) -> bool:
        from groundspan.live.earlier_turns import EarlierTurns
        from groundspan.live.judging import JudgedStore, review_later
        from groundspan.pipeline import score_records
        from groundspan_scorers.case import Reviewer

        shared = batch[0].run.destinations
        store, settings = shared.store, shared.settings
        judge = settings.support if isinstance(settings.support, Reviewer) else None
        earlier = self._earlier.pop(store, None) or EarlierTurns(store)
        self._earlier = {**dict(list(self._earlier.items())[-_MOST_STORES:]), store: earlier}
        earlier.look_again()
        score_into = partial(
            score_records,
            [span for each in batch for span in each.spans],
            settings.contract,
            support=None if judge else settings.support,
            earlier=lambda conversation: safely(earlier.of)(conversation) or (),
            masks=settings.masks_secrets(),
        )
        try:
            judged = JudgedStore(store) if judge and store else None
            scored, is_kept = score_into(judged or store), True
        except (GroundspanError, OSError) as error:
            report_once(f"storing runs in {store}", error)
            judged, scored, is_kept = None, score_into(None), False
        for trajectory, _ in scored:
            earlier.add(trajectory)
        by_run = {result.run_id: (trajectory, result) for trajectory, result in scored}
        for run, _, _ in batch:
            if found := by_run.get(run.recording.run_id):
                _announce(*found, run.destinations, is_final=judge is None)
                if judge:
                    on_done = partial(_announce_review, *found, run.destinations)
                    review_later(judge, settings.contract, *found, judged, on_done)
        if store and is_kept:
            _merge_files(store)
        return is_kept


def send(endpoint: str, runs: list[list[Span]]) -> int:
    """Gives how many runs were lost."""
    from groundspan_exporters.otlp import send_spans

    try:
        send_spans(endpoint, [span for spans in runs for span in spans])
    except Exception as error:
        report_once("sending spans", error)
        return len(runs)
    return 0


@safely
def _finish_mirror(mirror: Mirror, spans: list[Span]) -> None:
    from groundspan_exporters.span_display import for_display

    mirror.finish(for_display(spans))


@safely
def _load_exporter(endpoint: str) -> None:
    """On the scoring thread, which a fork waits for, so that no child finds a module half imported."""
    from groundspan_exporters.otlp import send_spans

    send_spans(endpoint, [])


@safely
def _spans_of(run: FinishedRun) -> list[Span]:
    settings = run.destinations.settings
    spans = run.recording.collect()
    run.recording.discard()
    for span in spans:
        span.resource = _resource()
    if settings.masks_secrets():
        mask_records(spans)
    if settings.redact:
        for span in spans:
            redact_span(span, settings.redact)
    return spans


@cache
def _resource() -> dict[str, Any]:
    # Not Resource.create(), which needs a thread pool and so fails while the process exits.
    from opentelemetry.sdk.resources import OTELResourceDetector

    return {"service.name": "unknown_service", **OTELResourceDetector().detect().attributes}


@safely
def _store_unscored(batch: list[_Ready]) -> bool:
    from groundspan_core.store import Store

    store = batch[0].run.destinations.store
    assert store is not None
    Store(store, create=True).add_records(span for each in batch for span in each.spans)
    advice = f"runs end too fast, so some are only stored. `groundspan score {store}` scores them"
    report_once("scoring every run", GroundspanError(advice))
    return True


@safely
def _merge_files(store: Path) -> None:
    from groundspan.pipeline.unserved_store import merge_unless_served

    merge_unless_served(store)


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
