"""What the answer rested on: a structured answer's own checks, else the lookups that runs made."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from groundspan_core.contract import ANSWER
from groundspan_core.draft import DraftTerm
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.comparing.values import as_object
from groundspan_scorers.drafting.inventory import records_in
from groundspan_scorers.drafting.orderings import alternatives, one_or_many
from groundspan_scorers.drafting.sample import Sample
from groundspan_scorers.effects.failures import has_succeeded
from groundspan_scorers.facts import identity

TASK = "inferred_task"

_DECISION_FIELDS = ("should_act", "all_preconditions_pass", "should_escalate")


def answer_rules(sample: Sample, already_required: set[str]) -> Iterator[DraftTerm]:
    if sample.mode == "conservative":
        return
    used = [
        {call.name for call in (*run.earlier_calls, *run.tool_calls) if has_succeeded(call)}
        for run in sample.runs
        if run.final_answer
    ]
    for checks in alternatives(set(filter(sample.can_be_check, sample.tools))):
        held = sum(not tools.isdisjoint(checks) for tools in used)
        if already_required.isdisjoint(checks) and sample.is_enough(held, len(used)):
            name = f"{' or '.join(checks)} before answering"
            entry = {"name": name, "before": ANSWER, "require": one_or_many(checks)}
            yield DraftTerm("rules", name, entry, len(used), "run")


def reported_task(sample: Sample) -> Iterator[DraftTerm]:
    """The checks that structured answers list, each tied to the tool that supplied its facts."""
    facts_by_check: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
    decisions: Counter[str] = Counter()
    for run in sample.runs:
        answer = as_object(run.final_answer) or {}
        decisions.update([field for field in _DECISION_FIELDS if isinstance(answer.get(field), bool)][:1])
        for check, (tool, facts) in _reported(run, answer).items():
            facts_by_check[check, tool].append(facts)
    preconditions = [
        {"check": check, "required_tool": tool, "required_facts": common}
        for (check, tool), reports in facts_by_check.items()
        if sample.is_enough(len(reports), len(sample.runs))
        and (common := [fact for fact in reports[0] if all(fact in report for report in reports)])
    ]
    if preconditions:
        decision = {"decision_field": decisions.most_common(1)[0][0]} if decisions else {}
        entry = {"name": TASK, **decision, "preconditions": preconditions}
        yield DraftTerm("tasks", TASK, entry, len(sample.runs), "run")


def _reported(run: Trajectory, answer: dict[str, Any]) -> dict[str, tuple[str, list[str]]]:
    calls = list(filter(has_succeeded, run.tool_calls))
    found = {}
    for entry in records_in(answer.get("preconditions_verified")):
        check, facts = entry.get("check"), entry.get("facts_found")
        if check and isinstance(check, str) and isinstance(facts, dict) and calls:
            supplied = [(call.name, _supplied(call, facts)) for call in calls]
            found[check] = max(supplied, key=lambda candidate: len(candidate[1]))
    return found


def _supplied(call: ToolCall, facts: dict[str, Any]) -> list[str]:
    return [
        name
        for name, value in facts.items()
        if any(
            name in record and identity(record[name]) == identity(value) for record in records_in(call.result)
        )
    ]
