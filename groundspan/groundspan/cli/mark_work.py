"""The work of `groundspan mark`."""

from collections.abc import Callable

from groundspan.cli.exits import PASSED, TROUBLE, agreed
from groundspan.workflow.marked_runs import judgements_of
from groundspan_core.contract import Contract
from groundspan_core.errors import GroundspanError
from groundspan_core.marks import Mark, Marks, new_mark
from groundspan_core.probe import is_variant
from groundspan_core.result import Finding, MarkKind, Result
from groundspan_core.store import Store
from groundspan_core.store.marks import read_marks, remove_mark, write_mark
from groundspan_exporters.text import counted, inert, short_id
from groundspan_exporters.titles import problem_title

_MOST_NAMED = 10
_WORDS = {"false_alarm": "a false alarm", "confirmed": "confirmed"}


class Marker:
    def __init__(self, store: Store, kind: MarkKind, why: str | None, contract: Contract | None) -> None:
        self._contract = contract
        self._store = store
        self._folder = store.path
        self._kind = kind
        self._why = why
        self._marks = read_marks(store.location)

    def mark_findings(self, run: str, finding_id: str | None) -> int:
        judgements = self._judgements(run)
        for finding in _chosen(judgements, finding_id, _fails, "no error"):
            write_mark(self._folder, new_mark(self._kind, finding, self._why, judgements[0]))
            _show(f"{finding.id}  {problem_title(finding)}: marked as {_WORDS[self._kind]}")
        return self._show_verdict(judgements[-1 if self._contract else 0])

    def undo_findings(self, run: str, finding_id: str | None) -> int:
        result = judgements_of(run, self._store, self._contract)[-1 if self._contract else 0]
        own = [mark for mark in self._marks.on_run(result) if finding_id in (None, mark.finding)]
        if not own:
            wide = any(finding.mark for finding in self._marks.apply(result).findings)
            advice = ". --problem undoes the mark on a whole problem" * wide
            raise GroundspanError(f"run {result.run_id} has no such mark of its own{advice}")
        for mark in own:
            remove_mark(self._folder, mark)
            _show(f"{mark.finding}  {mark.problem}: the mark is undone")
        return self._show_verdict(result)

    def mark_problem(self, name: str, finding_id: str | None, *, ask: bool) -> int:
        results = [result for result, _ in self._store.results() if not is_variant(result.labels)]
        named = next((f for result in results for f in result.findings if f.problem == name), None)
        finding = named or self._only_problem(name, finding_id, _fails)
        mark = new_mark(self._kind, finding, self._why)
        after = Marks([*(other for other in self._marks.all if other.key != mark.key), mark])
        touched = [result for result in results if any(f.problem == mark.problem for f in result.findings)]
        verdicts = [(r.run_id, self._marks.apply(r).verdict, after.apply(r).verdict) for r in touched]
        changed = [each for each in verdicts if each[1] != each[2]]
        _show(f"{problem_title(finding)} ({mark.problem}) is in {counted(len(touched), 'stored run')}.")
        _show(f"{len(changed):,} of them would change, and runs to come would be treated alike.")
        for run_id, old, new in changed[:_MOST_NAMED]:
            _show(f"  {short_id(run_id)}  {old} -> {new}")
        if len(changed) > _MOST_NAMED:
            _show(f"  and {len(changed) - _MOST_NAMED:,} more")
        if ask and not agreed(f"Mark the whole problem as {_WORDS[self._kind]}?"):
            return TROUBLE
        write_mark(self._folder, mark)
        _show(f"{mark.problem} is marked as {_WORDS[self._kind]}.")
        return PASSED

    def undo_problem(self, name: str, finding_id: str | None) -> int:
        wide: dict[str, Mark] = {mark.problem: mark for mark in self._marks.all if not mark.finding}
        key = (
            name
            if name in wide
            else self._only_problem(name, finding_id, lambda f: f.problem in wide).problem
        )
        if key not in wide:
            raise GroundspanError(f"the problem {key} has no mark")
        remove_mark(self._folder, wide[key])
        _show(f"{key}: the mark is undone")
        return PASSED

    def _only_problem(self, run: str, finding_id: str | None, fits: Callable[[Finding], bool]) -> Finding:
        findings = _chosen(self._judgements(run), finding_id, fits, "no such problem")
        if len({finding.problem for finding in findings}) > 1:
            raise GroundspanError(f"the run has several problems. {_choices(findings)}")
        return findings[0]

    def _judgements(self, run: str) -> list[Result]:
        return [self._marks.apply(result) for result in judgements_of(run, self._store, self._contract)]

    def _show_verdict(self, result: Result) -> int:
        old, new = self._marks.apply(result), read_marks(self._folder).apply(result)
        change = f"{old.verdict} -> {new.verdict}" if old.verdict != new.verdict else f"still {new.verdict}"
        _show(f"run {result.run_id}: {change}")
        return PASSED


def _fails(finding: Finding) -> bool:
    """As it was scored, or as it is marked."""
    return "error" in (finding.severity, finding.mark and finding.mark.was)


def _chosen(
    judgements: list[Result], finding_id: str | None, fits: Callable[[Finding], bool], lack: str
) -> list[Finding]:
    findings = [finding for result in judgements for finding in result.findings]
    chosen = {f.id: f for f in findings if (f.id == finding_id if finding_id else fits(f))}
    if not chosen:
        lack = f"no finding {finding_id}" if finding_id else lack
        raise GroundspanError(f"run {judgements[0].run_id} has {lack}. {_choices(findings)}".strip())
    return list(chosen.values())


def _choices(findings: list[Finding]) -> str:
    lines = {f.id: f"{f.id}  {f.severity}  {problem_title(f)}" for f in findings}
    return "\n".join(["Name one with --finding:", *list(lines.values())[:_MOST_NAMED]]) if lines else ""


def _show(line: str) -> None:
    print(inert(line))
