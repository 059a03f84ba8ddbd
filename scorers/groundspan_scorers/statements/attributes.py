"""A name or a word given for a field that holds another: the wrong carrier, assignee, colour or priority."""

from collections.abc import Iterator
from functools import cache

from groundspan_scorers.evidence import Cell, Row
from groundspan_scorers.statements.scene import Fault, Scene, held
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.language import Language, tags_of_times
from groundspan_scorers.text.names import kinds_of, kinds_of_last, name_words
from groundspan_scorers.text.phrasing import Attribution, attributions_in
from groundspan_scorers.text.reading import Sentence

_ROWS_READ = 300


def wrong_attributes(scene: Scene) -> Iterator[Fault]:
    if scene.evidence.wording.shape != "records":
        return
    for sentence in scene.reading.claims:
        for clause in sentence.clauses:
            if clause.mood == "asserted" and not clause.denies():
                for attribution in attributions_in(clause):
                    yield from _wrong_name(scene, sentence, clause, attribution)
                yield from _wrong_words(scene, sentence, clause)


def _wrong_name(scene: Scene, sentence: Sentence, clause: Clause, given: Attribution) -> Iterator[Fault]:
    wording, index = scene.evidence.wording, scene.evidence.index
    terms = scene.terms(given.name)
    is_unseen = terms.isdisjoint(wording.terms) and terms.isdisjoint(wording.asked)
    if (
        not terms
        or tags_of_times(given.name, clause.language)
        or "no_party" in kinds_of(given.name)
        or not (is_unseen or given.link in ("to", "by"))
    ):
        return
    for key in [key for key in index.by_name if _is_named_by(key, given)]:
        rows = index.by_name[key][-_ROWS_READ:]
        cells = _other_values(scene, rows, key, clause)
        if cells and all(_is_comparable(cell.value, given.name) for cell in cells):
            is_party = "party" in kinds_of_last(key.removesuffix("_name"))
            is_one = len({cell.value for cell in cells}) == 1
            if is_unseen or (
                is_party and is_one and any(cell.value == given.name for cell in rows[-1].cells)
            ):
                yield _fault(
                    sentence, cells[-1], (given.start, given.start + len(given.name)), is_one and is_party
                )
                return


def _is_named_by(key: str, given: Attribution) -> bool:
    """`assignee` and `assigned_to` by "assigned to", `carrier_name` by "the carrier is" or "shipped with"."""
    words = [word for word in name_words(key) if word != "name"]
    if not words:
        return False
    if given.link is None:
        return words[-1] == given.word
    shared = kinds_of(words[-1]) & kinds_of(given.word) & {"carrier", "buyer"}
    if (shared and (given.link == "by" or ("carrier" in shared and given.link in ("with", "via")))) or words[
        -2:
    ] == [given.word, given.link]:
        return words[-1] != given.word
    endings = {"to": ("ee",), "by": ("er", "or")}.get(given.link, ())
    return given.word.endswith("ed") and words[-1] in [given.word[:-2] + ending for ending in endings]


def _is_comparable(value: str, name: str) -> bool:
    """A code such as `JFK` may stand for any name, so it is compared only with another code or a brand."""
    is_namelike = value[:1].isupper() and len(value.split()) <= 4 and not any(map(str.isdecimal, value))
    if not is_namelike or name.isupper() != value.isupper():
        code, other = (name, value) if name.isupper() else (value, name)
        is_brand = not (other.istitle() or other.isupper() or other.islower()) and other.isalpha()
        return is_brand and code.isupper() and code[0] != other[0]
    return not name.lower().startswith(value.lower())  # `Prod` is "Production".


@cache
def _scales(language: Language) -> dict[str, tuple[frozenset[str], dict[str, int]]]:
    """For each word of a scale: the names of its fields, and all its words by their group."""
    scales: dict[str, tuple[frozenset[str], dict[str, int]]] = {}
    for keys, listed in language.data.get("scales", {}).items():
        groups = {word: number for number, group in enumerate(listed.split("|")) for word in group.split()}
        scales |= dict.fromkeys(groups, (frozenset(keys.split()), groups))
    return scales


def _wrong_words(scene: Scene, sentence: Sentence, clause: Clause) -> Iterator[Fault]:
    scales, wording, index = _scales(clause.language), scene.evidence.wording, scene.evidence.index
    words = clause.tokens.words
    for at, word in enumerate(words):
        if word not in scales or word in wording.words or clause.language.term_of(word) in wording.asked:
            continue
        keys, groups = scales[word]
        for key in [key for key in index.by_name if not keys.isdisjoint(name_words(key)[-1:])]:
            rows = index.by_name[key][-_ROWS_READ:]
            cells = _other_values(scene, rows, key, clause)
            seen = {groups.get(cell.value.lower().rpartition(" ")[2]) for cell in cells}
            is_as_field = name_words(key)[-1] in words[max(at - 2, 0) : at + 2]
            if (
                seen
                and None not in seen
                and groups[word] not in seen
                and (is_as_field or "counts_down" not in kinds_of(key))
            ):
                is_about_it = is_as_field or _describes(scene, clause, at, rows[-1])
                yield _fault(
                    sentence,
                    cells[-1],
                    clause.tokens.span(at),
                    is_about_it and len({cell.value for cell in cells}) == 1,
                )


def _other_values(scene: Scene, rows: list[Row], key: str, clause: Clause) -> list[Cell]:
    """The texts under a key. None if the clause has a word of one, or an action may have changed them."""
    cells = [cell for row in rows if (cell := row.cell(key))]
    if rows[-1].source.step < scene.last_change or not all(type(cell.value) is str for cell in cells):
        return []
    return cells if all(clause.terms.isdisjoint(scene.terms(cell.value[:200])) for cell in cells) else []


def _describes(scene: Scene, clause: Clause, at: int, row: Row) -> bool:
    """As in "a white lamp" and "the lamp is white", but not "the lamp is in a white box"."""
    own = scene.terms(" ".join(row.labels))
    start = clause.tokens.starts[at]
    is_predicate = any("copula" in cue.tags and 0 <= start - cue.end <= 3 for cue in clause.cues)
    return (
        bool(own)
        and own <= clause.terms
        and (is_predicate or bool(own & scene.terms(" ".join(clause.tokens.words[at + 1 : at + 2]))))
    )


def _fault(sentence: Sentence, cell: Cell, mark: tuple[int, int], proven: bool) -> Fault:
    check = "contradicted_claim" if proven else "unsupported_claim"
    return Fault(
        check,
        "attribute",
        sentence,
        held(cell.field, cell.name),
        (cell.field.place(),),
        proven,
        mark,
        "attribute_wrong",
    )
