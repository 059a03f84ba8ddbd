"""Real values in the wrong place: given to another thing, or to another field of the right one."""

from collections.abc import Iterator

from groundspan_scorers.evidence import Cell, Row
from groundspan_scorers.evidence.rows import Home
from groundspan_scorers.memo import memo
from groundspan_scorers.statements.neighbours import out_of_line
from groundspan_scorers.statements.scene import Fault, Scene, contradiction
from groundspan_scorers.statements.sightings import homes_of
from groundspan_scorers.text.names import kinds_of_last, spoken
from groundspan_scorers.text.phrasing import phrase_around, phrases_of
from groundspan_scorers.text.values.mention import SMALL_COUNT
from groundspan_scorers.values import Trace
from groundspan_scorers.values.arithmetic import match_arithmetic
from groundspan_scorers.values.match import Context
from groundspan_scorers.values.match_figures import window
from groundspan_scorers.values.wording import phrase_terms

_MOST_JUDGED = 80
_MOST_PEERS = 200


def misplaced_values(scene: Scene) -> Iterator[Fault]:
    if not scene.evidence.looked_up:
        return
    for trace in scene.traces[:_MOST_JUDGED]:
        sentence, clause, mention = trace.sentence, trace.clause, trace.mention
        if (
            sentence is None
            or clause is None
            or not clause.is_factual
            or clause.denies()
            or mention.kind in ("link", "path", "quotation")
        ):
            continue
        is_minor = mention.kind == "number" and mention.value <= SMALL_COUNT and not mention.value % 1
        if (
            (is_minor and not sentence.cells)
            or trace.hedge in ("over", "under")
            or (
                not sentence.cells
                and sentence.has("compared", "exception")
                and not _precedes_a_contrast(trace)
            )
        ):
            continue
        homes = homes_of(trace, scene)
        if not homes or _names_a_unit(trace):
            continue
        fault = _of_another_thing(scene, trace, homes) or _of_another_field(scene, trace, homes)
        # A record's total, subtotal and tax always follow from each other, so that excuses no mix-up of them.
        is_of_one_record = fault is not None and (
            fault.kind == "field" or _is_one_of_labelled_lines(trace, homes[0].row)
        )
        fault = fault or out_of_line(scene, trace, homes)
        if fault and (is_of_one_record or not _follows_from_its_own_figures(scene, trace)):
            yield fault


def _precedes_a_contrast(trace: Trace) -> bool:
    """As the first figure does in "A has 91%, against 80% overall", where it is plainly A's."""
    sentence = trace.sentence
    assert sentence is not None
    cues = [cue for clause in sentence.clauses for cue in clause.cues if cue.tags & {"compared", "exception"}]
    return all("against" in cue.tags and cue.start > trace.mention.end for cue in cues)


def _names_a_unit(trace: Trace) -> bool:
    """In "687 days = 1.88 Earth years", the name after the sign is not whose figure it is."""
    clause = trace.clause
    return clause is not None and clause.message[trace.mention.end : clause.end].lstrip("* ").startswith("=")


def _is_one_of_labelled_lines(trace: Trace, row: Row) -> bool:
    """Whether a line has one label and figure, and the reply one word for it: not "with tax" or "pre-tax"."""
    clause = trace.clause
    assert clause is not None
    words = clause.words_between(clause.start, trace.mention.start)
    named = [word for word in words if clause.language.cues.tags_in([word]).isdisjoint(("subject", "copula"))]
    return row.is_prose and bool(row.labels) and len(row.figures) == 1 == len(named)


def _scopes(scene: Scene, trace: Trace) -> Iterator[frozenset[str]]:
    """The words that may say whose value it is, the nearest first."""
    sentence, clause, mention = trace.sentence, trace.clause, trace.mention
    assert sentence is not None and clause is not None
    yield phrase_terms(trace)
    if not sentence.cells and mention.kind != "identifier":
        since = max(
            (
                value.end
                for value in sentence.values
                if value.end <= mention.start and value.kind != "identifier"
            ),
            default=sentence.start,
        )
        yield scene.terms(sentence.reading.text[since : mention.start])
        yield scene.terms(sentence.reading.text[sentence.start : mention.start])
    lead = sentence.lead
    if lead is not None and len(lead.terms) <= 8 and not lead.has("compared"):
        yield lead.terms


def _of_another_thing(scene: Scene, trace: Trace, homes: list[Home]) -> Fault | None:
    sentence, mention = trace.sentence, trace.mention
    assert sentence is not None
    if any(
        not home.row.source.is_found or any(home.field.text in label for label in home.row.labels[:1])
        for home in homes
    ):
        return None
    pairs = [(home, peer) for home in homes for peer in _peers(scene, home)]
    if not pairs or _lists_names_first(scene, trace):
        return None
    heading = sentence.clauses[0].terms if len(sentence.cells) > 1 else None
    scopes = list(_scopes(scene, trace))
    words = frozenset().union(*scopes)
    # Only a peer with a name that the value's own row lacks can be picked out.
    rivals = [
        (home, peer)
        for home, peer in pairs
        if heading
        or not (words.isdisjoint(peer.name_terms) or words & peer.name_terms <= home.row.name_terms)
    ]
    for scope in scopes if rivals else ():
        named = [
            (home, peer)
            for home, peer in rivals
            if (not scope.isdisjoint(peer.name_terms) and _picks_out(peer, home.row, scope))
            or (heading and _heads_the_row(scene, heading, peer, home.row))
        ]
        if any(_names_its_own(scope, home.row, peer) for home, peer in named or pairs):
            return None
        if named:
            if any(all(home is not other for other, _ in named) and scope & home.row.terms for home in homes):
                return None
            best = max(len(scope & peer.name_terms) for _, peer in named)
            named = [(home, peer) for home, peer in named if len(scope & peer.name_terms) == best]
            home, peer = named[-1]
            right = _counterpart(home, peer)
            beside = trace.clause.values if sentence.cells and trace.clause else sentence.values
            if (
                right is None
                or any(value.text == right.field.text for value in beside)
                or peer.source.step < scene.last_change
                or _called(home.row, peer) == _called(peer, home.row)
                or len({tuple(p.labels) or p.source.step for _, p in named}) > 1
                or _is_named_too(scene, trace, home, peer)
            ):
                return None
            reason = (
                f'"{mention.text}" belongs to {_called(home.row, peer)}; '
                f'{_called(peer, home.row)} has "{right.field.text}"'
            )
            return contradiction(
                "row",
                "value_misplaced",
                sentence,
                reason,
                (right.field, home.field),
                (mention.start, mention.end),
            )
    return None


def _names_its_own(scope: frozenset[str], own: Row, peer: Row) -> bool:
    shared = scope & own.terms
    return bool(shared) and not shared <= peer.terms


def _called(row: Row, other: Row) -> str:
    return row.label if row.label != other.label else row.source.label


def _peers(scene: Scene, home: Home) -> list[Row]:
    """The rows of its table, and those like it in other results of the same tool."""
    row, call = home.row, home.row.source.call
    if row.is_prose and not home.name and not row.labels:
        return []
    named = scene.evidence.index.by_name.get(home.name, [])[-_MOST_PEERS:]
    rows = (
        named
        if not row.is_prose or (home.name and not row.labels)
        else [other for other in row.source.rows[:_MOST_PEERS] if other.labels] + named
    )
    return [
        other
        for other in rows
        if other is not row
        and other.is_prose == row.is_prose
        and other.owner is not row
        and row.owner is not other
        if (
            other.source is row.source
            and (other.table is row.table or other.place.record.name == row.place.record.name)
        )
        or (
            other.source is not row.source
            and call
            and other.source.call
            and other.source.call.name == call.name
        )
    ]


def _picks_out(peer: Row, own: Row, scope: frozenset[str]) -> bool:
    """Whether the words hold a whole name of the peer that the value's own row doesn't have."""
    distinct = peer.name_terms - own.terms
    if not scope & distinct:
        return False
    asked = peer.source.asked_terms - own.source.asked_terms
    if (
        peer.source is not own.source
        and scope & asked & distinct
        and (len(asked) <= 3 or peer.is_prose)
        and peer.labels == own.labels
    ) or (peer.is_prose and not peer.labels and scope & asked & distinct):
        return True
    owners = [peer, *([peer.owner] if peer.owner else [])]
    names = [label for row in owners for label in row.labels]
    # A firm goes by the first word of its name.
    names += [
        name.split()[0]
        for name in names
        if name.istitle() and len(name.split()) == 2 and len(name.split()[0]) > 5
    ]
    names += [
        name.rpartition("/")[2] for name in names if "/" in name and "." in name
    ]  # and a file by its own
    labels = map(peer.source.terms_of, names)
    return any(label & distinct and (label <= scope or _is_a_month_of(label, scope)) for label in labels)


def _heads_the_row(scene: Scene, heading: frozenset[str], peer: Row, own: Row) -> bool:
    """Whether a table's row is headed by a part of the peer's name, as `rota` is of `app/rota.py`."""
    return (
        peer.table is own.table
        and heading <= scene.terms(" ".join(peer.labels[:1]))
        and heading.isdisjoint(own.terms)
    )


def _is_a_month_of(label: frozenset[str], scope: frozenset[str]) -> bool:
    words = {term for term in label if term.isalpha()}
    return len(label - words) >= 2 and bool(words & scope) and len(label - words) == 2


def _counterpart(home: Home, peer: Row) -> Cell | None:
    if not peer.is_prose:
        cell = peer.cell(home.name)
        return cell if cell and not cell.is_null and cell.field.text != home.field.text else None
    own = [cell for cell in home.row.cells if cell.mentions[0].kind != "identifier"]
    theirs = [cell for cell in peer.cells if cell.mentions[0].kind != "identifier"]
    at = next((at for at, cell in enumerate(own) if cell.field.start == home.field.start), None)
    if at is None or len(own) != len(theirs) or any(cell.field.text == home.field.text for cell in theirs):
        return None
    mine, other = own[at].mentions[0], theirs[at].mentions[0]
    return theirs[at] if (mine.kind, mine.unit) == (other.kind, other.unit) else None


def _is_named_too(scene: Scene, trace: Trace, home: Home, peer: Row) -> bool:
    """Whether the sentence names the value's row and gives it no other value, so nearness is no proof."""
    sentence = trace.sentence
    assert sentence is not None
    own = home.row.name_terms - peer.terms - scene.terms(trace.mention.text)
    if sentence.cells or own.isdisjoint(sentence.terms):
        return False
    phrases = [(clause, span) for clause in sentence.clauses for span in phrases_of(clause)]
    return not any(
        own & scene.terms(clause.message[start:end])
        and any(
            start <= value.start < end
            and bool(value.readings) == bool(trace.mention.readings)
            and value is not trace.mention
            for value in clause.values
        )
        for clause, (start, end) in phrases
    )


def _lists_names_first(scene: Scene, trace: Trace) -> bool:
    """As in "A and B came to $5 and $9", where the nearest name is not the value's."""
    clause, sentence = trace.clause, trace.sentence
    assert clause is not None and sentence is not None
    if sentence.cells:
        return False
    own = phrase_around(clause, trace.mention)
    bare = [
        span
        for span in phrases_of(clause)
        if span != own
        and any(span[0] <= v.start < span[1] and v.kind == trace.mention.kind for v in clause.values)
    ]
    return any(
        not scene.terms(clause.message[start:end]) - {t for v in clause.values for t in scene.terms(v.text)}
        for start, end in bare
    )


def _of_another_field(scene: Scene, trace: Trace, homes: list[Home]) -> Fault | None:
    """As when the tax is given as the total, or the day of the order as the day of delivery."""
    sentence, clause, mention = trace.sentence, trace.clause, trace.mention
    assert sentence is not None and clause is not None
    near = phrase_terms(trace)
    if mention.kind == "identifier" or any(
        home.row.is_prose or home.name.startswith("#") or near & _field_terms(scene, home.name)
        for home in homes
    ):
        return None
    if clause.column and len(clause.values) > 1:
        return None
    start, end = phrase_around(clause, mention)
    before = scene.terms(clause.column or clause.message[start : mention.start].rpartition("(")[2])
    after = (
        scene.terms(" ".join(clause.words_between(mention.end, end)[:1]))
        if mention.kind == "number" and not clause.column
        else frozenset()
    )
    home = homes[0]
    unit = next((figure.unit for figure in home.row.figures if figure.name == home.name), None)
    for cell in home.row.cells:
        terms = _field_terms(scene, cell.name)
        if not terms or cell.name == home.name or not (terms == after or terms <= before):
            continue
        figure = next((figure for figure in home.row.figures if figure.name == cell.name), None)
        is_alike = (
            any(m.kind == "date" for m in cell.mentions)
            if mention.kind == "date"
            else mention.readings
            and figure is not None
            and "no_measure" not in kinds_of_last(cell.name)
            and (figure.unit is None or unit is None or figure.unit.dimension == unit.dimension)
        )
        is_named = terms == after or (
            (
                terms <= before
                and before - terms
                <= home.row.name_terms | (scene.request.terms if len(before) == 2 else set())
                and "worked" not in clause.tags_before(mention.start) - clause.carried | set()
            )
            or terms == before
        )
        if is_alike and is_named and not clause.has("condition"):
            reason = (
                f'"{mention.text}" is the {spoken(home.name)}; the {spoken(cell.name)} is "{cell.field.text}"'
            )
            return contradiction(
                "field",
                "value_misplaced",
                sentence,
                reason,
                (cell.field, home.field),
                (mention.start, mention.end),
            )
    return None


def _field_terms(scene: Scene, name: str) -> frozenset[str]:
    """Without the words that only give its unit or its type."""
    return scene.terms(_telling_words(name))


@memo(4096)
def _telling_words(name: str) -> str:
    return " ".join(word for word in spoken(name).split() if "of_any_field" not in kinds_of_last(word))


def _follows_from_its_own_figures(scene: Scene, trace: Trace) -> bool:
    """A share or a difference may equal another row's figure by chance."""
    mention, clause = trace.mention, trace.clause
    assert clause is not None
    if not mention.readings or mention.kind == "identifier":
        return False
    match = match_arithmetic(
        trace, window(mention.readings[0], trace.hedge), Context(scene.evidence, scene.traces, (), None)
    )
    own = [home.field.place() for home in homes_of(trace, scene)]
    return (
        match is not None
        and not match.may_be_chance
        and all(field.place() not in own for field in match.sources)
    )
