"""Gemini gives a call no id, so Google's instrumentation makes one of the tool's name and the part's place.

A call after a sentence is then `get_1` and its result `get_0`. Names and order pair them better.
"""

from groundspan_normalizers.content.parts import Messages, Request, Response


def drop_placed_ids(messages: Messages | None) -> None:
    """Changes the parts that the list adds. Doing so again changes nothing."""
    if messages is None:
        return
    for part in messages.added:
        if isinstance(part, Request) and part.name == _stem(part.id):
            part.id = None
        elif isinstance(part, Response) and (name := _stem(part.id)):
            asked = (each for each in reversed(messages.parts()) if isinstance(each, Request))
            if any(each.name == name and each.id is None for each in asked):
                part.id, part.name = None, name


def _stem(call_id: str | None) -> str | None:
    stem, _, place = (call_id or "").rpartition("_")
    return stem if place.isdecimal() else None
