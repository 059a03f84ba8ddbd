"""A contract inferred from runs, with the evidence for each of its terms."""

from dataclasses import dataclass, field
from typing import Any, Literal

from groundspan_core.result import Finding

DraftMode = Literal["conservative", "standard", "aggressive"]


@dataclass
class DraftTerm:
    """One entry in one section of the contract."""

    section: str
    name: str
    entry: Any
    """The entry as a contract spells it. Under `roles` it stands at `name`; the other sections are lists."""
    occasions: int
    """How many calls or runs it applied to."""
    unit: Literal["call", "run"]
    exceptions: list[tuple[str, Finding]] = field(default_factory=list)
    """Each breach of it in the runs that it was drafted from, with the run's id."""

    @property
    def held(self) -> int:
        broken = {(run, f.at.step if f.at and self.unit == "call" else None) for run, f in self.exceptions}
        return max(self.occasions - len(broken), 0)


@dataclass
class ObservedTool:
    """How a tool was used. It holds names only, never values."""

    name: str
    kind: Literal["lookup", "action", "handoff", "scratchpad", "other"]
    subsystem: str | None = None
    calls: int = 0
    failures: int = 0
    agents: set[str] = field(default_factory=set)
    arguments: set[str] = field(default_factory=set)
    returns: set[str] = field(default_factory=set)


@dataclass
class Draft:
    mode: DraftMode
    runs: int
    tools: list[ObservedTool]
    terms: list[DraftTerm]
    agent: dict[str, str] = field(default_factory=dict)
    """The `framework` and `agent_class` that were observed."""
    other_errors: list[tuple[str, Finding]] = field(default_factory=list)
    """What fails these runs under any contract."""
    unscored: int = 0
    """How many of the runs had gaps that kept them from being judged."""

    def contract(self) -> dict[str, Any]:
        """The content that `load_contract` takes."""
        content: dict[str, Any] = {"contract": 1, "reviewed": False}
        if self.agent:
            content["agent"] = self.agent
        if tools := {tool.name: {"subsystem": tool.subsystem} for tool in self.tools if tool.subsystem}:
            content["tools"] = tools
        for term in self.terms:
            if term.section == "roles":
                content.setdefault("roles", {})[term.name] = term.entry
            else:
                content.setdefault(term.section, []).append(term.entry)
        return content
