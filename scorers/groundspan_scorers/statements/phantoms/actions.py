"""Reports of an action that its verb alone names: "I pushed it", "I refunded the order"."""

from groundspan_scorers.effects import OPAQUE
from groundspan_scorers.effects.tools import tool_action
from groundspan_scorers.statements.phantoms.record import MOST_ACTS, TEXT_READ, Record, phantom
from groundspan_scorers.statements.scene import Fault
from groundspan_scorers.statements.subjects import DONE_BY, names
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.reports import Report
from groundspan_scorers.text.values.mention import is_clear_name, shape_of
from groundspan_scorers.text.values.scan import find_values


def judge_action(
    record: Record, sentence: Sentence, report: Report, by_effect_alone: bool = False
) -> Fault | None:
    """An action that its verb alone names, such as a push or a refund."""
    action, is_own = report.action, report.voice == "own"
    if action in ("test", "lint", "build") or (report.voice == "state" and not record.is_the_task(report)):
        return None
    is_a_notice = (
        action == "send"
        and report.clause.has("notice")
        and not (is_own and "mail" in report.clause.text)
        and not (is_own and any(tool_action(tool.name) == "send" for tool in record.unused))
        and any("[]" not in act.output for act in record.doing)
    )
    if not by_effect_alone and (is_a_notice or record.may_have(action)):
        return _other_record(record, sentence, report) if is_own else None
    if record.was_told(report, only_by_agents=is_own):
        return None
    was_asked = record.was_asked(report)
    tool = next(
        (tool.name for tool in record.unused if tool_action(tool.name, tool.description) == action),
        None,
    )
    if tool:
        is_proven = (
            is_own or was_asked or (report.clause.has("perfect") and len(record.scene.evidence.requests) == 1)
        )
        return phantom(sentence, action, f"{tool} was never called", is_proven, tool)
    if not (is_own or was_asked) or not (record.tools or record.acts or was_asked):
        return None
    # An action may have side effects, and without a tool list, code around the model may have done it.
    is_plain = all(act.means in ("shell", "sql") or act.actions == {"write"} for act in record.doing)
    names_money = action == "send" and any(value.kind == "amount" for value in report.clause.values)
    did_other_things = all(act.means == "tool" and act.actions <= DONE_BY.keys() for act in record.doing)
    is_plain |= (
        did_other_things
        and (was_asked or (is_own and not names_money))
        and len(record.scene.evidence.requests) == 1
        and action != "pay"
    )
    return phantom(
        sentence,
        action,
        "no call did that",
        record.tools is not None and is_plain and (is_own or bool(record.doing)),
    )


def _other_record(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """A record that the report names, when such actions were only ever given others of its kind."""
    objects = _objects_of(report)
    if not objects:
        return None
    texts = " ".join(f"{act.asked} {act.output[:TEXT_READ]}" for act in record.doing[-MOST_ACTS:])
    unnamed = [text for text in objects if not names(texts, text)]
    if not unnamed or any(OPAQUE in act.actions or act.means != "tool" for act in record.doing):
        return None
    shapes = {
        (name.text[:2], shape_of(name.text))
        for name in find_values(texts)
        if is_clear_name(name) and not name.text[:2].isdecimal()
    }
    other = next((text for text in unnamed if (text[:2], shape_of(text)) in shapes), None)
    return phantom(sentence, report.action, f"no call did that to {other}") if other else None


def _objects_of(report: Report) -> list[str]:
    """The values that it says the action was done to."""
    clause = report.clause
    named = {word for value in clause.values for word in clause.words_between(value.start, value.end)}
    return [
        value.text
        for value in clause.values
        if value.start > report.cue.end
        and not clause.denies(value.start)
        and set(clause.words_between(report.cue.end, value.start)) - named
        <= {"and", "order", "orders", "both"}
    ]
