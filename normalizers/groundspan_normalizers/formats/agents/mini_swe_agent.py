"""mini-swe-agent's trajectories. Its model writes each command in a code fence, or calls `bash`."""

import re
from collections.abc import Iterator
from typing import Any

from groundspan_core.patterns import lazy_pattern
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

_COMMAND = lazy_pattern(
    r"```(?:mswea_bash_command|bash)\s*\n(.*?)\n```|<(mswea_bash_command|bash_code)>(.*?)</\2>", re.DOTALL
)
_OUTPUT = lazy_pattern(r"\s*(?:<exception>[^<]*</exception>\s*)?<returncode>")
_KEPT = ("tools", "version", "model", "time", "labels")


def _claims(value: Entry) -> bool:
    messages = value.get("messages")
    if not isinstance(messages, list):
        return False
    if str(value.get("trajectory_format")).startswith("mini-swe-agent"):
        return True
    opening = objects(messages[2:8])
    return any(each.get("role") == "user" and _OUTPUT.match(text_in(each.get("content"))) for each in opening)


def _read(value: Entry, reject: Reject) -> Iterator[Record]:
    info = object_in(value.get("info"))
    log = Transcript("mini-swe-agent", first_of(value, "id", "instance_id"))
    log.fields["version"] = info.get("mini_version")
    log.fields["model"] = object_in(object_in(info.get("config")).get("model")).get("model_name")
    log.fields |= {key: value[key] for key in _KEPT if key in value}
    status = info.get("exit_status")
    waiting: list[Any] = []
    for number, message in enumerate(objects(value["messages"])):
        role, extra = message.get("role"), object_in(message.get("extra"))
        content = first_of(message, "content", "output")
        log.stamp(extra.get("timestamp"))
        if role == "assistant" or message.get("object") == "response":
            waiting = _reply(log, message, number)
        elif role == "exit":
            status = extra.get("exit_status") or status
            if waiting and status == "Submitted":
                log.result(waiting.pop(0), content)
        elif call_id := first_of(message, "tool_call_id", "call_id"):
            waiting = [each for each in waiting if each != call_id]
            log.result(call_id, content, bool(extra.get("exception_info")))
        elif role == "user" and waiting:
            log.result(
                waiting.pop(0), content, bool(extra.get("exception_info") or extra.get("interrupt_type"))
            )
        elif role == "user" and extra.get("interrupt_type") != "FormatError":
            log.user(content)
        elif role in ("system", "user"):
            log.instruct(content)
        else:
            log.unread(role)
    log.error = label(status) if status != "Submitted" else None
    return log.runs()


def _reply(log: Transcript, message: Entry, number: int) -> list[Any]:
    """Gives the ids of its calls."""
    items = objects(message.get("output"))
    text = text_in(
        [message.get("content")] if isinstance(message.get("content"), str) else message.get("content")
    )
    text = text or text_in(
        [block for item in items for block in blocks(item.get("content")) if item.get("role")]
    )
    asked = [*objects(message.get("tool_calls")), *(item for item in items if "call_id" in item)]
    calls = [
        call(first_of(each, "call_id", "id"), function.get("name"), function.get("arguments"))
        for each in asked
        for function in [object_in(each.get("function", each))]
    ]
    found = [] if calls else list(_COMMAND.finditer(text))
    if len(found) == 1:  # It refuses a reply with several.
        calls = [call(f"message-{number}", "bash", {"command": (found[0][1] or found[0][3] or "").strip()})]
        text = (text[: found[0].start()] + text[found[0].end() :]).strip()
    response = object_in(object_in(message.get("extra")).get("response"))
    tokens = object_in(response.get("usage"))
    log.reply(text, calls, usage=usage(tokens.get("prompt_tokens"), tokens.get("completion_tokens")))
    return [each["id"] for each in calls]


SHAPE = Shape(claims=_claims, read=_read)
