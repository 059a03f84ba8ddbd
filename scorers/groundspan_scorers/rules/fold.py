"""The contract as a fold over a run. Offline scoring and live enforcement ask it the same question."""

from collections import defaultdict

from groundspan_core.contract import ANSWER, Contract
from groundspan_core.trajectory import Gap, ToolCall
from groundspan_scorers.rules.access import Access
from groundspan_scorers.rules.precondition import Precondition
from groundspan_scorers.rules.terms import Objection, Term


class ContractFold:
    """Is told what one run has seen, in order, and says at any point what a call would break.

    Neither telling nor asking gets slower as the run grows. It holds no lock.
    """

    def __init__(self, contract: Contract) -> None:
        self._terms: list[Term] = []
        self._guards: defaultdict[str, list[Term]] = defaultdict(list)
        self._watchers: defaultdict[str, list[Term]] = defaultdict(list)
        for rule in contract.rules:
            self._add(Precondition(rule), guards=rule.before, watches=rule.require)
        if contract.roles:
            self._add(Access(contract), guards=tuple(contract.tools))

    def _add(self, term: Term, *, guards: tuple[str, ...], watches: tuple[str, ...] = ()) -> None:
        self._terms.append(term)
        for name in dict.fromkeys(guards):
            self._guards[name].append(term)
        for name in watches:
            self._watchers[name].append(term)

    def see_result(self, call: ToolCall, step: int, *, cut: bool = False) -> None:
        """The agent was shown how `call` ended. Its `error` must already follow `fails_when`."""
        for term in self._watchers.get(call.name, ()):
            term.see_result(call, step, cut)

    def see_gap(self, gap: Gap, step: int) -> None:
        """Calls may have been made here that the trace doesn't show."""
        for term in self._terms:
            term.see_gap(gap, step)

    def would_break(self, call: ToolCall) -> list[Objection]:
        """What stands against making this call now. Asking changes nothing."""
        return self._objections(call.name, call)

    def answer_would_break(self) -> list[Objection]:
        """What stands against giving the final answer now."""
        return self._objections(ANSWER, None)

    def _objections(self, name: str, call: ToolCall | None) -> list[Objection]:
        return [objection for term in self._guards.get(name, ()) if (objection := term.object_to(call))]
