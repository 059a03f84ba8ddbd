"""Recorded values back to what they were: JSON text, Python reprs, envelopes and fragments."""

import ast
import re
import warnings
from typing import Any

import msgspec
from pydantic_core import from_json

from groundspan_core.lenient_json import loads, plain
from groundspan_core.limits import MAX_REPR_CHARS
from groundspan_core.patterns import lazy_pattern
from groundspan_normalizers.content.masks import is_placeholder

MEDIA_TYPES = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "video", "file", "input_file"}
    | {"blob", "uri", "document", "binary", "image-url", "document-url"}
)

_MAX_WRAPPERS = 4
_BLOCK_KEYS = frozenset(
    {"type", "text", "content", "annotations", "cache_control", "citations", "_meta", "id", "continuation"}
)
_UNTYPED_BLOCKS = frozenset(
    {"text", "toolUse", "toolResult", "reasoningContent", "cachePoint", "image", "document"}
    | {"function_call", "function_response"}
)
_BLOCK_TYPE_ENDINGS = ("text", "thinking", "reasoning", "tool_use", "tool_result", "_call", "_call_response")
_MCP_KEYS = frozenset(
    {"content", "structuredContent", "structured_content", "isError", "is_error", "_meta", "meta"}
)
_CUT_MARK = re.compile(r"(?:[<\[(]|\.\.\.|…)[^<\[(\n]{0,30}truncated[^\n]{0,40}\s*$", re.IGNORECASE)
_HUNK = lazy_pattern(r"^@@ -\d+(?:,\d+)? \+\d", re.MULTILINE)
# A string is matched whole, so that only an enum member or an opaque object outside one is rewritten.
_IN_ANGLES = lazy_pattern(
    r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)|<[\w.]{1,80}: ('[\w-]{1,80}')>"""
    r"""|<[^'"\n]{1,200}? at 0x\w+>|<\w{1,40}: \d+ \w{1,20}>"""
)
_OPENS_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\[\s*")')
_OPENS_REPR = re.compile(r"""(?:[\[(]\s*)*[{\[(]\s*['"\d]""")


def label(value: Any) -> str | None:
    """A name or an id as text, or None for anything that can't be one."""
    if type(value) is str:
        return value or None
    return str(value) if type(value) is int else None


def count(value: Any) -> int | None:
    """A number of tokens, which some containers give as text."""
    if type(value) is int:
        return value if 0 <= value < 2**63 else None
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 19 else None


def first_of(mapping: dict[str, Any], *keys: str, default: Any = None) -> Any:
    for key in keys:
        if mapping.get(key) is not None:
            return mapping[key]
    return default


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


def parse_structure(text: str) -> Any:
    """The object, array or quoted string that a text spells in JSON or Python, else None."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("{}", "[]", '""', "()"):
        return None
    try:
        return loads(text)
    except ValueError:
        pass
    if len(text) > MAX_REPR_CHARS or not _OPENS_REPR.match(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # A stray backslash is a SyntaxWarning.
            value = ast.literal_eval(text)
        return plain(value) if isinstance(value, dict | list | tuple) else None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def decoded(value: Any) -> Any:
    """A value that may have been recorded as its JSON or repr."""
    structure = parse_structure(value) if isinstance(value, str) else None
    return value if structure is None else structure


def object_in(value: Any) -> dict[str, Any]:
    """The object that a value is or spells, else an empty one."""
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def blocks_in(content: Any) -> Any:
    """A message's content, decoded if it is the text of a list of blocks."""
    blocks = parse_structure(content) if isinstance(content, str) and content.startswith("[{") else None
    is_blocks = isinstance(blocks, list) and all(map(_is_block, blocks))
    return blocks if is_blocks else content


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if (kind := label(value.get("type"))) is None:
        return len(value) == 1 and not _UNTYPED_BLOCKS.isdisjoint(value)
    return kind in MEDIA_TYPES or kind.endswith(_BLOCK_TYPE_ENDINGS)


def parse_objects(text: str) -> Any:
    """A repr such as `[Call(name='a')]`, with each object as its fields. None if it isn't one."""
    if len(text) > MAX_REPR_CHARS:
        return None
    if "<" in text:
        text = _IN_ANGLES.sub(lambda found: found[1] or found[2] or "None", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return plain(_fields(ast.parse(text, mode="eval").body))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _fields(node: ast.expr) -> Any:
    if isinstance(node, ast.Call):
        return {keyword.arg: _fields(keyword.value) for keyword in node.keywords if keyword.arg}
    return list(map(_fields, node.elts)) if isinstance(node, ast.List | ast.Tuple) else ast.literal_eval(node)


def parse_fragment(text: str) -> Any:
    """What stands at the start of a JSON structure that was cut short. None for any other text."""
    if not _OPENS_JSON.match(text):
        return None
    try:
        from_json(text)
    except ValueError as error:
        if str(error).startswith("EOF"):
            try:
                return plain(from_json(text, allow_partial="trailing-strings"))
            except ValueError:
                return None
    return None


def is_cut(value: Any) -> bool:
    """Whether an unwrapped value is only a part of, or a stand-in for, the real one."""
    if isinstance(value, list):
        return any(isinstance(block, dict) and _is_media(block) for block in value[:20])
    if not isinstance(value, str):
        return False
    return is_placeholder(value) or _ends_in_cut_mark(value) or parse_fragment(value) is not None


def _ends_in_cut_mark(text: str) -> bool:
    """A diff's own lines quote a file, whatever they say."""
    if not _CUT_MARK.search(text[-120:]):
        return False
    return not (text.rstrip().rpartition("\n")[2].startswith(("+", "-", " ", "@@")) and _HUNK.search(text))


def texts_of(blocks: Any) -> str | None:
    """The text of a list of text blocks, else None."""
    if not (isinstance(blocks, list) and blocks):
        return None
    texts = []
    for block in blocks:
        if not (isinstance(block, dict) and block.keys() <= _BLOCK_KEYS):
            return None
        is_block = block.get("type") in ("text", "input_text", "output_text") or block.keys() == {"text"}
        text = first_of(block, "text", "content")
        if not (is_block and isinstance(text, str)):
            return None
        texts.append(text)
    return "\n".join(texts)


def unwrap(value: Any) -> tuple[Any, bool]:
    """A tool's result without its encodings and envelopes, and whether an envelope marked it as failed."""
    failed, meta = False, None
    for _ in range(_MAX_WRAPPERS):
        if isinstance(value, str):
            inner = parse_structure(value)
        elif isinstance(value, list):
            inner = texts_of(value)
            if inner is None and len(value) == 1 and type(value[0]) is dict and value[0].keys() == {"json"}:
                inner = value[0]["json"]  # Bedrock's block for a structure.
        elif isinstance(value, dict) and "content" in value:
            inner, marked = _open_envelope(value)
            failed = failed or marked
            meta = meta or (inner is not None and value.get("_meta"))
        else:
            break
        if inner is None:
            break
        value = inner
    if meta and isinstance(value, dict):  # Some frameworks show the model an MCP result's metadata too.
        value = {**value, "_meta": value.get("_meta", meta)}
    return value, failed


def _open_envelope(value: dict[str, Any]) -> tuple[Any, bool]:
    content = value["content"]
    if "tool_call_id" in value or "toolUseId" in value:  # A whole tool message.
        return content, value.get("status") == "error"
    if value.keys() <= _MCP_KEYS and isinstance(content, list) and (len(value) > 1 or texts_of(content)):
        inner = content or first_of(value, "structuredContent", "structured_content", default=content)
        return inner, first_of(value, "isError", "is_error") is True
    return None, False


def _is_media(block: dict[str, Any]) -> bool:
    return label(block.get("type")) in MEDIA_TYPES and not block.keys().isdisjoint(
        ("source", "data", "image_url")
    )
