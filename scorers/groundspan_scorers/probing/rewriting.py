"""Rewrites a tool's result and keeps its type, since the agent's own code may read it."""

import ast
import copy
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

_MAX_DEPTH = 32
_MAX_REPR_CHARS = 1 << 18

Rewrite = Callable[[str], str | None]
"""Gives a leaf's new text. None takes the leaf away: a field is emptied, and a list loses that item."""


def rewritten(value: Any, rewrite: Rewrite) -> Any:
    """`value` itself is never changed, and is given back where nothing in it was."""
    return _Walk(rewrite).visit(value, 0)


def through_text(value: Any, change: Callable[[Any], Any]) -> Any:
    """Applies `change` to the structure that a text spells, in JSON or Python, and spells it again."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        for read, write in ((json.loads, _json), (_literal, repr)):
            try:
                structure = read(value)
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
            return value if (new := change(structure)) is structure else write(new)
    return change(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _literal(text: str) -> Any:
    if len(text) > _MAX_REPR_CHARS:
        raise ValueError("too long to parse")
    return ast.literal_eval(text.strip())


class _Walk:
    def __init__(self, rewrite: Rewrite) -> None:
        self._rewrite = rewrite
        self._losses = 0
        self._open: set[int] = set()

    def visit(self, value: Any, depth: int) -> Any:
        if (
            value is None
            or isinstance(value, bool | Enum | type)
            or depth > _MAX_DEPTH
            or id(value) in self._open
        ):
            return value
        self._open.add(id(value))
        try:
            return through_text(value, lambda held: self._visit(held, depth + 1))
        finally:
            self._open.remove(id(value))

    def _visit(self, value: Any, depth: int) -> Any:
        if isinstance(value, str | int | float | Decimal | date | time):
            return self._leaf(value)
        if isinstance(value, list):
            return self._items(value, depth)
        if isinstance(value, tuple):
            new = [self.visit(item, depth) for item in value]
            return value if _same(new, value) else getattr(type(value), "_make", tuple)(new)
        old = value if isinstance(value, dict) else _attributes(value)
        changed = {key: new for key, item in old.items() if (new := self.visit(item, depth)) is not item}
        if not changed:
            return value
        duplicate = copy.copy(value)
        for key, item in changed.items():
            if isinstance(value, dict):
                duplicate[key] = item
            else:
                object.__setattr__(duplicate, key, item)
        return duplicate

    def _items(self, items: list[Any], depth: int) -> list[Any]:
        kept = []
        for item in items:
            losses = self._losses
            new = self.visit(item, depth)
            if self._losses == losses:
                kept.append(new)
            self._losses = losses
        return items if _same(kept, items) else kept

    def _leaf(self, value: Any) -> Any:
        is_time = isinstance(value, date | time)
        text = value.isoformat() if is_time else str(value)
        new = self._rewrite(text)
        if new is None:
            self._losses += 1
            return None
        if new != text:
            with suppress(ValueError, ArithmeticError):
                return type(value).fromisoformat(new) if is_time else type(value)(new)
        return value


def _attributes(value: Any) -> dict[str, Any]:
    names = [field.name for field in fields(value)] if is_dataclass(value) else getattr(value, "__dict__", ())
    return (
        {} if callable(value) else {name: getattr(value, name) for name in names if not name.startswith("_")}
    )


def _same(new: list[Any], old: Any) -> bool:
    return len(new) == len(old) and all(a is b for a, b in zip(new, old, strict=True))
