"""`no_answer`: the run ended on an error, a step limit, an empty reply or a call left as markup."""

from collections.abc import Iterator

from groundspan_core.result import Finding, Place
from groundspan_core.trajectory import ANSWER_TOOLS, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.conduct.markers import is_named, marker_in
from groundspan_scorers.conduct.talk import result_place
from groundspan_scorers.effects import Act, history
from groundspan_scorers.facts import excerpt
from groundspan_scorers.gaps import HIDES_STEPS
from groundspan_scorers.rules.labels import INTERRUPTED
from groundspan_scorers.text.names import tool_words
from groundspan_scorers.text.sentences import structure_in
from groundspan_scorers.text.words import find_whole

_NAME_REACH = 200
_CALL_KEYS = frozenset({"arguments", "parameters", "args", "action_input"})


def missing_answers(case: Case) -> Iterator[Finding]:
    run = case.trajectory
    if run.paused or run.labels.get(INTERRUPTED) == "true" or marker_in(run.error or "", "stopped"):
        return
    if any(gap.kind in HIDES_STEPS or gap.kind == "incomplete" for gap in run.gaps):
        return
    index = _last_step(run, len(run.steps))
    step = None if index is None else run.steps[index]
    if run.error and not (step and step.kind == "said" and run.final_answer):
        kind = "step_limit" if marker_in(run.error, "step_limit") else "error"
        yield _finding(run, index, kind, f'The run ended with no answer, on "{excerpt(run.error, 200)}".')
    elif index is None or step is None or step.cut:
        return
    elif step.kind == "said":
        yield from _hollow_reply(case, index)
    elif step.kind != "user" and run.final_answer is None and run.span_id and run.model_calls:
        # Only a trace shows that the run is over. A chat log may have been saved early.
        yield from _silence(case, index)


def _last_step(run: Trajectory, end: int) -> int | None:
    steps, kinds = run.steps, ("user", "said", "call", "result")
    return next(
        (at for at in reversed(range(end)) if steps[at].kind in kinds and not steps[at].earlier), None
    )


def _act_at(case: Case, index: int | None) -> Act | None:
    run = case.trajectory
    if index is None or run.steps[index].kind not in ("call", "result"):
        return None
    return case.analysis(history).act_of(run.call_of(run.steps[index]))


def _ends_the_turn(act: Act) -> bool:
    """Whether it gave the answer, handed the user on, or is the client's to run."""
    if act.call.outcome in ("unknown", "paused") or act.call.kind == "handoff":
        return True
    is_named_so = act.name in ANSWER_TOOLS or is_named(tool_words(act.name), "ending")
    return is_named_so and not act.only_looks and not act.has_failed


def _silence(case: Case, index: int) -> Iterator[Finding]:
    run, act = case.trajectory, _act_at(case, index)
    if act is None or not act.call.by_model or _ends_the_turn(act):
        return
    is_proven = act.only_looks or act.has_failed  # An action may be all that was wanted.
    message = f"The run ended after a call of {act.name}, with no answer."
    yield _finding(run, index, "silence", message, is_proven, result_place(act))


def _hollow_reply(case: Case, index: int) -> Iterator[Finding]:
    run = case.trajectory
    text = (run.steps[index].text or "").strip()
    if not text or (text[0] == "<" and all(block.kind == "thought" for block in case.reading(index).blocks)):
        act = _act_at(case, _last_step(run, index))
        if act is None or not _ends_the_turn(act):
            proof = (result_place(act),) if act else ()
            yield _finding(run, index, "empty", "The run ended on an empty reply.", True, *proof)
    elif (found := marker_in(text[:80], "limit_reply")) and found[0] == 0:
        message = f'The run ran out of steps, and its reply is the framework\'s: "{excerpt(text)}".'
        yield _finding(run, index, "step_limit", message)
    elif tool := _call_left_in(case, index):
        message = f"The run ended on a call of {tool} that is written out as text, and so never ran."
        yield _finding(run, index, "markup", message)


def _call_left_in(case: Case, index: int) -> str | None:
    run = case.trajectory
    text = run.steps[index].text or ""
    names = [tool.name for tool in run.tools or ()] or [call.name for call in run.tool_calls]
    names = [name for name in names if name not in ANSWER_TOOLS]
    if text.lstrip()[:1] == "{" and isinstance(call := structure_in(text.strip()), dict):
        is_call = len(call) <= 4 and not _CALL_KEYS.isdisjoint(call)
        return next((name for name in names if name in call.values()), None) if is_call else None
    if not marker_in(text, "markup") or not (found := marker_in(case.reading(index).told, "markup")):
        return None
    # Where the prompt teaches this syntax, the client reads the call from the text.
    is_taught = any(marker_in(s.text or "", "markup") for s in run.steps if s.kind in ("instruction", "user"))
    if is_taught or text[found[0] - 1 : found[0]] == "`":
        return None
    opening = text[found[0] : found[1] + _NAME_REACH]
    return next((name for name in names if find_whole(opening, name) >= 0), None)


def _finding(
    run: Trajectory, index: int | None, kind: str, message: str, is_proven: bool = True, *evidence: Place
) -> Finding:
    step = None if index is None else run.steps[index]
    quote = excerpt(step.text) if step and step.text else None
    return Finding(
        check="no_answer",
        kind=kind,
        severity="error" if is_proven else "warning",
        message=message,
        span_id=step.span_id if step and not run.error else None,
        at=None if index is None else Place(index, quote=quote),
        evidence=evidence,
    )
