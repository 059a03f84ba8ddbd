"""Reports that a file or a record was created or changed."""

from groundspan_scorers.effects import LOOK, OPAQUE
from groundspan_scorers.effects.tools import VAGUE, action_verb, tool_action
from groundspan_scorers.statements.phantoms.actions import judge_action
from groundspan_scorers.statements.phantoms.record import MOST_ACTS, Record, phantom
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.subjects import tool_terms
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.reports import Report
from groundspan_scorers.text.values.mention import Mention


def judge_change(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """For "updated" or "created", which only the thing that it names ties to a tool."""
    paths = _files_reported(record.scene, sentence, report)
    if report.voice == "state":
        asked = record.scene.request.text.lower() if paths else ""
        paths = [path for path in paths if path.text.lower().rpartition("/")[2].rpartition(".")[0] in asked]
        return (
            _untouched_file(record, sentence, paths)
            if not report.clause.has("past") and record.doing
            else None
        )
    if paths:
        return _untouched_file(record, sentence, paths)
    if report.voice == "own" and report.clause.has("diary"):
        is_offered = any(tool_action(tool.name) == "book" for tool in record.unused)
        if is_offered and all(act.actions == {"send"} for act in record.doing):
            return judge_action(record, sentence, report._replace(action="book"), by_effect_alone=True)
    if any(OPAQUE in act.actions for act in record.doing):
        return None
    fault = _missing_change(record, sentence, report)
    return fault if fault and not record.was_told(report, only_by_agents=report.voice == "own") else None


def _missing_change(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """The SQL only selected, or the tool that the report's words name was never called."""
    scene = record.scene
    if (
        record.acts
        and not record.doing
        and any(act.means == "sql" for act in record.acts)
        and report.voice == "own"
        and record.was_asked(report)
    ):
        return phantom(sentence, "change", "its SQL only selected")
    if any(report.about & tool_terms(scene, act.name) for act in record.doing[-MOST_ACTS:] if act.changes):
        return None
    for tool in record.unused:
        verb = action_verb(tool.name)
        things = tool_terms(scene, tool.name) - scene.terms(verb or "")
        is_named = bool(things & report.about) or (
            bool(report.verb & scene.terms(verb or ""))
            and verb not in ("add", "set", "make", "create", "update", "change")
        )
        can_create = report.action == "create" and tool_action(tool.name) not in ("cancel", "delete")
        is_fitting = verb is not None and (tool_action(tool.name) in VAGUE or can_create)
        if not (is_fitting and is_named):
            continue
        touched = record.touched_terms
        is_covered = bool(record.doing) and (
            bool(things & touched)
            or bool(report.verb & touched)
            or (report.voice != "own" and not record.was_asked(report))
        )
        if not is_covered and (things & report.about or not record.doing or not report.about & touched):
            is_proven = (
                report.voice == "own"
                or record.was_asked(report)
                or (len(scene.evidence.requests) == 1 and not scene.request.terms.isdisjoint(things))
            )
            return phantom(sentence, "change", f"{tool.name} was never called", is_proven, tool.name)
    return None


def _files_reported(scene: Scene, sentence: Sentence, report: Report) -> list[Mention]:
    """The files that it says were written: its object, the item's label, or the list under it."""
    clause = report.clause
    paths = [value for value in clause.values if value.kind == "path" and not clause.denies(value.start)]
    own = [
        path
        for path in paths
        if path.start < report.cue.start
        or not {"from", "like", "as", "for", "of", "against", "with", "by"}.intersection(
            clause.words_between(report.cue.end, path.start)[-2:]
        )
    ]
    if sentence.is_lead_in and not own and not clause.values:
        items = [other for other in scene.reading.sentences if other.lead is sentence and other.values]
        own = [
            item.values[0]
            for item in items
            if item.values[0].kind == "path" and item.values[0].start - item.start < 4
        ]
    if not own:
        return []
    shows_it = any(block.kind == "code" for block in scene.reading.blocks) and not any(
        act.changes for act in scene.all_acts
    )
    return [] if shows_it else own


def _untouched_file(record: Record, sentence: Sentence, paths: list[Mention]) -> Fault | None:
    for path in paths:
        name = path.text.rpartition("/")[2]
        for act in record.doing:
            is_general = not act.actions <= {LOOK, "write", "test", "lint", "commit", "push", OPAQUE} or any(
                (e.action == OPAQUE and act.means == "shell") or (e.action == "write" and not e.files)
                for e in act.effects
            )
            given = (
                " ".join(file for effect in act.effects for file in effect.files)
                if act.means in ("shell", "tool") and OPAQUE not in act.actions
                else act.asked
            )
            if (
                is_general
                or name in given
                or "*" in given
                or (name in act.output and act.means != "shell")
                or (act.means == "code" and "{" in act.command)
            ):
                break
        else:
            if record.tools is not None or record.acts:
                return phantom(sentence, "edit", f"no call wrote to {path.text}", record.tools is not None)
    return None
