"""The words in the name of a field or a tool."""

import re

from groundspan_scorers.memo import memo

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PREFIX_END = re.compile(r"__|[./:]")


@memo(4096)
def name_words(name: str) -> tuple[str, ...]:
    """The words of `orderId`, `order_id` or `ORDER-ID`, in lower case."""
    return tuple(word.lower() for word in _WORD.findall(name))


@memo(4096)
def tool_words(name: str) -> tuple[str, ...]:
    """The words of a tool's own name, without the prefix of its server or plug-in."""
    return name_words(_PREFIX_END.split(name)[-1])
