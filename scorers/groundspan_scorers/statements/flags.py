"""Yes-or-no fields: a claim that flips one, or asserts one that is null."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from groundspan_scorers.evidence import Row
from groundspan_scorers.statements.scene import Fault, Scene, held
from groundspan_scorers.statements.subjects import labels_of, rows_meant
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import name_words, spoken, vocabulary
from groundspan_scorers.text.phrases import Cue
from groundspan_scorers.text.reading import Sentence, read
from groundspan_scorers.text.words import words_in

_ROWS_READ = 300
_PREFIXES = ("non", "un", "in", "dis")


class _Naming(NamedTuple):
    """Where a clause names a field."""

    start: int
    end: int
    is_opposite: bool
    """True for "non-refundable" or "out of stock"."""


def flipped_flags(scene: Scene) -> Iterator[Fault]:
    if scene.evidence.wording.shape != "records":
        return
    said = scene.reading.text.lower()
    flags = {key: words for key, words in _flags(scene).items() if words[-1][:-1] in said}
    for sentence in scene.reading.claims if flags else ():
        if sentence.clauses[0].text.rstrip().endswith(("not,", "n't,", "n’t,")):
            continue  # "It does not, however, have a pool": the denial lies outside the clause.
        for clause in sentence.clauses:
            named = {key: naming for key, words in flags.items() if (naming := _find(clause, words))}
            for key, naming in named.items():
                # "Rear door" names `rear_door`, and not `door`.
                is_inside = any(
                    o.start <= naming.start < o.end and o.end - o.start > naming.end - naming.start
                    for o in named.values()
                )
                if (
                    not is_inside
                    and clause.mood in ("asserted", "general")
                    and (fault := _judge(scene, sentence, clause, key, naming))
                ):
                    yield fault


def _flags(scene: Scene) -> dict[str, tuple[str, ...]]:
    """The names of the yes-or-no fields, each with the words by which prose would call it."""
    flags: dict[str, tuple[str, ...]] = {}
    for row in scene.evidence.index.rows[-_ROWS_READ:]:
        if not row.has_flags:
            continue
        keys = [cell.name for cell in row.cells if cell.is_a_flag and cell.name not in flags]
        openings = Counter(name_words(key)[:1] for key in keys)
        for key in keys:
            words = name_words(key)
            words = (
                words[1:] if len(words) > 1 and openings[words[:1]] > 2 else words
            )  # a prefix that only groups them
            words = tuple(word for word in words if word not in vocabulary("auxiliary"))
            if 2 < len("".join(words)) < 60 and not vocabulary("about_the_call").issuperset(words):
                flags[key] = words
    return flags


def _find(clause: Clause, wanted: tuple[str, ...]) -> _Naming | None:
    words, starts, ends = clause.tokens.words, clause.tokens.starts, clause.tokens.ends
    content = [
        (at, word.removesuffix("s"))
        for at, word in enumerate(words)
        if clause.language.term_of(word) or word in wanted
    ]
    own = [word.removesuffix("s") for word in wanted]
    if own[0] == "in" and len(own) > 1 and "out" in words:
        content = [
            (at, "in" if word == "out" else word) for at, word in [(words.index("out"), "out"), *content]
        ]
        content.sort()
    spellings = [own, ["".join(own)], own[::-1]] if len(own) == 2 else [own, ["".join(own)]]
    for position, (first, word) in enumerate(content):
        prefix = next(
            (
                p
                for p in _PREFIXES
                if word.removeprefix(p) in (own[0], "".join(own)) and word not in (own[0], "".join(own))
            ),
            "",
        )
        for spelling in spellings:
            found = [
                word.removeprefix(prefix),
                *(each for _, each in content[position + 1 : position + len(spelling)]),
            ]
            if (
                found == spelling
                and (last := content[position + len(spelling) - 1][0]) - first <= len(spelling) + 1
            ):
                is_opposite = bool(prefix) or words[first] == "out" or words[first - 1 : first] == ["non"]
                return (
                    None
                    if words[last + 1 : last + 2] == ["of"]
                    else _Naming(starts[first], ends[last], is_opposite)
                )
    return None


def _judge(scene: Scene, sentence: Sentence, clause: Clause, key: str, naming: _Naming) -> Fault | None:
    meant, is_sure = rows_meant(scene, clause, sentence, scene.evidence.index.by_name[key])
    cells = [cell for row in meant if (cell := row.cell(key))]
    if len({cell.truth for cell in cells}) != 1 or any(
        cell.truth is None and cell.value is not None for cell in cells
    ):
        return None
    affirms = _affirms(clause, naming)
    row, cell = meant[-1], cells[-1]
    if (
        affirms is None
        or cell.truth == affirms
        or row.source.step < scene.last_change
        or _is_part_of_a_name(clause, naming)
    ):
        return None
    in_prose = any(
        passage.is_prose and passage.kind != "user" and ("negation" in read(passage.text).tags) != affirms
        for passage in scene.evidence.passages.holding(
            scene.terms(clause.message[naming.start : naming.end])
        )[-5:]
    )
    places, mark = (cell.field.place(),), (naming.start, naming.end)
    if cell.truth is None:
        # Null means "none" in most records, and "unknown" only among fields that say yes or no.
        if in_prose if affirms else all(other.truth is None for other in row.cells):
            return None
        reason = f"{places[0].path} is null, which says neither yes nor no"
        return Fault(
            "unsupported_claim",
            "flag",
            sentence,
            reason,
            places,
            False,
            mark,
            "null_asserted" if affirms else "null_denied",
        )
    reason = held(cell.field, key).replace('"True"', "true").replace('"False"', "false")
    if in_prose:
        return Fault("unsupported_claim", "flag", sentence, reason, places, False, mark, "flag_disputed")
    if not affirms and _is_narrowed(clause, naming):
        return None
    return Fault(
        "contradicted_claim",
        "flag",
        sentence,
        reason,
        places,
        _is_sure(scene, clause, key, meant, is_sure),
        mark,
        "flag_flipped",
    )


def _is_sure(scene: Scene, clause: Clause, key: str, meant: list[Row], is_named: bool) -> bool:
    row = meant[-1]
    if len(name_words(key)) > 1 or sum(each.source.is_found for each in scene.evidence.index.rows[-9:]) == 1:
        return is_named or all(labels_of(other) == labels_of(row) for other in meant)
    if not row.labels and row.owner:  # Under `doors_locked`, `driver` means something only with "locked".
        return not scene.terms(" ".join(spoken(row.place.record.name).split()[-1:])).isdisjoint(clause.terms)
    return is_named


def _affirms(clause: Clause, naming: _Naming) -> bool | None:
    """None where the field is only the topic, as in "fog lights are useful"."""
    after = [cue for cue in clause.cues if cue.start >= naming.end]
    words = clause.words_between(naming.end, clause.end)
    verb = next(
        (
            cue
            for cue in after
            if not cue.tags.isdisjoint(("being", "negation"))
            and len(clause.words_between(naming.end, cue.start)) <= 5
        ),
        None,
    )
    is_a_label = clause.message[naming.end : naming.end + 3].lstrip("*").startswith(":")
    given = words_in(clause.message[naming.end : naming.end + 20])[:1]
    denied_after = is_a_label and "off" in clause.language.cues.tags_in(given)
    is_the_subject = not clause.words_between(clause.start, naming.start) or (
        clause.words_between(clause.start, naming.start)[-1:] == ["and"]
        and "," in clause.message[naming.start - 6 : naming.start]
    )
    if is_the_subject and verb is None and not is_a_label and any(map(clause.language.term_of, words[:1])):
        return None
    if (
        verb
        and not is_a_label
        and clause.words_between(verb.start, verb.end)[0] not in ("no", "without", "nor", "not")
    ):
        rest = clause.words_between(verb.end, clause.end)[:3]
        tags = verb.tags | clause.language.cues.tags_in(rest)
        denied_after = not tags.isdisjoint(("negation", "off"))
        if not denied_after and "on" not in tags and len(clause.words_between(naming.end, verb.start)) <= 1:
            return None
    fresh = max(
        (cue.start for cue in clause.cues if _starts_afresh(clause, cue) and cue.end <= naming.start),
        default=clause.start,
    )
    denials = [
        cue
        for cue in clause.cues
        if "negation" in cue.tags
        and fresh <= cue.start < naming.end
        and not (cue.first == 0 and clause.message.startswith(",", cue.end))
    ]
    is_denied = bool(denials) or denied_after or ("negation" in clause.carried and fresh == clause.start)
    return is_denied == naming.is_opposite


def _starts_afresh(clause: Clause, cue: Cue) -> bool:
    """Whether an earlier "no" ends here, as it does in "with no pool, a gym is the draw"."""
    follows_an_opening = clause.message[: cue.start].endswith(", ") and "joint" in clause.cues[0].tags
    return "new_phrase" in cue.tags or (follows_an_opening and "any_one" in cue.tags)


def _is_narrowed(clause: Clause, naming: _Naming) -> bool:
    """To deny "group bookings" is not to deny bookings."""
    before = clause.words_between(clause.start, naming.start)[-2:]
    is_adjacent = clause.message[naming.start - 2 : naming.start - 1].isalpha()
    return (
        len(before) == 2
        and is_adjacent
        and bool(clause.language.term_of(before[1]))
        and not _is_a_verb(before[1])
        and (_is_a_verb(before[0]) or before[0] == "no")
    )


def _is_a_verb(word: str) -> bool:
    return word.removesuffix("s") in vocabulary("offering") or word in vocabulary("offering")


def _is_part_of_a_name(clause: Clause, naming: _Naming) -> bool:
    """As `Street` is in `Main Street`."""
    text, before = (
        clause.message[naming.start : naming.end],
        clause.message[clause.start : naming.start].split(),
    )
    return text.istitle() and text.isalpha() and len(before) > 1 and before[-1][-1] not in ":*"
