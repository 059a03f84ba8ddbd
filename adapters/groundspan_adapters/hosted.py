"""Tools that a model's provider runs itself, where no gate can stand."""

from collections.abc import Mapping
from typing import Any

from groundspan_adapters.recorder import OpenSpan
from groundspan_core.gate import Ungated

# Providers add a date or "preview" to these.
_TYPES = (
    "web_search",
    "web_fetch",
    "file_search",
    "code_interpreter",
    "code_execution",
    "image_generation",
    "google_search",
    "mcp",
)


def declare_hosted(span: OpenSpan, tools: Any) -> None:
    """Tell the gate of each hosted tool in a request that is about to be sent."""
    for tool in tools if span.gate and isinstance(tools, list | tuple) else ():
        kind = (
            (tool.get("type") or next(iter(tool), ""))
            if isinstance(tool, Mapping)
            else getattr(tool, "type", "")
        )
        if name := next((name for name in _TYPES if str(kind).startswith(name)), None):
            span.tell_gate(Ungated(name))
