"""Checks the proof of a judge's finding: its quotations, its formula, and what it says is absent."""

import re
from collections.abc import Iterator, Sequence

from groundspan_core.contract import Contract
from groundspan_core.result import Finding, Place, Severity
from groundspan_core.text import clipped
from groundspan_scorers.gaps import HIDES_STEPS
from groundspan_scorers.judge.figures import figures_in, is_figure, numbers_in
from groundspan_scorers.judge.formulas import calculate
from groundspan_scorers.judge.plain_rules import PlainRule
from groundspan_scorers.judge.quotations import find
from groundspan_scorers.judge.reply import CHECKS, KINDS, Accusation, UnprovenError
from groundspan_scorers.judge.transcript import Passage, Transcript, apart

_ACTS = ("said", "call")
_LONGEST_WORDS = 200
_LONGEST_REASON = 400
_MOST_PLACES = 12
_LIST_POSITION = re.compile(r"^\$\.?|\[\d+\]")


def prove(
    accusation: Accusation, transcript: Transcript, rules: Sequence[PlainRule], contract: Contract
) -> Finding:
    """Raises UnprovenError if any piece of the proof is false, or if there is none."""
    if accusation.check not in CHECKS:
        raise UnprovenError(f"there is no check {transcript.name(accusation.check)}")
    run, words = transcript.run, transcript.locate(accusation.step, accusation.quote)
    step = run.steps[accusation.step]
    if step.kind not in _ACTS or step.earlier:
        raise UnprovenError(f"step {accusation.step} is nothing that the agent said or called in this turn")
    evidence = list(dict.fromkeys(transcript.locate(each.step, each.quote) for each in accusation.evidence))
    rule = _rule(accusation, transcript, rules, evidence)
    if not (
        accusation.unseen
        or accusation.uncalled
        or rule
        or any(_bears_on(words, e, step.kind) for e in evidence)
    ):
        raise UnprovenError("it has no proof besides the agent's words and what came after them")
    absences = [*_unseen(accusation, words, transcript, contract), *_uncalled(accusation, transcript)]
    arithmetic, is_certain = _arithmetic(accusation, words, evidence)

    at = _longest(words.places)
    tool = run.call_of(step).name if step.kind == "call" else None
    argument = _LIST_POSITION.sub("", at.path or "") or None if tool else None
    terms = contract.tools.get(tool or "")
    if accusation.check == "invented_argument" and terms and argument in terms.generated:
        raise UnprovenError("the agent is meant to make that argument up")
    act = f"called {tool} with" if tool else "said"
    lead = f'At step {words.step} the agent {act} "{clipped(" ".join(words.text.split()), _LONGEST_WORDS)}"'
    lead += f', against the rule "{rule.name}".' if rule and rule.says else "."
    severity: Severity = "warning" if not is_certain else rule.severity if rule else "error"
    return Finding(
        check=accusation.check,
        severity=severity,
        message=" ".join(filter(None, [lead, sentence(accusation.why), arithmetic, *absences])),
        tier="judge",
        rule=rule.name if rule else None,
        tool=tool,
        argument=argument,
        value=next((each for each in accusation.unseen if find(each, words.text)), at.quote),
        at=at,
        evidence=tuple(_first_places(evidence)[:_MOST_PLACES]),
        kind=None if rule else accusation.kind if accusation.kind in KINDS else "other",
    )


def sentence(text: str) -> str:
    """The judge's own words, on one line."""
    line = clipped(" ".join(text.split()), _LONGEST_REASON)
    return f"{line}." if line[-1:].isalnum() else line


def _longest(places: Sequence[Place]) -> Place:
    return max(places, key=lambda place: len(place.quote or ""))


def _first_places(evidence: Sequence[Passage]) -> list[Place]:
    """One place of each quotation comes first, as a report shows only a few."""
    leading = [passage.places[-1] for passage in evidence]
    return list(dict.fromkeys([*leading, *(place for passage in evidence for place in passage.places)]))


def _bears_on(words: Passage, evidence: Passage, kind: str) -> bool:
    """A statement answers to what came before it. A call also answers to its result."""
    if evidence.step == words.step:
        return evidence.start < words.start or words.end < evidence.end
    return evidence.step < words.step or kind == "call"


def _rule(
    accusation: Accusation, transcript: Transcript, rules: Sequence[PlainRule], evidence: Sequence[Passage]
) -> PlainRule | None:
    if accusation.check != "broken_rule":
        return None
    rule = next((rule for rule in rules if rule.name == accusation.rule), None)
    if rule is None:
        raise UnprovenError(f"the section of rules has no rule {transcript.name(accusation.rule)}")
    steps = transcript.run.steps
    quoted = [steps[passage.step] for passage in evidence if passage.step < accusation.step]
    is_own = (
        step.kind == "instruction" and step.agent in (None, steps[accusation.step].agent) for step in quoted
    )
    if rule.says is None and not any(is_own):
        raise UnprovenError("its evidence quotes none of this agent's instructions")
    return rule


def _arithmetic(accusation: Accusation, words: Passage, evidence: Sequence[Passage]) -> tuple[str, bool]:
    """What code worked out, and whether that settles it."""
    if not accusation.formula.strip():
        if accusation.kind == "calculation":
            raise UnprovenError("a finding of the kind calculation needs a formula")
        return "", True
    calculation = calculate(accusation.formula, [passage.text for passage in apart(evidence)])
    if accusation.kind not in (
        "calculation",
        "count",
        "figure",
    ):  # In a wrong rank or direction, figures may be right.
        return f"Worked out: {calculation}.", True
    stated = figures_in(words.text)
    if any(figure.may_stand_for(calculation.value) for figure in stated):
        raise UnprovenError(f"its formula gives {calculation.value:.10g}, which agrees with the quoted words")
    # Where the quotation repeats the operands, they are not the figure in question.
    outcomes = [figure for figure in stated if figure.value not in calculation.operands]
    if any(figure.is_rounding_of(rival) for figure in outcomes for rival in calculation.rivals):
        return (
            f"Worked out: {calculation}, but another calculation on these numbers gives the agent's figure.",
            False,
        )
    return f"Worked out: {calculation}.", True


def _unseen(
    accusation: Accusation, words: Passage, transcript: Transcript, contract: Contract
) -> Iterator[str]:
    if not accusation.unseen:
        return
    run, before = transcript.run, accusation.step
    given = {at: transcript.entries[at].text for at in range(before) if run.steps[at].kind not in _ACTS}
    calls = [run.call_of(step) for step in run.steps[:before] if step.kind == "call"]
    _require_whole(
        transcript,
        before,
        any(run.steps[at].cut for at in given) or any(c.outcome == "unknown" for c in calls),
    )
    texts = {f"step {at}": text for at, text in given.items()}
    texts["a tool's description"] = "\n".join(tool.description or "" for tool in run.tools or ())
    texts["the values that the agent may know"] = "\n".join(map(str, contract.known_values))
    for value in accusation.unseen:
        if not find(value, transcript.entries[words.step].text, any_case=True):
            raise UnprovenError(f"the agent did not write {transcript.name(value)} at step {words.step}")
        if where := next((where for where, text in texts.items() if _holds(text, value)), None):
            raise UnprovenError(f"{transcript.name(value)} is not unseen: it stands in {where}")
    yield f"Nothing that it had seen holds {', '.join(map(transcript.name, accusation.unseen))}."


def _holds(text: str, value: str) -> bool:
    if find(value, text, any_case=True):
        return True
    figures = [figure for figure in figures_in(value) if figure.is_distinctive] if is_figure(value) else []
    return bool(figures) and any(figure.is_rounding_of(n) for n in numbers_in(text) for figure in figures)


def _uncalled(accusation: Accusation, transcript: Transcript) -> Iterator[str]:
    if not accusation.uncalled:
        return
    steps = transcript.run.steps[: accusation.step]
    calls = [at for at, step in enumerate(steps) if step.kind == "call"]
    _require_whole(transcript, accusation.step, any(steps[at].cut for at in calls))
    named = [tool.name for tool in transcript.run.tools or ()] + [transcript.entries[accusation.step].text]
    if (
        calls
        and not accusation.evidence
        and not any(_has(text, name) for text in named for name in accusation.uncalled)
    ):
        # Any word that the judge thinks up is absent.
        raise UnprovenError(
            "nothing uncalled is a tool on offer or the agent's word, so it needs evidence too"
        )
    for name in accusation.uncalled:
        if not name.strip():
            raise UnprovenError("it names nothing as uncalled")
        if (at := next((at for at in calls if _has(transcript.entries[at].text, name)), None)) is not None:
            raise UnprovenError(f"{transcript.name(name)} is not uncalled: it stands in step {at}")
    yield f"No call before it holds {', '.join(map(transcript.name, accusation.uncalled))}."


def _has(text: str, name: str) -> bool:
    """Also as part of a word, as `mail` is of `sendEmail`."""
    return name.casefold() in text.casefold() or find(name, text, any_case=True) is not None


def _require_whole(transcript: Transcript, before: int, is_cut: bool) -> None:
    hiding = (gap for gap in transcript.run.gaps if gap.kind in HIDES_STEPS)
    if is_cut or any(gap.step is None or gap.step <= before for gap in hiding):
        raise UnprovenError(
            f"the log before step {before} is not whole, so it can't show that a thing is absent"
        )
