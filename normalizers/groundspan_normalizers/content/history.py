"""Recorded message lists, parsed once although each model call repeats the ones before it."""

from collections import deque
from typing import Any

from groundspan_core.lenient_json import loads
from groundspan_normalizers.content.masks import is_placeholder
from groundspan_normalizers.content.messages import parse_messages
from groundspan_normalizers.content.parts import Messages, Part, Request, Response, Role, Text, Unread
from groundspan_normalizers.content.values import parse_fragment, parse_structure

_INTERLEAVED_CONVERSATIONS = 16


class HistoryReader:
    """Reads the model inputs of one run, in the order of time."""

    def __init__(self) -> None:
        # The latest input of each conversation, without its closing bracket.
        self._open: deque[tuple[str, Messages]] = deque(maxlen=_INTERLEAVED_CONVERSATIONS)

    def read(self, value: Any) -> Messages | None:
        if not (isinstance(value, str) and value.endswith("}]")):
            return read_inputs(value)
        messages = self._continue(value) or read_inputs(value)
        if messages is not None and not messages.cut:
            self._open.appendleft((value[:-1], messages))
        return messages

    def _continue(self, text: str) -> Messages | None:
        for index, (start, base) in enumerate(self._open):
            if text.startswith(start):
                rest = text[len(start) :]
                if rest != "]" and not rest.startswith(","):
                    continue
                try:
                    added = [] if rest == "]" else parse_messages(loads("[" + rest[1:]))
                except ValueError:
                    return None
                del self._open[index]
                return Messages(added, base)
        return None


def read_inputs(value: Any) -> Messages | None:
    """None too for messages whose content was left out or masked, as some producers do with capture off."""
    messages = read_messages(value, "user")
    return messages if messages and (messages.cut or any(map(_has_content, messages.added))) else None


def _has_content(part: Part) -> bool:
    if isinstance(part, Request | Unread):
        return False
    content = part.content if isinstance(part, Response) else part.text
    return content is not None and not (isinstance(content, str) and is_placeholder(content))


def read_messages(value: Any, default_role: Role) -> Messages | None:
    """A list of messages or its JSON text, even cut short. Other text is one message. None if absent."""
    if isinstance(value, str):
        if value in ("", "null") or is_placeholder(value):
            return None
        structure = parse_structure(value)
        if structure is None and (fragment := parse_fragment(value)) is not None:
            parts = parse_messages(fragment, default_role)
            last = parts.pop() if parts else None
            if isinstance(last, Text):  # Half a text is worth having; half a call misleads.
                parts.append(Text(last.role, last.text, cut=True))
            return Messages(parts, cut=True)
        value = value if structure is None else structure
    return None if value is None else Messages(parse_messages(value, default_role))
