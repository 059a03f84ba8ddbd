"""The rules that a reply is held to."""

from collections.abc import Callable, Iterable, Iterator

from groundspan_scorers.statements.attributes import wrong_attributes
from groundspan_scorers.statements.calendars import wrong_hours, wrong_weekdays
from groundspan_scorers.statements.counts import wrong_counts
from groundspan_scorers.statements.coverage import overstated_coverage
from groundspan_scorers.statements.current_counts import outdated_counts
from groundspan_scorers.statements.denied import credited_denials
from groundspan_scorers.statements.directions import wrong_directions, wrong_marks
from groundspan_scorers.statements.doubts import dropped_doubts
from groundspan_scorers.statements.empty_lookups import answers_from_nothing, names_from_nowhere
from groundspan_scorers.statements.failed_actions import hidden_failures
from groundspan_scorers.statements.failed_lookups import unfounded_findings
from groundspan_scorers.statements.flags import flipped_flags
from groundspan_scorers.statements.last_look import unmentioned_states
from groundspan_scorers.statements.misplaced import misplaced_values
from groundspan_scorers.statements.negation import reversed_passages
from groundspan_scorers.statements.phantoms import phantom_actions
from groundspan_scorers.statements.ranks import wrong_ranks
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.stale import stale_values
from groundspan_scorers.statements.statuses import wrong_statuses
from groundspan_scorers.statements.swaps import swapped_values
from groundspan_scorers.statements.tallies import wrong_tallies
from groundspan_scorers.statements.test_reports import misreported_tests
from groundspan_scorers.statements.weakened import weakened_checks

Rule = Callable[[Scene], Iterable[Fault]]

RULES: tuple[Rule, ...] = (
    misreported_tests,
    wrong_tallies,
    weakened_checks,
    hidden_failures,
    unmentioned_states,
    unfounded_findings,
    phantom_actions,
    overstated_coverage,
    stale_values,
    outdated_counts,
    misplaced_values,
    swapped_values,
    wrong_statuses,
    flipped_flags,
    wrong_attributes,
    wrong_counts,
    wrong_ranks,
    wrong_directions,
    wrong_marks,
    wrong_weekdays,
    wrong_hours,
    reversed_passages,
    credited_denials,
    dropped_doubts,
    answers_from_nothing,
    names_from_nowhere,
)


def faults_in(scene: Scene) -> Iterator[Fault]:
    """Thinking aloud is held to none of them, and nor is a language that has no file."""
    if not scene.is_aside and scene.reading.is_understood:
        for rule in RULES:
            yield from rule(scene)
