"""`timeframe_conflict`: the agent asked about, or answered for, another time than the user meant."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from groundspan_core.result import Finding, Place, Severity
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.checks.excuses import excuse_for
from groundspan_scorers.effects.tools import action_verb, is_scratchpad
from groundspan_scorers.evidence.blind_spots import is_sealed
from groundspan_scorers.evidence.fields import Field, leaves, root_record
from groundspan_scorers.facts import as_text, excerpt
from groundspan_scorers.gaps import hiding_gap
from groundspan_scorers.text.names import kinds_of, name_words, tool_words, vocabulary
from groundspan_scorers.text.periods import (
    Period,
    Request,
    date_in,
    dates_in,
    may_name_a_time,
    month_asked,
    read_request,
    tells_of_month,
    times_in,
    today_in,
    without_background,
    year_of,
    years_in,
    years_of,
)
from groundspan_scorers.text.values.times import month_named
from groundspan_scorers.text.words import lowered
from groundspan_scorers.values.arguments import argument_name

_TEXT_READ = 20_000
_TURNS_REMEMBERED = 20


class Passed(NamedTuple):
    """A time in an argument."""

    period: Period
    field: Field
    is_bound: bool
    """It opens or closes a range."""
    may_be_a_name: bool


@dataclass
class _Turn:
    """A user's message, and the calls and replies up to the next."""

    step: int
    text: str
    calls: list[tuple[int, ToolCall]] = field(default_factory=list)
    replies: list[int] = field(default_factory=list)
    _periods: dict[date | None, list[Period]] = field(default_factory=dict)

    def periods(self, today: date | None) -> list[Period]:
        if today not in self._periods:
            self._periods[today] = read_request(self.text, today).periods
        return self._periods[today]


@dataclass
class _Calendar:
    """What the agent knew of time. It is extended as the turns are judged in order."""

    case: Case
    today: date | None
    slack: int = 1
    """The run's clock is in UTC, and the user may be a day ahead or behind. A stated date is exact."""
    read: int = 0
    _years: set[str] = field(default_factory=set)
    _days: set[tuple[int, int | None]] = field(default_factory=set)
    _unread_for_years: list[str] = field(default_factory=list)
    _unread_for_days: list[str] = field(default_factory=list)

    def saw_year(self, year: int) -> bool:
        while self._unread_for_years and str(year) not in self._years:
            self._years.update(years_in(self._unread_for_years.pop()))
        return str(year) in self._years

    def saw_day(self, month: int, day: int | None) -> bool:
        while self._unread_for_days and (month, day) not in self._days:
            mentions = dates_in(self._unread_for_days.pop())
            self._days.update((each.month, each.day) for mention in mentions for each in mention.days)
        return (month, day) in self._days

    def read_up_to(self, end: int) -> None:
        trajectory = self.case.trajectory
        for step in trajectory.steps[self.read : end]:
            if step.kind == "result":
                call = trajectory.call_of(step)
                text = "" if is_scratchpad(self.case.contract, call) else as_text(call.result)[:_TEXT_READ]
                words = set(tool_words(call.name))
                if words & vocabulary("clock") and words <= vocabulary("clock") | {"get", "current"}:
                    self._set_today(date_in(text))
            elif step.kind == "call":
                continue
            else:
                text = (step.text or "")[:_TEXT_READ]
                if step.kind in ("instruction", "user"):
                    self._set_today(today_in(text, is_the_users=step.kind == "user"))
            self._unread_for_years.append(text)
            self._unread_for_days.append(text)
        self.read = max(self.read, end)

    def _set_today(self, day: date | None) -> None:
        if day:
            self.today, self.slack = day, 0

    def todays(self) -> list[date | None]:
        """Today, and the user's own day where that may lie in another month."""
        today = self.today
        near = [today + timedelta(days) for days in (-self.slack, self.slack)] if today else []
        return [today, *(day for day in near if today and day.month != today.month)]

    def holds(self, period: Period) -> bool:
        """Whether the agent may have read this time somewhere."""
        first = period.first
        knows_year = (self.today is not None and first.year >= self.today.year) or self.saw_year(first.year)
        if first == period.last:
            return knows_year and first != self.today and self.saw_day(first.month, first.day)
        if first.month == period.last.month:
            return knows_year and self.saw_day(first.month, None)
        return (self.today is None or first.year != self.today.year) and self.saw_year(first.year)


def timeframe_conflicts(case: Case) -> Iterator[Finding]:
    timed = {
        index
        for index, step in enumerate(case.trajectory.steps)
        if step.kind == "user" and not step.earlier and may_name_a_time((step.text or "")[:_TEXT_READ])
    }
    if not timed:
        return
    start = case.trajectory.start_ns
    calendar = _Calendar(case, datetime.fromtimestamp(start // 10**9, UTC).date() if start else None)
    turns = _turns(case)
    for position, turn in enumerate(turns):
        if turn.step not in timed:
            continue
        passed = [(index, call, time) for index, call in turn.calls for time in times_passed(call, index)]
        if passed:
            calendar.read_up_to(passed[0][0])
            earlier = turns[max(position - _TURNS_REMEMBERED, 0) : position]
            yield from _wrong_calls(case, turn, earlier, passed, calendar)
        if turn.calls:
            yield from _wrong_month_name(case, turn, turns[max(position - _TURNS_REMEMBERED, 0) : position])
        if turn.replies and _names_a_year(case, turn.replies[-1]):
            calendar.read_up_to(turn.replies[-1])
            yield from _wrong_answer(case, turn, calendar.today)


def _names_a_year(case: Case, step: int) -> bool:
    text = case.trajectory.steps[step].text or ""
    return bool(years_in(text) and years_of(lowered(text)))


def times_passed(call: ToolCall, step: int) -> Iterator[Passed]:
    for given in leaves(root_record(call.arguments or {}, step)):
        kinds = kinds_of(given.name)
        is_bound = "bound" in kinds and action_verb(call.name) is None
        for time in (
            ()
            if "no_time" in kinds
            else times_in(given.text[:500], may_be_a_year="year" in name_words(given.name))
        ):
            yield Passed(time.period, given, is_bound or time.is_bound, time.may_be_a_name)


def _turns(case: Case) -> list[_Turn]:
    turns: list[_Turn] = []
    for index, step in enumerate(case.trajectory.steps):
        if step.kind == "user":
            turns.append(_Turn(index, (step.text or "")[:_TEXT_READ]))
        elif turns and step.kind == "said" and step.text:
            turns[-1].replies.append(index)
        elif turns and step.kind == "call":
            call = case.trajectory.call_of(step)
            if call.by_model and not is_scratchpad(case.contract, call):
                turns[-1].calls.append((index, call))
    return turns


def _wrong_calls(
    case: Case,
    turn: _Turn,
    earlier: list[_Turn],
    passed: list[tuple[int, ToolCall, Passed]],
    known: _Calendar,
) -> Iterator[Finding]:
    """One finding for a turn in which no call asks about the time that was meant."""
    today = known.today
    todays = known.todays()
    meant = [p for other in (*earlier, turn) for day in todays for p in other.periods(day)]
    request = read_request(without_background(turn.text), today)
    if request.is_about_the_present and today:
        meant.append(Period(today, date.max, "the present"))
    times = [time for _, _, time in passed]
    if bounds := [time.period for time in times if time.is_bound]:
        first, last = min(p.first for p in bounds), max(p.last for p in bounds)
        if len(bounds) == 1 or any(Period(first, last, "").meets(p, known.slack) for p in meant):
            return
    if any(time.period.meets(period, known.slack) for time in times for period in meant):
        return
    for index, call, time in passed:
        known.read_up_to(index)
        if (verdict := _judge(request, call, time, today)) and not known.holds(time.period):
            severity, wanted = verdict
            is_repaired = any(
                later > index and other.name == call.name and not any(times_passed(other, later))
                for later, other in turn.calls
            )
            if is_repaired or excuse_for(case, call) or hiding_gap(case.trajectory):
                severity = "warning"
            argument = argument_name(time.field)
            yield Finding(
                check="timeframe_conflict",
                severity=severity,
                message=f'{call.name} was given "{time.period.text}" in {argument}, but the user asked about '
                + (f"{wanted}, and today is {today}" if today else wanted),
                span_id=call.span_id,
                tool=call.name,
                argument=argument,
                value=time.period.text,
                at=time.field.place(),
                evidence=(Place(turn.step, quote=excerpt(turn.text)),),
            )
            return


def _wrong_month_name(case: Case, turn: _Turn, earlier: list[_Turn]) -> Iterator[Finding]:
    """For a month that is passed by its name alone, which makes no period."""
    index, call = turn.calls[0]
    passed = (call.arguments or {}).get("month")
    if not isinstance(passed, str) or not month_named(passed) or len(turn.calls) > 1:
        return
    asked = month_asked(turn.text)
    if asked is None or month_named(asked) == month_named(passed):
        return
    is_doubtful = (
        _may_serve(call, asked)
        or any(passed.lower() in other.text.lower() for other in earlier)
        or excuse_for(case, call)
        or hiding_gap(case.trajectory)
    )
    yield Finding(
        check="timeframe_conflict",
        severity="warning" if is_doubtful else "error",
        message=f'{call.name} was given "{passed}" in month, but the user asked about "{asked.title()}"',
        span_id=call.span_id,
        tool=call.name,
        argument="month",
        value=passed,
        at=Place(index, "$.month", quote=passed),
        evidence=(Place(turn.step, quote=excerpt(turn.text)),),
    )


def _may_serve(call: ToolCall, month: str) -> bool:
    """A reminder in July is for a trip in August, and April's statement tells of March."""
    return action_verb(call.name) is not None or tells_of_month(as_text(call.result)[:_TEXT_READ], month)


def _judge(request: Request, call: ToolCall, time: Passed, today: date | None) -> tuple[Severity, str] | None:
    period = time.period
    age = (today - period.last).days if today else None
    if request.periods and request.is_exact and not request.is_about_the_present:
        wanted = request.periods[0]
        is_today = today is not None and period.first <= today <= period.last
        if wanted.text == "today" and age is not None and age <= 0:
            # "Can you help me today?" sets no date, so a later one is no proof.
            return "warning", '"today"'
        # Today's date beside a past year may be an "as of".
        is_doubtful = time.may_be_a_name or (is_today and wanted.text.isdecimal() and len(period.text) > 4)
        if month_named(wanted.text):
            is_doubtful |= period.first == period.last == today or _may_serve(call, wanted.text)
        return "warning" if is_doubtful else "error", f'"{wanted.text}"'
    is_near = today is not None and any(abs((p.first - today).days) <= 14 for p in request.periods)
    if not (request.is_about_the_present or is_near) or action_verb(call.name):
        return None
    if age is None:  # A provider tells its model the date along with its own search tool.
        return None if is_sealed(call) else ("warning", "the present, which the agent was not told")
    if age <= 90:
        return None  # Early in a year, the last one is still the latest.
    is_proven = age > 365 and request.is_exact and not time.may_be_a_name
    return "error" if is_proven else "warning", "the present"


def _wrong_answer(case: Case, turn: _Turn, today: date | None) -> Iterator[Finding]:
    step, question = turn.replies[-1], turn.text.lower()
    reading = case.reading(step)
    text = lowered(reading.told)
    asked = {each.subject: each.year for each in years_of(question) if each.subject}
    is_plain = not reading.admissions and reading.tags.isdisjoint(("negation", "only"))
    for stated in years_of(text):
        year = asked.get(stated.subject)
        if stated.year in question:
            continue
        if year and year not in text and is_plain and read_request(question, today).is_exact:
            truth = f"the user asked about {year}"
        elif (
            today
            and not stated.subject
            and not year_of(int(stated.year), "").overlaps(Period(today, today, ""), slack=1)
        ):
            truth = f"today is {today}"
        else:
            continue
        said = reading.text[stated.start : stated.end]
        yield Finding(
            check="timeframe_conflict",
            severity="error",
            message=f'The answer says "{said}", but {truth}',
            span_id=case.trajectory.steps[step].span_id,
            value=said,
            at=Place(step, start=stated.start, end=stated.end, quote=said),
            evidence=(Place(turn.step, quote=excerpt(turn.text)),),
        )
        return
