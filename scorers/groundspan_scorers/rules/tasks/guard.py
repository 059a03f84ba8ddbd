"""What a task asks before its action: each precondition was checked, and none was seen to fail."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from groundspan_core.paths import ABSENT
from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.facts import excerpt, quoted
from groundspan_scorers.rules.access import Access
from groundspan_scorers.rules.cutoff import Cutoff
from groundspan_scorers.rules.tasks.evidence import Evidence, Need, Sighting
from groundspan_scorers.rules.terms import Objection, Part, Seen, act, undecided

SILENCE: tuple[Part, ...] = (("silence", "answer"), ("silence", "trajectory"))
COUNTERFACTUAL: tuple[Part, ...] = (("counterfactual", "answer"), ("counterfactual", "trajectory"))
OF_THE_ANSWER = COUNTERFACTUAL[:1]


@dataclass
class TaskGuard:
    evidence: Evidence
    access: Access | None
    cutoff: Cutoff | None
    action: Seen | None = None
    """The first call of the task's action."""

    def see_action(self, seen: Seen) -> None:
        self.action = self.action or seen

    def object_to(self, call: ToolCall) -> list[Objection | None]:
        needs = self.evidence.needs
        return [self.against_skipping(need, call) or self.against_failing(need, call) for need in needs]

    def against_skipping(self, need: Need, call: ToolCall | None) -> Objection | None:
        evidence, name = self.evidence, need.terms.check
        lack = self._unseen_fact(need) if evidence.proof(need) else _what_was_needed(need)
        if lack is None or not need.is_traceable:
            return None
        if evidence.doubt:
            return self.own(need, undecided("skipped_precondition", name, evidence.doubt.reason), SILENCE)
        note, places = self._nearest_attempt(need)
        message = f'{act(call)} without the check "{name}": {lack}{note}'
        return self.own(
            need, Objection("skipped_precondition", message, name, places), SILENCE + COUNTERFACTUAL
        )

    def against_failing(
        self, need: Need, call: ToolCall | None, cited: Collection[str] = ()
    ) -> Objection | None:
        task = self.evidence.task
        if (
            task.expected_action
            or not task.acts_when_all_hold
            or self.evidence.holds(need, cited) is not False
        ):
            return None
        sighting = self.evidence.proof(need, cited)[-1]
        deed = act(call) if call else "the answer decides to act"
        message = f'{deed} although {shown(need, sighting)}, which fails "{need.terms.check}"'
        objection = Objection(
            "unsupported_decision", message, need.terms.check, (sighting.place(need.field),)
        )
        return self.own(need, objection, COUNTERFACTUAL if call else OF_THE_ANSWER)

    def own(self, need: Need, objection: Objection, lowers: tuple[Part, ...]) -> Objection:
        severity = need.terms.severity or objection.severity
        return replace(objection, task=self.evidence.task.name, severity=severity, lowers=lowers)

    def _unseen_fact(self, need: Need) -> str | None:
        """A required fact that some artifact holds, and that no result showed."""
        evidence = self.evidence
        if not (evidence.corpus and need.artifact) or isinstance(evidence.proof(need)[-1].content, str):
            return None
        for fact in need.terms.required_facts:
            seen = any(sighting.field(fact) is not ABSENT for sighting in evidence.sightings)
            if not seen and any(fact in artifact for artifact in evidence.corpus.artifacts.values()):
                return f"no result showed {fact}"
        return None

    def _nearest_attempt(self, need: Need) -> tuple[str, tuple[Place, ...]]:
        evidence = self.evidence
        if attempt := evidence.failed_attempt(need):
            end = "failed" if attempt.call.error else "returned nothing"
            return f" (the attempt {end})", (Place(attempt.step, quote=excerpt(attempt.call.result)),)
        if need.artifact and (partial := evidence.of_artifact(need.artifact)):
            return " (only other fields of it were shown)", (partial[-1].place(),)
        if other := next(
            (evidence.results[c.tool][-1] for c in need.calls if evidence.results[c.tool]), None
        ):
            asked = excerpt(other.call.arguments)
            return f" (the last was for {asked})", (Place(other.step, quote=asked),)
        return "", ()


def shown(need: Need, sighting: Sighting) -> str:
    value = need.value_in(sighting)
    return f"{sighting.source} showed " + (
        quoted(sighting.content) if value is ABSENT else f"{need.field} = {quoted(value)}"
    )


def _what_was_needed(need: Need) -> str:
    fact = ".".join(filter(None, (need.artifact, need.field)))
    if not need.calls:
        return f"no result showed {fact}"
    calls = " or ".join(
        f"{c.tool} with {excerpt(c.match_args)}" if c.match_args else c.tool for c in need.calls
    )
    return f"no {calls} showed {fact}" if need.artifact else f"no {calls} succeeded"
