"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.content.values import first_of, label, object_in
from groundspan_normalizers.formats.agents.transcript import (
    Entry,
    Transcript,
    blocks,
    call,
    objects,
    text_in,
    usage,
)
from groundspan_normalizers.formats.format import Reject, Shape

_Embedded = dict[str | None, Entry]


def _read(value: Entry, reject: Reject) -> Iterator[Record]:
    if not isinstance(value.get("steps"), list):
        raise ValueError('an ATIF trajectory needs "steps", as a list')
    waiting = [value]
    while waiting:  # An embedded trajectory that no call refers to is a run of its own.
        yield from _transcript(waiting.pop(), waiting).runs()


def _transcript(value: Entry, unclaimed: list[Entry]) -> Transcript:
    agent, steps = object_in(value.get("agent")), objects(value.get("steps"))
    log = Transcript("atif", first_of(value, "trajectory_id", "session_id"))
    log.agent = label(agent.get("name"))
    log.fields = {"version": agent.get("version"), "model": agent.get("model_name")}
    log.fields["tools"] = agent.get("tool_definitions")
    embedded = {
        label(each.get("trajectory_id")): each for each in objects(value.get("subagent_trajectories"))
    }
    for step in steps:
        source, message = step.get("source"), step.get("message")
        is_aside = object_in(step.get("extra")).get("is_sidechain") is True
        calls: list[Entry] = []
        log.stamp(step.get("timestamp"))
        if source == "agent":
            calls = _reply(log, step, "sub-agent" if is_aside else log.agent)
        elif source == "user" and not is_aside:
            log.user(message)
        elif source in ("user", "system"):
            log.instruct(message)
        else:
            log.unread(source)
        _observe(log, step, [each["id"] for each in calls], embedded, unclaimed)
        if step.get("is_copied_context") is True:
            log.history = len(log.messages)
    if value.get("continued_trajectory_ref"):
        log.gap("incomplete", "the trajectory continues in another file")
    unclaimed += embedded.values()
    return log


def _reply(log: Transcript, step: Entry, name: str | None) -> list[Entry]:
    said, calls = blocks(step.get("message")), []
    for each in objects(step.get("tool_calls")):
        if _is_finish(each):
            said += blocks(object_in(each.get("arguments")).get("message"))
        else:
            calls.append(call(each.get("tool_call_id"), each.get("function_name"), each.get("arguments")))
    tokens = object_in(step.get("metrics"))
    counted = usage(tokens.get("prompt_tokens"), tokens.get("completion_tokens"))
    log.reply(said, calls, name=name, model=step.get("model_name"), usage=counted)
    return calls


def _is_finish(made: Entry) -> bool:
    """OpenHands passes its answer to this tool."""
    return made.get("function_name") == "finish" and "message" in object_in(made.get("arguments"))


def _observe(
    log: Transcript, step: Entry, asked: list[Any], embedded: _Embedded, unclaimed: list[Entry]
) -> None:
    results = objects(object_in(step.get("observation")).get("results"))
    folded = [each.get("tool_call_id") for each in objects(step.get("tool_calls")) if _is_finish(each)]
    named = [result.get("source_call_id") for result in results]
    unanswered = [call_id for call_id in asked if call_id not in named]
    for result, call_id in zip(results, named, strict=True):
        if call_id is not None:
            call_ids = [] if call_id in folded else [call_id]
        else:  # A terminal's one screen answers every command of the step.
            share = len(unanswered) if named.count(None) == 1 else 1
            call_ids, unanswered = unanswered[:share], unanswered[share:]
        for reference in objects(result.get("subagent_trajectory_ref")):
            own = embedded.pop(label(reference.get("trajectory_id")), None) if call_ids else None
            own_log = _transcript(own, unclaimed) if own else None
            if call_ids:
                log.delegate(call_ids[0], own_log.agent if own_log else None, own_log)
        extra = object_in(result.get("extra"))
        for each in call_ids:
            log.result(
                each, result.get("content"), first_of(extra, "is_error", "tool_result_is_error") is True
            )
        if call_id is None and not call_ids:
            log.document(text_in(result.get("content")))


SHAPE = Shape(claims=lambda value: str(value.get("schema_version")).startswith("ATIF"), read=_read)
