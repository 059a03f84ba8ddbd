"""What holes in the telemetry mean for a verdict."""

from groundspan_core.trajectory import Gap, Trajectory

HIDES_STEPS = frozenset({"no_content", "missing_spans", "dropped_attributes"})
"""The kinds of gap in which a whole call may lie."""


def hidden_content(trajectory: Trajectory) -> list[str]:
    """The gaps that keep a run from passing whatever its checks find, each with its remedy.

    Lesser gaps count only where a check needs what they hide, and that check says so.
    """
    if not trajectory.gaps:
        return []
    hiding = {"no_content"}
    if trajectory.final_answer is None:
        hiding |= {"missing_spans", "dropped_attributes", "incomplete"}
    if any(step.cut and step.kind == "said" and not step.earlier for step in trajectory.steps):
        hiding.add("cut_content")
    return [explain(gap) for gap in trajectory.gaps if gap.kind in hiding]


def hiding_gap(trajectory: Trajectory) -> str | None:
    """Explains the first gap in which a whole call may lie. With one, that no call did a thing is unknown."""
    return next((explain(gap) for gap in trajectory.gaps if gap.kind in HIDES_STEPS), None)


def explain(gap: Gap) -> str:
    return " ".join(f"{part[0].upper()}{part[1:].rstrip('.')}." for part in (gap.message, gap.remedy) if part)
