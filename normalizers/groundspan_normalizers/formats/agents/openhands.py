"""OpenHands' events: actions and observations up to version 0, and its SDK's since."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.assembly.shown_in_text import leaves_of
from groundspan_normalizers.content.values import as_text, first_of, label, object_in
from groundspan_normalizers.formats.agents.transcript import (
    Entry,
    Transcript,
    blocks,
    call,
    objects,
    text_in,
    usage,
    with_exit_code,
)
from groundspan_normalizers.formats.format import Log, Reject, Shape

_HOLDERS = ("history", "trajectory", "events", "items")
_NO_CALLS = (
    "null",
    "change_agent_state",
    "recall",
    "condensation",
    "condensation_request",
    "initialize",
    "start",
)
_NO_ARGUMENTS = ("thought", "confirmation_state", "is_confirmed", "security_risk", "hidden", "impl_source")
_SDK_ENDINGS = ("Event", "Observation", "Condensation", "CondensationRequest")


def _is_event(entry: Entry) -> bool:
    if isinstance(kind := entry.get("kind"), str):
        return "source" in entry and kind.endswith(_SDK_ENDINGS)
    is_action = isinstance(entry.get("action"), str) and "args" in entry
    return (is_action and "source" in entry) or (
        isinstance(entry.get("observation"), str) and "extras" in entry
    )


def _events_in(value: Entry) -> list[Entry]:
    """An evaluation's output, or an API's page. Early versions paired each action with its observation."""
    for listed in map(value.get, _HOLDERS):
        if isinstance(listed, list) and listed:
            first = objects(listed[0] if isinstance(listed[0], list) else listed[:1])
            if any(map(_is_event, first)):
                return [
                    event for each in listed for event in objects(each if isinstance(each, list) else [each])
                ]
    return []


def _read_holder(value: Entry, reject: Reject) -> Iterator[Record]:
    return _read(_events_in(value), value)


def _read(events: list[Entry], holder: Entry | None = None) -> Iterator[Record]:
    about = holder or {}
    log = Transcript("openhands", first_of(about, "instance_id", "conversation_id", "id"), live=True)
    call_ids: dict[str | None, Any] = {}
    for event in events:
        log.stamp(event.get("timestamp"))
        if "kind" in event:
            _sdk_event(log, event)
        elif "action" in event:
            _action(log, event, call_ids)
        elif "observation" in event:
            _observation(log, event, call_ids)
    if not any(
        event.get("action") == "system" or event.get("kind") == "SystemPromptEvent" for event in events
    ):
        log.lacks_instructions()
    log.error = log.error or label(about.get("error"))
    return log.runs()


def _action(log: Transcript, event: Entry, call_ids: dict[str | None, Any]) -> None:
    action, given, told = (
        event["action"],
        object_in(event.get("args")),
        object_in(event.get("tool_call_metadata")),
    )
    response = object_in(told.get("model_response"))
    message = object_in(next(iter(objects(response.get("choices"))), {}).get("message"))
    tokens = object_in(response.get("usage"))
    about: Entry = {
        "model": response.get("model"),
        "usage": usage(tokens.get("prompt_tokens"), tokens.get("completion_tokens")),
    }
    if action == "system":
        log.instruct(given.get("content"))
        log.fields |= {"tools": given.get("tools"), "version": given.get("openhands_version")}
    elif action == "message" and event.get("source") == "user":
        images = [{"type": "image"}] if first_of(given, "image_urls", "images_urls") else []
        log.user([*blocks(given.get("content") or event.get("message")), *images])
    elif action == "message":
        log.reply(given.get("content") or event.get("message"))
    elif action in _NO_CALLS or event.get("source") != "agent":
        return
    elif action in ("finish", "reject"):
        said = [given.get("thought") or message.get("content"), given.get("final_thought")]
        log.reply(list(dict.fromkeys(map(as_text, said))) if any(said) else event.get("message"), **about)
    else:
        call_id = call_ids[label(event.get("id"))] = told.get("tool_call_id") or f"event-{event.get('id')}"
        asked = next((each for each in objects(message.get("tool_calls")) if each.get("id") == call_id), {})
        own = {key: value for key, value in given.items() if key not in _NO_ARGUMENTS}
        made = call(
            call_id,
            told.get("function_name") or action,
            object_in(asked.get("function")).get("arguments", own),
        )
        log.reply(given.get("thought") if action != "think" else None, [made], **about)
        log.paused = given.get("confirmation_state") == "awaiting_confirmation"


def _observation(log: Transcript, event: Entry, call_ids: dict[str | None, Any]) -> None:
    kind, extras = event["observation"], object_in(event.get("extras"))
    text = as_text(extras.get("formatted_output_and_error") or event.get("content"))
    call_id = call_ids.get(label(event.get("cause"))) or object_in(event.get("tool_call_metadata")).get(
        "tool_call_id"
    )
    if kind == "run":
        text = _command_output(text, extras)
    elif kind == "delegate":
        text = text or as_text(extras.get("outputs"))
    if kind == "agent_state_changed":
        if extras.get("agent_state") == "error":
            log.error = label(extras.get("reason")) or "the agent stopped with an error"
        log.paused |= extras.get("agent_state") in ("paused", "stopped", "awaiting_user_confirmation")
    elif kind == "recall":
        log.instruct("\n".join(leaves_of(extras)))
    elif kind != "null" and call_id:
        log.result(call_id, text, kind in ("error", "user_rejected") or extras.get("error") is True)
    elif kind not in ("null", "condense"):
        log.document(text)


def _command_output(text: str, fields: Entry) -> str:
    """A command that is still running has the exit code -1, and a suffix that says so."""
    metadata = object_in(fields.get("metadata"))
    code = first_of(fields, "exit_code", default=metadata.get("exit_code"))
    return text + as_text(metadata.get("suffix")) if code == -1 else with_exit_code(code, text)


def _sdk_event(log: Transcript, event: Entry) -> None:
    kind, call_id = event["kind"], event.get("tool_call_id")
    if kind == "SystemPromptEvent":
        log.instruct(text_in([event.get("system_prompt"), event.get("dynamic_context")]))
    elif kind == "MessageEvent":
        said = object_in(event.get("llm_message")).get("content")
        if event.get("source") == "agent":
            log.reply(said)
        elif event.get("source") == "user":
            log.user(said)
        else:
            log.instruct(said)
    elif kind == "ActionEvent":
        action = {key: value for key, value in object_in(event.get("action")).items() if key != "kind"}
        asked, thought = object_in(event.get("tool_call")), text_in(event.get("thought"))
        if event.get("tool_name") == "finish" and action:
            log.reply([thought, action.get("message")])
        else:
            arguments = object_in(asked.get("function", asked)).get("arguments", action)
            log.reply(
                thought, [call(call_id, event.get("tool_name"), arguments)], event.get("llm_response_id")
            )
    elif kind == "ObservationEvent" and event.get("tool_name") != "finish":
        seen = object_in(event.get("observation"))
        content = first_of(seen, "content", "output", default=seen)
        if "exit_code" in seen or "exit_code" in object_in(seen.get("metadata")):
            content = _command_output(text_in(content), seen)
        log.result(call_id, content, seen.get("is_error") is True or bool(seen.get("error")))
    elif kind in ("AgentErrorEvent", "UserRejectObservation"):
        log.result(call_id, event.get("error") or f"Action rejected: {event.get('rejection_reason')}", True)
    elif kind == "ACPToolCallEvent" and event.get("status") in ("completed", "failed"):
        log.reply(call(call_id, event.get("tool_kind") or event.get("title"), event.get("raw_input")))
        log.result(call_id, first_of(event, "raw_output", "content"), event.get("is_error") is True)
    elif kind == "ConversationErrorEvent":
        log.error = f"{event.get('code')}: {event.get('detail')}"
    elif kind in ("PauseEvent", "InterruptEvent") or event.get("value") == "waiting_for_confirmation":
        log.paused = True
    elif call_id and kind not in ("ObservationEvent", "ACPToolCallEvent"):
        log.unread(kind)
    log.instruct(event.get("extended_content"))


LOG = Log(_is_event, _read)
HOLDER = Shape(claims=_events_in, read=_read_holder)
