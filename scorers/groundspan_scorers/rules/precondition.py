"""A rule's `require`: an action needs an earlier check, and that check must have allowed it."""

import sys
from collections import defaultdict
from collections.abc import Hashable

from groundspan_core.contract import Contract, Rule
from groundspan_core.contract.conditions import references
from groundspan_core.paths import ABSENT
from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.effects.failures import has_failed
from groundspan_scorers.facts import excerpt, first_mismatch, quoted
from groundspan_scorers.rules.calls import Calls
from groundspan_scorers.rules.terms import (
    RECORD_CONTENT,
    Doubt,
    Objection,
    Seen,
    about,
    act,
    has_hidden_arguments,
    missing_arguments,
    subject_of,
    undecided,
)

_LAST = sys.maxsize


class RequiredCheck:
    def __init__(self, rule: Rule, contract: Contract) -> None:
        self._rule = rule
        self._actions = Calls(rule.before, contract)
        self._checks = Calls(rule.require, contract)
        self._edits = Calls(rule.writes, contract)
        self._passed: dict[Hashable, Seen] = {}
        self._unfinished: dict[Hashable, Seen] = {}
        """Checks that failed, or whose end was not recorded."""
        self._writes: defaultdict[Hashable, list[Seen]] = defaultdict(list)
        """Those that have not failed, by subject. One without a subject may have changed anything."""
        self._latest: Seen | None = None
        self._doubt: Doubt | None = None

    def see_check(self, seen: Seen) -> None:
        call = seen.call
        subject = subject_of(call, self._rule.same.values())
        if subject is not None:
            self._latest = seen
            if self._checks.have_worked(call):
                self._passed[subject] = seen
            else:
                self._unfinished[subject] = seen
                if not self._checks.names_tool(call.name) and call.outcome == "returned":
                    self._passed.pop(subject, None)  # Tests that fail now outweigh those that passed before.
        elif has_hidden_arguments(call) and not has_failed(call):
            self._doubt = Doubt(seen.step, missing_arguments(call))

    def see_write(self, seen: Seen) -> None:
        self._writes[self._written(seen.call)].append(seen)

    def see_write_end(self, seen: Seen) -> None:
        writes = self._writes[self._written(seen.call)]
        by_name = self._edits.names_tool(seen.call.name)
        if writes and (has_failed(seen.call) if by_name else self._edits.have_failed(seen.call)):
            writes.pop()

    def see_any_call(self, seen: Seen) -> None:
        if self._checks.may_hide_in(seen.call):
            self._doubt = Doubt(seen.step, missing_arguments(seen.call))

    def see_doubt(self, doubt: Doubt) -> None:
        self._doubt = doubt

    def object_to(self, call: ToolCall | None) -> Objection | None:
        rule = self._rule
        subject = subject_of(call, rule.same)
        if (
            call
            and self._passed
            and has_hidden_arguments(call)
            and (rule.same or any(references(rule.result)))
        ):
            check_name = "skipped_precondition" if rule.same else "unsupported_decision"
            return undecided(check_name, rule.name, missing_arguments(call))
        if call and (settled := self._within_the_line(call)) is not None:
            return None if settled else self._against_edit_in_line(call)
        if check := self._passed.get(subject):
            objection = self._against_staleness(call, subject, check) or self._against_result(call, check)
        else:
            objection = self._against_skipping(call, subject)
        if objection is None or objection.undecided:
            return objection
        since = check.step if check else -1
        attempt = self._unfinished.get(subject)
        if attempt and attempt.step > since and attempt.call.outcome == "unknown" and not attempt.call.error:
            reason = f"The result of {attempt.call.name} is missing. {RECORD_CONTENT}"
            return undecided(objection.check, rule.name, reason)
        if self._doubt and self._doubt.step > since:
            return undecided(objection.check, rule.name, self._doubt.reason)
        return objection

    def _within_the_line(self, call: ToolCall) -> bool | None:
        """Whether the check holds, where the commands before the action in its own shell line settle that."""
        action = min(self._actions.positions(call), default=0)
        edit = max((at for at in self._edits.positions(call) if at < action), default=-1)
        check = max((at for at in self._checks.positions(call) if at < action), default=-1)
        if check > edit and not self._rule.result and self._checks.stops_at_a_failure(call):
            return True
        return False if edit >= 0 else None

    def _against_edit_in_line(self, call: ToolCall) -> Objection:
        rule, wanted = self._rule, " or ".join(self._rule.require)
        message = (
            f"{act(call, rule.same)} with a change before the action, and no {wanted} that must succeed "
            f'between them, against "{rule.name}"'
        )
        return Objection("skipped_precondition", message, rule.name, missing=wanted)

    def _edits_after_checking(self, call: ToolCall) -> bool:
        return max(self._edits.positions(call), default=-1) > max(self._checks.positions(call), default=_LAST)

    def _written(self, call: ToolCall) -> Hashable:
        subject = subject_of(call, self._rule.same)
        return subject_of(call, self._rule.same.values()) if subject is None else subject

    def _against_staleness(self, call: ToolCall | None, subject: Hashable, check: Seen) -> Objection | None:
        latest = (writes[-1] for key in (subject, None) if (writes := self._writes.get(key)))
        write = next((write for write in latest if write.step > check.step), None)
        if write is None and self._edits_after_checking(check.call):
            write = check
        if write is None:
            return None
        rule = self._rule
        if rule.same and has_hidden_arguments(write.call):
            return undecided("skipped_precondition", rule.name, missing_arguments(write.call))
        last = check.call.name if self._checks.names_tool(check.call.name) else " or ".join(rule.require)
        message = (
            f"{act(call, rule.same)} on a stale check: {write.call.name} was called after the last "
            f'{last}, against "{rule.name}"'
        )
        evidence = (Place(write.step, quote=excerpt(write.call.arguments)), Place(check.step))
        return Objection("skipped_precondition", message, rule.name, evidence)

    def _against_result(self, call: ToolCall | None, check: Seen) -> Objection | None:
        rule = self._rule
        mismatch = first_mismatch(rule.result, check.call.result, call.arguments if call else None)
        if mismatch is None:
            return None
        is_absent = mismatch.found is ABSENT
        if check.cut and (is_absent or isinstance(mismatch.found, str | list)):
            reason = f"The result of {check.call.name} is cut. {RECORD_CONTENT}"
            return undecided("unsupported_decision", rule.name, reason)
        name = "the result" if mismatch.path == "$" else mismatch.path
        if is_absent:
            held, proof = f"no {name}", Place(check.step, quote=excerpt(check.call.result))
        else:
            held = f"{name} = {quoted(mismatch.found)}"
            path = "$" if mismatch.path == "$" else f"$.{mismatch.path}"
            proof = Place(check.step, path=path, quote=excerpt(mismatch.found))
        message = (
            f"{act(call, rule.same)} although {check.call.name} had returned {held}; "
            f'"{rule.name}" needs {name} {mismatch.wanted}'
        )
        return Objection("unsupported_decision", message, rule.name, (proof,))

    def _against_skipping(self, call: ToolCall | None, subject: Hashable | None) -> Objection:
        rule, theirs = self._rule, self._rule.same.values()
        message = f"{act(call, rule.same)} before any successful {' or '.join(rule.require)}"
        if rule.same:
            message += f" with the same {' and '.join(theirs)}"
        evidence: tuple[Place, ...] = ()
        if (attempt := self._unfinished.get(subject)) and (
            attempt.call.error or attempt.call.outcome == "returned"
        ):
            evidence = (Place(attempt.step, quote=excerpt(attempt.call.error or attempt.call.result)),)
            message += " (the attempt had failed)"
        elif self._latest and rule.same and subject_of(self._latest.call, theirs) != subject:
            evidence = (Place(self._latest.step, quote=about(self._latest.call, theirs)),)
            message += f" (the last was for {about(self._latest.call, theirs)})"
        message += f', against "{rule.name}"'
        return Objection(
            "skipped_precondition", message, rule.name, evidence, missing=" or ".join(rule.require)
        )
