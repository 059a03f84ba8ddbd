"""What a run's telemetry doesn't show."""

from groundspan_core.trajectory import Gap, GapKind

LOST = "spans inside the run are missing"

LENGTH_LIMIT = "raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, and any limit of the producer's own"
COUNT_LIMIT = "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT"
ALL_SPANS = "give every file of the export, and check that no sampler or full queue drops spans"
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

    def has(self, kind: GapKind) -> bool:
        return any(each == kind for each, _ in self._gaps)

    def all(self) -> list[Gap]:
        return list(self._gaps.values())
