"""An object as Node's `console.dir` prints it, which is how the JavaScript SDK writes a span."""

import json
import re
from typing import Any

from groundspan_core.lenient_json import loads
from groundspan_core.patterns import lazy_pattern

_STRING = "|".join(rf"{quote}(?:[^{quote}\\\n]|\\.)*+{quote}" for quote in "'\"`")
_TOKEN = lazy_pattern(
    rf"""\s*+(?:
      (?P<text>{_STRING})(?P<cut>\.\.\.\ \d+\ more\ characters?)?(?P<continued>\s*+\+)?
    | (?P<hidden>\[(?:Object|Array|Getter|Circular|Function)[^\]\n]{{0,80}}\]|\.\.\.\ \d+\ more\ items?)
    | (?P<label>[A-Z]\w*+(?:\(\d+\))?\ (?=[{{\[]))
    | (?P<word>[\w$.+-]++)(?P<key>(?=:))?
    | (?P<mark>[][{{}}:,])
    )""",
    re.VERBOSE,
)
_ESCAPE = lazy_pattern(r"\\(x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}
_CUT = "...[truncated]"


def parse_inspected(text: str) -> Any:
    """Raises ValueError. What Node left out is marked as cut, so that it is taken for a gap."""
    pieces, pending, position, end = [], [], 0, len(text.rstrip())
    while position < end:
        token = _TOKEN.match(text, position)
        if token is None:
            raise ValueError(f"unexpected {text[position : position + 20]!r}")
        position = token.end()
        if token["text"]:
            pending.append(_ESCAPE.sub(_unescape, token["text"][1:-1]) + (_CUT if token["cut"] else ""))
            if not token["continued"]:
                pieces.append(json.dumps("".join(pending)))
                pending = []
        elif token["hidden"]:
            pieces.append(f'"{_CUT}"')
        elif word := token["word"]:
            pieces.append(
                f'"{word}"' if token["key"] is not None else "null" if word == "undefined" else word
            )
        elif token["mark"]:
            pieces.append(token["mark"])
    value = loads("".join(pieces))
    if isinstance(value, dict) and isinstance(value.get("kind"), int):
        value["kind"] += 1  # OTLP keeps 0 for "unspecified".
    return value


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
