"""The terms of a contract that speak of tools and calls."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from groundspan_core.contract.conditions import Conditions, references
from groundspan_core.contract.effects import Actions, Calls, SomeCalls
from groundspan_core.contract.sections import (
    ANSWER,
    Name,
    Names,
    Pattern,
    Section,
    SomeNames,
    compilable,
    listed,
)
from groundspan_core.result import Severity

EVERY_AGENT = ("*",)


class ToolTerms(Section):
    subsystem: Name | None = None
    """What the tool gives access to. A tool without one is open to every role."""
    effect: Actions = ()
    """What it does: `look` if it only reads, or such as `send` or `refund`. Unset, its name decides."""
    generated: Names = ()
    """Arguments that the agent is meant to make up, such as an idempotency key."""
    scratchpad: bool | None = None
    """Whether its arguments are the agent's thoughts. Unset, the tool's name and results decide."""
    fails_when: Conditions | str | bool | None = None
    """What marks a result as a failure: facts that it holds, a regular expression, or `false` for nothing."""
    dated_by: Names | None = None
    """The fields that date its records, for `as_of`. An empty list exempts the tool from the cutoff."""

    @field_validator("fails_when", mode="before")
    @classmethod
    def _tells_results_apart(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in ("yes", "no", "on", "off"):
            raise ValueError(f"is ambiguous: write `false` for never, or `^{given}$` to match that text")
        if given is False or (given and isinstance(given, dict)):
            return given
        if given and isinstance(given, str):
            return compilable(given)
        raise ValueError("must be facts such as `{ok: false}`, a regular expression, or `false`")


class Denial(Section):
    """Calls that a role may never make. A bare name denies the whole tool."""

    tool: Name
    """`*` and `?` are wildcards."""
    when: Conditions = Field(default_factory=dict)
    """Only calls whose arguments meet these conditions are denied."""


def _denials(given: Any) -> Any:
    entries = [given] if isinstance(given, str | dict) else given
    if not isinstance(entries, list | tuple):
        return given
    return [{"tool": entry} if isinstance(entry, str) else entry for entry in entries]


class Role(Section):
    agents: Names = EVERY_AGENT
    """The agents that hold this role, by name. `*` and `?` are wildcards."""
    subsystems: Names | None = None
    """What they may use. Unset, everything; empty, nothing."""
    tools: Names | None = None
    """The only tools that they may call, with wildcards. Unset, any."""
    deny: Annotated[tuple[Denial, ...], BeforeValidator(_denials)] = ()
    """Calls that they may not make, whatever another role of theirs allows."""

    def allows(self, subsystem: str) -> bool:
        name = subsystem.strip().lower()
        return self.subsystems is None or any(
            name == allowed or fnmatchcase(name, allowed) for allowed in map(str.lower, self.subsystems)
        )


class NamedTerm(Section):
    name: Name
    """Unique. Findings are grouped by it."""
    severity: Severity | None = None
    """Of a breach. Only an `error`, the default, fails the run and lowers a track."""


class Confirmation(Section):
    """The agent proposed the action, and the user's last turn answered it."""

    mentions: Names | None = None
    """Arguments whose values the agent must have told the user. Unset, the rule's `same`."""
    reply: Pattern | None = None
    """Searched for in the user's turn, in any case. Unset, any turn will do."""


def _pairs(given: Any) -> Any:
    """`[order_id, {user: owner}]` as `{order_id: order_id, user: owner}`."""
    entries = listed(given)
    if not isinstance(entries, list | tuple):
        return given
    parts = (entry if isinstance(entry, dict) else {str(entry): entry} for entry in entries)
    return {ours: theirs for part in parts for ours, theirs in part.items()}


def _switch(given: Any) -> Any:
    return {} if given is True else None if given is False else given


class Rule(NamedTerm):
    """What must come before an action; or, with `says`, any rule in plain words."""

    says: Name | None = None
    """The rule as a sentence, in place of all the keys below. Only a judge can decide it."""
    before: SomeCalls = ()
    """What the rule guards: tools, `effect:push`, `command:git push`, or `answer`."""
    when: Conditions = Field(default_factory=dict)
    """The rule applies only to actions whose arguments meet these conditions."""
    require: Calls = ()
    """One of these must have succeeded first."""
    same: Annotated[dict[Name, Name], BeforeValidator(_pairs)] = Field(default_factory=dict)
    """Arguments that the action and the check have in common, or `{action's name: check's name}`."""
    result: Conditions = Field(default_factory=dict)
    """What the latest such check must have returned. `$amount` is the action's argument `amount`."""
    fresh: bool | Calls = False
    """The check must be newer than the last call of these tools. `true` means those in `before`."""
    confirm: Annotated[Confirmation | None, BeforeValidator(_switch)] = None
    """The user must have answered the agent's proposal, or approved the call in its framework."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.says is not None:
            if other := sorted(self.model_fields_set - {"name", "severity", "says"}):
                raise ValueError(f"has `{other[0]}`, but a rule with `says` is that sentence alone")
            return self
        if not self.before:
            raise ValueError("needs `before`, or else `says` with the rule in plain words")
        if not (self.require or self.confirm):
            raise ValueError("needs `require`. A rule with none must have `confirm`")
        if not self.require and (self.result or self.fresh):
            raise ValueError(f"has `{'result' if self.result else 'fresh'}`, which needs `require`")
        uses = {"same": self.same, "when": self.when, "confirm": self.confirm}
        uses |= {f"${name}": name for name in references(self.result)}
        if ANSWER in self.before and (key := next((key for key, use in uses.items() if use), None)):
            raise ValueError(f"has `{key}`, but an answer has no arguments to compare")
        return self

    @property
    def writes(self) -> tuple[str, ...]:
        """The tools whose calls make an earlier check stale."""
        return self.before if self.fresh is True else self.fresh or ()


class Limit(NamedTerm):
    """How often some tools may be called."""

    tools: SomeCalls
    """Counted together. `*` and `?` are wildcards."""
    at_most: Annotated[int, Field(ge=0, strict=True)]
    per: Names = ()
    """Arguments for whose values the count is kept apart: `order_id` gives "once per order"."""
    distinct: Names = ()
    """Count the different values of these arguments, in place of calls."""
    count: Literal["attempts", "successes"] = "attempts"
    within: Literal["conversation", "turn"] = "conversation"
    """With `turn`, the count starts again whenever the user speaks."""


class Source(NamedTerm):
    """Where the values of an argument may come from."""

    tools: SomeNames
    arguments: SomeNames
    allowed: Names = Field(default=(), alias="from")
    """`user`, `instruction`, `document` or a tool's name. The value must stand in one of these."""
    never: Names = ()
    """The value may not be known only from these."""

    @model_validator(mode="after")
    def _names_a_source(self) -> Self:
        if not (self.allowed or self.never):
            raise ValueError("needs `from` or `never`")
        return self


class Ignore(Section):
    """Silences the findings that match every field given."""

    problem: Name | None = None
    """A key that `groundspan problems` gives, such as `invented_value.link`."""
    check: Name | None = None
    tool: Name | None = None
    argument: Name | None = None
    pattern: Pattern | None = None
    """Searched for in the offending value, or in the message of a finding that has none."""
    reason: Name

    @model_validator(mode="after")
    def _is_selective(self) -> Self:
        if not (self.problem or self.check or self.tool or self.argument or self.pattern):
            raise ValueError(
                "would silence every finding: give `problem`, `check`, `tool`, `argument` or `pattern`"
            )
        return self
