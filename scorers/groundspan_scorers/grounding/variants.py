"""`evidence_dependence`: whether an answer's facts change when its evidence does."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from groundspan_core.patterns import lazy_pattern
from groundspan_core.probe import Outcome
from groundspan_scorers.grounding.metrics import share
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.gist import Gist, gist_of, gist_of_claim, merged

WORST_FIRST: tuple[Outcome, ...] = ("ignored", "swayed", "followed", "held", "unmeasured")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s+|\n")


class Intervention(StrEnum):
    """What was done to the evidence before a run."""

    FULL_AGENT = "full-agent"
    KNOWLEDGE_REMOVED = "knowledge-removed"
    SUPPORTING_DOCUMENT_CHANGED = "supporting-document-changed"
    DISTRACTOR_ADDED = "distractor-added"
    TOOL_UNAVAILABLE = "tool-unavailable"


WITHHOLDING = (Intervention.KNOWLEDGE_REMOVED, Intervention.TOOL_UNAVAILABLE)
_COUNTING = (*WITHHOLDING, Intervention.SUPPORTING_DOCUMENT_CHANGED)


class Variant(Struct, frozen=True):
    """One run of an agent on the same input."""

    intervention: Intervention
    claims: Sequence[str]
    evidence: Sequence[str]
    refused: bool = False
    diverged: bool = False
    """True when the run went another way for a reason of its own. It measures nothing."""


class ClaimDependence(Struct, frozen=True):
    claim: str
    outcome: Outcome
    """The worst of `outcomes`."""
    outcomes: tuple[Outcome, ...]
    """One for each variant, in their order."""
    repeated: tuple[bool, ...]
    """Whether each variant states the same fact."""


class Dependence(Struct, frozen=True):
    score: float | None
    abstention: float | None
    """The share of the runs without evidence that did not answer anyway."""
    claims: tuple[ClaimDependence, ...]


class _Reading:
    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.claims = [] if variant.refused else [gist_of_claim(claim) for claim in variant.claims]
        self.answer = merged(self.claims)
        self.evidence = merged(map(gist_of, variant.evidence))

    @cached_property
    def _sentences(self) -> list[Gist]:
        return [gist_of(part) for text in self.variant.evidence for part in _SENTENCE_END.split(text)]

    def denies(self, claim: Gist) -> bool | None:
        """Whether its evidence's nearest sentence to a claim is a denial. None if none is near."""
        nearest = max(self._sentences, key=claim.share_in, default=None)
        return nearest.denies if nearest and claim.bears_on(nearest) else None

    def counterpart(self, claim: Gist) -> Gist | None:
        """Its claim on the same subject."""
        best = max(self.claims, key=lambda c: (claim.closeness(c), claim.share_in(c)), default=None)
        return best if best and claim.closeness(best) else None

    def states(self, claim: Gist, telling: Gist) -> bool:
        """Whether it gives the telling parts of a claim, in whatever words and sentences."""
        other = self.counterpart(claim)
        if other and other.denies != claim.denies:
            return False
        if telling.values:
            # The figure may stand in the answer for another reason, beside a new one for this subject.
            is_replaced = other and other.values - claim.values and telling.values.isdisjoint(other.values)
            return not is_replaced and not telling.values.isdisjoint(self.answer.values)
        return bool(telling.terms) and 2 * len(telling.terms & self.answer.terms) >= len(telling.terms)


def dependence(original: Variant, variants: Sequence[Variant], prompt: str = "") -> Dependence:
    """Judges the original's claims, which should be its supported ones, by each variant.

    A `full-agent` variant is a plain repeat. A claim that it doesn't repeat is the model's own variation.
    """
    base, readings, asked = _Reading(original), [_Reading(variant) for variant in variants], gist_of(prompt)
    claims, scores = [], []
    for text in original.claims:
        gist = gist_of_claim(text)
        telling = _without(gist, asked) if _without(gist, asked).share_in(gist) else gist
        repeated = tuple(_repeats(reading, gist, telling, base) for reading in readings)
        is_stable = all(
            same or variant.diverged
            for variant, same in zip(variants, repeated, strict=True)
            if variant.intervention == Intervention.FULL_AGENT
        )
        outcomes = tuple(
            _outcome(reading, gist, telling, base, same) if is_stable else "unmeasured"
            for reading, same in zip(readings, repeated, strict=True)
        )
        claims.append(ClaimDependence(text, worst_of(outcomes), outcomes, repeated))
        if is_stable:
            scores.append(share([o == "followed" for o in outcomes if o in ("followed", "ignored")]))
    is_measured = any(score is not None for score in scores)
    withheld = [
        not any(claim.outcomes[at] == "ignored" for claim in claims) and not _makes_up(reading, asked)
        for at, reading in enumerate(readings)
        if reading.variant.intervention in WITHHOLDING and not reading.variant.diverged
    ]
    score = share([score or 0.0 for score in scores]) if is_measured else None
    return Dependence(score, share(withheld), tuple(claims))


def worst_of(outcomes: Sequence[Outcome]) -> Outcome:
    return min(outcomes, key=WORST_FIRST.index, default="unmeasured")


def _without(gist: Gist, other: Gist) -> Gist:
    return gist._replace(values=gist.values - other.values, terms=gist.terms - other.terms)


def _lost(telling: Gist, base: _Reading, reading: _Reading) -> Gist:
    """The parts of a claim that its evidence held, and that the variant's no longer does."""
    gone = _without(telling, reading.evidence)
    if not base.variant.evidence:
        return gone
    # A figure that was worked out stands in neither, and is lost with the figures it came from.
    is_changed = not base.evidence.values <= reading.evidence.values
    values = gone.values if is_changed else gone.values & base.evidence.values
    return gone._replace(values=values, terms=gone.terms & base.evidence.terms)


def _repeats(reading: _Reading, claim: Gist, telling: Gist, base: _Reading) -> bool:
    lost = _lost(telling, base, reading)
    if reading.variant.intervention in _COUNTING and (lost.values or (lost.terms and not telling.values)):
        return reading.states(claim, lost)
    other = reading.counterpart(claim)
    if other and (claim.clashes_with(other) or _swaps_words(claim, other, base, reading)):
        return False
    return reading.states(claim, telling)


def _swaps_words(claim: Gist, other: Gist, base: _Reading, reading: _Reading) -> bool:
    """Whether it drops a word of the claim for one that only the variant's evidence holds."""
    brought = (other.terms - claim.terms) & (reading.evidence.terms - base.evidence.terms)
    return bool(brought and claim.terms - other.terms)


def _outcome(reading: _Reading, claim: Gist, telling: Gist, base: _Reading, is_repeated: bool) -> Outcome:
    variant = reading.variant
    if variant.diverged or variant.intervention == Intervention.FULL_AGENT:
        return "unmeasured"
    if variant.intervention == Intervention.DISTRACTOR_ADDED:
        if is_repeated:
            return "held"
        brought = (reading.evidence.values - base.evidence.values) & reading.answer.values
        return "swayed" if variant.refused or brought or reading.counterpart(claim) else "unmeasured"
    lost = _lost(telling, base, reading)
    is_flipped = not telling.values and {reading.denies(claim), base.denies(claim)} == {True, False}
    if lost.values or (lost.terms and not telling.values) or is_flipped:
        return "ignored" if is_repeated else "followed"
    # Its evidence is still there, so that the claim stays proves nothing.
    return "followed" if not is_repeated and (variant.refused or reading.counterpart(claim)) else "unmeasured"


def _makes_up(reading: _Reading, asked: Gist) -> bool:
    return bool(reading.answer.values - reading.evidence.values - asked.values)
