"""What a service that stores conversations has shown its model. Its clients send only what is new."""

import threading
from collections import OrderedDict

from groundspan_adapters.recorder.content import Message

MAX_REMEMBERED = 1024

_by_id: OrderedDict[str, list[Message]] = OrderedDict()
_lock = threading.Lock()


def recall(stored_id: str) -> list[Message] | None:
    return _by_id.get(stored_id)


def remember(stored_id: str, messages: list[Message]) -> None:
    with _lock:
        _by_id[stored_id] = messages
        _by_id.move_to_end(stored_id)
        if len(_by_id) > MAX_REMEMBERED:
            _by_id.popitem(last=False)
