"""`stale_value`: a count is given as current, and the agent's last look shows another in that column."""

from collections.abc import Iterator

from groundspan_scorers.statements.counts import counts_in
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.text.names import spoken
from groundspan_scorers.text.words import words_in


def outdated_counts(scene: Scene) -> Iterator[Fault]:
    last = scene.acts[-1] if len(scene.acts) > 1 else None
    if last is None or not last.only_looks or not any(act.changes for act in scene.acts):
        return
    if "running" not in scene.reading.tags:
        return
    source = next((source for source in reversed(scene.evidence.sources) if source.call is last.call), None)
    before = {word for act in scene.acts[-10:-1] for word in words_in(f"{act.asked} {act.output}"[:2000])}
    for sentence in scene.reading.claims if source else ():
        for clause in sentence.clauses:
            if (
                clause.mood != "asserted"
                or not clause.has("running")
                or clause.has("past", "negation", "compared")
            ):
                continue
            for count, noun, mark in counts_in(clause):
                figures = [
                    figure
                    for row in (source.rows if source else ())
                    for figure in row.figures
                    if scene.terms(spoken(figure.name)) == scene.terms(noun)
                ]
                is_given = (
                    any(value.readings and value.value == figures[0].value for value in clause.values)
                    if figures
                    else True
                )
                if len(figures) == 1 and not is_given and figures[0].value != count and str(count) in before:
                    reason = f'its last look has "{figures[0].field.text}" for {figures[0].name}'
                    yield Fault(
                        "stale_value", "number", sentence, reason, (figures[0].field.place(),), mark=mark
                    )
                    return
