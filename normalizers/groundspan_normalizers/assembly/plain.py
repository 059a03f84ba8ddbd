"""Chat logs, retrieval records and saved runs to trajectories."""

from typing import Any

from groundspan_core.span import PlainRun
from groundspan_core.trajectory import ANSWER_TOOLS, ModelCall, Trajectory
from groundspan_normalizers.assembly.chat import Chat
from groundspan_normalizers.assembly.finish import finish
from groundspan_normalizers.assembly.gaps import KEPT_ELSEWHERE, NO_INSTRUCTIONS, Gaps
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


def _note_gaps(record: dict[str, Any], notes: dict[str, Any], script: Script, gaps: Gaps) -> None:
    if record.get("previous_response_id"):
        gaps.add("missing_spans", KEPT_ELSEWHERE, "put the earlier turns into the log", 0, None)
        script.unread = {what: at for what, at in script.unread.items() if not what.startswith("a result")}
    if notes.get("instructions") is False:
        gaps.add("cut_content", NO_INSTRUCTIONS, None, 0, None)
    if notes.get("continued") is True:
        gaps.add("missing_spans", "the log continues an earlier one", None, 0, None)
    if notes.get("unfinished") is True:
        gaps.add("incomplete", "the log ends inside a turn", None, len(script.steps), None)
    last_said = max((at for at, step in enumerate(script.steps) if step.kind == "said"), default=-1)
    for call in script.ledger.calls:
        if call.shown is None and call.step < last_said and call.name not in ANSWER_TOOLS:
            gaps.add("cut_content", f"the result of {call.name} is not recorded", None, call.step + 1, None)
        call.in_paused_run = notes.get("paused") is True and call.step > last_said


def _model_calls(record: dict[str, Any]) -> list[ModelCall]:
    """One for each assistant message, where the log names a model or counts tokens."""
    messages = record.get("messages")
    listed = messages if isinstance(messages, list) else []
    replies = [each for each in listed if isinstance(each, dict) and each.get("role") == "assistant"] or [{}]
    calls = [
        _model_call(reply.get("model") or record.get("model"), reply.get("usage")) for reply in replies[:-1]
    ]
    last = replies[-1]  # A logged response's usage stands beside the messages.
    calls.append(
        _model_call(last.get("model") or record.get("model"), last.get("usage") or record.get("usage"))
    )
    return calls if any(call.model or call.input_tokens or call.output_tokens for call in calls) else []


def _model_call(model: Any, usage: Any) -> ModelCall:
    tokens = object_in(usage)
    return ModelCall(
        model=label(model),
        input_tokens=count(first_of(tokens, "input_tokens", "prompt_tokens")),
        output_tokens=count(first_of(tokens, "output_tokens", "completion_tokens")),
    )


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
