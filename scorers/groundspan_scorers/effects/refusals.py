"""Reads why a framework refused a call."""

import re

from groundspan_core.patterns import lazy_pattern

_NO_SUCH_TOOL = lazy_pattern(
    r"not a valid tool|\b(?:unknown|no such) (?:tool|function|action)|\bno (?:tool|function) (?:named|called)"
    r"|\b(?:tool|function|action) \S+ (?:was |is )?(?:not found|do(?:es)?(?: not|n't) exist)",
    re.IGNORECASE,
)
_UNEXPECTED = lazy_pattern(
    r"""unexpected keyword argument:? ['"]?(\w+)|(\w+)\s+Unexpected keyword argument"""
)


def says_no_such_tool(error: str) -> bool:
    return _NO_SUCH_TOOL.search(error) is not None


def unexpected_argument(error: str) -> str:
    """The argument that the tool's function doesn't take, or nothing."""
    found = _UNEXPECTED.search(error[:2000])
    return found[1] or found[2] if found else ""
