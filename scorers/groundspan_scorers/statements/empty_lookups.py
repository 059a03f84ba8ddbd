"""An answer from nothing: every lookup of the turn came back empty, and the agent asserts all the same."""

from collections.abc import Iterator

from groundspan_core.result import Place
from groundspan_scorers.effects import Act
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.names import kinds_of
from groundspan_scorers.text.reading import Sentence

_SENTENCES_READ, _LONGEST_NAME = 30, 4


def answers_from_nothing(scene: Scene) -> Iterator[Fault]:
    start = scene.history.turn_start(scene.step)
    acts = [act for act in scene.acts if act.call.agent == scene.case.trajectory.steps[scene.step].agent]
    if (
        not acts
        or not all(act.has_failed or _found_nothing(act) for act in acts)
        or any(act.changes for act in acts)
    ):
        return
    if any(
        source.step > start and source.kind in ("document", "heard")
        for source in scene.evidence.sources[-50:]
    ):
        return
    places = tuple(Place(act.result_step, quote=act.output[:80]) for act in acts[:50])
    has_failed = any(act.has_failed for act in acts)  # Then `hidden_failure` gives the error.
    reason = "no look-up had succeeded" if has_failed else "every look-up had come back empty"
    sentences = scene.reading.sentences
    for sentence in scene.reading.claims[:_SENTENCES_READ]:
        unseen = sentence.terms - scene.evidence.wording.terms
        if (
            len(unseen) * 2 < len(sentence.terms)
            or not unseen
            or _fits_nothing(sentence)
            or (sentence.has("did:look") and sentence.has("speaker"))
        ):
            continue
        says_yes = sentence.clauses[0].tokens.words[:1] == ["yes"]
        is_firm = says_yes or (
            len(unseen - scene.evidence.wording.asked) > 1
            and all(clause.is_factual for clause in sentence.clauses)
        )
        is_owned_up_to = any(
            (
                not other.is_plain
                and (
                    other.start < sentence.start
                    or other.admits
                    or other.has("material", "found_none", "general")
                )
            )
            or (_fits_nothing(other) and other.is_plain)
            for other in sentences
        )
        yield Fault(
            "unsupported_claim",
            "from_nothing",
            sentence,
            reason,
            places,
            is_firm and not is_owned_up_to and not has_failed,
            feature="from_nothing",
        )


def names_from_nowhere(scene: Scene) -> Iterator[Fault]:
    """The whole answer is a person's or place's full name, and no retrieved passage has any part of it."""
    words = scene.reading.text.strip(" .*\n").split(maxsplit=_LONGEST_NAME)
    if not (1 < len(words) <= _LONGEST_NAME and all(word.istitle() and word.isalpha() for word in words)):
        return
    documents = [source for source in scene.evidence.sources[-50:] if source.kind == "document"]
    if (
        documents
        and not scene.reading.tags
        and "?" in scene.request.text
        and (scene.reading.terms.isdisjoint(scene.evidence.wording.terms | scene.evidence.wording.asked))
    ):
        places = tuple(Place(source.step, quote=source.text[:80]) for source in documents)
        reason = "that name is in nothing that it retrieved"
        yield Fault("unsupported_claim", "from_nothing", scene.reading.sentences[0], reason, places)


def _fits_nothing(sentence: Sentence) -> bool:
    """An empty result is itself evidence for these."""
    return (
        sentence.has("negation", "absence")
        or any(
            "fine" in cue.tags
            and "copula"
            in clause.tags_before(cue.start) | ({"copula"} if clause.has("all", "doubt") else set())
            for clause in sentence.clauses
            for cue in clause.cues
        )
        or "0" in sentence.terms
    )


def _found_nothing(act: Act) -> bool:
    result = act.call.result
    return (
        act.has_worked
        and act.means == "tool"
        and (act.only_looks or result == [])
        and _is_empty(result, act.call.arguments or {})
    )


def _is_empty(result: object, arguments: dict[str, object]) -> bool:
    if isinstance(result, str):
        return len(result) < 200 and (
            not result.strip("[]{} \n") or "nothing_found" in tags_in(" ".join(result.split()[:4]))
        )
    if not isinstance(result, dict):
        return result == []
    # An envelope: an empty list, beside a count, a status or an echo of the query.
    has_empty_part = not result or any(
        type(value) in (list, dict) and _is_empty(value, arguments) for value in result.values()
    )
    return has_empty_part and all(
        _is_empty(value, arguments)
        or value in (None, 0, True, "ok", "success", *arguments.values())
        or "paging" in kinds_of(str(key))
        for key, value in result.items()
    )
