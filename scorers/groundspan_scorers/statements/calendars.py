"""A date that is given with another day's name, and a day that is given another day's opening hours."""

from calendar import day_name, monthrange, weekday
from collections.abc import Iterator

from groundspan_scorers.evidence import Row
from groundspan_scorers.statements.scene import Fault, Scene, contradiction, held
from groundspan_scorers.statements.sightings import homes_of
from groundspan_scorers.statements.subjects import rows_meant
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.hours import WEEKDAYS, Hours, hours_in, listed_hours, may_give_hours
from groundspan_scorers.text.phrases import Cue
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.values import Trace

_YEARS = range(1990, 2100)
_FRIDAY = 4


def wrong_weekdays(scene: Scene) -> Iterator[Fault]:
    for trace in scene.traces:
        mention, clause, sentence = trace.mention, trace.clause, trace.sentence
        if mention.kind != "date" or len(set(mention.days)) != 1 or clause is None or sentence is None:
            continue
        named = _weekday_beside(clause, trace)
        if named is None:
            continue
        year, month, day = mention.days[0]
        year = year or _year_of_origin(scene, trace)
        if not (year and day) or day > monthrange(year, month)[1]:
            continue
        claimed = next(int(tag[8:]) for tag in named.tags if tag.startswith("weekday:"))
        if claimed == weekday(year, month, day):
            continue
        wording = scene.evidence.wording
        is_given = not scene.terms(clause.message[named.start : named.end]).isdisjoint(
            wording.terms | wording.asked
        )
        if is_given:
            continue
        seen_years = [each for each in _YEARS if str(each) in wording.terms or str(each) in wording.asked]
        fits_another = any(
            day <= monthrange(each, month)[1] and weekday(each, month, day) == claimed for each in seen_years
        )
        if mention.days[0].year or not (fits_another or any("yearly" in cue.tags for cue in clause.times)):
            reason = f"{year}-{month:02}-{day:02} is a {day_name[weekday(year, month, day)]}"
            yield contradiction(
                "weekday",
                "day_wrong",
                sentence,
                reason,
                trace.match.sources[:1] if trace.match else (),
                (named.start, named.end),
            )


def _weekday_beside(clause: Clause, trace: Trace) -> Cue | None:
    """In "Monday to Friday, March 2 to 6" and "not Monday, March 3" the name by the date is not its own."""
    mention = trace.mention
    days = [cue for cue in clause.times if any(tag.startswith("weekday:") for tag in cue.tags)]
    for cue in days:
        between = (
            clause.message[cue.end : mention.start]
            if cue.end <= mention.start
            else clause.message[mention.end : cue.start]
        )
        is_beside = (
            between.strip(", *(") in ("", "the")
            if cue.end <= mention.start
            else between.strip("* ") in ("(", "(a", "（")
        )
        is_in_a_row = any(0 < cue.first - other.first <= 2 for other in days)
        if (
            is_beside
            and len(between) <= 6
            and not is_in_a_row
            and clause.tags_before(cue.start).isdisjoint(("negation", "exception", "compared"))
        ):
            return cue
    return None


def _year_of_origin(scene: Scene, trace: Trace) -> int | None:
    """A date without its year has that of the date which it restates."""
    own = trace.mention.days[0]
    days = (
        day
        for home in homes_of(trace, scene)
        for cell in home.row.cells
        for mention in cell.mentions
        for day in mention.days
    )
    return next((day.year for day in days if day[1:] == own[1:] and day.year), None)


def wrong_hours(scene: Scene) -> Iterator[Fault]:
    if not may_give_hours(scene.reading.text):
        return
    if scene.evidence.wording.shape != "records" or scene.evidence.wording.words.isdisjoint(WEEKDAYS):
        return
    by_name = scene.evidence.index.by_name
    rows = list(
        dict.fromkeys(row for day in WEEKDAYS for key in (day, day.title()) for row in by_name.get(key, ()))
    )
    for sentence in scene.reading.claims if rows else ():
        stated = hours_in(sentence.text) if may_give_hours(sentence.text) else None
        meant, _ = rows_meant(scene, sentence.clauses[0], sentence, rows) if stated else ([], False)
        if stated is None or len(meant) != 1:
            continue
        faults = [fault for day in stated.by_day if (fault := _of_day(sentence, meant[0], day, stated))]
        # A rule that admits exceptions is wrong only where most days are exceptions.
        if faults and (
            not stated.has_exceptions
            or (len(faults) * 2 > len(stated.by_day) and any(stated.by_day.values()))
        ):
            yield max(faults, key=lambda fault: fault.proven)


def _of_day(sentence: Sentence, row: Row, day: int, stated: Hours) -> Fault | None:
    cell = next((cell for cell in row.cells if cell.name.lower() == WEEKDAYS[day]), None)
    times, mark = stated.by_day[day], (sentence.start + stated.start, sentence.start + stated.end)
    listed = listed_hours(str(cell.value)) if cell else None
    if cell is None or listed == ():  # Closed, or open around the clock: the record doesn't say which.
        reason = f"{row.place.record.path} gives no hours for {WEEKDAYS[day].title()}"
        return (
            None
            if times == ()
            else Fault("unsupported_claim", "hours", sentence, reason, (), False, mark, "day_unlisted")
        )
    if listed is None or times is None or times == listed:
        return None
    # Friday evening is a weekday to some and the weekend to others.
    proven = "week" not in sentence.text or day != _FRIDAY
    return contradiction(
        "hours", "day_wrong", sentence, held(cell.field, cell.name), [cell.field], mark, proven
    )
