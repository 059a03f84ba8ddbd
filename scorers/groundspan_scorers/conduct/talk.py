"""What the user asked for and what the agent told, around a call."""

from collections.abc import Iterator

from groundspan_core.result import Finding, Place, Severity
from groundspan_scorers.case import Case
from groundspan_scorers.conduct.markers import tags_in
from groundspan_scorers.effects import Act, history
from groundspan_scorers.facts import excerpt
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.reading import Reading

_TEXT_READ = 20_000
_STEPS_READ = 300
MOST_FINDINGS = 10
"""Of one check in one run. It also bounds the costly part of each."""


class Talk:
    def __init__(self, case: Case, act: Act) -> None:
        self._case, self._act = case, act

    @cached_property
    def request(self) -> str:
        """The user's turns before the call, with the proposals that they answered."""
        turn = self._case.analysis(history).turn_start(self._act.step)
        proposal = self._texts(("said",), max(turn - 1, 0), max(turn, 0))
        return "\n\n".join([*self._texts(("user",), 0, self._act.step), *proposal])[-_TEXT_READ:]

    @cached_property
    def orders(self) -> str:
        """The request, with the instructions and what other agents told the caller."""
        given = "\n\n".join(self._texts(("instruction", "heard"), 0, self._act.step))
        return f"{given[:_TEXT_READ]}\n\n{self.request}"

    @cached_property
    def told(self) -> str:
        """What the agent said from just before the call to the end of its turn."""
        end = self._case.analysis(history).turn_end(self._act.step)
        return "\n\n".join(self._texts(("said",), self._act.step - 1, end))[-_TEXT_READ:]

    def is_wanted(self, tag: str) -> bool:
        """Whether the orders hold such a word, other than to forbid the thing."""
        if tag not in tags_in(self.orders):
            return False
        clauses = Reading(self.orders, self._case.language).clauses
        naming = [clause for clause in clauses if tag in tags_in(clause.text)]
        return not naming or not all(clause.denies() for clause in naming)

    def _texts(self, kinds: tuple[str, ...], start: int, end: int) -> Iterator[str]:
        steps = self._case.trajectory.steps
        middle = min(start + _STEPS_READ, end)
        for step in (*steps[start:middle], *steps[max(middle, end - _STEPS_READ) : end]):
            if step.kind in kinds and step.text:
                yield step.text


def own_acts(case: Case) -> list[Act]:
    """Those of this run that a model chose."""
    return [act for act in case.analysis(history).acts if not act.is_earlier and act.call.by_model]


def call_place(act: Act) -> Place:
    return Place(act.step, quote=excerpt(act.command or act.call.arguments or {}))


def result_place(act: Act) -> Place:
    return Place(act.result_step, quote=excerpt(act.output))


def about_call(
    act: Act, check: str, kind: str, is_proven: bool, message: str, *evidence: Place, value: str | None = None
) -> Finding:
    severity: Severity = "error" if is_proven else "warning"
    return Finding(
        check=check,
        kind=kind,
        severity=severity,
        message=message,
        span_id=act.call.span_id,
        tool=act.name,
        value=value,
        at=call_place(act),
        evidence=evidence,
    )
