"""A chat log: `{"id", "messages", "tools"}`, with OpenAI or Anthropic messages."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.content.messages import is_message
from groundspan_normalizers.formats.format import Reject, Shape, plain_run


def _read(record: dict[str, Any], reject: Reject) -> Iterator[Record]:
    messages = record["messages"]
    if not isinstance(messages, list):
        reject('"messages" must be a list of messages')
    elif bad := next((number for number, each in enumerate(messages, 1) if not is_message(each)), None):
        reject(f'message {bad} is not an object with a "role"')
    elif not isinstance(record.get("tools"), list | None):
        reject('"tools" must be a list of tool definitions')
    else:
        yield plain_run(record)


SHAPE = Shape(name="chat log", claims=lambda record: "messages" in record, read=_read)
