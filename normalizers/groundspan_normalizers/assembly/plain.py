"""Chat logs and retrieval records to trajectories."""

from typing import Any

from groundspan_core.span import PlainRun
from groundspan_core.trajectory import Trajectory
from groundspan_normalizers.assembly.finish import finish
from groundspan_normalizers.assembly.gaps import Gaps
from groundspan_normalizers.assembly.script import Script
from groundspan_normalizers.content.messages import parse_messages
from groundspan_normalizers.content.parts import Part, Text
from groundspan_normalizers.content.tools import read_documents, read_toolset
from groundspan_normalizers.content.values import as_text, first_of, label


def normalize_plain(run: PlainRun) -> Trajectory:
    """A chat log or a retrieval record as one run, however many turns it has."""
    record = run.record
    tools = read_toolset(first_of(record, "tools", "functions"))
    script = Script()
    script.turn(None, None, tools)
    script.act(_chat(record) if "messages" in record else _retrieval(record))
    gaps = Gaps()
    if not script.steps:
        gaps.add("no_content", "the chat log holds no messages", None, 0, None)
    return Trajectory(
        run_id=run.run_id,
        conversation_id=label(record.get("conversation_id")),
        prompt=next((step.text for step in script.steps if step.kind == "user"), None),
        final_answer=next((step.text for step in reversed(script.steps) if step.kind == "said"), None),
        **finish(script, gaps, [] if tools is None else [(None, tools)], [], []),
    )


def _chat(record: dict[str, Any]) -> list[Part]:
    # Anthropic's API keeps the system prompt beside the messages.
    system = parse_messages(record["system"], "instruction") if record.get("system") else []
    return system + parse_messages(record["messages"])


def _retrieval(record: dict[str, Any]) -> list[Part]:
    question = as_text(record.get("question"))
    asked: list[Part] = [Text("user", question)] if question else []
    return [*asked, *read_documents(record.get("evidence")), Text("assistant", as_text(record.get("answer")))]
