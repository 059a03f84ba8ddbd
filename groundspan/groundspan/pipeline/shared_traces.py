"""Runs that keep arriving in one trace, as under a batch job's span, are each read and scored once."""

from collections import OrderedDict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from groundspan.pipeline.grouping import Group
from groundspan.pipeline.index import Index
from groundspan.pipeline.index.catalog import IndexedFile
from groundspan_core.attributes import RUN_ID
from groundspan_core.errors import StoreError
from groundspan_core.jsontext import valid_text
from groundspan_core.span import Span
from groundspan_core.store.files import read_records
from groundspan_core.store.tables import LOGS, SPANS
from groundspan_normalizers.assembly.runs import split_runs

_MOST_SPANS = 1_000_000
_ALL_TIME = (0, (1 << 63) - 1)


@dataclass
class Scored:
    """What the stored results of a trace have seen."""

    files: set[IndexedFile] = field(default_factory=set)
    spans: dict[str, int] = field(default_factory=dict)
    """A hash of each, by id."""
    runs: set[str] = field(default_factory=set)
    outside: set[str | None] = field(default_factory=lambda: {None})
    """The ids of spans that lie in no run, such as the runs' parents."""

    parents: set[str | None] = field(default_factory=set)

    def add(self, spans: Sequence[Span]) -> None:
        runs = split_runs(spans) if any(RUN_ID in span.attributes for span in spans) else []
        inside = {span.span_id for run in runs for span in run.spans}
        self.runs.update(run.run_id for run in runs)
        self.outside.update(
            run.spans[0].parent_id for run in runs if run.spans[0].parent_id not in self.spans
        )
        for span in sorted(spans, key=lambda span: span.start_ns):
            if span.span_id not in inside and span.parent_id in self.outside:
                self.outside.add(span.span_id)
        self.parents.update(span.parent_id for span in spans)
        self.spans.update((span.span_id, _hash(span)) for span in spans)


def as_scored(index: Index, group: Group) -> Scored | None:
    """What to `note` of a whole trace that is about to be scored, if several runs share it."""
    spans = [span for span in group.records if isinstance(span, Span)]
    if sum(RUN_ID in span.attributes for span in spans) < 2:
        return None
    scored = Scored(set(index.files(SPANS, [group.id])))
    scored.add(spans)
    return scored


class SharedTraces:
    """Only a short cut: whatever it has forgotten, or can't vouch for, is scored as a whole trace."""

    def __init__(self) -> None:
        self._scored: OrderedDict[str, Scored] = OrderedDict()
        self._in_round: dict[str, Scored] = {}
        self._spans = 0

    def begin_round(self) -> None:
        """A round that failed has stored nothing."""
        self._in_round.clear()

    def note(self, whole_traces: Mapping[str, Scored]) -> None:
        self._in_round.update(whole_traces)

    def new_runs(self, index: Index, trace_id: str) -> list[Span] | None:
        """The spans of the runs that have come since, provided that no other run is changed by them."""
        scored = self._take(trace_id)
        if scored is None or index.files(LOGS, [trace_id]):
            return None
        files = set(index.files(SPANS, [trace_id]))
        try:
            read = [span for file in files - scored.files for span in read_records(file.path, {trace_id})]
        except (StoreError, FileNotFoundError):
            return None
        fresh = [span for span in read if scored.spans.get(span.span_id) != _hash(span)]
        inside = _whole_new_runs(fresh, scored)
        if inside is None or _joins_a_conversation(index, inside):
            return None
        scored.files = files
        scored.add(fresh)
        self._in_round[trace_id] = scored
        return inside

    def end_round(self, outdated: Collection[str]) -> None:
        for trace_id, scored in self._in_round.items():
            self._scored[trace_id] = scored
            self._spans += len(scored.spans)
        self._in_round.clear()
        for trace_id in outdated:
            self._take(trace_id)
        while self._spans > _MOST_SPANS:
            self._take(next(iter(self._scored)))

    def _take(self, trace_id: str) -> Scored | None:
        scored = self._scored.pop(trace_id, None)
        self._spans -= len(scored.spans) if scored else 0
        return scored


def _whole_new_runs(fresh: list[Span], scored: Scored) -> list[Span] | None:
    ids = {span.span_id for span in fresh}
    roots = [span for span in fresh if RUN_ID in span.attributes]
    if not ids.isdisjoint(scored.spans) or any(str(root.attributes[RUN_ID]) in scored.runs for root in roots):
        return None
    for span in fresh:
        is_placed = span.parent_id in ids or span.parent_id in scored.outside
        if not (is_placed or (RUN_ID in span.attributes and span.parent_id not in scored.spans)):
            return None
    if not ids.isdisjoint(scored.parents):  # A span's children came before it.
        return None
    return [span for run in split_runs(fresh) for span in run.spans] if roots else []


def _joins_a_conversation(index: Index, spans: list[Span]) -> bool:
    named = {str(span.attributes.get("gen_ai.conversation.id") or "") for span in spans} - {""}
    return any(index.conversation(valid_text(each), *_ALL_TIME) for each in named)


def _hash(span: Span) -> int:
    """The same in every process, as `hash` is not."""
    return int.from_bytes(blake2b(repr(span).encode(), digest_size=7).digest())
