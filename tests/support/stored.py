"""One row for each of a store's tables, with every nested type in use."""

from groundspan_core.result import Finding, Place, Result, TracedValue
from groundspan_core.span import LogRecord, PlainRun, Span, SpanEvent, SpanLink
from groundspan_core.store import Provenance
from groundspan_core.trajectory import Gap, Handoff, ModelCall, Step, ToolCall, ToolDefinition, Trajectory

RECORDS = [
    Span(
        "t",
        "s",
        parent_id="p",
        name="execute_tool get_order",
        start_ns=1,
        end_ns=2,
        attributes={"gen_ai.tool.name": "get_order", "odd": ["\ud83d", 2**70]},
        status=2,
        status_message="late",
        kind=3,
        events=(SpanEvent("exception", 2, {"exception.type": "Timeout"}),),
        links=(SpanLink("u", "v", {"n": 1}),),
        resource={"service.name": "shop"},
        scope="library",
        dropped_attributes=4,
        dropped_events=5,
    ),
    Span("t", "p", attributes={"n": 1.5}, events=(SpanEvent("e"),), links=(SpanLink("u", "v"),)),
    LogRecord("t", "s", 1, "gen_ai.choice", {"text": "Hi"}, {"n": 1}),
    PlainRun("chat", {"id": "chat", "messages": [{"role": "user", "content": "Hi"}]}),
]
TRAJECTORY = Trajectory(
    run_id="r",
    trace_id="t",
    labels={"case": "late"},
    prompt="Where is it?",
    agents=["clerk"],
    tools=[ToolDefinition(name="get_order", parameters={"type": "object"}, agents=("clerk",))],
    tool_calls=[ToolCall(name="get_order", arguments={"id": "A-1"}, result={"total": 2.5}, offered=True)],
    earlier_calls=[ToolCall(name="greet", result="12")],
    steps=[Step(kind="user", text="Where is it?"), Step(kind="call", call=0)],
    model_calls=[ModelCall(model="m", input_tokens=3)],
    handoffs=[Handoff(source=None, target="clerk", step=0)],
    gaps=[Gap(kind="cut_content", message="cut")],
)
RESULT = Result(
    run_id="r",
    trace_id="t",
    verdict="fail",
    scores={"overall_score": 0.5, "silence_score": None},
    findings=[
        Finding(check="invented_argument", severity="error", message="m", at=Place(1), evidence=(Place(0),))
    ],
    undecided=["why"],
    values=[TracedValue("A-1", Place(1, "$.id", 0, 3, "A-1"), "copied", (Place(0),))],
    labels={"case": "late"},
)
PROVENANCE = Provenance(run_key="t/r", input_digest="d", normalizer_version="1", scorer_version="1")


def fill(store):
    store.add_records(RECORDS)
    store.add_trajectories([(TRAJECTORY, PROVENANCE)])
    store.add_results([(RESULT, PROVENANCE)])
    return store
