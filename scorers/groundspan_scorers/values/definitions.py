"""What the tools' definitions give an agent, and what they only show as an example."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from groundspan_core.trajectory import ToolDefinition
from groundspan_scorers.text.names import vocabulary
from groundspan_scorers.text.reading import Reading
from groundspan_scorers.text.values.mention import Mention
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.words import squash, words_in


class Definitions:
    """What the tools' definitions told the agent."""

    def __init__(self, tools: list[ToolDefinition] | None) -> None:
        self._tools = tools or []
        self._values: dict[object, bool] | None = None

    def offers(self, mention: Mention) -> bool | None:
        """True for an enum member, a default or a stated fact; False for an example; else None."""
        return self._defined().get(mention.key)

    def _defined(self) -> dict[object, bool]:
        if self._values is None:
            self._values = {}
            for tool in self._tools:
                for key, is_fact in _schema_values({"description": tool.description, "of": tool.parameters}):
                    self._values[key] = is_fact or self._values.get(key, False)
        return self._values

    def examples_in(self, instruction: str) -> Collection[object]:
        """The definitions' examples, if the instruction quotes the definitions as text prompts do."""
        if not any(tool.description and tool.description in instruction for tool in self._tools[:3]):
            return ()
        return {key for key, is_fact in self._defined().items() if not is_fact and isinstance(key, str)}

    def asks_to_make_up(self, tool: str, name: str) -> bool:
        """Whether the argument's description tells the agent to think of a value."""
        for definition in self._tools:
            if definition.name == tool:
                properties = (definition.parameters or {}).get("properties")
                schema = properties.get(name) if isinstance(properties, dict) else None
                described = words_in(str(schema.get("description"))) if isinstance(schema, dict) else ()
                return not vocabulary("made_up").isdisjoint(described)
        return False


def _schema_values(schema: Any) -> Iterator[tuple[object, bool]]:
    pending: list[tuple[str, Any]] = [("", schema)]
    for keyword, node in pending:
        if isinstance(node, dict):
            pending += [
                (keyword if keyword.startswith("example") else str(key), value) for key, value in node.items()
            ]
        elif isinstance(node, list):
            pending += [(keyword, item) for item in node]
        elif keyword == "description" and isinstance(node, str):
            yield from _described_values(node)
        elif keyword in ("enum", "const", "default", "minimum", "maximum", "example", "examples"):
            is_fact = not keyword.startswith("example")
            yield squash(str(node)), is_fact
            yield from ((mention.key, is_fact) for mention in find_values(str(node)))


@lru_cache(maxsize=4096)
def _described_values(description: str) -> list[tuple[object, bool]]:
    clauses = (
        Reading(description).clauses if any(map(str.isdecimal, description)) or "@" in description else ()
    )
    return [
        (value.key, clause.mood != "example" and not clause.has("like"))
        for clause in clauses
        for value in clause.values
    ]
