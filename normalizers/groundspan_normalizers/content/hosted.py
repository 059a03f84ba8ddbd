"""The Responses API's items for its built-in tools, and for a history that it has compacted."""

from typing import Any

from groundspan_normalizers.content.parts import Part, Request, Response, Text
from groundspan_normalizers.content.values import first_of, label

_RUN_BY_PROVIDER = (
    *("web_search_call", "file_search_call", "code_interpreter_call", "mcp_call", "image_generation_call"),
)
"""One item holds both the call and whatever was kept of its result."""
_RUN_BY_CLIENT = ("shell_call", "local_shell_call", "apply_patch_call", "computer_call", "tool_search_call")
_OUTPUTS = (*(f"{kind}_output" for kind in _RUN_BY_CLIENT), "tool_search_output")
_ITEM_TYPES = frozenset({*_RUN_BY_PROVIDER, *_RUN_BY_CLIENT, *_OUTPUTS, "compaction"})

_UNRECORDED = "[not recorded]"


def is_item(kind: str | None) -> bool:
    return kind in _ITEM_TYPES


def parts_of_item(item: dict[str, Any]) -> list[Part]:
    kind, call_id = item["type"], label(item.get("call_id") or item.get("id"))
    if kind == "compaction":  # It stands for earlier turns, which only the provider may be able to read.
        return [Text("instruction", label(item.get("content")) or "", cut=True)]
    failed = item.get("status") == "failed" or bool(item.get("error"))
    if kind in _OUTPUTS:
        return [Response(call_id, first_of(item, "output", "tools", "status"), failed=failed)]
    arguments = first_of(item, "arguments", "action", "operation")
    if arguments is None:
        arguments = {key: item[key] for key in ("queries", "code") if key in item}
    request = Request(label(item.get("name")) or kind.removesuffix("_call"), call_id, arguments)
    if kind in _RUN_BY_CLIENT:
        return [request]
    result = first_of(item, "error", "results", "outputs", "output", default=_UNRECORDED)
    return [request, Response(call_id, result, failed=failed)]
