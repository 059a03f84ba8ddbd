"""Finds the tools in a contract's terms that are a slip of the pen for one that it declares."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from groundspan_core.contract.effects import is_tool
from groundspan_core.contract.mistakes import Mistake
from groundspan_core.contract.model import Contract
from groundspan_core.contract.sections import ANSWER
from groundspan_core.contract.task import Terms

if TYPE_CHECKING:
    from groundspan_core.yaml_document import Location

_NEAR = 0.85
"""`tools` need not list every tool, so only a name this close to one of them is taken for a mistake."""


def misspelt_tools(contract: Contract) -> Iterator[Mistake]:
    declared = {*contract.tools, *(name for task in contract.tasks for name in task.fixtures)}
    by_lower = {name.lower(): name for name in sorted(declared)}
    levels: list[tuple[Location, Terms]] = [((), contract)]
    levels += [(("tasks", number), task) for number, task in enumerate(contract.tasks)]
    for at, terms in levels:
        for place, names in _named_tools(terms):
            for name in names:
                if name in declared or name == ANSWER or not is_tool(name) or any(s in name for s in "*?["):
                    continue
                for near in get_close_matches(name.lower(), by_lower, n=1, cutoff=_NEAR):
                    advice = f"Did you mean `{by_lower[near]}`? If it is another tool, list it under `tools`."
                    yield (*at, *place), f"there is no tool `{name}`. {advice}"


def _named_tools(terms: Terms) -> Iterator[tuple["Location", tuple[str, ...]]]:
    for number, rule in enumerate(terms.rules):
        yield ("rules", number, "before"), rule.before
        yield ("rules", number, "require"), rule.require
        yield ("rules", number, "fresh"), () if rule.fresh is True else rule.writes
    yield from ((("limits", number, "tools"), limit.tools) for number, limit in enumerate(terms.limits))
    yield from ((("sources", number, "tools"), source.tools) for number, source in enumerate(terms.sources))
