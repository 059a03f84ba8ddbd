"""What a context provider adds to an agent's input, as a retrieval.

A provider may also set up tools and middleware, so it always runs. The gate decides afterwards what
the model sees of its text.
"""

import time
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from typing import Any

import agent_framework as af

from groundspan_adapters.recorder import OpenSpan, RetrievalSpan, current_span, document, safely
from groundspan_adapters.recorder.content import as_text
from groundspan_core.gate import Block

_PROVIDING: ContextVar[object] = ContextVar("groundspan.maf.providing", default=None)


async def record_context(
    provide: Callable[..., Awaitable[Any]], provider: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    parent, context = current_span(), kwargs.get("context")
    if (
        parent is None
        or not isinstance(context, af.SessionContext)
        or isinstance(provider, af.HistoryProvider)
        or _PROVIDING.get() is context  # A provider is calling its base class, or one that it wraps.
    ):
        return await provide(*args, **kwargs)
    additions = _Additions(parent, provider, context)
    token = _PROVIDING.set(context)
    try:
        result = await provide(*args, **kwargs)
    finally:
        _PROVIDING.reset(token)
    additions.record()
    return result


class _Additions:
    """The difference that one provider makes to a context."""

    def __init__(self, parent: OpenSpan, provider: af.ContextProvider, context: af.SessionContext) -> None:
        self._parent = parent
        self._provider = provider
        self._context = context
        self._started = time.time_ns()
        self._sources = set(context.context_messages)
        self._instructions = len(context.instructions)
        self._tools = len(context.tools)

    @safely
    def record(self) -> None:
        context = self._context
        sources = [source for source in context.context_messages if source not in self._sources]
        messages = [one for source in sources for one in context.context_messages[source]]
        if len(context.tools) > self._tools:
            # Instructions that come with tools say how to use them, and are no evidence to vary.
            self._instructions = len(context.instructions)
        texts = [*context.instructions[self._instructions :], *(one.text for one in messages)]
        if not any(texts):
            return
        query = "\n".join(one.text for one in context.input_messages if one.role == "user" and one.text)
        span = RetrievalSpan(self._parent, self._provider.source_id, query, at=self._started)
        decision = span.before() or span.after([document(text) for text in texts if text])
        if decision is None:
            return
        shown = [decision.reason] if isinstance(decision, Block) else _texts(decision.result)
        del context.instructions[self._instructions :]
        for source in sources:
            del context.context_messages[source]
        if messages:
            context.extend_messages(self._provider, [af.Message(messages[0].role, [text]) for text in shown])
        else:
            context.extend_instructions(self._provider.source_id, shown)


def _texts(documents: object) -> list[str]:
    items = documents if isinstance(documents, list) else [documents]
    return [as_text(item.get("content", item) if isinstance(item, Mapping) else item) for item in items]
