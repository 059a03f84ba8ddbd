"""Spans for searches of an agent's or a crew's knowledge, and their way through the gate."""

from collections.abc import Mapping
from typing import Any

from crewai.knowledge.knowledge import Knowledge

from groundspan_adapters.recorder import RetrievalSpan, Visit, current_span, document
from groundspan_adapters.recorder.content import as_text
from groundspan_core.gate import Block, Replace


class _Search(Visit):
    span: RetrievalSpan

    def gave(self, hits: Any) -> Any:
        documents = [
            document(hit["content"], id=hit.get("id"), score=hit.get("score"), metadata=hit.get("metadata"))
            for hit in hits or ()
            if hit and hit.get("content")
        ]
        replacement = self.span.after(documents)
        return _as_hits(replacement.result) if replacement else hits


def begin(_knowledge: Knowledge, arguments: dict[str, Any]) -> _Search | Replace | None:
    parent, query = current_span(), arguments["query"]
    if parent is None:
        return None
    span = RetrievalSpan(parent, "knowledge", query if isinstance(query, str) else "\n".join(query))
    decision = span.before()
    if decision is None:
        return _Search(span)
    return Replace(_as_hits(decision.reason if isinstance(decision, Block) else decision.result))


def _as_hits(result: Any) -> list[dict[str, Any]]:
    items = result if isinstance(result, list) else [result]
    documents = (item if isinstance(item, Mapping) else document(as_text(item)) for item in items)
    return [{"id": "", "metadata": {}, "score": 1.0, **found} for found in documents]
