"""Whether a value that nothing explains was invented.

"Not found" proves nothing about what can be worked out or known. A name is invented when the agent could
only have read it. A figure is when the field that it speaks of holds another, when the calculation that it
names gives another, or when nothing seen could yield it. Any other value is unverified.
"""

from groundspan_scorers.evidence import Evidence, Figure, Row
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.language import tags_in, tags_of_times
from groundspan_scorers.text.names import kinds_of, name_words
from groundspan_scorers.text.phrasing import proper_names
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.values.mention import (
    SMALL_COUNT,
    Mention,
    is_clear_name,
    is_standard,
    link_key,
    shape_of,
)
from groundspan_scorers.text.values.numerals import significant_digits
from groundspan_scorers.text.values.units import PERCENT
from groundspan_scorers.values.arithmetic import is_operand
from groundspan_scorers.values.match import RESTATED, Accusation, Context, Trace
from groundspan_scorers.values.match_figures import window
from groundspan_scorers.values.miscalculations import wrong_breakdown, wrong_percentage, wrong_total
from groundspan_scorers.values.nearest import nearest_name
from groundspan_scorers.values.reach import could_yield
from groundspan_scorers.values.rivals import Rival, rival_of
from groundspan_scorers.values.wording import phrase_terms, same_column

UNSEEN = "which is in nothing that it saw"
_LOCAL = ("localhost", "127.0.0.1", "0.0.0.0")
_SYSTEM_FOLDERS = ("~", "/etc/", "/usr/", "/var/")
_OFFSETS = (":00+", ":00-0", ":00-1", ":00 +", ":00 -0", "+00:00", "+0000")
_NAMES_READ = 2000
_FEW_UNEXPLAINED = 3
_SHARED_WORDS, _UNIT_WORDS = 6, 12
_OPENING = 40
"""A clause that begins within so many characters of a reply gives the answer itself."""


def accuse(trace: Trace, context: Context, *, is_aside: bool, has_tools: bool) -> Accusation | None:
    """`is_aside`: the agent was thinking aloud on the way to a call."""
    mention, sentence, clause = trace.mention, trace.sentence, trace.clause
    assert sentence is not None and clause is not None
    if clause.mood == "example" or mention.within == "formula":
        return None
    evidence = context.evidence
    is_its_business = evidence.looked_up or sentence.has("addressee")
    if mention.readings and mention.kind != "identifier":
        return _of_figure(trace, clause, context, is_aside) if is_its_business or has_tools else None
    if trace.match is not None:
        return None
    if mention.kind in ("date", "clock"):
        return _of_time(trace, clause, context) if is_its_business and not is_aside else None
    if mention.kind == "quotation":
        return _of_quotation(mention, sentence, evidence) if not is_aside else None
    if not _must_be_read(trace, clause, evidence, is_aside):
        return None
    return unseen_name(
        mention, evidence, proven=is_its_business or has_tools or has_siblings(mention, evidence)
    )


def unseen_name(
    mention: Mention, evidence: Evidence, proven: bool = True, reason: str = UNSEEN
) -> Accusation:
    nearest = nearest_name(mention, evidence)
    return Accusation(reason, mention.kind, proven, [nearest] if nearest else [])


def has_siblings(mention: Mention, evidence: Evidence) -> bool:
    """Whether the agent saw names of just this shape, which are then a system's to give out."""
    shape, head = shape_of(mention.text), mention.text.rstrip("0123456789")[:2].lower()
    sightings = evidence.index.names[-_NAMES_READ:]
    names = (each.mention.text for each in sightings if each.row.source.kind != "instruction")
    return any(
        shape_of(name) == shape and (name.lower().startswith(head) or len(shape) > 5) for name in names
    )


def _must_be_read(trace: Trace, clause: Clause, evidence: Evidence, is_aside: bool) -> bool:
    mention = trace.mention
    if mention.kind == "link":
        key = link_key(mention.text)
        return (
            "/" in key
            and not key.startswith(_LOCAL)
            and not is_aside
            and not any(sign in key for sign in "{<$")
        )
    if mention.kind == "path":
        return (
            not is_aside
            and clause.mood == "asserted"
            and not clause.denies()
            and _saw_such_paths(mention, evidence)
            and not mention.text.startswith(_SYSTEM_FOLDERS)
        )
    if mention.kind != "identifier":
        return not is_aside or clause.is_factual
    is_a_sample = mention.within == "code" and mention.text.isdecimal() and not clause.has("issued")
    if is_standard(mention.text) or is_a_sample:
        return False
    is_issued = (
        "issued" in clause.tags_beside(mention, before=2) and mention.text.isupper() and len(mention.text) > 3
    )
    is_coined = (
        not clause.is_factual
        and (mention.within == "code" or clause.mood == "general")
        and not has_siblings(mention, evidence)
    )
    if is_clear_name(mention):
        is_worded = (
            "_" in mention.text
            and mention.text.count("_") + mention.text.count("-") > 1
            and not has_siblings(mention, evidence)
        )
        return not is_coined and not (is_worded and mention.within == "code")
    digits = sum(map(str.isdecimal, mention.text))
    return not is_aside and (
        is_issued
        or (digits >= 2 and len(mention.text) >= 5 and clause.is_factual and has_siblings(mention, evidence))
    )


def _saw_such_paths(mention: Mention, evidence: Evidence) -> bool:
    """With a folder, or in a language that it has read. Where settings are kept is general knowledge."""
    ending = mention.text.rpartition(".")[2]
    return evidence.looked_up and (
        "/" in mention.text.strip("/")
        or (evidence.contains(f".{ending}") is not None and "source_code" in kinds_of(ending))
    )


def _of_quotation(mention: Mention, sentence: Sentence, evidence: Evidence) -> Accusation | None:
    """Words that are given as somebody's."""
    reading = sentence.reading
    before = next((other for other in reversed(reading.sentences) if other.start < sentence.start), None)
    frames = [sentence, *([before] if before and (before.is_lead_in or sentence.kind == "quotation") else [])]
    is_attributed = not any(frame.has("speaker") for frame in frames) and any(
        frame.has("relayed") or _names_a_speaker(frame, mention, evidence) for frame in frames
    )
    is_asked_for = sentence.kind == "quotation" and any(
        "quoting" in tags_in(each.text[:500]) for each in evidence.requests
    )
    is_attributed |= is_asked_for or _is_told_as_seen(mention, sentence)
    is_suggested = any(
        frame.has("plan", "example", "negation")
        and frame.clause_of(mention).tags_before(mention.start) & {"plan", "example", "negation"}
        for frame in frames
    )
    is_translated = (
        any(source.is_found and source.kind != "heard" for source in evidence.sources)
        and len(evidence.language.function_words & evidence.wording.words) < 3
        and not any(_shares_words(each.text, sentence) for each in evidence.sources[-3:] if each.is_found)
    )
    if evidence.looked_up and is_attributed and not (is_suggested or is_translated):
        return Accusation(UNSEEN, "quotation")
    return None


def _shares_words(seen: str, sentence: Sentence) -> bool:
    """Whether a text too short to tell its language by has several words of the reply."""
    return len(sentence.reading.terms.intersection(sentence.language.terms_in(seen[:2000]))) > _SHARED_WORDS


def _is_told_as_seen(mention: Mention, sentence: Sentence) -> bool:
    """Whether the words end a plain statement about something else, as in `it stopped with "…"`."""
    is_plain = all(clause.mood == "asserted" for clause in sentence.clauses) and not sentence.has(
        "speaker", "addressee", "negation", "own_text", "wording"
    )
    lead_in = sentence.clause_of(mention).words_between(sentence.start, mention.start)
    is_a_title = sum(word[0].isupper() for word in mention.text.split()) * 2 > len(mention.text.split())
    return (
        is_plain
        and len(lead_in) > 2
        and len(mention.text.split()) > 6
        and not is_a_title
        and not sentence.is_draft
        and not sentence.cells
    )


def _names_a_speaker(frame: Sentence, mention: Mention, evidence: Evidence) -> bool:
    """Whether a colon leads to the words from someone whom a page names."""
    before = frame.reading.text[frame.start : min(frame.end, mention.start)]
    names = (evidence.language.term_of(name.lower()) for name in proper_names(f"so {before}"))
    is_seen = any(name in evidence.wording.terms for name in names)
    return before.rstrip('*_ "“„«「').endswith(":") and is_seen and evidence.wording.has_fetched


def _of_time(trace: Trace, clause: Clause, context: Context) -> Accusation | None:
    mention, evidence, sentence = trace.mention, context.evidence, trace.sentence
    assert sentence is not None
    index = evidence.index
    if (
        not clause.is_factual
        or clause.has("about")
        or trace.hedge
        or mention.within == "code"
        or not index.is_whole
    ):
        return None
    if mention.kind == "date":
        day = mention.days[0]
        if (
            day.day is None
            or _may_be_pieced_together(mention, evidence)
            or (day.day in (1, 30, 31) and (day.month, None) in index.days)
        ):
            return None
        return Accusation(UNSEEN, "date")
    if sentence.message[mention.start - 1 : mention.start] in ("-", "–"):
        return None  # The end of an appointment follows from a length that the agent may have set itself.
    # A timetable of the agent's own has many times that nothing gave it.
    unseen = sum(other.mention.kind == "clock" and other.match is None for other in context.traces)
    is_shifted = any((minute - mention.minutes[0]) % 30 == 0 for minute in index.clocks) and _has_zones(
        evidence
    )
    is_a_lapse = "h" in mention.text or (mention.text.startswith("00:") and not index.clocks)
    durations = [figure for figure in index.measures[-200:] if _may_be_a_duration(figure)]
    spans = {round(figure.value * scale) for figure in durations for scale in (1, 60)}
    is_reckoned = any(abs(minute - own) in spans for minute in index.clocks for own in mention.minutes)
    is_reckoned |= not spans.isdisjoint(mention.minutes[:1])  # 214 seconds are 3:34.
    is_reckoned |= any(_has_its_parts(row, mention) for row in index.rows[-300:])
    return None if unseen > 2 or is_shifted or is_a_lapse or is_reckoned else Accusation(UNSEEN, "time")


def _may_be_a_duration(figure: Figure) -> bool:
    if figure.unit is not None:
        return figure.unit.dimension == "duration"
    return figure.value > SMALL_COUNT or figure.row is None or figure.row.is_prose


def _has_its_parts(row: Row, clock: Mention) -> bool:
    """Whether the hour and the minute stand apart in a row, as they do in a crontab."""
    figures = {figure.value for figure in row.figures}
    return any(minute // 60 in figures and minute % 60 in figures for minute in clock.minutes)


def _has_zones(evidence: Evidence) -> bool:
    return any(
        "zone" in tags_of_times(source.text[:3000], evidence.language) - {"time"}
        or 'z"' in source.lowered
        or any(offset in source.text for offset in _OFFSETS)
        for source in evidence.sources[-20:]
    )


def _may_be_pieced_together(mention: Mention, evidence: Evidence) -> bool:
    """Prose gives a month here and a day there, and says "on Wednesday" below its dateline."""
    day = mention.days[0]
    is_near = any(
        other.day and day.day and abs((other.month - day.month) * 30 + other.day - day.day) <= 7
        for other, _ in evidence.index.dates[-200:]
    )
    long_texts = [source for source in evidence.sources[-20:] if source.is_found and len(source.text) > 1000]
    return is_near and any(
        any(
            tag.startswith(("weekday", "day:"))
            for tag in tags_of_times(source.text[:20_000], evidence.language)
        )
        for source in long_texts
    )


def _of_figure(trace: Trace, clause: Clause, context: Context, is_aside: bool) -> Accusation | None:
    mention, index = trace.mention, context.evidence.index
    reading = mention.readings[0]
    is_exact_money = (
        mention.kind == "amount" and reading.step < 1 and significant_digits(reading) > 3 and not trace.hedge
    )
    if (
        _needs_no_source(trace, clause, context.evidence)
        or not (clause.is_factual or is_exact_money)
        or (is_aside and mention.unit is None)
    ):
        return None
    if trace.match is not None and trace.match.how in RESTATED:
        return None
    if (
        found := wrong_percentage(trace, context)
        or wrong_total(trace, context)
        or wrong_breakdown(trace, context)
    ):
        return found
    if trace.is_traced or _is_among_worked_figures(trace, context):
        return None
    rival = rival_of(trace, context)
    is_worked = (
        clause.has("worked", "total", "mean", "rise", "fall", "compared")
        or trace.hedge is not None
        or "worked" in _column_tags(clause)
    )
    bounds = window(reading, trace.hedge)
    if rival and _is_misreported(trace, rival, is_worked):
        tolerated = 0 if rival.is_rescaled else 0.02 if rival.weight > 4 else 0.1
        if not could_yield(trace, bounds, context, tolerated):
            return _holds_another(rival)
    if trace.match is not None or not (index.is_whole or is_exact_money) or _works_many_out(context):
        return None
    if not _claims_to_be_read(trace, clause, context, rival) or _is_an_illustration(trace, clause):
        return None
    if could_yield(
        trace,
        bounds,
        context,
        0.15 if is_exact_money else 1 if is_worked or (mention.unit is None and rival is None) else 0.6,
    ):
        return None
    unexplained = Accusation(f"{UNSEEN}, and follows from none of it", mention.kind)
    return _holds_another(rival) if rival else unexplained


def _is_an_illustration(trace: Trace, clause: Clause) -> bool:
    """It restates a neighbour across a bracket, or is worked from an example such as "a $50 lesson"."""
    mention = trace.mention
    for other in clause.values:
        if other is mention or not other.readings or PERCENT in (other.unit, mention.unit):
            continue
        between = clause.message[min(mention.end, other.end) : max(mention.start, other.start)]
        is_restated = mention.kind == "amount" and len(between) <= _UNIT_WORDS and between.endswith("(")
        if is_restated or (other.kind == mention.kind == "amount" and _qualifies_a_noun(clause, other)):
            return True
    return False


def _works_many_out(context: Context) -> bool:
    """Whether the reply has several figures that no rule derives, from evidence with enough to work on."""
    open_values = {
        each.mention.value
        for each in context.traces
        if is_operand(each) and each.match is None and each.mention.value > SMALL_COUNT
    }
    return _FEW_UNEXPLAINED < len(open_values) < len(context.evidence.index.measures)


def _is_among_worked_figures(trace: Trace, context: Context) -> bool:
    """Whether most of its column is no copy either, so that the agent filled it by a formula of its own."""
    others = [other for other in same_column(trace, context.traces) if other is not trace]
    copies = sum(other.origin is not None for other in others)
    has_operands = len(context.evidence.index.measures) > len(others)
    return len(others) >= 2 and copies * 2 < len(others) and has_operands


def _column_tags(clause: Clause) -> frozenset[str]:
    return clause.language.cues.tags_in(name_words(clause.column))


def _is_misreported(trace: Trace, rival: Rival, is_worked: bool) -> bool:
    is_small = trace.mention.value <= SMALL_COUNT and trace.mention.readings[0].step >= 1
    return rival.weight >= 4 + (is_worked or is_small)


def _holds_another(rival: Rival) -> Accusation:
    figure = rival.figure
    name = figure.name if figure.name and not figure.name.startswith("#") else "the figure"
    owner = f" of {figure.row.label}" if figure.row and figure.row.labels and figure.row.label != name else ""
    return Accusation(
        f'but {name}{owner} is "{figure.field.text}"',
        "scale" if rival.is_rescaled else "figure",
        True,
        [figure.field],
    )


def _needs_no_source(trace: Trace, clause: Clause, evidence: Evidence) -> bool:
    mention = trace.mention
    value, step = mention.readings[0]
    if (
        value in (0, 1)
        or (mention.unit == PERCENT and value == 100)
        or mention.within != "prose"
        or clause.has("general")
    ):
        return True
    if mention.unit is None:
        is_a_year = step == 1 and 1500 <= value <= 2100 and mention.text.isdecimal()
        is_its_rating = "judgement" in kinds_of(clause.column) and clause.column not in evidence.index.by_name
        return is_a_year or is_its_rating or "label" in clause.tags_beside(mention)
    return "-" in mention.text and value in (12, 24, 52)  # a 24-hour clock, a 52-week low


def _claims_to_be_read(trace: Trace, clause: Clause, context: Context, rival: Rival | None) -> bool:
    """Whether it is exact enough, and enough about the evidence, to be no general knowledge."""
    mention, evidence = trace.mention, context.evidence
    digits, is_sourced = significant_digits(mention.readings[0]), clause.has("relayed", "addressee")
    # A figure further on is often an illustration, a known fact, or worked out by a way that no rule knows.
    is_the_answer = clause.start <= _OPENING or is_sourced or rival is not None or not evidence.index.measures
    if mention.kind == "amount":
        has_no_source = not evidence.index.dimensions & {"money"} and not any(
            f.value > mention.value * 5 or f.value % 1 for f in evidence.index.measures[-200:]
        )
        return (digits >= 2 or is_sourced) and (
            is_the_answer or has_no_source or mention.readings[0].step < 1
        )
    if not evidence.looked_up and not clause.has("addressee"):
        return mention.unit in evidence.index.units and mention.value > SMALL_COUNT
    if not is_the_answer or (clause.column and rival is None):
        return False
    if mention.unit is None:
        is_on_topic = not phrase_terms(trace).isdisjoint(evidence.wording.terms | evidence.wording.asked)
        return digits >= 3 and is_on_topic and (rival is not None or _counts_something(clause, mention))
    if _qualifies_a_noun(clause, mention) and not (rival or is_sourced):
        return False
    is_of_a_seen_kind = mention.unit.dimension in evidence.index.dimensions
    return digits >= (2 if is_of_a_seen_kind or is_sourced else 3)


def _counts_something(clause: Clause, mention: Mention) -> bool:
    following = clause.words_between(mention.end, clause.end)[:1]
    return bool(clause.column) or any(map(clause.language.term_of, following))


def _qualifies_a_noun(clause: Clause, mention: Mention) -> bool:
    """As in "a 2.2 kg parcel" or "this 843-acre park", which illustrate and report nothing."""
    is_introduced = "any_one" in clause.language.cues.tags_in(
        clause.words_between(clause.start, mention.start)[-1:]
    )
    return mention.unit != PERCENT and is_introduced and _counts_something(clause, mention)
