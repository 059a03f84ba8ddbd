"""One of a contract's `rules`: an action needs an earlier check, and that check must have allowed it."""

from collections.abc import Hashable
from typing import NamedTuple

from groundspan_core.contract import Rule
from groundspan_core.result import Place
from groundspan_core.trajectory import Gap, ToolCall
from groundspan_scorers.facts import ABSENT, excerpt, first_mismatch, identity, quoted, value_at
from groundspan_scorers.failures import has_failed, has_succeeded
from groundspan_scorers.gaps import explain
from groundspan_scorers.rules.terms import Objection

_RECORD_CONTENT = "Record tool arguments and results in full."


class _Seen(NamedTuple):
    call: ToolCall
    step: int
    cut: bool = False


class _Doubt(NamedTuple):
    """A point at which a check may have been made out of sight."""

    step: int
    reason: str


class Precondition:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._passed: dict[Hashable, _Seen] = {}
        self._unfinished: dict[Hashable, _Seen] = {}
        """Checks that failed, or whose end was not recorded."""
        self._latest: _Seen | None = None
        self._doubt: _Doubt | None = None

    def see_result(self, call: ToolCall, step: int, cut: bool) -> None:
        subject = self._subject(call)
        if subject is not None:
            self._latest = _Seen(call, step, cut)
            (self._passed if has_succeeded(call) else self._unfinished)[subject] = self._latest
        elif _has_hidden_arguments(call) and not has_failed(call):
            self._doubt = _Doubt(step, f"The arguments of {call.name} are missing. {_RECORD_CONTENT}")

    def see_gap(self, gap: Gap, step: int) -> None:
        self._doubt = _Doubt(step, explain(gap))

    def object_to(self, call: ToolCall | None) -> Objection | None:
        subject = self._subject(call)
        if subject is None and call and _has_hidden_arguments(call) and self._passed:
            reason = f"The arguments of {call.name} are missing. {_RECORD_CONTENT}"
            return self._undecided("skipped_precondition", reason)
        check = self._passed.get(subject)
        objection = self._against_result(call, check) if check else self._against_skipping(call, subject)
        if objection is None or objection.undecided:
            return objection
        since = check.step if check else -1
        attempt = self._unfinished.get(subject)
        if attempt and attempt.step > since and attempt.call.outcome == "unknown" and not attempt.call.error:
            reason = f"The result of {attempt.call.name} is missing. {_RECORD_CONTENT}"
            return self._undecided(objection.check, reason)
        if self._doubt and self._doubt.step > since:
            return self._undecided(objection.check, self._doubt.reason)
        return objection

    def _subject(self, call: ToolCall | None) -> Hashable | None:
        """What a call is about: its values of the `same` arguments. None when it lacks one."""
        values = [value_at(call and call.arguments, name) for name in self._rule.same]
        return None if ABSENT in values else tuple(map(identity, values))

    def _against_result(self, call: ToolCall | None, check: _Seen) -> Objection | None:
        mismatch = first_mismatch(self._rule.result, check.call.result)
        if mismatch is None:
            return None
        is_absent = mismatch.found is ABSENT
        if check.cut and (is_absent or isinstance(mismatch.found, str)):
            reason = f"The result of {check.call.name} is cut. {_RECORD_CONTENT}"
            return self._undecided("unsupported_decision", reason)
        if is_absent:
            held, proof = f"no {mismatch.path}", Place(check.step, quote=excerpt(check.call.result))
        else:
            held = f"{mismatch.path} = {quoted(mismatch.found)}"
            proof = Place(check.step, path=f"$.{mismatch.path}", quote=excerpt(mismatch.found))
        message = (
            f"{self._act(call)} although {check.call.name} had returned {held}; "
            f'"{self._rule.name}" needs {mismatch.path} = {quoted(mismatch.expected)}'
        )
        return Objection("unsupported_decision", message, self._rule.name, (proof,))

    def _against_skipping(self, call: ToolCall | None, subject: Hashable | None) -> Objection:
        rule = self._rule
        message = f"{self._act(call)} before any successful {' or '.join(rule.require)}"
        if rule.same:
            message += f" with the same {' and '.join(rule.same)}"
        evidence: tuple[Place, ...] = ()
        if (attempt := self._unfinished.get(subject)) and attempt.call.error:
            evidence = (Place(attempt.step, quote=excerpt(attempt.call.error)),)
            message += " (the attempt had failed)"
        elif self._latest and rule.same and self._subject(self._latest.call) != subject:
            evidence = (Place(self._latest.step, quote=self._about(self._latest.call)),)
            message += f" (the last was for {self._about(self._latest.call)})"
        return Objection("skipped_precondition", f'{message}, against "{rule.name}"', rule.name, evidence)

    def _act(self, call: ToolCall | None) -> str:
        if call is None:
            return "the answer was given"
        return (
            f"{call.name} was called for {self._about(call)}"
            if self._rule.same
            else f"{call.name} was called"
        )

    def _about(self, call: ToolCall) -> str:
        values = ((name, value_at(call.arguments, name)) for name in self._rule.same)
        return ", ".join(f"no {name}" if v is ABSENT else f"{name} {quoted(v, 60)}" for name, v in values)

    def _undecided(self, check: str, reason: str) -> Objection:
        message = f'The rule "{self._rule.name}" is undecided. {reason}'
        return Objection(check, message, self._rule.name, undecided=True)


def _has_hidden_arguments(call: ToolCall) -> bool:
    return call.arguments is None and call.malformed_arguments is None
