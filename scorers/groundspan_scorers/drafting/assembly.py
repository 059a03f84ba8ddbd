"""Proposes terms, then holds the runs to them with the real scorers, and keeps the terms that stand."""

from collections import Counter
from collections.abc import Callable, Iterable

from groundspan_core.contract import Contract
from groundspan_core.draft import Draft, DraftMode, DraftTerm
from groundspan_core.result import Finding, Result
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.drafting import bounds
from groundspan_scorers.drafting.answers import answer_rules, reported_task
from groundspan_scorers.drafting.orderings import action_rules
from groundspan_scorers.drafting.sample import Sample
from groundspan_scorers.engine import score

Judge = Callable[[Trajectory, Contract], Result]

_SECTIONS_BY_CHECK = {
    "forbidden_access": ("roles",),
    "wrong_route": ("required_agents",),
    "missed_handoff": ("required_handoffs", "required_agents"),
    **dict.fromkeys(("skipped_precondition", "unsupported_decision", "wrong_decision"), ("tasks",)),
}


def draft_contract(runs: Iterable[Trajectory], mode: DraftMode = "standard", judge: Judge = score) -> Draft:
    """What these runs had in common. No term of a draft from one run is broken by that run."""
    sample = Sample(sorted(runs, key=lambda run: run.run_id), mode)
    draft = Draft(mode, len(sample.runs), list(sample.tools.values()), _proposed(sample))
    while True:
        excused = _try_out(draft, sample, judge)
        standing = [
            term
            for term in draft.terms
            if not term.exceptions or sample.is_enough(term.held + excused[id(term)], term.occasions)
        ]
        if len(standing) == len(draft.terms):
            return draft
        draft.terms = standing


def _proposed(sample: Sample) -> list[DraftTerm]:
    rules, tasks = list(action_rules(sample)), list(reported_task(sample))
    required = {item["required_tool"] for task in tasks for item in task.entry["preconditions"]}
    for rule in rules:
        checks = rule.entry["require"]
        required.update([checks] if isinstance(checks, str) else checks)
    rules += answer_rules(sample, required)
    if sample.mode == "aggressive":
        rules += [*bounds.confirmation(sample), *bounds.limits(sample, rules)]
    _name_apart(rules)
    return [*bounds.roles(sample), *rules, *bounds.team(sample), *tasks]


def _name_apart(terms: list[DraftTerm]) -> None:
    seen: Counter[str] = Counter()
    for term in terms:
        seen[term.name] += 1
        if seen[term.name] > 1:
            term.name = term.entry["name"] = f"{term.name} ({seen[term.name]})"


def _try_out(draft: Draft, sample: Sample, judge: Judge) -> Counter[int]:
    """Fills in the exceptions. Returns, by each term's `id`, how many of them were refused calls."""
    excused: Counter[int] = Counter()
    contract = Contract.model_validate(draft.contract())
    draft.other_errors, draft.unscored = [], 0
    for term in draft.terms:
        term.exceptions = []
    for run in sample.runs:
        result = judge(run, contract)
        draft.unscored += result.verdict == "unscored"
        for finding in result.errors:
            broken = _term_of(finding, draft.terms)
            (broken.exceptions if broken else draft.other_errors).append((run.run_id, finding))
            step = run.steps[finding.at.step] if finding.at else None
            if step and step.kind == "call" and not sample.is_telling(run.call_of(step)):
                excused[id(broken)] += 1
    return excused


def _term_of(finding: Finding, terms: list[DraftTerm]) -> DraftTerm | None:
    named = [term for term in terms if term.name == finding.rule and term.section in ("rules", "limits")]
    sections = _SECTIONS_BY_CHECK.get(finding.check, ())
    candidates = named or [term for section in sections for term in terms if term.section == section]

    def is_quoted(term: DraftTerm) -> bool:
        names = term.entry.values() if term.section == "required_handoffs" else [term.name]
        return all(name in finding.message for name in names)

    return max(candidates, key=is_quoted, default=None)
