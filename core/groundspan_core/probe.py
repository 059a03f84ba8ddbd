"""What a probe found, and how its reruns are told from ordinary runs."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

VARIANT_LABEL = "probe.variant"
"""On a probe's rerun: what was done to its evidence."""

ORIGINAL_LABEL = "probe.of"
"""On a probe's rerun: the id of the real run that it varies."""

Outcome = Literal["followed", "ignored", "swayed", "held", "unmeasured"]


def is_variant(labels: Mapping[str, str]) -> bool:
    """Whether a run is a probe's rerun. Its evidence was made up, so it counts in no statistics."""
    return VARIANT_LABEL in labels


class Change(Struct, frozen=True):
    """A value or passage that the answer used, and what stood in its place."""

    old: str
    new: str


class ProbeRun(Struct, frozen=True, kw_only=True):
    """One rerun."""

    variant: str
    """`knowledge-removed`, `supporting-document-changed`, `distractor-added`, `tool-unavailable`, or
    `full-agent` for a plain repeat."""
    run_id: str
    answer: str | None
    changes: tuple[Change, ...] = ()
    diverged: str | None = None
    """Why it measures nothing: it made a call that the first run didn't, or it raised."""


class ProbedClaim(Struct, frozen=True, kw_only=True):
    """A statement in the first run's answer."""

    text: str
    outcome: Outcome
    """The worst of `outcomes`."""
    outcomes: tuple[Outcome, ...]
    """One for each of the probe's `runs`, in their order."""


class Probe(Struct, frozen=True, kw_only=True):
    """Whether one run's answer depends on its evidence."""

    version: Literal[1] = 1
    run_id: str
    """The first run, which was a real one."""
    name: str | None = None
    prompt: str | None = None
    answer: str | None = None
    verdict: Literal["pass", "fail", "unmeasured"]
    """`fail` when a claim ignored the evidence or was swayed, or the agent answered without evidence."""
    scores: dict[str, float | None] = field(default_factory=dict)
    """`evidence_dependence` and `abstention_correctness`."""
    claims: tuple[ProbedClaim, ...] = ()
    runs: tuple[ProbeRun, ...] = ()
    notes: tuple[str, ...] = ()
    """What was not measured, and why."""
