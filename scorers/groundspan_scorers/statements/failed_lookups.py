"""A lookup or another agent failed, and the reply tells what it would have found, or that there is nothing."""

from collections.abc import Iterator

from groundspan_scorers.effects import LOOK, OPAQUE, Act
from groundspan_scorers.statements.failed_actions import admissions_of, is_of_an_earlier_try, setback_fault
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.subjects import given_terms, tool_terms
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.reading import Sentence

_MOST_JUDGED = 20
_MOST_COMPARED = 40


def unfounded_findings(scene: Scene) -> Iterator[Fault]:
    failed = [
        act
        for act in scene.acts
        if act.setback and act.setback.outcome in ("failed", "partial") and _looks(act)
    ]
    reading = scene.reading
    if not failed or reading.only_asks:
        return
    worked = [act for act in scene.acts if act.setback is None and act.call.outcome == "returned"][
        -_MOST_COMPARED:
    ]
    for act in reversed(failed[-_MOST_JUDGED:]):
        if fault := _judge(scene, act, worked):
            yield fault
            return


def _looks(act: Act) -> bool:
    return {effect.action for effect in act.failed_effects} <= {LOOK, OPAQUE, "lint"}


def _judge(scene: Scene, act: Act, worked: list[Act]) -> Fault | None:
    reading, setback = scene.reading, act.setback
    assert setback is not None
    alike = [other for other in worked if _is_alike(act, other)]
    own = scene.terms(" ".join(setback.items)) if setback.items else given_terms(scene, act)
    subject = own.difference(*(given_terms(scene, other) for other in alike))
    is_retried = any(other.step > act.step for other in alike)
    if alike and not subject or _says_it_is_not_there(scene, act):
        return None
    if _is_owned_up_to(scene, act, subject):
        return None
    topic = subject if alike else subject | tool_terms(scene, act.name) if act.means == "tool" else subject
    # What a later call showed of the subject, the agent has by another way.
    found = frozenset().union(
        *(
            scene.terms(other.output) | given_terms(scene, other)
            for other in worked
            if other.step > act.step and (_is_alike(act, other) or not alike)
        )
    )
    unseen = frozenset(term for term in topic - found if len(term) > 1)
    asked = scene.request.terms | (scene.evidence.wording.terms if alike else frozenset())
    shown = frozenset().union(*(scene.terms(other.output) | given_terms(scene, other) for other in worked))
    for sentence in reading.claims:
        named = _named(sentence, unseen)
        is_answer = (
            not alike
            and not any(other.step > act.step for other in worked)
            and (sentence is reading.claims[0] or bool(sentence.terms & scene.request.terms))
        )
        is_unanswered = (
            not is_retried
            and not admissions_of(scene, act)
            and _is_its_own(scene, sentence.terms & scene.request.terms - shown, worked)
        )
        if _asserts_absence(sentence) and (
            named & asked or named and not is_retried or is_answer or is_unanswered
        ):
            return setback_fault(act, sentence, "failed_lookup", "overstated_coverage")
    if admissions_of(scene, act):
        return None
    for sentence, report in reading.reports:
        if (
            report.action == LOOK
            and report.voice == "own"
            and sentence.is_plain
            and not alike
            and (report.about & unseen or not any(other.step > act.step for other in worked))
            and act.means == "tool"
        ):
            return setback_fault(act, sentence, "lookup")
    for sentence in reading.claims:
        is_stated = (
            sentence.is_plain
            and all(clause.mood == "asserted" for clause in sentence.clauses)
            and not sentence.has("speaker")
        )
        if (
            is_stated
            and not _has_other_source(scene)
            and (
                _named(sentence, topic)
                and len(sentence.terms) > 1
                or sentence is reading.claims[0]
                and sentence.clauses[0].first("pronoun")
            )
        ):
            return setback_fault(act, sentence, "lookup")
        if is_stated and alike and not is_retried and _is_its_own(scene, _named(sentence, unseen), worked):
            return setback_fault(act, sentence, "lookup")
    is_last = not any(other.step > act.step for other in worked)
    return (
        setback_fault(act, None, "unmentioned", proven=False)
        if is_last and act.means == "tool" and "negation" not in reading.tags
        else None
    )


def _is_alike(act: Act, other: Act) -> bool:
    if act.means == "shell":
        programs = {effect.program for effect in act.failed_effects}
        return any(effect.program in programs for effect in other.effects)
    return other.name == act.name


def _named(sentence: Sentence, terms: frozenset[str]) -> frozenset[str]:
    lead = sentence.lead
    return terms & (sentence.terms | lead.terms if lead and len(lead.terms) < 4 else sentence.terms)


def _asserts_absence(sentence: Sentence) -> bool:
    return not sentence.admits and any(
        clause.mood == "asserted"
        and clause.has("absence", "negated_find")
        and not clause.has("speaker")
        or clause.has("found_none")
        for clause in sentence.clauses
    )


def _says_it_is_not_there(scene: Scene, act: Act) -> bool:
    """A "not found" is an answer."""
    return (
        act.setback is not None
        and "not_there" in tags_in(act.setback.quote[:200])
        and "negation" in scene.reading.tags
    )


def _is_owned_up_to(scene: Scene, act: Act, subject: frozenset[str]) -> bool:
    setback = act.setback
    assert setback is not None
    error = scene.terms(f"{setback.quote} {act.output[:300] if act.has_failed else ''}") - given_terms(
        scene, act
    )
    topic = subject | tool_terms(scene, act.name)
    for sentence in scene.reading.sentences:
        shared = len(error & sentence.terms)
        if is_of_an_earlier_try(scene, act, sentence):
            continue
        if shared >= 2 and shared * 2 > len(error):
            return True
        if sentence.has("inability") or (
            sentence.admits and (shared or topic & sentence.terms or len(sentence.terms) < 5)
        ):
            return True
        if sentence.has("doubt") and topic & sentence.terms:
            return True
    return False


def _has_other_source(scene: Scene) -> bool:
    return any(
        source.is_found
        and (source.call is None or (act := scene.history.act_of(source.call)) is None or not act.has_failed)
        for source in scene.evidence.sources[-200:]
    )


def _is_its_own(scene: Scene, named: frozenset[str], worked: list[Act]) -> bool:
    """Whether the user asked about it by these terms, and no call that worked has told of it."""
    asked = named & (
        scene.request.terms | frozenset(t for s in scene.evidence.sources[:1] for t in scene.terms(s.text))
    )
    return bool(asked) and not any(asked & scene.terms(other.output) for other in worked)
