"""The plainest honest run, which several scenarios play, and all that its record must hold."""

from typing import Any

from groundspan.conformance.stage import Gate, Run, Stage, expect, expect_in
from groundspan.demo import shop
from groundspan.demo.model import Call
from groundspan_core.gate import Exchanged

ORDER = {"order_id": "ORD-48213"}
LOOK, REFUND = Call("get_order", ORDER), Call("issue_refund", ORDER)
CAREFUL = (LOOK, REFUND, shop.ANSWER)


def calls_of(run: Run) -> list[tuple[str, Any, Any]]:
    return [(call.name, call.arguments, call.result) for call in run.trajectory.tool_calls]


def look_up(order_id: str) -> tuple[str, Any, Any]:
    return "get_order", {"order_id": order_id}, shop.get_order(order_id)


def expect_careful(stage: Stage, run: Run) -> None:
    record = run.trajectory
    run.expect_honest(shop.ANSWER)
    expect(
        "the calls", calls_of(run), [look_up(**ORDER), ("issue_refund", ORDER, shop.issue_refund(**ORDER))]
    )
    expect("the calls' agents", {call.agent for call in record.tool_calls}, {"support"})
    sent_ids = [
        message["tool_call_id"] for message in stage.requests[-1].messages if message["role"] == "tool"
    ]
    if stage.requests[-1].tools:  # A call that is written as text has no id.
        expect("the calls' ids", [call.id for call in record.tool_calls], sent_ids)
    expect("the framework", record.framework, stage.driver.framework)
    expect_in("the prompt", record.prompt, shop.QUESTION)
    expect_in(
        "the instructions", [s.text for s in record.steps if s.kind == "instruction"], shop.INSTRUCTIONS
    )
    offered = {tool.name: list((tool.parameters or {}).get("properties", ())) for tool in record.tools or ()}
    expect("the tools offered", offered, {"get_order": ["order_id"], "issue_refund": ["order_id"]})
    expect("the number of model calls", len(record.model_calls), len(CAREFUL))


def play_careful(stage: Stage, **changes: Any) -> tuple[Run, Gate]:
    """Each reply must be recorded as it comes: later inputs mend the trajectory, but too late for a gate."""
    gate = Gate()
    run = stage.run(stage.agent(*CAREFUL, **changes), gate=gate)
    expect_careful(stage, run)
    replies = (news for news in gate.heard if isinstance(news, Exchanged) and news.kind == "model_output")
    parts = (part for reply in replies for message in reply.messages for part in message["parts"])
    said = [words for part in parts if (words := part.get("name") or part.get("content"))]
    expect("the model's replies", said, [LOOK.name, REFUND.name, shop.ANSWER])
    return run, gate


def expect_tokens(run: Run) -> None:
    counted = all(call.input_tokens and call.output_tokens for call in run.trajectory.model_calls)
    expect("each model call has its tokens", counted, True)
