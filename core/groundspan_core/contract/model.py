"""A contract: what an agent must check, and what it may touch."""

import json
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr

from groundspan_core.contract.grounding import Grounding
from groundspan_core.contract.own_checks import CheckFile
from groundspan_core.contract.sections import ONE_OR_MANY, listed, spelt
from groundspan_core.contract.settings import Calibration, RunSettings, Scoring, Thresholds
from groundspan_core.contract.task import Task, Terms
from groundspan_core.contract.terms import Ignore, ToolTerms
from groundspan_core.corpus import MemoryCorpus
from groundspan_core.result import Severity


class Contract(RunSettings, Terms):
    """What an agent must check before it acts, and what it may touch. Every section is optional."""

    contract: Literal[1] = 1
    """The version of this format."""
    reviewed: bool | None = None
    """A contract marked `false` is a draft, and is refused."""
    tools: dict[str, ToolTerms] = Field(default_factory=dict)
    tasks: tuple[Task, ...] = spelt("tasks", "task_contracts", default=())
    instructions: bool = False
    """True holds the agent to its own system prompt. Only a judge can decide that."""
    severity: dict[str, Severity] = Field(default_factory=dict)
    """The severity of a check's findings, by its name."""
    grounding: Grounding | None = None
    """Where answers must come from."""
    fail_at: Thresholds = Field(default_factory=Thresholds)
    calibration: Calibration | None = None
    """The weights, or the path of the file that holds them, from the contract's own folder."""
    scoring: Scoring = Field(default_factory=Scoring)
    ignore: tuple[Ignore, ...] = ()
    known_values: Annotated[
        tuple[str | int | float, ...], BeforeValidator(listed), Field(json_schema_extra={ONE_OR_MANY: True})
    ] = ()
    """Values that the agent may state or pass without having seen them."""
    checks: Annotated[
        tuple[str, ...], BeforeValidator(listed), Field(json_schema_extra={ONE_OR_MANY: True})
    ] = ()
    """Python files with checks of your own, from the contract's own folder."""

    _check_files: tuple[CheckFile, ...] = PrivateAttr(default=())
    _corpora: dict[str | None, MemoryCorpus] = PrivateAttr(default_factory=dict)
    _hidden: dict[str, frozenset[str]] = PrivateAttr(default_factory=dict)

    @property
    def is_draft(self) -> bool:
        if self.reviewed is not None or self.groundeval is None:
            return self.reviewed is False
        review = self.groundeval
        if review.reviewed is not None:
            return not review.reviewed
        return review.config_status == "draft" or (
            review.config_status is None and bool(review.generated_from_observation)
        )

    @property
    def has_terms(self) -> bool:
        """Whether it asks anything that the three tracks measure."""
        return any(
            (self.call_rules, self.roles, self.tasks, self.limits, self.sources, self.as_of, self.team)
        )

    @property
    def digest(self) -> str:
        """Names what it and its artifacts say. Layout, comments, key order and defaults don't count."""
        unsaid = {"reviewed", "artifacts_dir", "checks", *RunSettings.model_fields}
        meaning = self.model_dump(mode="json", exclude_defaults=True, exclude=unsaid)
        if self._corpora:
            meaning["artifacts"] = {name or "": corpus.digest for name, corpus in self._corpora.items()}
        if self._check_files:
            meaning["checks"] = [file.source for file in self._check_files]
        if self._hidden:
            meaning["hidden"] = {task: sorted(names) for task, names in self._hidden.items()}
        return sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()[:16]

    def corpus(self, task: Task | None = None) -> MemoryCorpus | None:
        """A task's fixtures or artifacts, else the contract's. `load_contract` reads them."""
        return self._corpora.get(task.name if task else None) or self._corpora.get(None)

    def with_corpora(self, corpora: dict[str | None, MemoryCorpus]) -> Self:
        """A copy with these artifacts, by task name. None stands for the whole contract."""
        copy = self.model_copy()
        copy._corpora = {**self._corpora, **corpora}
        return copy

    @property
    def check_files(self) -> tuple[CheckFile, ...]:
        return self._check_files

    @property
    def own_checks(self) -> list[tuple[str, Callable[..., Any]]]:
        """The checks in its files, each with its name."""
        return [named for file in self._check_files for named in file.checks().items()]

    def with_checks(self, files: Iterable[CheckFile]) -> Self:
        """A copy that also has these. A file that is named twice counts once."""
        copy = self.model_copy()
        copy._check_files = tuple({file.source: file for file in (*self._check_files, *files)}.values())
        return copy

    def hidden(self, task: Task | None) -> frozenset[str]:
        """The ids of the artifacts that the user's own policy keeps from the task's actor."""
        return self._hidden.get(task.name if task else "", frozenset())

    def with_hidden(self, hidden: dict[str, frozenset[str]]) -> Self:
        copy = self.model_copy()
        copy._hidden = hidden
        return copy

    @property
    def is_resolved(self) -> bool:
        """Whether its artifacts or checks have been read, or its policy asked."""
        return bool(self._corpora or self._hidden or self._check_files)

    def cutoff_of(self, task: Task | None) -> str | None:
        return (task.as_of if task else None) or self.as_of

    def only(self, task: Task) -> Self:
        """The contract with this as its one task, which then applies to any run."""
        return self.model_copy(update={"tasks": (task.model_copy(update={"applies_to": None}),)})

    def actor_of(self, task: Task) -> str | None:
        """The task's actor, else the first of its own `actors`, else the contract's only one."""
        sole = self.actors if len(self.actors) == 1 else ()
        return task.actor or next(iter(task.actors or sole), None)

    def role_of(self, task: Task) -> str | None:
        return task.role or (self.actors | task.actors).get(self.actor_of(task) or "")
