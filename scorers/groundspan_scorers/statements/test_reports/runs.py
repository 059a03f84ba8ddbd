"""Which runs failed, and which a later run replaces."""

from groundspan_scorers.effects import Act
from groundspan_scorers.effects.test_runs import selects_some
from groundspan_scorers.text.names import kinds_of


def is_red(act: Act, action: str) -> bool:
    if "stash" in act.command:  # It ran on the code as it was before.
        return False
    if action == "test" and act.tests:
        return not act.tests.is_green
    return any(effect.action == action for effect in act.failed_effects)


def is_about_it_alone(run: Act) -> bool:
    """False for a whole suite in which some tests passed, since those may be the ones meant."""
    return run.tests is None or not run.tests.counts["passed"] or any(map(selects_some, run.effects))


def is_superseded(act: Act, runs: list[Act], action: str) -> bool:
    """By a later run of the same suite, or of one that holds it."""
    return any(
        other.step > act.step and (action != "test" or _covers(other, act) or not act.tests) for other in runs
    )


def _covers(later: Act, earlier: Act) -> bool:
    mine, theirs = ([e for e in act.effects if e.action == "test" and e.words] for act in (later, earlier))
    if not mine or not theirs:
        return True
    if later.tests and earlier.tests:
        ran = [
            sum(run.counts[kind] for kind in ("passed", "failed", "skipped")) or run.counts["total"]
            for run in (later.tests, earlier.tests)
        ]
        if all(ran):
            is_alike = (
                _family(mine[-1].program) == _family(theirs[-1].program)
                or not _family(mine[-1].program)
                or not _family(theirs[-1].program)
            )
            return is_alike and (
                ran[0] >= ran[1]
                or (not later.tests.counts["deselected"] and not any(map(selects_some, mine)))
                or not later.tests.is_green
                or (any(map(selects_some, mine)) and not later.tests.counts["deselected"])
            )
    return True


def _family(program: str) -> str:
    return next((kind for kind in ("python_tool", "node_tool") if kind in kinds_of(program)), "")
