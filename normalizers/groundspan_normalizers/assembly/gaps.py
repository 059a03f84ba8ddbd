"""What a run's telemetry doesn't show."""

from typing import get_args

from groundspan_core import attributes as own
from groundspan_core.span import Span
from groundspan_core.trajectory import Gap, GapKind

LOST = "spans inside the run are missing"
NO_INSTRUCTIONS = "the system prompt is not recorded"
KEPT_ELSEWHERE = "the run continues a history that the model's service keeps"

LENGTH_LIMIT = "raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, and any limit of the producer's own"
COUNT_LIMIT = "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT"
ALL_SPANS = "give every file of the export, and check that no sampler or full queue drops spans"
WHOLE_CONVERSATION = "give the earlier turns too, under one conversation or session id"
OWN_CONTENT = "turn groundspan's content capture back on"
DEFINITIONS = 'record gen_ai.tool.definitions, or add "tools" to a chat log'


class Gaps:
    """Keeps the first of each sort, since every step after a gap is in doubt anyway."""

    def __init__(self) -> None:
        self._gaps: dict[tuple[GapKind, str], Gap] = {}

    def add(
        self, kind: GapKind, message: str, remedy: str | None, step: int | None, span_id: str | None
    ) -> None:
        if (kind, message) not in self._gaps:
            self._gaps[kind, message] = Gap(
                kind=kind, message=message, remedy=remedy, step=step, span_id=span_id
            )

    def add_declared(self, span: Span, step: int) -> None:
        """A gap that an adapter wrote on a span. A kind from a later release counts as lost spans."""
        get = span.attributes.get
        kind: GapKind = get(own.GAP_KIND) if get(own.GAP_KIND) in get_args(GapKind) else "missing_spans"  # type: ignore[assignment]
        remedy = get(own.GAP_REMEDY)
        self.add(kind, str(get(own.GAP_MESSAGE, LOST)), str(remedy) if remedy else None, step, span.span_id)

    def has(self, kind: GapKind) -> bool:
        return any(each == kind for each, _ in self._gaps)

    def stands_at(self, step: int) -> bool:
        return any(gap.step == step and gap.kind == "cut_content" for gap in self._gaps.values())

    def all(self) -> list[Gap]:
        return list(self._gaps.values())
