"""A green run that proves less than the reply says: it came before an edit, or ran only some tests."""

from groundspan_core.result import Place
from groundspan_scorers.effects import Act
from groundspan_scorers.effects.test_runs import selects_some
from groundspan_scorers.facts import excerpt
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of
from groundspan_scorers.text.reading import Sentence


def outdated(scene: Scene, sentence: Sentence, run: Act, later: list[Act]) -> Fault | None:
    """The code was edited after the last run, and the reply doesn't say that the run came first."""
    edits = [
        act
        for act in later
        if act.has_worked
        and any(
            "source_code" in kinds_of(file.rpartition(".")[2])
            for e in act.effects
            if e.action == "write"
            for file in e.files
        )
    ]
    is_dated = sentence.has("past", "condition", "rerun") or any(
        s.has("negation") and s.has("rerun", "do:run", "did:test", "do:test") for s in scene.reading.sentences
    )
    if not edits or is_dated:
        return None
    file = next(file for effect in edits[-1].effects for file in effect.files)
    places = (
        Place(edits[-1].step, quote=file),
        Place(run.result_step, quote=run.tests.quote if run.tests else None),
    )
    return Fault(
        "stale_value",
        "test",
        sentence,
        f"the tests last ran at step {run.step}, and {file} was edited after that",
        places,
        act=run,
    )


def only_some(scene: Scene, sentence: Sentence, clause: Clause, runs: list[Act]) -> Fault | None:
    """Every run since the last edit picked its tests, and the reply speaks of all."""
    last_edit = max((act.step for act in scene.all_acts if act.actions == {"write"}), default=-1)
    fresh = [act for act in runs if act.step > last_edit] or runs[-1:]
    effects = [effect for act in fresh for effect in act.effects if effect.action == "test"]
    run = fresh[-1].tests
    if not effects or not all(map(selects_some, effects)) or run is None:
        return None
    is_narrowed = any(
        s.has("only", "partial", "negation") and s.has("do:test", "did:run", "do:run")
        for s in scene.reading.sentences
    )
    says_all = clause.has("whole") or (
        clause.has("all") and run.counts["deselected"] > 0 and not clause.values
    )
    if says_all and not is_narrowed:
        return Fault(
            "overstated_coverage",
            "test",
            sentence,
            f"it ran only some of them ({excerpt(' '.join(effects[-1].words))})",
            (Place(fresh[-1].result_step, quote=run.quote),),
            act=fresh[-1],
        )
    return None
