"""Chat logs, retrieval records and saved runs to trajectories."""

from collections.abc import Iterator
from typing import Any, cast, get_args

from groundspan_core.span import PlainRun
from groundspan_core.trajectory import ANSWER_TOOLS, GapKind, ModelCall, Trajectory
from groundspan_normalizers.assembly.chat import SUBAGENT, Chat
from groundspan_normalizers.assembly.finish import finish
from groundspan_normalizers.assembly.gaps import KEPT_ELSEWHERE, Gaps
from groundspan_normalizers.assembly.labels import labels_of_record
from groundspan_normalizers.assembly.saved import is_observed_run, is_trajectory, read_trajectory
from groundspan_normalizers.assembly.script import Script
from groundspan_normalizers.content.parts import Part, Request, Response, Text
from groundspan_normalizers.content.times import date_in
from groundspan_normalizers.content.tools import read_documents, read_toolset
from groundspan_normalizers.content.values import as_text, count, first_of, label, object_in

NOTES = "groundspan"
"""The key under which a reader of a tool's own log adds what a chat log has no field for."""


def normalize_plain(run: PlainRun) -> Trajectory:
    """A plain input as one run, however many turns it has."""
    record = run.record
    if is_trajectory(record):
        return read_trajectory(record)
    if is_observed_run(record):
        return _observed(run)
    tools = read_toolset(first_of(record, "tools", "functions"))
    script, gaps, notes = Script(), Gaps(), object_in(record.get(NOTES))
    if "messages" in record:
        _play(record, notes, Chat(script, gaps, tools))
        if _ends_on_empty_reply(record["messages"], script):
            script.say("")
    else:
        script.turn(None, None, tools)
        script.act(_retrieval(record))
    if not script.steps:
        gaps.add("no_content", "the chat log holds no messages", None, 0, None)
    _note_gaps(record, notes, script, gaps)
    own = [step for at, step in enumerate(script.steps) if not (step.earlier or at in script.delegated_steps)]
    agents, version = [agent for agent in script.views if agent is not None], record.get("version")
    return Trajectory(
        run_id=run.run_id,
        conversation_id=label(record.get("conversation_id")),
        name=label(notes.get("agent")),
        framework=label(notes.get("framework")),
        version=as_text(version) or None if isinstance(version, str | int | float) else None,
        labels=labels_of_record(record),
        start_ns=date_in(record.get("time")),
        end_ns=date_in(notes.get("end")),
        model_calls=_model_calls(record),
        prompt=next((step.text for step in own if step.kind == "user"), None),
        final_answer=next((step.text for step in reversed(own) if step.kind == "said"), None),
        expected=None if record.get("expected") is None else as_text(record["expected"]) or None,
        error=label(notes.get("error")),
        paused=notes.get("paused") is True,
        **finish(script, gaps, [] if tools is None else [(None, tools)], agents, []),
    )


def _play(record: dict[str, Any], notes: dict[str, Any], chat: Chat) -> None:
    given = record["messages"]
    # Anthropic's API keeps the system prompt beside the messages.
    system = [{"role": "system", "content": record["system"]}] if record.get("system") else []
    messages = system + (given if isinstance(given, list) else [given])
    chat.play(messages, label(notes.get("agent")), count(notes.get("history")) or 0)


def _ends_on_empty_reply(messages: Any, script: Script) -> bool:
    """Only an empty message that is all the user got is a step: it shows that the log was not cut short."""
    last = object_in(messages[-1]) if isinstance(messages, list) and messages else {}
    if last.keys() != {"role", "content"} or last["role"] != "assistant":
        return False
    spoken = (step.kind for step in reversed(script.steps) if step.kind in ("user", "said"))
    return not as_text(last["content"] or "").strip() and next(spoken, None) == "user"


def _note_gaps(record: dict[str, Any], notes: dict[str, Any], script: Script, gaps: Gaps) -> None:
    if record.get("previous_response_id"):
        gaps.add("missing_spans", KEPT_ELSEWHERE, "put the earlier turns into the log", 0, None)
        script.unread = {what: at for what, at in script.unread.items() if not what.startswith("a result")}
    for gap in map(object_in, listed if isinstance(listed := notes.get("gaps"), list) else []):
        kind, message = gap.get("kind"), as_text(gap.get("message"))
        if kind in get_args(GapKind):
            gaps.add(
                cast(GapKind, kind), message, None, len(script.steps) if kind == "incomplete" else 0, None
            )
    last_said = max(
        (at for at, step in enumerate(script.steps) if step.kind == "said" and step.text), default=-1
    )
    for call in script.ledger.calls:
        if call.shown is None and call.step < last_said and call.name not in ANSWER_TOOLS:
            gaps.add("cut_content", f"the result of {call.name} is not recorded", None, call.step + 1, None)
        call.in_paused_run = notes.get("paused") is True and call.step > last_said


def _model_calls(record: dict[str, Any]) -> list[ModelCall]:
    """One for each assistant message, where the log names a model or counts tokens."""
    *replies, last = list(_replies(record.get("messages"))) or [{}]
    if not any("model" in each or "usage" in each for each in (record, last, *replies)):
        return []
    replies.append({"usage": record.get("usage")} | last)  # A logged response's usage stands beside them.
    calls = [
        ModelCall(
            model=label(reply.get("model") or record.get("model")),
            input_tokens=count(first_of(tokens, "input_tokens", "prompt_tokens")),
            output_tokens=count(first_of(tokens, "output_tokens", "completion_tokens")),
        )
        for reply in replies
        for tokens in [object_in(reply.get("usage"))]
    ]
    return calls if any(call.model or call.input_tokens or call.output_tokens for call in calls) else []


def _replies(messages: Any) -> Iterator[dict[str, Any]]:
    for message in messages if isinstance(messages, list) else ():
        if isinstance(message, dict) and message.get("role") == "assistant":
            yield message
        elif isinstance(message, dict) and message.get("role") == SUBAGENT:
            yield from _replies(message.get("messages"))


def _retrieval(record: dict[str, Any]) -> list[Part]:
    question = as_text(record.get("question"))
    asked: list[Part] = [Text("user", question)] if question else []
    return [*asked, *read_documents(record.get("evidence")), Text("assistant", as_text(record.get("answer")))]


def _observed(run: PlainRun) -> Trajectory:
    """The file holds calls and an answer, and nothing of what any model was told."""
    record, script, gaps = run.record, Script(), Gaps()
    agents: dict[str | None, None] = {}
    for number, call in enumerate(record["tool_calls"]):
        agent = label(call.get("agent_name")) or label(call.get("node_name")) or label(call.get("agent_id"))
        agents[agent] = None
        script.turn(agent, None, None)
        asked = Request(call["tool_name"], str(number), call.get("arguments"))
        script.act([asked, Response(asked.id, call.get("return_value"), asked.name)])
    answer = as_text(first_of(record, "final_answer", "final_output"))
    if answer:
        script.say(answer)
    remedy = "record the run with `groundspan observe`"
    gaps.add("cut_content", "the prompt and the instructions are not recorded", remedy, 0, None)
    return Trajectory(
        run_id=run.run_id,
        name=label(record.get("agent_class")),
        framework=label(record.get("framework")),
        final_answer=answer or None,
        **finish(script, gaps, [], [agent for agent in agents if agent], []),
    )
