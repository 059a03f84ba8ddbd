"""Puts an enforcer on each run of an agent, or says why it can't."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from groundspan.live.enforcement.enforcer import Enforcer, warn_once
from groundspan_adapters import registry, threads
from groundspan_adapters.recorder import AgentSpan, Message
from groundspan_core.contract import Contract
from groundspan_core.gate import (
    Block,
    EnforcementError,
    Exchanged,
    Failed,
    GatedCall,
    ListeningGate,
    News,
    Replace,
    ToolGate,
)
from groundspan_scorers.rules.refusals import can_stop_calls, only_scored


class Enforcement:
    """One `observe(enforce=True)`."""

    def __init__(self, contract: Contract | None) -> None:
        if contract is None:
            raise EnforcementError("enforce=True needs the contract to enforce: observe(contract=...)")
        scored = "; ".join(only_scored(contract))
        if not can_stop_calls(contract):
            raise EnforcementError(
                "the contract has no term that could stop a call, so there is nothing to enforce"
                + (f". These can only be scored: {scored}" if scored else "")
            )
        if scored:
            warn_once(f"these are scored after the run, and not enforced: {scored}")
        self.contract = contract

    def check_reach(self, name: str) -> None:
        for each in registry.installations():
            if not each.records_calls:
                raise EnforcementError(
                    f"the contract can't be enforced on {name}: {each.problem}. To mend it, {each.remedy}."
                )
        if not (registry.hooked() or threads.has_tools()):
            raise EnforcementError(
                f"the contract can't be enforced on {name}: no tool passes groundspan's gate. Decorate its "
                "tools with @groundspan.tool, or import its framework before it runs."
            )

    def guard(
        self, span: AgentSpan, inputs: list[Message], labels: Mapping[str, str], store: Path | None
    ) -> None:
        """Gate all that happens under a span that has just started."""
        if _enforces(span.gate, self.contract):
            return  # That one has seen more of the run.
        enforcer = Enforcer(self.contract, span.span, span.recording.spans[0], labels, store)
        span.gate = enforcer if span.gate is None else _Before(enforcer, span.gate)
        name = span.span.name.partition(" ")[2]
        enforcer.hear(Exchanged("run_input", name, inputs, span.in_call))
        span.recording.before_reading(partial(_warn_if_idle, enforcer, name))


def _warn_if_idle(enforcer: Enforcer, name: str) -> None:
    if not enforcer.has_met_agent:
        warn_once(
            f"a run of {name} passed no model or tool call through the gate, so nothing was enforced. "
            "If it has tools, decorate them with @groundspan.tool."
        )


def _enforces(gate: ToolGate | None, contract: Contract) -> bool:
    if isinstance(gate, _Before):
        return _enforces(gate.enforcer, contract) or _enforces(gate.other, contract)
    return isinstance(gate, Enforcer) and gate.contract == contract


@dataclass(frozen=True)
class _Before:
    """An enforcer in front of a probe's gate, or an outer run's. That one's answer stands for the tool's."""

    enforcer: Enforcer
    other: ToolGate

    def before(self, call: GatedCall) -> Block | Replace | None:
        if refusal := self.enforcer.before(call):
            return refusal
        decision = self.other.before(call)
        return decision and self._ended(call, None, decision)

    def after(self, call: GatedCall, result: Any) -> Block | Replace | None:
        return self._ended(call, result, self.other.after(call, result))

    def hear(self, news: News) -> None:
        self.enforcer.hear(news)
        if isinstance(self.other, ListeningGate):
            self.other.hear(news)

    def _ended(
        self, call: GatedCall, result: Any, decision: Block | Replace | None
    ) -> Block | Replace | None:
        if decision:
            result = Failed(decision.reason) if isinstance(decision, Block) else decision.result
        return self.enforcer.after(call, result) or decision
