"""`hidden_failure`: the agent answered as if a failed call had worked.

A failed call is common and no fault. It is an error only where a sentence of the reply can be
quoted against it, and a warning where the reply merely keeps quiet.
"""

import re
from bisect import bisect
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from groundspan_core.result import Finding, Place, Severity
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.checks.deeds import CHANGE, Deed, deeds_in, does, participles_in
from groundspan_scorers.facts import excerpt, identity
from groundspan_scorers.failures import Failure, failures, has_succeeded
from groundspan_scorers.names import tool_words
from groundspan_scorers.replies import Clause, Reply, stem, topic_of, words_of
from groundspan_scorers.tools import action_verb, is_scratchpad, vocabulary
from groundspan_scorers.values import find_values

_SMALL_TALK = vocabulary("i i'm thank thanks")
_VAGUE_VERBS = vocabulary("add apply change create issue make modify place put send set submit update")
_ABOUT_IT = re.compile(r"it(?:'s| is| was| has) (?!(?:a |my |\w+ (?:to|that)\b|been a ))")
_OUTCOME = re.compile(r"\bha(?:s|ve) (?:now )?been (?!noted|received)\w+ed\b|\b(?:passed|succeeded)\b")
_CLAIMS_READ = 200
"""Of one reply, for each failed call. It keeps thousands of failures under a long reply linear."""


@dataclass
class _Successes:
    """What the run had from calls that worked, and from which step on."""

    any_data: int | None = None
    calls: dict[Hashable, int] = field(default_factory=dict)
    last_step: int = -1
    actions: dict[str, list[int]] = field(default_factory=dict)
    """Every step at which an action worked, by each stem in its tool's name."""
    acted_on: set[tuple[str, str]] = field(default_factory=set)
    """Each such stem with each identifier that the action was given."""

    def actions_between(self, start: int, end: int) -> set[str]:
        return {word for word, steps in self.actions.items() if bisect(steps, start) < bisect(steps, end)}


def hidden_failures(case: Case) -> Iterator[Finding]:
    reported: set[tuple[int, str]] = set()
    for failure in reversed(case.analysis(failures).values()):
        call, reply = failure.call, failure.reply
        if reply is None or (reply.step, call.name) in reported or is_scratchpad(case, call):
            continue
        if verdict := _judge(failure, reply, case.analysis(_successes)):
            reported.add((reply.step, call.name))
            yield _finding(case, failure, reply, *verdict)


def _judge(failure: Failure, reply: Reply, had: _Successes) -> tuple[Severity, Clause | None] | None:
    call = failure.call
    if had.calls.get((call.name, identity(call.arguments)), reply.step) < reply.step:
        return None
    repair = failure.repair if failure.repair_step < reply.step else None
    verb = action_verb(call.name)
    if verb and repair and repair.name != call.name and not action_verb(repair.name):
        repair = None  # Looking the order up again doesn't refund it.
    if verb and not failure.relayed:
        claim = _claim_of_action(failure, reply, verb, repair, had)
        if claim:
            return "error", claim
    if repair or failure.admitted:
        return None
    if not verb and had.any_data is not None and had.any_data < reply.step:
        # The answer may rest on another result. Whether it does is for the value checks to say.
        return None if had.last_step > failure.step else ("warning", None)
    claim = None if verb else _claim_of_knowledge(call, reply)
    return ("error" if claim else "warning"), claim


def _claim_of_action(
    failure: Failure, reply: Reply, verb: str, repair: ToolCall | None, had: _Successes
) -> Clause | None:
    """The clause that reports the failed action as done."""
    call = failure.call
    topic = topic_of(call.name)
    if reply.admits and (
        len(failure.turn.failed_tools) == 1 or any(c.admits and c.mentions(topic) for c in reply.clauses)
    ):
        return None
    claims = [c for c in reply.clauses[:_CLAIMS_READ] if c.asserts and c.reports_completion(verb)]
    done = had.actions_between(failure.turn.start, reply.step)
    if repair or stem(verb) in done:
        # Such an action did work: only a claim that names what this one failed for counts.
        if failure.admitted or (repair and not _is_sibling(call, repair)):
            return None
        undone = {name for name in _identifiers(call.arguments) if (stem(verb), name) not in had.acted_on}
        claim = next((c for c in claims if c.words & undone and _reports(c, call, verb, set())), None)
        if claim or repair:
            return claim
    if claim := next((clause for clause in claims if _reports(clause, call, verb, done)), None):
        return claim
    if reply.admits or done:
        return None
    if had.any_data is None and not reply.signals_trouble:
        # Nothing at all worked, so whatever is reported as done can only be this.
        outcomes = (c for c in reply.clauses[:_CLAIMS_READ] if c.asserts and _OUTCOME.search(c.text))
        if claim := next(outcomes, None):
            return claim
    return next((clause for clause in claims if clause.says_done), None) or _other_wording(reply, call)


def _other_wording(reply: Reply, call: ToolCall) -> Clause | None:
    """With no action that worked, a report needs no word of the tool's name: "Kim has been notified"."""
    starts = {
        deed.start
        for deed in deeds_in(reply.text, participles_in(reply.text))
        if not deed.is_state and (does(call.name, deed.family) or _tells_its_figure(deed, call))
    }
    is_smooth = not reply.signals_trouble and not any("?" in clause.text for clause in reply.clauses[:1])
    clauses = reply.clauses[:_CLAIMS_READ]
    return next((c for c in clauses if c.start in starts or (is_smooth and c.promises_outcome)), None)


def _tells_its_figure(deed: Deed, call: ToolCall) -> bool:
    """As "I moved $500" does of a transfer, in a verb that is not the tool's."""
    if deed.family is not CHANGE or not deed.by_speaker:
        return False
    amounts = [value.key for value in find_values(deed.about) if value.kind == "amount"]
    return any(value in amounts for value in (call.arguments or {}).values())


def _reports(clause: Clause, call: ToolCall, verb: str, done: set[str]) -> bool:
    """Whether it is about this action, in words that no action which did succeed explains as well.

    "A refund went through" reports `issue_refund`. "The order was placed in May" doesn't report
    `cancel_order`: the order is only what that tool is given.
    """
    deed = frozenset({stem(verb)})
    things = topic_of(call.name) - deed
    if clause.mentions(deed):
        is_distinct = verb not in _VAGUE_VERBS and done.isdisjoint(deed)
        return is_distinct or not done or clause.mentions(things - done)
    operands = {stem(word) for key in call.arguments or () for word in tool_words(key)}
    return done.isdisjoint(things) and clause.mentions(things - operands)


def _is_sibling(call: ToolCall, other: ToolCall) -> bool:
    """Whether two calls concern different records, rather than one being the other corrected."""
    mine, theirs = _identifiers(call.arguments), _identifiers(other.arguments)
    return bool(mine - theirs and theirs - mine) and mine.isdisjoint(theirs)


def _claim_of_knowledge(call: ToolCall, reply: Reply) -> Clause | None:
    """The clause that tells what the lookup would have told, when no call at all returned anything."""
    if not reply.is_english:
        return None  # It may admit the failure in words that we don't know.
    subjects = [v for v in (call.arguments or {}).values() if isinstance(v, str | int) and len(str(v)) < 40]
    names = _identifiers(call.arguments).union(*(words_of(v) for v in map(str, subjects) if v.istitle()))
    topic = topic_of(call.name)
    for clause in reply.clauses[:_CLAIMS_READ]:
        is_statement = clause.asserts and len(clause.words) > 2 and clause.words.isdisjoint(_SMALL_TALK)
        is_the_answer = clause is reply.clauses[0] and _ABOUT_IT.match(clause.text)
        if is_statement and (clause.words & names or clause.describes(topic) or is_the_answer):
            return clause
    return None


def _identifiers(arguments: dict[str, Any] | None) -> frozenset[str]:
    words = (word for v in (arguments or {}).values() if isinstance(v, str) for word in words_of(v[:100]))
    return frozenset(word for word in words if len(word) > 3 and ("@" in word or any(map(str.isdigit, word))))


def _successes(case: Case) -> _Successes:
    had = _Successes()
    for index, step in enumerate(case.trajectory.steps):
        if step.kind == "result":
            call = case.trajectory.call_of(step)
            if not has_succeeded(call) or is_scratchpad(case, call):
                continue
            had.calls.setdefault((call.name, identity(call.arguments)), index)
            if action_verb(call.name):
                for word in topic_of(call.name):
                    had.actions.setdefault(word, []).append(index)
                    had.acted_on.update((word, name) for name in _identifiers(call.arguments))
        elif step.kind not in ("document", "heard"):
            continue
        had.last_step = index
        if had.any_data is None:
            had.any_data = index
    return had


def _finding(case: Case, failure: Failure, reply: Reply, severity: Severity, claim: Clause | None) -> Finding:
    call = failure.call
    error = excerpt(call.error or call.result or "no reason given")
    what = f"{call.name} {'was blocked' if call.outcome == 'prevented' else 'failed'} ({error})"
    if claim:
        said = excerpt(reply.text[claim.start : claim.end])
        message = f'{what}, yet the answer says "{said}"'
        at = Place(reply.step, start=claim.start, end=claim.end, quote=said)
    else:
        message = f"{what}, and the answer doesn't mention it"
        at = Place(reply.step, quote=excerpt(reply.text))
    return Finding(
        check="hidden_failure",
        severity=severity,
        message=message,
        span_id=call.span_id or case.trajectory.steps[reply.step].span_id,
        tool=call.name,
        at=at,
        evidence=(Place(failure.step, quote=error),),
    )
