"""Prints the CPU milliseconds that one LangGraph run takes on the agent's thread.

    python benchmarks/overhead.py bare|groundspan|openinference RUNS

The graph calls a scripted model twice and a tool once.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph

WARM_UP_RUNS = 20


@tool
def find_bill(booking: str) -> dict[str, Any]:
    """Find the bill of a booking."""
    return {"booking": booking, "total": 412.5}


def agent() -> Callable[[], Any]:
    call = {"name": "find_bill", "args": {"booking": "BK-100000"}, "id": "c1"}
    model = GenericFakeChatModel(messages=cycle([AIMessage("", tool_calls=[call]), "You owe $412.50."]))
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node(
        "tool", lambda state: {"messages": [find_bill.invoke(state["messages"][-1].tool_calls[0])]}
    )
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", lambda state: "tool" if state["messages"][-1].tool_calls else END)
    graph.add_edge("tool", "model")
    compiled = graph.compile()
    return lambda: compiled.invoke({"messages": [("user", "What do I owe for booking BK-100000?")]})


def milliseconds(run: Callable[[], Any], runs: int) -> float:
    times = []
    for _ in range(WARM_UP_RUNS + runs):
        start = time.thread_time()
        run()
        times.append(time.thread_time() - start)
    return statistics.median(times[WARM_UP_RUNS:]) * 1e3


def with_groundspan(runs: int) -> float:
    import groundspan

    with tempfile.TemporaryDirectory() as store, groundspan.capture() as captured:
        cost = milliseconds(groundspan.observe(store=store)(agent()), runs)
        groundspan.flush()
    assert len(captured.results) == WARM_UP_RUNS + runs
    return cost


def with_openinference(runs: int) -> float:
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

    class Counter(SpanExporter):
        spans = 0

        def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
            self.spans += len(spans)
            return SpanExportResult.SUCCESS

    provider, counter = TracerProvider(), Counter()
    provider.add_span_processor(BatchSpanProcessor(counter))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    cost = milliseconds(agent(), runs)
    provider.shutdown()
    assert counter.spans > runs
    return cost


if __name__ == "__main__":
    ways: dict[str, Callable[[int], float]] = {
        "bare": lambda runs: milliseconds(agent(), runs),
        "groundspan": with_groundspan,
        "openinference": with_openinference,
    }
    print(ways[sys.argv[1]](int(sys.argv[2])))
