"""A contract: what an agent must check, and what it may touch."""

import json
import re
from hashlib import sha256
from typing import Annotated, Any, Final, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

ANSWER: Final = "answer"
"""In a rule's `before`, the run's final answer."""


def _compilable(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is no regular expression: {error}") from None
    return pattern


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Pattern = Annotated[Name, AfterValidator(_compilable)]
Facts = dict[str, JsonValue]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, given: Any) -> Any:
        """A heading with nothing under it, as is left when its entries are commented out."""
        if isinstance(given, dict):
            return {key: v for key, v in given.items() if v is not None or key not in cls.model_fields}
        return {} if given is None else given


class ToolTerms(Section):
    subsystem: Name | None = None
    """What the tool gives access to. A tool without one is open to every role."""
    generated: Names = ()
    """Arguments that the agent is meant to make up, such as an idempotency key."""
    scratchpad: bool | None = None
    """Whether its arguments are the agent's thoughts. Unset, the tool's name and results decide."""
    fails_when: Facts | str | bool | None = None
    """What marks a result as a failure: facts that it holds, a regular expression, or `false` for nothing."""

    @field_validator("fails_when", mode="before")
    @classmethod
    def _tells_results_apart(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in ("yes", "no", "on", "off"):
            raise ValueError(f"is ambiguous: write `false` for never, or `^{given}$` to match that text")
        if given is False or (given and isinstance(given, dict)):
            return given
        if given and isinstance(given, str):
            return _compilable(given)
        raise ValueError("must be facts such as `{ok: false}`, a regular expression, or `false`")


class Role(Section):
    agents: Names = ("*",)
    """The agents that hold this role, by name. `*` and `?` are wildcards."""
    subsystems: Names | None = None
    """What they may use. Unset, everything."""


class Rule(Section):
    name: Name
    before: Annotated[Names, Field(min_length=1)]
    """The tools that the rule guards, or `answer`."""
    require: Annotated[Names, Field(min_length=1)]
    """One of these must have succeeded first."""
    same: Names = ()
    """Arguments that the check and the action must have in common."""
    result: Facts = Field(default_factory=dict)
    """Facts that the latest such check must have returned."""

    @model_validator(mode="after")
    def _answers_have_no_arguments(self) -> Self:
        if self.same and ANSWER in self.before:
            raise ValueError("has `same`, but an answer has no arguments to compare")
        return self


class Ignore(Section):
    """Silences the findings that match every field given."""

    check: Name | None = None
    tool: Name | None = None
    argument: Name | None = None
    pattern: Pattern | None = None
    """Searched for in the offending value, or in the message of a finding that has none."""
    reason: Name

    @model_validator(mode="after")
    def _is_selective(self) -> Self:
        if not (self.check or self.tool or self.argument or self.pattern):
            raise ValueError("would silence every finding: give `check`, `tool`, `argument` or `pattern`")
        return self


class Contract(Section):
    contract: Literal[1] = 1
    """The version of this format."""
    reviewed: bool | None = None
    """A contract marked `false` is a draft, and is refused."""
    tools: dict[str, ToolTerms] = Field(default_factory=dict)
    roles: dict[str, Role] = Field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    ignore: tuple[Ignore, ...] = ()
    known_values: Annotated[tuple[str | int | float, ...], BeforeValidator(_listed)] = ()
    """Values that the agent may state or pass without having seen them."""

    @property
    def digest(self) -> str:
        """Names what the contract says. Layout, comments, key order and spelled-out defaults don't count."""
        meaning = self.model_dump(mode="json", exclude_defaults=True, exclude={"reviewed"})
        return sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()[:16]
