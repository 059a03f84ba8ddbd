"""Real values in the wrong place: given to another thing, or to another field of the right one."""

import re
from collections.abc import Iterator, Sequence

from groundspan_scorers.claims.clauses import is_supposed
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.passages import spoken
from groundspan_scorers.claims.rows import Row, rows_around, rows_beside
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing, names
from groundspan_scorers.claims.words import terms_in
from groundspan_scorers.values import Mention, Trace, find_values
from groundspan_scorers.values.certainty import shape_of
from groundspan_scorers.values.fields import Field, is_number
from groundspan_scorers.values.knowledge import Knowledge
from groundspan_scorers.values.match import Context
from groundspan_scorers.values.mention import NUMERIC

_RESTATED = frozenset({"copied", "reformatted", "rounded", "converted"})
_JOINT = re.compile(r";|, (?!\d{4}\b)| (?:and|but|while|whereas) ")
# These put two things in one phrase, so that nearness says nothing about whose value it is.
_RELATES = re.compile(
    r"\b(?:than|respectively|instead|versus|vs|compared?|differen\w+|replac\w+|exchang\w+|swap\w*|chang\w+"
    r"|switch\w*|upgrad\w+|new|other|another|both|together|combined|plus|not|between|same|apart|besides|except)\b|→|->",
    re.I,
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EVENT_BEFORE = re.compile(r"\b(\w+) on (?:\w+day,? )?\**\Z")
_OF_ANY_DATE = frozenset(terms_in("date time day"))
# A row's name must open its phrase and lead straight to the value. "Disk is over 80" gives it no value.
_OPENS_PHRASE = re.compile(r"\W*(?:(?:the|your|in|for) |[\w ]{1,20}: )?\W*")
_GIVES_VALUE = re.compile(
    r"\**(?:['’]s)?(?:,? (?P<noun>[a-z]+))??"
    r"(?:\**:| [-–—]| (?:is|was|are|were|has|had|made|earned|sold|spent|paid|scored|got|received|generated"
    r"|costs?|totall?ed|came to|brought in))"
    r"(?: at| (?P<measure>[a-z]+) of)?[ *]+|\** \("
)
_SOURCES_READ = 50
_ARTICLE = r"(?:^\W*|\b(?:the|your|a|its|and) )"
_LEADS_TO_VALUE = r"\W{0,3}(?: (?:is|was|of|are|were|comes to|came to|at|on))?[\s:*]{1,6}\Z"


def misplaced_values(statement: Statement, traces: Sequence[Trace], evidence: Evidence) -> Iterator[Fault]:
    for trace in traces:
        match = trace.match
        if match is None or match.how not in _RESTATED or len(match.sources) != 1:
            continue
        source, mention = match.sources[0], trace.mention
        if isinstance(source.key, str):
            of_another_field = _of_another_date if mention.kind == "date" else _of_another_field
            fault = _of_another_thing(statement, mention, source, evidence) or of_another_field(
                statement, mention, source, evidence
            )
        else:
            fault = _of_another_line(statement, mention, source, traces, evidence)
        is_in_a_row = source.start is not None or (isinstance(source.key, int) and source.key > 0)
        if fault is None and is_in_a_row and mention.kind != "identifier":
            fault = _of_another_row(statement, mention, source, evidence)
        if fault and not (
            _RELATES.search(statement.text) or is_supposed(statement.text.replace(" will ", " "))
        ):
            yield fault


def _of_another_thing(
    statement: Statement, mention: Mention, source: Field, evidence: Evidence
) -> Fault | None:
    if len(mention.text) < 2 or not evidence.may_differ(source.key, source.value):
        return None
    peers = evidence.things.having(source.key)
    at = (source.record.step, source.record.path)
    holder = next((thing for thing in peers if (thing.record.step, thing.record.path) == at), None)
    if holder is None or source.value == next(iter(holder.labels.values()), None):
        return None
    holder = holder.bearer
    phrase = _phrase(statement, mention)
    named = _named(peers, phrase)
    earlier = statement.text[: mention.start - statement.start]
    if named and _is_in_a_list(peers, earlier):
        return None
    if not named and mention.kind in (*NUMERIC, "date", "clock"):  # "A-1 was placed in May, and came to $5."
        named = _named(peers, earlier)
    if not named and set(terms_in(spoken(source.key))) == set(terms_in(earlier)):  # "- Total: $5"
        named = _named(peers, statement.heading)
    if len(named) != 1 or holder.named_in(phrase):
        return None
    ((label, peer),) = named.items()
    if _is_a_unit(label, phrase):
        return None
    kind = next(key for key, value in peer.bearer.labels.items() if value == label)
    if holder.labels.get(kind, label) == label or not _stands_apart(holder, peer):
        return None
    if _holds([thing.record.content for thing in evidence.things.labelled(label)], mention, statement):
        return None
    right = peer.field(source.key).place()
    reason = (
        f'"{mention.text}" belongs to {holder.labels[kind]}; for {label}, {right.path} is "{right.quote}"'
    )
    return _fault(statement, mention, reason, peer.field(source.key), source)


def _named(peers: list[Thing], text: str) -> dict[str, Thing]:
    return {label: peer for peer in peers if (label := peer.bearer.named_in(text))}


def _is_a_unit(label: str, phrase: str) -> bool:
    """As in "1.88 Earth years", which says nothing of Earth."""
    return label.isalpha() and re.search(rf"\d {label} [a-z]", phrase, re.I) is not None


def _is_in_a_list(peers: list[Thing], earlier: str) -> bool:
    """As in "A-1 and A-2 came to $5 and $9", where the nearest name is not the value's."""
    return any(
        _named(peers, phrase) and not any(value.kind != "identifier" for value in find_values(phrase))
        for phrase in _JOINT.split(earlier)[:-1]
    )


def _of_another_field(
    statement: Statement, mention: Mention, source: Field, evidence: Evidence
) -> Fault | None:
    """As when the tax is given as the total."""
    if mention.kind not in NUMERIC or not is_number(source.value):
        return None
    rivals = [key for key, value in source.record.items() if key != source.key and is_number(value)]
    if not rivals or not statement.is_verbatim:
        return None
    before = statement.text[: mention.start - statement.start].lower()[-60:]
    after = statement.text[mention.end - statement.start :].lower()
    if not set(terms_in(spoken(source.key))).isdisjoint(terms_in(_phrase(statement, mention))):
        return None
    for key in rivals[:50]:
        name = spoken(key)
        leads = name in before and re.search(rf"{_ARTICLE}{re.escape(name)}{_LEADS_TO_VALUE}", before)
        follows = after.startswith(f" {name}") and not after[len(name) + 1 :].removeprefix("s")[:1].isalpha()
        if leads or (mention.kind == "number" and len(mention.text) > 1 and follows):
            if _holds([thing.field(key).value for thing in evidence.things.having(key)], mention, statement):
                return None
            right = Field(source.record, key)
            reason = f'"{mention.text}" is the {spoken(source.key)}; the {name} is "{right.text}"'
            return _fault(statement, mention, reason, right, source)
    return None


def _of_another_date(
    statement: Statement, mention: Mention, source: Field, evidence: Evidence
) -> Fault | None:
    """As when the day of the order is given as the day of delivery."""
    rivals = [
        key
        for key, value in source.record.items()
        if key != source.key and type(value) is str and _ISO_DATE.match(value)
    ]
    if not rivals or not statement.is_verbatim:
        return None
    event = _EVENT_BEFORE.search(statement.text[: mention.start - statement.start][-40:])
    if not event or not set(terms_in(spoken(source.key))).isdisjoint(terms_in(statement.text)):
        return None
    for key in rivals[:50]:
        if terms_in(event[1]) == [term for term in terms_in(spoken(key)) if term not in _OF_ANY_DATE] != []:
            if _holds([thing.field(key).value for thing in evidence.things.having(key)], mention, statement):
                return None
            right = Field(source.record, key)
            reason = f'"{mention.text}" is {source.place().path}; {right.place().path} is "{right.text}"'
            return _fault(statement, mention, reason, right, source)
    return None


def _of_another_line(
    statement: Statement, mention: Mention, source: Field, traces: Sequence[Trace], evidence: Evidence
) -> Fault | None:
    """The same in text, where each line or sentence gives an identifier and its value."""
    if mention.kind == "identifier" or source.start is None or len(traces) < 2:
        return None
    phrase = _phrase(statement, mention)
    subjects = [t.mention.text for t in traces if t.mention.kind == "identifier" and t.mention.text in phrase]
    if len(subjects) != 1:
        return None
    subject = subjects[0]
    own = [
        passage
        for passage in evidence.index.holding(frozenset(terms_in(subject)))
        if names(passage.text, subject)
    ]
    if _holds([passage.text for passage in own], mention, statement):
        return None
    for passage in evidence.index.holding(frozenset(terms_in(source.text))):
        others = [v.text for v in find_values(passage.text) if shape_of(v.text) == shape_of(subject)]
        if len(others) != 1 or others[0] == subject or source.text not in passage.text:
            continue
        for line in own:
            alike = [v for v in find_values(line.text) if (v.kind, v.unit) == (mention.kind, mention.unit)]
            if alike and line.is_prose and passage.is_prose and line.field.record.step >= source.record.step:
                reason = f'"{mention.text}" belongs to {others[0]}; {subject} has "{alike[0].text}"'
                return _fault(statement, mention, reason, line.field, source)
    return None


def _of_another_row(
    statement: Statement, mention: Mention, source: Field, evidence: Evidence
) -> Fault | None:
    """The same in a table without keys, whose rows have a name in their first cell."""
    phrase = _phrase(statement, mention)
    if len(mention.text) < 2 or (rows := _rows_with(source, phrase, evidence)) is None:
        return None
    own, others = rows
    column = next(
        (at for at, value in enumerate(own.values) if (value.key, value.start) == (source.key, source.start)),
        None,
    )
    named = [row for row in others if names(phrase, row.label)]
    if column is None or len(named) != 1 or names(phrase, own.label):
        return None
    row, earlier = named[0], statement.text[: mention.start - statement.start]
    if names(f"{statement.heading} {earlier}", own.label) or not _gives(phrase, row.label, mention, evidence):
        return None
    elsewhere = evidence.index.holding(frozenset(terms_in(row.label)))
    if _holds([*(p.text for p in elsewhere), [value.text for value in row.values]], mention, statement):
        return None
    right = row.values[column]
    reason = f'"{mention.text}" belongs to {own.label}; {row.label} has "{right.text}"'
    return _fault(statement, mention, reason, right, source)


def _rows_with(source: Field, phrase: str, evidence: Evidence) -> tuple[Row, list[Row]] | None:
    if source.start is not None:
        return rows_around(source, phrase)
    roots = (each.root for each in evidence.sources[-_SOURCES_READ:] if each.root.step == source.record.step)
    return next((rows_beside(source, root) for root in roots), None)


def _gives(phrase: str, label: str, mention: Mention, evidence: Evidence) -> bool:
    """Whether the phrase plainly gives the value to the row of this name."""
    opening, found, between = phrase.lower().partition(mention.text.lower())[0].partition(label.lower())
    link = _GIVES_VALUE.fullmatch(between)
    if not (found and link and _OPENS_PHRASE.fullmatch(opening)):
        return False
    noun = link["noun"] or link["measure"]
    return noun is None or (noun in evidence.words and found != "total")


def _fault(statement: Statement, mention: Mention, reason: str, right: Field, source: Field) -> Fault:
    at = (mention.start, mention.end)
    return Fault("value_misplaced", "contradicted", reason, (right.place(), source.place()), at, proven=True)


def _phrase(statement: Statement, mention: Mention) -> str:
    """The words around a value, up to the next comma or conjunction."""
    if not statement.is_verbatim:  # A table's row is about one thing.
        return statement.text
    start, end = mention.start - statement.start, mention.end - statement.start
    before, after = statement.text[:start], statement.text[end:]
    return _JOINT.split(before)[-1] + mention.text + _JOINT.split(after, maxsplit=1)[0]


def _stands_apart(holder: Thing, peer: Thing) -> bool:
    """Whether neither is a part of the other."""
    return all(
        inner.owner is None or inner.owner.bearer is not outer
        for inner, outer in ((holder, peer.bearer), (peer.bearer, holder))
    )


def _holds(contents: list[object], mention: Mention, statement: Statement) -> bool:
    """Whether these alone hold or imply the value."""
    knowledge = Knowledge()
    for content in contents[-20:]:
        knowledge.seen.add(content, 0)
    context = Context(" " * statement.start + statement.text, [], (), (), None)
    return bool(knowledge.look_up(mention, context) or knowledge.work_out(mention, context))
