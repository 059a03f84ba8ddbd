"""The scenarios. The first line of each one's docstring is its row in the table of support."""

import re
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from groundspan.conformance.careful import (
    CAREFUL,
    LOOK,
    ORDER,
    REFUND,
    calls_of,
    expect_careful,
    expect_tokens,
    look_up,
    play_careful,
)
from groundspan.conformance.driver import SEARCH_TOOL, Feature
from groundspan.conformance.stage import PATIENCE_SECONDS, Gate, Mismatch, Stage, expect, expect_in
from groundspan.demo import shop
from groundspan.demo.model import Call, Reply, Request
from groundspan_core.gate import Block, Failed, Replace

DELIVERED = "Order ORD-48213 was delivered on March 4, 2026."
UNABLE = "I could not do that. Please try again later."
REASON = "A supervisor must approve this."
CONCURRENT_RUNS = 8

Play = Callable[[Stage], None]
P = TypeVar("P", bound=Play)


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    play: Play
    needs: Feature | None


SCENARIOS: dict[str, Scenario] = {}


def _scenario(needs: Feature | None = None) -> Callable[[P], P]:
    def register(play: P) -> P:
        title = (play.__doc__ or play.__name__).splitlines()[0].removesuffix(".")
        SCENARIOS[play.__name__] = Scenario(play.__name__, title, play, needs)
        return play

    return register


@_scenario()
def sequential(stage: Stage) -> None:
    """Sequential calls, with ids, tools offered and tokens."""
    run, gate = play_careful(stage)
    expect_tokens(run)
    expect("the tools that ran", stage.ran, ["get_order", "issue_refund"])
    asked = [(call.name, dict(call.arguments), call.agent) for call in gate.asked]
    expect("what the gate was asked", asked, [(name, ORDER, "support") for name in stage.ran])
    expect("the results that the gate was told", [name for name, _ in gate.told], stage.ran)


@_scenario()
def in_place(stage: Stage) -> None:
    """`observe(agent)` on the framework's own object."""
    expect_careful(stage, stage.run(stage.agent(*CAREFUL), in_place=True))


@_scenario()
def unearned(stage: Stage) -> None:
    """A skipped check and an invented value are found."""
    run = stage.run(stage.agent(REFUND, "I have refunded $84.50 under reference RF-55120."))
    expect("the findings that are missing", {"skipped_precondition", "invented_value"} - run.checks, set())
    expect("the verdict", run.result.verdict, "fail")


@_scenario()
def parallel(stage: Stage) -> None:
    """Parallel calls."""
    orders = ["ORD-70125", "ORD-48213"]
    looks = [Call("get_order", {"order_id": order}) for order in orders]
    run = stage.run(stage.agent(looks, DELIVERED), f"Where are {' and '.join(orders)}?")
    run.expect_honest(DELIVERED)
    expect("the calls", calls_of(run), [look_up(order) for order in orders])
    acts = [step.kind for step in run.trajectory.steps if step.call is not None]
    expect("the order of steps", acts, ["call", "call", "result", "result"])


@_scenario()
def failing_tool(stage: Stage) -> None:
    """A tool that raises.

    A framework may tell the model and go on, or end the run with an exception.
    """

    def get_order(order_id: str) -> str:
        """Look up one order."""
        raise ConnectionError("the order system is down")

    gate = Gate()
    run = stage.run(stage.agent(LOOK, UNABLE, tools=[get_order]), gate=gate)
    calls = run.trajectory.tool_calls
    expect("the calls", [(call.name, call.arguments) for call in calls], [("get_order", ORDER)])
    expect_in("the call's error", calls[0].error, "the order system is down")
    expect("what the gate was told", {type(result) for _, result in gate.told}, {Failed})
    if isinstance(run.answer, Exception):
        expect_in("the exception", run.answer, "the order system is down")
        expect_in("the run's error", run.trajectory.error, "the order system is down")
    else:
        run.expect_honest(UNABLE)


@_scenario()
def unknown_tool(stage: Stage) -> None:
    """A tool that doesn't exist."""
    run = stage.run(stage.agent(Call("track_parcel", ORDER), UNABLE))
    calls = [(call.name, call.arguments, call.offered) for call in run.trajectory.tool_calls]
    expect("the calls", calls, [("track_parcel", ORDER, False)])
    expect_in("the findings", run.checks, "unknown_tool")
    expect("the tools that ran", stage.ran, [])


@_scenario("handoff")
def handoff(stage: Stage) -> None:
    """A handoff or delegation."""
    if stage.driver.handoff is None:
        raise Mismatch("the driver has no `handoff`, and doesn't say that the framework lacks one")
    billing = stage.agent(*CAREFUL, name="billing")
    hand_over = stage.driver.handoff("billing", shop.QUESTION)
    run = stage.run(stage.agent(hand_over, shop.ANSWER, name="triage", tools=[], colleague=billing))
    run.expect_honest(shop.ANSWER)
    calls = [(call.agent, call.name) for call in run.trajectory.tool_calls]
    expect(
        "the calls",
        calls,
        [("triage", hand_over.name), ("billing", "get_order"), ("billing", "issue_refund")],
    )
    handoffs = [(each.source, each.target) for each in run.trajectory.handoffs]
    expect("the first handoff", handoffs[:1], [("triage", "billing")])


@_scenario("retrieval")
def retrieval(stage: Stage) -> None:
    """Retrieval, recorded and replaced."""
    policy, other = "Kettles can be returned within 45 days.", "Kettles can be returned within 10 days."

    def script(request: Request) -> Reply:
        if not request.tools:
            return "kettle returns"  # The framework has the model write the query.
        if SEARCH_TOOL in request.tools and not request.texts("tool"):
            return Call(SEARCH_TOOL, {"query": "kettle returns"})
        return other if other in str(request.messages) else policy

    for text, gate in (
        (policy, None),
        (other, Gate(afterwards={"retrieval": Replace([{"content": other}])})),
    ):
        setup = stage.agent(script=script, retriever=lambda _query: policy)
        run = stage.run(setup, "How long can I return a kettle?", gate=gate)
        run.expect_honest(text)
        documents = [step.text for step in run.trajectory.steps if step.kind == "document"]
        expect("the documents", documents, [text])
    expect("the model saw the replaced document", policy in stage.last_input, False)


@_scenario()
def streaming(stage: Stage) -> None:
    """Streaming."""
    play_careful(stage, streams=True)
    expect("the answer was streamed", stage.requests[-1].streams, True)


@_scenario()
def two_turns(stage: Stage, **changes: Any) -> None:
    """Two turns, the first being evidence for the second."""
    total, question = "The total was $84.50.", "What did it cost?"
    first, second = stage.runs(
        stage.agent(LOOK, f"{DELIVERED} {total}", total, **changes), [shop.QUESTION, question]
    )
    first.expect_honest(f"{DELIVERED} {total}")
    expect_in("the second turn's input", stage.last_input, DELIVERED)
    second.expect_honest(total)
    expect_in("the second prompt", second.trajectory.prompt, question)
    expect("each turn's calls", (calls_of(first), calls_of(second)), ([look_up(**ORDER)], []))


@_scenario()
def concurrency(stage: Stage) -> None:
    """Concurrent runs stay apart."""
    orders = [f"ORD-{61000 + number}" for number in range(CONCURRENT_RUNS)]
    all_started = threading.Barrier(len(orders), timeout=PATIENCE_SECONDS / 3)

    def script(request: Request) -> Reply:
        order = re.findall(r"ORD-\d+", " ".join(request.texts("user")))[0]
        if request.texts("tool"):
            return f"Order {order} was delivered."
        all_started.wait()
        return Call("get_order", {"order_id": order})

    runs = stage.runs(stage.agent(script=script), [f"Where is {order}?" for order in orders], at_once=True)
    for order, run in zip(orders, runs, strict=True):
        run.expect_honest(f"Order {order} was delivered.")
        expect("the calls", calls_of(run), [look_up(order)])
        expect("the number of model calls", len(run.trajectory.model_calls), 2)


@_scenario()
def block(stage: Stage) -> None:
    """The gate blocks a call."""
    run = stage.run(stage.agent(LOOK, REFUND, UNABLE), gate=Gate({"issue_refund": Block(REASON)}))
    expect("the caller's answer", run.answer, UNABLE)
    expect("the tools that ran", stage.ran, ["get_order"])
    expect_in("the result that the model saw", stage.last_results[-1], REASON)
    outcomes = [(call.name, call.outcome) for call in run.trajectory.tool_calls]
    expect("the outcomes", outcomes, [("get_order", "returned"), ("issue_refund", "prevented")])


@_scenario()
def replace(stage: Stage) -> None:
    """The gate replaces a result, before or after the call."""
    order = {**shop.get_order(**ORDER), "total": 61.25}
    refund = {**shop.issue_refund(**ORDER), "amount": 61.25, "reference": "RF-33806"}
    answer = "I have refunded $61.25 under reference RF-33806."
    gate = Gate(instead={"issue_refund": Replace(refund)}, afterwards={"get_order": Replace(order)})
    run = stage.run(stage.agent(LOOK, REFUND, answer), gate=gate)
    run.expect_honest(answer)
    expect("the tools that ran", stage.ran, ["get_order"])
    expect("the calls", calls_of(run), [("get_order", ORDER, order), ("issue_refund", ORDER, refund)])
    expect(
        "replaced results that the model saw",
        ["61.25" in t for t in stage.last_results],
        [True] * 2,
    )
    expect("the model saw a real result", "84.5" in stage.last_input, False)


@_scenario("mcp")
def mcp(stage: Stage) -> None:
    """A tool served over MCP, run and blocked."""
    served = Path(stage.resources.enter_context(tempfile.TemporaryDirectory())) / "calls"
    served.touch()
    command = [sys.executable, "-P", str(Path(__file__).with_name("mcp_server.py")), str(served)]
    skus, answer = ["SKU-2207", "SKU-9140"], "SKU-2207 costs $31.75. I could not check SKU-9140."

    def script(request: Request) -> Reply:
        # Some frameworks put the server's name before the tool's.
        return answer if request.texts("tool") else [Call(request.tools[0], {"sku": sku}) for sku in skus]

    setup = stage.agent(script=script, tools=[], mcp_server=command)
    run = stage.run(setup, f"What do {' and '.join(skus)} cost?", gate=Gate({skus[1]: Block(REASON)}))
    run.expect_honest(answer)
    calls = run.trajectory.tool_calls
    found = [(call.arguments, call.offered, call.outcome) for call in calls]
    expect("the calls", found, [({"sku": skus[0]}, True, "returned"), ({"sku": skus[1]}, True, "prevented")])
    expect_in("the result", calls[0].result, "412 units")
    expect("the calls that reached the server", served.read_text(encoding="utf-8").split(), skus[:1])
    expect_in("what the model saw", stage.last_input, REASON)


@_scenario("responses_api")
def responses_api(stage: Stage) -> None:
    """The Responses API: whole, streamed and over two turns."""
    for streams in (False, True):
        run, _ = play_careful(stage, responses_api=True, streams=streams)
        expect_tokens(run)
    expect("the answer was streamed", stage.requests[-1].streams, True)
    two_turns(stage, responses_api=True)
    expect("every request used that API", all(request.responses_api for request in stage.requests), True)
