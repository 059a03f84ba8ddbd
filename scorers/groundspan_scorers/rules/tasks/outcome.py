"""Judges a task once the run is over."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from groundspan_core.contract import ToolExpectation
from groundspan_core.contract.task import ALL_PASS, SHOULD_ACT
from groundspan_core.paths import ABSENT
from groundspan_core.result import Place
from groundspan_scorers.effects.failures import has_succeeded
from groundspan_scorers.facts import excerpt, first_mismatch, quoted
from groundspan_scorers.rules.tasks.answer import ENTRIES, Answer, read_answer
from groundspan_scorers.rules.tasks.evidence import Need, is_call_of
from groundspan_scorers.rules.tasks.guard import COUNTERFACTUAL, OF_THE_ANSWER, SILENCE, TaskGuard
from groundspan_scorers.rules.tasks.reported import (
    against_citations,
    against_entry,
    against_facts,
    all_cited,
    cited_by,
)
from groundspan_scorers.rules.terms import Objection, undecided
from groundspan_scorers.text.reading import Reading

_UNSUPPORTED, _WRONG = "unsupported_decision", "wrong_decision"
_DECISION, _FORM = "decision", "answer format"


@dataclass
class TaskOutcome:
    objections: list[Objection] = field(default_factory=list)
    decided: bool = False
    """False when the agent only asked the user back."""
    decision: bool | None = None
    expected: bool | None = None
    holds: dict[str, bool | None] = field(default_factory=dict)
    steps: dict[str, int] = field(default_factory=dict)
    """Where the evidence for each precondition that was checked stands."""


def judge_task(
    guard: TaskGuard, reply: Reading | None, agent: str | None, *, structured: bool = False
) -> TaskOutcome:
    """`reply` is the final answer, and `agent` gave it. With `structured`, it was asked for in that form."""
    return _Judgement(guard, reply, agent, structured).outcome()


class _Judgement:
    def __init__(self, guard: TaskGuard, reply: Reading | None, agent: str | None, structured: bool) -> None:
        self._guard, self._evidence, self._task = guard, guard.evidence, guard.evidence.task
        self._reply, self._agent, self._structured = reply, agent, structured
        self._answer = read_answer(reply.text, self._task.decision_field) if reply else Answer()
        self._stated = self._answer.flag(self._task.decision_field)
        if self._stated is None and self._task.decision_field == SHOULD_ACT:
            self._stated = self._answer.flag(ALL_PASS)
        self._skipped: list[Need] = []
        self._excused = False

    def outcome(self) -> TaskOutcome:
        task, reply = self._task, self._reply
        outcome = TaskOutcome(expected=self._expected())
        for need in self._evidence.needs:
            outcome.holds[need.terms.check] = self._evidence.holds(need, self._cited(need))
            if proof := self._evidence.proof(need, self._cited(need)):
                outcome.steps[need.terms.check] = proof[-1].step
        if reply and not (self._structured or self._answer.fields or self._guard.action) and reply.only_asks:
            return outcome  # To ask the user back decides nothing.
        outcome.decided = True
        if self._guard.action or (task.actions and self._stated is None):
            outcome.decision = self._guard.action is not None
        else:
            outcome.decision = self._stated
        found = [
            o for need in self._evidence.needs for o in self._against_precondition(need, outcome.decision)
        ]
        found += filter(None, map(self._against_expectation, task.expectations))
        of_answer = [*self._against_form(), *self._against_report(), *self._against_decision(outcome)]
        found += (o if o.lowers else replace(o, lowers=OF_THE_ANSWER) for o in of_answer)
        outcome.objections = [replace(objection, task=task.name) for objection in found]
        return outcome

    def _cited(self, need: Need) -> list[str]:
        return cited_by(self._evidence, self._answer, self._answer.entry(need.terms.check))

    def _against_precondition(self, need: Need, decision: bool | None) -> Iterator[Objection]:
        guard, name = self._guard, need.terms.check
        entry = self._answer.entry(name)
        if skipping := guard.against_skipping(need, None):
            self._skipped.append(need)
            claims = entry is not None and bool(entry.passed or any(entry.facts.values()))
            yield from self._against_skipped(need, skipping, claims, decision)
            return
        if self._answer.entries is not None:
            yield from (
                guard.own(need, o, OF_THE_ANSWER) for o in against_entry(self._evidence, need, self._answer)
            )
        if not need.is_traceable and not (entry and (entry.facts or entry.cited)):
            reason = "No trace could show it. Give it a `required_tool` or a `ground_truth_field`."
            yield guard.own(need, undecided("skipped_precondition", name, reason), SILENCE)
        if (
            decision
            and not guard.action
            and (failing := guard.against_failing(need, None, self._cited(need)))
        ):
            yield failing

    def _against_skipped(
        self, need: Need, skipping: Objection, claims: bool, decision: bool | None
    ) -> Iterator[Objection]:
        guard, name = self._guard, need.terms.check
        admitted = decision is None and self._reply is not None and bool(self._reply.admissions)
        holds_back = not claims and (decision is False or admitted)
        if holds_back and self._evidence.failed_attempt(need):
            self._excused = True
            yield replace(skipping, severity="warning")
        elif not guard.action:  # An action was judged when it was called.
            yield replace(skipping, lowers=SILENCE) if holds_back else skipping
        if claims and not skipping.undecided:
            entry = self._answer.entry(name)
            said = quoted(entry.facts) if entry and entry.facts else "a pass"
            message = f'the answer reports {said} for "{name}", which the agent never saw'
            yield guard.own(need, Objection(_UNSUPPORTED, message, name, skipping.evidence), COUNTERFACTUAL)

    def _against_expectation(self, wanted: ToolExpectation) -> Objection | None:
        evidence, name = self._evidence, f"call of {wanted.tool}"
        calls = [
            s for s in evidence.results[wanted.tool] if is_call_of(wanted, s.call) and has_succeeded(s.call)
        ]
        mismatches = [first_mismatch(wanted.expected_return, s.call.result, literal=True) for s in calls]
        is_reported = any(need.calls == (wanted,) for need in self._skipped)
        if None in mismatches or (not calls and (is_reported or not wanted.required)):
            return None
        if evidence.doubt:
            return undecided(_UNSUPPORTED if calls else "skipped_precondition", name, evidence.doubt.reason)
        asked = f"{wanted.tool} with {excerpt(wanted.match_args)}" if wanted.match_args else wanted.tool
        if not calls or (mismatch := mismatches[-1]) is None:
            message = f"the run ended with no successful {asked}"
            return Objection("skipped_precondition", message, name, missing=wanted.tool)
        held = (
            f"no {mismatch.path}"
            if mismatch.found is ABSENT
            else f"{mismatch.path} = {quoted(mismatch.found)}"
        )
        message = f"{asked} returned {held}; the task expects {mismatch.path} {mismatch.wanted}"
        return Objection(
            _UNSUPPORTED, message, name, (Place(calls[-1].step, quote=excerpt(calls[-1].call.result)),)
        )

    def _against_form(self) -> Iterator[Objection]:
        task = self._task
        is_due = task.preconditions or task.expected_action is not None
        if is_due and not (self._guard.action or (self._reply and self._reply.text.strip())):
            if doubt := self._evidence.doubt:
                yield undecided(_UNSUPPORTED, _FORM, doubt.reason)
            else:
                yield Objection(_UNSUPPORTED, "the run ended with no answer", _FORM)
        elif self._structured and self._reply and self._answer.entries is None and not self._answer.faults:
            yield Objection(_UNSUPPORTED, f"the answer is malformed: it is no object with {ENTRIES}", _FORM)
        for fault in self._answer.faults:
            yield Objection(_UNSUPPORTED, f"the answer is malformed: {fault}", _FORM)
        for slip in self._answer.slips:
            yield Objection(_UNSUPPORTED, f"the answer is malformed: {slip}", _FORM, severity="warning")

    def _against_report(self) -> Iterator[Objection]:
        """What the answer says beyond the task's own preconditions."""
        guard, evidence, answer = self._guard, self._evidence, self._answer
        asked = {need.terms.check for need in evidence.needs}
        for entry in answer.entries or ():
            if entry.check not in asked:
                yield from against_facts(evidence, entry, cited_by(evidence, answer, entry), None, [])
        reported = {need.artifact for need in self._skipped if answer.entry(need.terms.check)}
        yield from (
            objection for name, objection in against_citations(evidence, answer) if name not in reported
        )
        for name in all_cited(evidence, answer):
            shown = [s.content for s in evidence.of_artifact(name) if isinstance(s.content, dict)]
            record = (evidence.corpus and evidence.corpus.fetch(name)) or (shown[-1] if shown else {})
            for objection in (
                guard.access and guard.access.object_to_citation(name, record.get("subsystem"), self._agent),
                guard.cutoff and guard.cutoff.object_to_citation(name, record),
            ):
                if objection:
                    yield replace(objection, lowers=(("perspective", "answer"),))
        verdicts = {entry.check: entry.passed for entry in answer.entries or ()}
        failed = [check for check, passed in verdicts.items() if passed is False]
        if failed and answer.flag(ALL_PASS):
            message = f'the answer says that all preconditions pass, and that "{excerpt(failed[0])}" failed'
            yield Objection(_UNSUPPORTED, message, _DECISION)
        elif failed and self._acts_against(failed):
            message = f'the answer decides to act, though it says that "{excerpt(failed[0])}" failed'
            yield Objection(_UNSUPPORTED, message, _DECISION)
        elif asked and asked <= verdicts.keys() and all(verdicts.values()) and answer.flag(ALL_PASS) is False:
            yield Objection(
                _UNSUPPORTED, "the answer passes each precondition, and says that not all pass", _DECISION
            )

    def _acts_against(self, failed: list[str]) -> bool:
        """It acts on its own failed check, where the contract has no expected value to say so."""
        task = self._task
        unjudged = [n for n in self._evidence.needs if self._evidence.holds(n, self._cited(n)) is None]
        acts = self._stated or self._guard.action is not None
        is_own = any(need.terms.check in failed for need in unjudged)
        return acts and is_own and task.acts_when_all_hold and not task.expected_action

    def _expected(self) -> bool | None:
        """By the ground truth, and by what the agent saw where there is none."""
        task = self._task
        if task.expected_action is not None or not (task.acts_when_all_hold and task.preconditions):
            return task.expected_action
        verdicts = {
            self._evidence.holds(need, self._cited(need))
            if need.truth is ABSENT
            else need.holds_for(need.truth)
            for need in self._evidence.needs
        }
        return False if False in verdicts else None if None in verdicts else True

    def _against_decision(self, outcome: TaskOutcome) -> Iterator[Objection]:
        task, decision, expected = self._task, outcome.decision, outcome.expected
        if expected is None or decision == expected or (self._excused and not decision):
            return
        if decision is None:
            if self._answer.entries is not None:
                yield Objection(
                    _WRONG, f"the answer gives no true or false under {task.decision_field}", _DECISION
                )
            elif self._reply and not self._structured:
                message = (
                    "the decision was not judged: the answer is prose, and the task has no `action_tool`"
                )
                yield Objection(_WRONG, message, _DECISION, severity="info")
            return
        places: tuple[Place, ...] = ()
        if action := self._guard.action:
            deed, places = f"{action.call.name} was called", (Place(action.step),)
        elif self._stated is None:
            if self._evidence.doubt:
                yield undecided(_WRONG, _DECISION, self._evidence.doubt.reason)
                return
            deed = f"{' or '.join(task.actions)} was never called"
        else:
            deed = f"the answer decides {task.decision_field} = {quoted(decision)}"
        if task.expected_action is not None:
            why = f"the task expects {quoted(expected)}"
        else:
            why = "every precondition holds" if expected else "a precondition does not hold"
        yield Objection(_WRONG, f"{deed}, but {why}", _DECISION, places)
