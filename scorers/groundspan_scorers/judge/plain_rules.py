"""A contract's rules in plain words, which only a judge can decide."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from groundspan_core.contract import Contract
from groundspan_core.result import Finding, Severity
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.rules.scope import tasks_of

INSTRUCTIONS: Final = "instructions"
"""The name of the rule that `instructions: true` stands for."""


class PlainRule(NamedTuple):
    name: str
    says: str | None
    """None for the agent's own instructions."""
    severity: Severity = "error"

    @property
    def undecided(self) -> str:
        """What a result says until a judge has decided the rule."""
        what = f'The rule "{self.name}" is in plain words' if self.says else "The contract has `instructions`"
        return f"{what}, which only a judge can decide. Score with --support judge."


def plain_rules_of(run: Trajectory, contract: Contract) -> list[PlainRule]:
    rules = [
        PlainRule(rule.name, rule.says, rule.severity or "error")
        for terms in (contract, *tasks_of(contract, run))
        for rule in terms.rules
        if rule.says
    ]
    return [*rules, PlainRule(INSTRUCTIONS, None)] if contract.instructions else rules


def undecided_plain_rules(case: Case) -> Iterable[Finding]:
    """A check that finds nothing, and keeps the run from passing. A judge's review takes its entries back."""
    case.undecided.extend(rule.undecided for rule in plain_rules_of(case.trajectory, case.contract))
    return ()
