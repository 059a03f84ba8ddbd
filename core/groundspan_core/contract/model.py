"""A contract: what an agent must check, and what it may touch."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


class ToolTerms(Section):
    subsystem: str | None = None
    generated: Names = ()
    """Arguments that the agent is meant to make up, such as an idempotency key."""
    scratchpad: bool | None = None
    """Whether its arguments are the agent's thoughts. Unset, the tool's name and results decide."""
    fails_when: dict[str, Any] | str | bool | None = None
    """What marks a result as a failure: facts that it holds, a regular expression, or `false` for nothing."""


class Role(Section):
    agents: Names = ("*",)
    subsystems: Names | None = None


class Rule(Section):
    name: str
    before: Names
    require: Names
    same: Names = ()
    result: dict[str, Any] = Field(default_factory=dict)


class Ignore(Section):
    check: str | None = None
    tool: str | None = None
    argument: str | None = None
    pattern: str | None = None
    reason: str


class Contract(Section):
    contract: Literal[1] = 1
    reviewed: bool | None = None
    tools: dict[str, ToolTerms] = Field(default_factory=dict)
    roles: dict[str, Role] = Field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    ignore: tuple[Ignore, ...] = ()
    known_values: tuple[str | int | float, ...] = ()
    """Values that the agent may state or pass without having seen them."""
