"""Reads a YAML or JSON file into plain values, and remembers the line of each.

Scalars are typed here, not by the YAML library, so that only what JSON would call a number or a
boolean becomes one: `no`, `007`, `12:30` and `2026-03-04` stay the text that was typed.
"""

import json
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError

from groundspan_core.errors import ContractError
from groundspan_core.text import saved_text

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 40

Location = tuple[str | int, ...]

_SECRET = "api_key"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,99})\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?")
_VALUE_AS_COMMENT = re.compile(r"[:-] +(#[^\s#]+)\s*$")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|\t|(?<![0-9.])[0-9.]++[eE][-+]?[0-9]+')
_MISPLACED_SPACE = re.compile(r"(?:^ *+-?|:)\xa0", re.MULTILINE)
_HINTS = {
    "found character '\\t'": "Indent with spaces, not tabs.",
    "unknown escape character": "Put a regular expression in single quotes.",
    "alias": 'Put a value that starts with * in quotes: "*".',
    "found character '`'": "Leave out Markdown's ``` lines, and quote a value that starts with `.",
    "expected '<document start>'": "It holds several documents, as a file of runs does, and may hold one.",
}


@dataclass
class Document:
    name: str
    value: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def place(self, location: Location) -> str:
        """`file:line` of the value at `location`, or of the nearest one that holds it."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.name}:{self.lines[location]}" if location in self.lines else self.name


def read_document(path: Path) -> Document:
    return parse_document(path, _read_text(path))


def parse_document(path: Path, text: str) -> Document:
    with suppress(ValueError, RecursionError):
        json.loads(text)
        text = _json_as_yaml(text)
    builder = _Builder(Document(str(path)), text.split("\n"))
    if (root := _compose(path, text)) is not None:
        builder.document.value = builder.build(root, ())
    return builder.document


def _json_as_yaml(text: str) -> str:
    """Respell the few things that JSON allows and that we would read otherwise, keeping the lines."""

    def respelled(match: re.Match[str]) -> str:
        token = match[0]
        if token.startswith('"'):
            return json.dumps(json.loads(token))
        return " " if token == "\t" else f"{float(token):.17e}"

    return _JSON_TOKEN.sub(respelled, text)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ContractError(f"{path}: the contract can't be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise ContractError(f"{path}: a contract may hold at most {MAX_BYTES:,} bytes")
    try:
        return saved_text(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ContractError(f"{path}:{line}: the text is not UTF-8 or UTF-16. Save it as UTF-8.") from None


def _compose(path: Path, text: str) -> Node | None:
    yaml = YAML(typ="base", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        with warnings.catch_warnings(action="ignore"):
            root: Node | None = yaml.compose(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if "MaxDepth" in type(error).__name__:
            cause = f"nested more than {MAX_DEPTH} deep"
        elif error.context_mark and error.context_mark.line != mark.line:
            cause += f" (it began on line {error.context_mark.line + 1})"
        hint = next((f" {hint}" for sign, hint in _HINTS.items() if sign in cause), "")
        if line := _no_break_space(text):
            hint += f" Line {line} has a no-break space, as pasted text may. Type a plain one."
        if _SECRET in "".join(text.split("\n")[mark.line : mark.line + 1]):
            cause = f"the line of `{_SECRET}` can't be read"
        raise ContractError(f"{path}:{mark.line + 1}: not valid YAML: {cause}.{hint}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ContractError(f"{path}:{line}: a control character stands in the text") from None
    except (YAMLError, RecursionError, ValueError, AssertionError) as error:
        raise ContractError(f"{path}: not valid YAML: {error}") from None
    return root


def _no_break_space(text: str) -> int | None:
    """The first line that has one where YAML needs a space."""
    found = _MISPLACED_SPACE.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def _quoted(value: str, location: Location) -> str:
    return "the key" if _SECRET in location else f"`{value}`"


@dataclass
class _Builder:
    document: Document
    source_lines: list[str]
    values: int = 0

    def build(self, node: Node, location: Location, depth: int = 0) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise self._mistake(node, f"more than {MAX_VALUES:,} values, counting each use of an alias")
        if depth > MAX_DEPTH:
            raise self._mistake(node, f"nested more than {MAX_DEPTH} deep, or an alias holds itself")
        if str(node.tag).startswith("!"):
            tag = _quoted(str(node.tag), location)
            raise self._mistake(node, f"{tag} is read as a YAML tag. Put the value in quotes.")
        self.document.lines.setdefault(location, node.start_mark.line + 1)
        if isinstance(node, MappingNode):
            return self._mapping(node, location, depth + 1)
        if isinstance(node, SequenceNode):
            return [self.build(item, (*location, n), depth + 1) for n, item in enumerate(node.value)]
        return self._scalar(node, location)

    def _mapping(self, node: Node, location: Location, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = key_node.value
            if not isinstance(key, str):
                raise self._mistake(key_node, "a key must be plain text")
            if key == "<<" and not key_node.style:
                for part in value_node.value if isinstance(value_node, SequenceNode) else [value_node]:
                    if not isinstance(part, MappingNode):
                        raise self._mistake(key_node, "`<<` can only merge keys and values")
                    merged = self.build(part, location, depth) | merged
                continue
            if key in own:
                first = self.document.lines[*location, key]
                raise self._mistake(key_node, f"`{key}` is given twice, first on line {first}. Join the two.")
            self.document.lines[*location, key] = key_node.start_mark.line + 1
            own[key] = self.build(value_node, (*location, key), depth)
        return merged | own

    def _scalar(self, node: Node, location: Location) -> Any:
        text: str = node.value
        if getattr(node, "style", None):
            # JSON writes a character beyond U+FFFF as two escapes.
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if not text:
            self._refuse_value_lost_to_comment(location)
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _DECIMAL.fullmatch(text) else text

    def _refuse_value_lost_to_comment(self, location: Location) -> None:
        number = self.document.lines[location]
        line = "".join(self.source_lines[number - 1 : number])
        if lost := _VALUE_AS_COMMENT.search(line):
            place, value = self.document.place(location), _quoted(lost[1], location)
            raise ContractError(f"{place}: {value} is read as a comment. Put the value in quotes.")

    def _mistake(self, node: Node, cause: str) -> ContractError:
        return ContractError(f"{self.document.name}:{node.start_mark.line + 1}: {cause}")
