"""Tool definitions, call arguments and retrieved documents."""

import re
from functools import lru_cache
from typing import Any

from msgspec import msgpack

from groundspan_core.trajectory import ToolDefinition
from groundspan_normalizers.content.masks import is_placeholder
from groundspan_normalizers.content.parts import Document
from groundspan_normalizers.content.values import (
    as_text,
    decoded,
    first_of,
    label,
    parse_objects,
    parse_structure,
)

Toolset = dict[str, ToolDefinition]
"""The tools offered at once, by name. Runs share these: don't change one."""

_NOT_IN_SLUG = re.compile(r"[\W_]+")
_TEXT_KEYS = ("content", "text", "page_content", "pageContent", "body", "snippet")


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """A name as frameworks rewrite it for a model: `Find Customer` is `find_customer`."""
    return _NOT_IN_SLUG.sub("_", name.lower()).strip("_")


def read_toolset(value: Any) -> Toolset | None:
    """Definitions in any provider's form, or their JSON text. None when they can't be read."""
    if isinstance(value, str):
        return _toolset_from_text(value)
    if not isinstance(value, list):
        return None
    try:
        return _toolset_from_packed(msgpack.encode(value))  # Packing costs a tenth of reading them again.
    except (ValueError, OverflowError, TypeError):
        return _toolset(value)


def _toolset(entries: list[Any]) -> Toolset:
    definitions = filter(None, (_definition(each) for entry in entries for each in _declarations(entry)))
    return {definition.name: definition for definition in definitions}


@lru_cache(maxsize=64)
def _toolset_from_text(text: str) -> Toolset | None:
    value = parse_structure(text)
    return _toolset(value) if isinstance(value, list) else None


@lru_cache(maxsize=64)
def _toolset_from_packed(packed: bytes) -> Toolset:
    return _toolset(msgpack.decode(packed))


def _declarations(entry: Any) -> list[Any]:
    """Gemini lists many functions as one tool."""
    grouped = isinstance(entry, dict) and first_of(entry, "function_declarations", "functionDeclarations")
    return grouped if isinstance(grouped, list) else [entry]


def _definition(entry: Any) -> ToolDefinition | None:
    if isinstance(entry, str):
        entry = parse_objects(entry) if entry.endswith(")") else parse_structure(entry) or {"name": entry}
    if not isinstance(entry, dict):
        return None
    inner = first_of(entry, "function", "custom", "toolSpec", "data")
    tool = inner if isinstance(inner, dict) else entry
    name = label(tool.get("name")) or label(tool.get("type"))  # A provider's own tool has only a type.
    schema = first_of(tool, "parameters", "input_schema", "inputSchema", "parameters_json_schema")
    if isinstance(schema, str):
        schema = parse_structure(schema)
    if name is None:
        return None
    parameters = _mended(schema) if isinstance(schema, dict) else None
    hints = tool.get("annotations")
    hint = hints.get("readOnlyHint") if isinstance(hints, dict) else None
    return ToolDefinition(
        name=name,
        description=label(tool.get("description")),
        parameters=parameters,
        read_only=hint if isinstance(hint, bool) else None,
    )


def _mended(schema: dict[str, Any]) -> dict[str, Any] | None:
    """A schema as JSON Schema has it, or None for one that is something else."""
    if schema.keys() == {"json"}:  # Bedrock's wrapper.
        inner = decoded(schema["json"])
        return inner if isinstance(inner, dict) else None
    if schema.get("type") == "OBJECT":
        return _lower_types(schema)  # type: ignore[no-any-return]
    properties, required = schema.get("properties"), schema.get("required")
    if isinstance(properties, dict) and any(isinstance(each, str) for each in properties.values()):
        # CrewAI writes whatever lies past some depth as its repr.
        fields = {name: decoded(each) for name, each in properties.items()}
        schema = schema | {"properties": {k: v if isinstance(v, dict) else {} for k, v in fields.items()}}
        if isinstance(required, list):
            schema["required"] = [as_text(name).strip("'") for name in required]
    return schema


def _lower_types(value: Any) -> Any:
    """Gemini spells types in capitals, and allows null by a flag."""
    if not isinstance(value, dict):
        return list(map(_lower_types, value)) if isinstance(value, list) else value
    schema = {key: _lower_types(each) for key, each in value.items()}
    if isinstance(kind := value.get("type"), str):
        schema["type"] = [kind.lower(), "null"] if value.get("nullable") is True else kind.lower()
    return schema


def read_arguments(value: Any) -> tuple[dict[str, Any] | None, str | None]:
    """A call's arguments, or else the text that stood in place of an object. Neither if not recorded."""
    if value is None or isinstance(value, dict):
        return value, None
    if not isinstance(value, str):
        return None, as_text(value)
    if value.strip() in ("", "null"):  # How models call a tool that takes nothing.
        return {}, None
    parsed = parse_structure(value)
    if isinstance(parsed, str):  # Encoded twice.
        parsed = parse_structure(parsed)
    if isinstance(parsed, dict):
        return parsed, None
    return None, None if is_placeholder(value) else value


def read_documents(value: Any) -> list[Document]:
    """The documents of a retrieval that have text."""
    documents = []
    if isinstance(value, dict) and isinstance(listed := first_of(value, "documents", "output"), list):
        value = listed
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, dict):
            if isinstance(inner := first_of(entry, "kwargs", "node"), dict):  # LangChain's, LlamaIndex's.
                entry = inner
            text = first_of(entry, *_TEXT_KEYS)
            if text is None and not entry.keys() <= {"id", "score", "metadata"}:
                text = entry
            document = Document(as_text(text), label(entry.get("id")))
        else:
            document = Document(as_text(entry))
        if document.text:
            documents.append(document)
    return documents
