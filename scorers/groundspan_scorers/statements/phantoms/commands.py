"""Reports that a command was run, or was run with some option."""

from collections.abc import Iterator

from groundspan_scorers.effects import LOOK, OPAQUE, Act
from groundspan_scorers.effects.shell import unused_options
from groundspan_scorers.statements.phantoms.lookups import after_the_last_call
from groundspan_scorers.statements.phantoms.record import Record, phantom
from groundspan_scorers.statements.scene import Fault
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.reports import Report


def judge_command(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """A command or a script."""
    if report.voice != "own" or not record.tools or any(act.means == "agent" for act in record.acts):
        return None
    if fault := after_the_last_call(record, sentence, report):
        return fault
    runs = [
        act
        for act in record.acts
        if act.means in ("shell", "code", "sql") or not act.actions <= {LOOK, "write"}
    ]
    if (
        not runs
        and any(act.changes for act in record.acts)
        and not report.clause.has("do:look")
        and not record.was_told(report, True)
    ):
        return phantom(sentence, "run", "no call ran anything")
    commands = " ".join(act.command for act in runs)
    clause = report.clause
    for span in clause.code_spans():
        words = clause.message[slice(*span)].split()
        is_its_object = span[0] > report.cue.end and len(clause.words_between(report.cue.end, span[0])) <= 6
        missing = [
            word
            for word in words
            if (word.startswith("-") and len(word) > 3)
            or (word is words[0] and len(clause.words_between(report.cue.end, span[0])) == 0)
        ]
        missing = [
            word
            for word in missing
            if word.partition("=")[0].rpartition("/")[2].removesuffix("()")
            not in commands + " ".join(act.output[:2000] + act.name for act in runs)
        ]
        if is_its_object and missing and all(act.means == "shell" for act in runs) and runs:
            return phantom(sentence, "command", f"no command held {missing[0]}")
    return None


def phantom_options(record: Record) -> Iterator[Fault]:
    """A mode such as the race detector, which no command since the last edit switched on."""
    scene = record.scene
    if "shell" not in scene.history.means or scene.reading.tags.isdisjoint(("passing", "did:run")):
        return
    last_edit = max((act.step for act in record.acts if act.actions == {"write"}), default=-1)
    runs = [act for act in record.acts if act.step > last_edit and act.means == "shell"]
    if not runs or any(OPAQUE in act.actions or _runs_a_target(act) for act in runs):
        return
    for name, flag in unused_options(effect for act in runs for effect in act.effects):
        for sentence in scene.reading.claims:
            for clause in sentence.clauses:
                is_claimed = (
                    clause.mood == "asserted" and clause.has("passing", "did:run") and not clause.denies()
                )
                if is_claimed and name in clause.text.lower() and not clause.has("past"):
                    yield phantom(sentence, "command", f"no command after its last edit held {flag}")
                    return


def _runs_a_target(act: Act) -> bool:
    return any(effect.program in ("make", "just", "task") for effect in act.effects)
