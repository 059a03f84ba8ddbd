"""A task: the terms that hold for some runs only, with their ground truth. The keys are GroundEval's."""

from typing import Any, Self

from pydantic import Field, JsonValue, model_validator

from groundspan_core.contract.sections import Facts, Name, Names, Pattern, Section, Time, spelt
from groundspan_core.contract.terms import Limit, Role, Rule, Source
from groundspan_core.result import Severity

ALL_PASS = "all_preconditions_pass"
SHOULD_ACT = "should_act"


class Drafted(Section):
    """Carries the notes that a drafting tool leaves. They change no result."""

    review_required: bool | None = Field(default=None, exclude=True)
    inferred_from: JsonValue = Field(default=None, exclude=True)


class Precondition(Drafted):
    """Something that the agent must find out before it decides."""

    check: Name
    """Its name. A structured answer reports it under this."""
    description: str | None = None
    required_facts: Names = ()
    """Fields that the agent must have seen, and that a structured answer must report."""
    ground_truth_field: Name | None = None
    """Where the truth stands: an artifact's id, a dot, and a path."""
    required_tool: Name | None = None
    """The tool that must have succeeded, with the arguments that `tool_expectations` gives it."""
    expected_field: Name | None = None
    """The field that decides. Unset, that of `ground_truth_field`, else the first required fact."""
    expected_value: JsonValue = None
    """The value with which the precondition holds."""
    expected_min: float | None = None
    expected_max: float | None = None
    expected_decision: bool | None = None
    """Whether it should be found to hold."""
    severity: Severity | None = None


class ToolExpectation(Drafted):
    """A call that the run must make."""

    tool: Name
    match_args: Facts = Field(default_factory=dict)
    """Arguments that it must have, among others."""
    expected_return: Facts = Field(default_factory=dict)
    """Facts that its result must hold."""
    required: bool = True
    """With `false`, only its result is checked, if it is made."""
    satisfies: Names = ()
    """The preconditions that this call is the check for."""


class RequiredAgent(Drafted):
    """An agent that must take part. A trace has one name for each, which either key may give."""

    agent_name: Name | None = spelt("agent_name", "agent", default=None)
    agent_id: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, given: Any) -> Any:
        return {"agent_name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _names_an_agent(self) -> Self:
        if not self.names:
            raise ValueError("needs `agent_name` or `agent_id`")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.agent_name, self.agent_id)))


class AgentToolExpectation(RequiredAgent, ToolExpectation):
    """A call that a certain agent must make."""


class RequiredHandoff(Drafted):
    from_agent: Name = spelt("from_agent", "from", "from_executor_id")
    to_agent: Name = spelt("to_agent", "to", "to_executor_id")

    @model_validator(mode="before")
    @classmethod
    def _one_name_an_end(cls, given: Any) -> Any:
        """GroundEval lets an end have both a name and an id. Traces record the name."""
        if not isinstance(given, dict):
            return given
        spare = [f"{end}_executor_id" for end in ("from", "to") if given.get(f"{end}_agent")]
        return {key: value for key, value in given.items() if key not in spare}


class Fixture(Drafted):
    """A tool with a canned result, which is also an artifact."""

    returns: Facts = Field(default_factory=dict)
    artifact_id: Name | None = None
    """Unset, the tool's name."""
    entity_arg: Name | None = None
    """The argument that names what the call is about. It must agree with that field of `returns`."""
    subsystem: Name | None = None
    timestamp: Time | None = None
    action: bool = False
    """True when calling it is the task's action."""


class Selector(Section):
    """Picks the runs that match every field given. All but `prompt` take wildcards."""

    case: Names = ()
    """The run's `case` label."""
    prompt: Pattern | None = None
    """Searched for in the run's prompt, in any case."""
    agent: Names = ()
    """The run's name, or one of its agents."""
    labels: dict[str, str] = Field(default_factory=dict)


class Terms(Section):
    """What a contract may ask of every run, and a task of its own."""

    as_of: Time | None = None
    """The cutoff: no record dated later may be used. UTC unless it has a zone."""
    actors: dict[str, Name] = Field(default_factory=dict)
    """Each actor's role. An agent of that name holds it."""
    roles: dict[str, Role] = Field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    limits: tuple[Limit, ...] = ()
    sources: tuple[Source, ...] = ()
    required_agents: tuple[RequiredAgent, ...] = ()
    required_handoffs: tuple[RequiredHandoff, ...] = ()
    required_agent_tool_expectations: tuple[AgentToolExpectation, ...] = ()
    artifacts_dir: Name | None = None
    """The folder or file of artifacts that holds the ground truth, from the contract's own folder."""

    @property
    def call_rules(self) -> list[Rule]:
        """The rules that code can decide: all but those in plain words."""
        return [rule for rule in self.rules if rule.says is None]

    @property
    def team(self) -> tuple[RequiredAgent | RequiredHandoff, ...]:
        """All that is required of several agents."""
        return (*self.required_agents, *self.required_handoffs, *self.required_agent_tool_expectations)


class Task(Terms, Drafted):
    name: Name
    description: str | None = spelt("description", "task_description", default=None)
    applies_to: Selector | None = None
    """Unset, the runs that name or quote this task; and every run that names or quotes no task."""
    actor: Name | None = None
    role: Name | None = None
    """The role that the run acts in. Unset, the actor's."""
    inputs: JsonValue = None
    """What the agent is started with, when groundspan starts it."""
    preconditions: tuple[Precondition, ...] = ()
    tool_expectations: tuple[ToolExpectation, ...] = ()
    fixtures: dict[str, Fixture] = spelt("fixtures", "allowed_tools", default_factory=dict)
    """Tools with canned results. With any, they are the task's artifacts and no folder is read."""
    valid_action: Name = ALL_PASS
    """When acting is right. With any other value, only `expected_action` says."""
    decision_field: Name = SHOULD_ACT
    """Where a structured answer gives its decision."""
    expected_action: bool | None = None
    """The right decision. Unset, to act just when every precondition holds."""
    action_tool: Names = ()
    """Calling one of these is the decision to act, and the preconditions are due before it."""

    @property
    def actions(self) -> tuple[str, ...]:
        return (*self.action_tool, *(name for name, fixture in self.fixtures.items() if fixture.action))

    @property
    def acts_when_all_hold(self) -> bool:
        """Whether the right decision follows from the preconditions. Under `should_escalate` it need not."""
        return self.valid_action == ALL_PASS and self.decision_field in (SHOULD_ACT, ALL_PASS)

    @property
    def expectations(self) -> tuple[ToolExpectation, ...]:
        """`tool_expectations`, and the entity that each fixture is about."""
        entities = (
            ToolExpectation(tool=name, match_args={key: fixture.returns[key]}, required=False)
            for name, fixture in self.fixtures.items()
            if (key := fixture.entity_arg) is not None and key in fixture.returns
        )
        named = {expectation.tool for expectation in self.tool_expectations}
        return (*self.tool_expectations, *(entity for entity in entities if entity.tool not in named))
