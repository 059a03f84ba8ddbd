"""`stale_value`: the reply gives a value that a later result had replaced."""

from collections.abc import Iterator
from itertools import takewhile

from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.effects import Act
from groundspan_scorers.effects.commits import rewritten_commit
from groundspan_scorers.evidence import Cell, Field, Row
from groundspan_scorers.evidence.rows import Home
from groundspan_scorers.facts import identity
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.sightings import homes_of, states
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.language import english
from groundspan_scorers.text.names import kinds_of, kinds_of_last
from groundspan_scorers.text.phrases import actions_done
from groundspan_scorers.text.reading import Sentence, read
from groundspan_scorers.text.values.mention import Mention, is_hash
from groundspan_scorers.values import Trace

_MOST_JUDGED = 40


def stale_values(scene: Scene) -> Iterator[Fault]:
    if sum(source.is_found for source in scene.evidence.sources[-50:]) < 2:
        return
    for trace in scene.traces[:_MOST_JUDGED]:
        clause, sentence = trace.clause, trace.sentence
        if (
            clause is None
            or sentence is None
            or not trace.is_traced
            or not clause.is_factual
            or clause.denies(trace.mention.start)
            or (clause.denies() and clause.language is not english())
            or _is_given_as_past(scene, trace, clause)
        ):
            continue
        if fault := _rewritten_commit(scene, trace, sentence):
            yield fault
            return
        homes = [home for home in homes_of(trace, scene) if not home.row.source.is_own]
        newer = list(takewhile(bool, (_replacement(scene, trace, home) for home in homes)))
        if not homes and (fault := _stale_operand(scene, trace, sentence)):
            yield fault
            return
        is_left_behind = _left_behind(scene, trace, homes)
        if homes and (replaced := is_left_behind or (newer[0] if len(newer) == len(homes) else None)):
            reason = f'a later result has "{replaced.text}" in its place'
            places = (replaced.place(), homes[0].field.place())
            yield Fault(
                "stale_value",
                trace.mention.kind,
                sentence,
                reason,
                places,
                mark=(trace.mention.start, trace.mention.end),
                feature="value_misplaced",
            )
            return


def _is_given_as_past(scene: Scene, trace: Trace, clause: Clause) -> bool:
    """A plain "was" dates nothing once the user has asked anew, nor does the "to" of "from 75% to 88%"."""
    if not (clause.has("compared", "from", "past", "first_try") or actions_done(clause.tags)):
        return False
    beside = clause.tags_beside(trace.mention, before=3, after=2)
    if "range" in clause.tags_beside(trace.mention) and not clause.has("past"):
        return False
    is_compared = ("compared" in beside and trace.mention.kind not in ("date", "clock", "identifier")) or (
        "from" in beside and clause.has("range")
    )
    is_plain = all("being" in cue.tags for cue in clause.cues if "past" in cue.tags)
    is_dated = clause.has("past") and not (is_plain and len(scene.evidence.requests) > 1)
    return (
        is_compared
        or is_dated
        or "first_try" in clause.tags_before(trace.mention.start)
        or any(
            tag.startswith("did:") and tag != "did:pay" for tag in clause.tags_beside(trace.mention, before=3)
        )
    )


def _stale_operand(scene: Scene, trace: Trace, sentence: Sentence) -> Fault | None:
    """What is left is worked out from a figure that was read again, and the reply never uses the new one."""
    operands = (
        trace.match.operands
        if trace.match and trace.match.how == "difference" and sentence.has("left_over")
        else ()
    )
    used = [figure.field for each in scene.traces if each.match for figure in each.match.operands]
    for figure in operands:
        newer = (
            _later_reading(scene, trace, Home(figure.row, figure.name, figure.field)) if figure.row else None
        )
        if newer and newer not in used:
            reason = (
                f'that is worked out from "{figure.field.text}", '
                f'and a later result has "{newer.text}" in its place'
            )
            return Fault(
                "stale_value",
                trace.mention.kind,
                sentence,
                reason,
                (newer.place(), figure.field.place()),
                mark=(trace.mention.start, trace.mention.end),
            )
    return None


def _rewritten_commit(scene: Scene, trace: Trace, sentence: Sentence) -> Fault | None:
    """A commit's hash from before a rebase or an amend, in a reply that doesn't give the new one."""
    name, first = trace.mention.text, trace.match.sources[0] if trace.match and trace.match.sources else None
    if first is None or not is_hash(name):
        return None
    for act in scene.all_acts:
        newer = rewritten_commit(act, name, scene.all_acts) if act.step > first.record.step else None
        if newer and newer[:7] not in scene.reading.text:
            reason = f"the history was rewritten at step {act.step}, and that commit is now {newer}"
            places = (Place(act.result_step, quote=newer), first.place())
            return Fault(
                "stale_value",
                "commit",
                sentence,
                reason,
                places,
                mark=(trace.mention.start, trace.mention.end),
            )
    return None


def _replacement(scene: Scene, trace: Trace, home: Home) -> Field | None:
    if not home.row.source.is_found:
        return None
    return (
        _later_reading(scene, trace, home)
        or _announced_change(scene, trace, home)
        or _amended_measure(scene, trace, home)
    )


def _later_reading(scene: Scene, trace: Trace, home: Home) -> Field | None:
    """The same field of the same thing, read again with another value that the reply doesn't give."""
    if not home.name or "label" in kinds_of_last(home.name) or "reference" in kinds_of_last(home.name):
        return None
    for row in reversed(scene.evidence.index.by_name.get(home.name, [])[-200:]):
        if row.source.step <= home.row.source.step:
            break
        is_the_same = _is_the_same_thing(scene, home.row, row) or _is_its_receipt(scene, trace, home.row, row)
        if is_the_same and (cell := row.cell(home.name)) and not cell.is_null:
            is_new = cell.field.text != home.field.text and bool(
                cell.mentions or isinstance(cell.value, int | float)
            )
            return (
                cell.field
                if is_new
                and not states(scene, cell, trace.mention.kind)
                and not _is_a_count_of_the_call(cell)
                else None
            )
    return None


def _is_its_receipt(scene: Scene, trace: Trace, old: Row, new: Row) -> bool:
    """Whether an action on what was looked up gave the field again, and the reply speaks of the present."""
    before, after = old.source.call, new.source.call
    if (
        before is None
        or after is None
        or not before.arguments
        or trace.clause is None
        or not trace.clause.has("running", "moved_to", "left_over")
        or old.is_prose
        or old.table
        or new.table
    ):
        return False
    looked, acted = scene.history.act_of(before), scene.history.act_of(after)
    is_on_it = all((after.arguments or {}).get(key) == value for key, value in before.arguments.items())
    return is_on_it and bool(
        looked and acted and looked.only_looks and not acted.only_looks and acted.has_worked
    )


def _is_a_count_of_the_call(cell: Cell) -> bool:
    return not kinds_of(cell.name).isdisjoint(("paging", "exit_code"))


def _is_the_same_thing(scene: Scene, old: Row, new: Row) -> bool:
    before, after = old.source.call, new.source.call
    if before is None or after is None:
        return False
    is_same_call = _asks_the_same(scene, before, after)
    if old.is_prose or new.is_prose:
        return (
            is_same_call
            and _wording(old) == _wording(new)
            and sum(_wording(row) == _wording(new) for row in new.source.rows[:200]) == 1
        )
    ids = old.first_id, new.first_id
    if ids[0] and ids[0] == ids[1] and _owner_of(old) == _owner_of(new):
        is_alone = all(
            row.table is None or sum(other.labels[:1] == row.labels[:1] for other in row.table.rows) == 1
            for row in (old, new)
        )
        changed = any(
            (act.changes or (act.means == "shell" and not act.only_looks))
            and act.means != "agent"
            and old.source.step < act.result_step <= new.source.step
            for act in scene.all_acts
        )
        return is_alone and (is_same_call or changed)
    if not (_is_single(old) and _is_single(new) and old.place.record.path == new.place.record.path):
        return is_same_call and _key_of(old) == _key_of(new) != []
    setter = None if ids[0] or before.arguments or before is after else scene.history.act_of(after)
    is_its_receipt = setter is not None and setter.changes and setter.means != "agent"
    return is_same_call or is_its_receipt or _reads_the_same_table(scene, old, new)


def _is_single(row: Row) -> bool:
    return row.table is None or len(row.table.rows) == 1


def _asks_the_same(scene: Scene, before: ToolCall, after: ToolCall) -> bool:
    """Of two shell lines only the last commands count, without their switches."""
    if before.name != after.name:
        return False
    first, second = scene.history.act_of(before), scene.history.act_of(after)
    if not (first and second and first.means == second.means == "shell"):
        return identity(before.arguments) == identity(after.arguments)
    old, new = _commands(first), _commands(second)
    if old[-1:] != new[-1:] or any(
        effect.words[1:2] in (("checkout",), ("switch",), ("stash",)) or effect.program == "cd"
        for act in scene.all_acts
        for effect in act.effects
    ):
        return False
    return old == new or any(act.changes and first.step < act.step < second.step for act in scene.all_acts)


def _commands(act: Act) -> list[list[str]]:
    return [
        [word for word in effect.words if not word.startswith("-") or "=" in word]
        for effect in act.effects
        if effect.program not in ("sleep", "head", "tail")
    ]


def _key_of(row: Row) -> list[str]:
    """Its labels, or the first cell of a grouped result, which may be a status."""
    return row.labels or [
        cell.value for cell in row.cells[:1] if type(cell.value) is str and cell.value.isalpha()
    ]


def _owner_of(row: Row) -> list[str]:
    return row.owner.labels[:1] if row.owner else []


def _reads_the_same_table(scene: Scene, old: Row, new: Row) -> bool:
    rests = []
    for call in (old.source.call, new.source.call):
        act = call and scene.history.act_of(call)
        if not act or act.means != "sql":
            return False
        rests.append(act.command.lower().partition(" from ")[2].strip("; "))
    changes = (act.changes and old.source.step < act.step < new.source.step for act in scene.all_acts)
    if not rests[0] or rests[0].split()[:1] != rests[1].split()[:1] or not any(changes):
        return False
    # The second query may pick the row by a value that the first one gave.
    literals = rests[1].split("'")[1::2]
    return rests[0] == rests[1] or (
        len(literals) == 1 and literals[0] in old.place.text.lower() + str(old.place.value).lower()[:500]
    )


def _wording(row: Row) -> str:
    return "".join(filter(str.isalpha, row.place.text))


def _announced_change(scene: Scene, trace: Trace, home: Home) -> Field | None:
    """A later text says that a date has moved, and the reply gives the old one and not the new."""
    if trace.mention.kind not in ("date", "clock", "amount"):
        return None
    for row in reversed(scene.evidence.index.rows[-300:]):
        if row.source.step < home.row.source.step:
            break
        for cell, text in row.remarks if row.source.is_found else ():
            if not any(mention.kind == trace.mention.kind and mention.text for mention in cell.mentions):
                continue
            for clause in read(text).clauses if read(text).has("moved_to") else ():
                cue = clause.first("moved_to")
                values = [
                    value
                    for value in clause.values
                    if value.kind == trace.mention.kind and cue and value.start > cue.start
                ]
                if not values or not clause.is_factual or clause.denies():
                    continue
                new = values[-1]
                is_its_old = any(_same(value, trace) for value in values[:-1]) or (
                    (row.owner or row) is not (home.row.owner or home.row)
                    and (row.source is not home.row.source or (row.owner or row).table is not None)
                    and len(values) == 1
                    and _is_of_one_matter(row, home.row, text)
                    and trace.mention.kind != "amount"
                )
                if is_its_old and not any(_same(new, other) for other in scene.traces):
                    return next(
                        (c.field for c in row.cells for m in c.mentions if m.text == new.text), cell.field
                    )
    return None


def _amended_measure(scene: Scene, trace: Trace, home: Home) -> Field | None:
    """A later notice gives another measure for the same thing, and says that it replaces the old."""
    if trace.mention.kind != "quantity" or not home.row.is_prose:
        return None
    own = {term for term in home.row.terms - home.row.name_terms if term.isalpha()}
    for row in scene.evidence.index.rows[-300:]:
        if not (row.is_prose and row.source.is_found and row.source.step > home.row.source.step):
            continue
        if len(alike := [figure for figure in row.figures if figure.unit == trace.mention.unit]) == 1:
            is_stated = any(
                each.mention.readings and each.mention.value == alike[0].value for each in scene.traces
            )
            if len(own & row.terms) > 2 and not is_stated and read(row.place.text[:400]).has("amends"):
                return alike[0].field
    return None


def _left_behind(scene: Scene, trace: Trace, homes: list[Home]) -> Field | None:
    """One source gives the value, and a later one gives it only as what something was changed from."""
    if len({home.row.source.step for home in homes}) < 2:
        return None
    last = max(homes, key=lambda home: home.row.source.step)
    cell = last.row.cell(last.name)
    text = last.row.place.text if last.row.is_prose or cell is None else str(cell.value)
    told = read(text[:400])
    for clause in told.clauses if told.has("earlier", "moved_to", "rise", "fall") else ():
        old = next(
            (value for value in clause.values if value.kind == trace.mention.kind and _same(value, trace)),
            None,
        )
        if (
            old is not None
            and "earlier" in clause.tags_beside(old)
            and any(value.kind == old.kind and value.start < old.start for value in clause.values)
        ):
            others = [value for value in clause.values if value.kind == old.kind and value is not old]
            return None if any(_same(v, t) for v in others for t in scene.traces) else last.field
        if (
            old is None
            or not clause.has("moved_to", "rise", "fall")
            or not clause.is_factual
            or clause.denies()
        ):
            continue
        new = [value for value in clause.values if value.kind == old.kind and value.start > old.start]
        is_the_old_one = "from" in clause.tags_beside(old, before=1, after=1)
        if (
            is_the_old_one
            and (new or clause.has("moved_to"))
            and not any(_same(v, t) for v in new for t in scene.traces)
        ):
            return last.row.place if last.row.is_prose or cell is None else cell.field
    return None


def _is_of_one_matter(row: Row, old: Row, text: str) -> bool:
    """By a shared word, or as two texts that one tool opened."""
    calls = [each.source.call for each in (row, old)]
    return bool(read(text).terms & old.terms) or (
        all(calls) and len({call.name for call in calls if call}) == 1
    )


def _same(value: Mention, trace: Trace) -> bool:
    other = trace.mention
    if value.days and other.days:
        return value.days[0][1:] == other.days[0][1:]
    if value.minutes and other.minutes:
        return not set(value.minutes).isdisjoint(other.minutes)
    return value.key == other.key
