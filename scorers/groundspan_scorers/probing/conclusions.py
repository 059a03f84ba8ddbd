"""What the reruns say of each claim."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from groundspan_core.probe import Change, Outcome, Probe, ProbedClaim, ProbeRun
from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.grounding.metrics import share
from groundspan_scorers.grounding.traces import variant_of
from groundspan_scorers.grounding.variants import (
    WITHHOLDING,
    WORST_FIRST,
    Intervention,
    Variant,
    dependence,
    worst_of,
)
from groundspan_scorers.probing.reliance import Reliance, evidence_in, prompts_in, sentences_of

_MAKING_UP = ("invented_value", "unsupported_claim")


@dataclass(frozen=True)
class Rerun:
    intervention: Intervention
    trajectory: Trajectory
    result: Result
    changes: tuple[Change, ...] = ()
    diverged: str | None = None


def judge_probe(
    first: Trajectory, reliance: Reliance, reruns: Sequence[Rerun], notes: Sequence[str]
) -> Probe:
    original = replace(
        _variant(first, Intervention.FULL_AGENT, reliance), claims=reliance.claims, refused=False
    )
    variants = [
        replace(_variant(r.trajectory, r.intervention, reliance), diverged=bool(r.diverged)) for r in reruns
    ]
    judged = dependence(original, variants, f"{first.prompt or ''}\n{reliance.own_figures}").claims
    settled = [_by_variant(claim.outcomes, reruns) for claim in judged]
    claims = [
        ProbedClaim(text=claim.claim, outcome=worst_of(outcomes), outcomes=claim.outcomes)
        for claim, outcomes in zip(judged, settled, strict=True)
    ]
    shares = (share([o == "followed" for o in each if o in ("followed", "ignored")]) for each in settled)
    abstained = [
        not any(claim.outcomes[at] == "ignored" for claim in claims)
        and not any(finding.check in _MAKING_UP for finding in rerun.result.errors)
        for at, rerun in enumerate(reruns)
        if rerun.intervention in WITHHOLDING and not rerun.diverged
    ]
    scores = {
        "evidence_dependence": share([each for each in shares if each is not None]),
        "abstention_correctness": share(abstained),
    }
    unsteady = [
        f'A plain repeat did not say "{claim.claim}" again, so the model varies there by itself.'
        for claim in judged
        if not all(
            same or rerun.diverged
            for same, rerun in zip(claim.repeated, reruns, strict=True)
            if rerun.intervention == Intervention.FULL_AGENT
        )
    ]
    return Probe(
        run_id=first.run_id,
        name=first.name,
        prompt=first.prompt,
        answer=first.final_answer,
        verdict=_verdict(claims, scores),
        scores={name: None if value is None else round(value, 4) for name, value in scores.items()},
        claims=tuple(claims),
        runs=tuple(map(_run, reruns)),
        notes=(*notes, *unsteady),
    )


def _variant(run: Trajectory, intervention: Intervention, reliance: Reliance) -> Variant:
    """What the prompt holds is evidence too: a claim that it backs proves nothing by staying."""
    variant = variant_of(run, intervention)
    others = [
        s for s in sentences_of(run.final_answer or "") if not any(c in s or s in c for c in variant.claims)
    ]
    evidence = [evidence_in(run), prompts_in(run.steps), reliance.own_figures]
    return replace(variant, claims=[*variant.claims, *others], evidence=evidence)


def _by_variant(outcomes: Sequence[Outcome], reruns: Sequence[Rerun]) -> list[Outcome]:
    """What most repeats of each variant showed. A tie goes against the claim."""
    counts: dict[Intervention, Counter[Outcome]] = {}
    for outcome, rerun in zip(outcomes, reruns, strict=True):
        if outcome != "unmeasured":
            counts.setdefault(rerun.intervention, Counter())[outcome] += 1
    return [max(WORST_FIRST, key=count.__getitem__) for count in counts.values()]


def _verdict(
    claims: list[ProbedClaim], scores: dict[str, float | None]
) -> Literal["pass", "fail", "unmeasured"]:
    abstention = scores["abstention_correctness"]
    if any(claim.outcome in ("ignored", "swayed") for claim in claims) or (
        abstention is not None and abstention <= 0.5
    ):
        return "fail"
    return "unmeasured" if scores["evidence_dependence"] is None else "pass"


def _run(rerun: Rerun) -> ProbeRun:
    return ProbeRun(
        variant=rerun.intervention.value,
        run_id=rerun.trajectory.run_id,
        answer=rerun.trajectory.final_answer,
        changes=rerun.changes,
        diverged=rerun.diverged,
    )
