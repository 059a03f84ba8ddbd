"""Matching identifiers, links, paths, addresses and quotations."""

from urllib.parse import unquote

from groundspan_scorers.evidence import Evidence, Field
from groundspan_scorers.text.names import kinds_of_last
from groundspan_scorers.text.values.mention import (
    Mention,
    bare_names,
    catalogue_number,
    is_hash,
    link_key,
    masked_ending,
    quoted_stretches,
    varying_parts,
)
from groundspan_scorers.text.words import is_unspaced, squash
from groundspan_scorers.values.match import Match, Trace, restated

_LOCAL_PHONE_DIGITS = 7


def match_name(trace: Trace, evidence: Evidence) -> Match | None:
    mention = trace.mention
    if mention.kind == "quotation":
        return _quotation(mention, evidence)
    if mention.kind == "link":
        return _link(mention, evidence)
    # An address is known by its number and street: `Drive` may be shortened to `Dr`.
    wanted = mention.text.rsplit(" ", 1)[0] if mention.kind == "address" else mention.text.lstrip("#")
    if field := evidence.find(wanted) or evidence.find_retyped(wanted):
        return restated(mention, field)
    if mention.kind == "address":  # Records keep the number and the street apart.
        parts = [evidence.find(part) for part in wanted.split(" ", 1)]
        return Match("composed", list(filter(None, parts)), may_be_chance=True) if all(parts) else None
    if mention.kind == "path":
        return _path(mention.text, evidence)
    if mention.kind == "phone" or (wanted.isdecimal() and len(wanted) > _LOCAL_PHONE_DIGITS + 2):
        local = squash(wanted).lstrip("0")
        source = next((s for s in reversed(evidence.sources[-200:]) if local[-9:] in s.squashed), None)
        if source and mention.kind == "phone":
            return Match("reformatted", [source.find_retyped(local[-9:]) or source.whole])
        if field := evidence.find_retyped(local[-10:]):
            return Match("reformatted", [field])
    return _adapted(trace, evidence) if mention.kind == "identifier" else None


def part_of_name(trace: Trace, evidence: Evidence) -> Match | None:
    """The name that a bare number stands in, as in "flight 1172", "Python 3.11" or "card ending in 4242"."""
    text = trace.mention.text
    if trace.mention.kind != "number" or len(text) < 3:
        return None
    before = trace.field.value[: trace.mention.start] if isinstance(trace.field.value, str) else ""
    is_an_ending = masked_ending(text, before) is not None
    if not evidence.contains(text):
        return None
    for sighting in reversed(evidence.index.names[-2000:]):
        name = sighting.mention.text
        at = name.find(text)
        is_whole = not (
            name[at - 1 : at].isdecimal() or name[at + len(text) : at + len(text) + 1].isdecimal()
        )
        if at >= 0 and (is_whole or (is_an_ending and name.endswith(text))):
            return Match("part", [sighting.field])
    return None


def _adapted(trace: Trace, evidence: Evidence) -> Match | None:
    text = trace.mention.text
    whole = trace.field.value if isinstance(trace.field.value, str) else text
    # A prefix may be added to digits that stood alone as an id, but not swapped for another one.
    for bare in [*bare_names(text), *([text.lstrip("0")] if text.isdecimal() else [])]:
        if (field := evidence.find(bare)) and _stands_alone(field):
            return Match("prefixed", [field])
    ending = masked_ending(text, whole[: trace.mention.start])
    is_shortened = is_hash(text) or whole.startswith(("...", "…"), trace.mention.end)
    if (ending or is_shortened) and (source := evidence.contains(ending or text)):
        names = (
            cell.field
            for row in source.rows
            for cell in row.cells
            if (ending or text).lower() in str(cell.value).lower()
        )
        return Match("part", [next(names, source.whole)])
    if not text.isdecimal() and (source := evidence.contains(text)) and not source.root.echoes:
        return Match("part", [source.whole], may_be_chance=True)
    joined = text.split("-")
    parts = varying_parts(text) or (
        joined if len(joined) > 1 and all(len(p) > 3 and not p.isalpha() for p in joined) else []
    )
    sources = [field for part in parts if (field := evidence.find(part))]
    return Match("composed", sources) if parts and len(sources) == len(parts) else None


def _stands_alone(field: Field) -> bool:
    """False for digits in another name, or in a field for something else, such as a card's last digits."""
    if field.start is None:
        return isinstance(field.value, int | str) and (
            not field.name or not kinds_of_last(field.name).isdisjoint(("label", "reference"))
        )
    return field.value[field.start - 1 : field.start] not in ("_", "-") or field.start == 0


def _path(path: str, evidence: Evidence) -> Match | None:
    """A listing gives a folder and its files apart, and an import gives a module without its ending."""
    *folders, name = path.removeprefix("./").split("/")
    field = evidence.find(name)
    if field and all(folder in ("", "~", "..") or evidence.find(folder) for folder in folders):
        return Match("composed", [field])
    stem = name.rpartition(".")[0]
    field = field or (evidence.find(stem) or evidence.find_retyped(stem) if len(stem) > 2 else None)
    has_folders = all(folder in ("", "~", "..") or evidence.contains(folder) for folder in folders)
    return Match("composed", [field], may_be_chance=True) if field and has_folders else None


def _link(mention: Mention, evidence: Evidence) -> Match | None:
    key = link_key(mention.text)
    for candidate in dict.fromkeys((key, unquote(key), key.partition("?")[0].rstrip("/"))):
        if field := evidence.find(mention.text) or evidence.find(candidate):
            return restated(mention, field)
    if (number := catalogue_number(mention.text)) and (field := evidence.find(number)):
        return Match("composed", [field])
    host, _, path = key.partition("/")
    if not path or not (base := evidence.find(host)):
        return None
    if relative := evidence.find(path):
        return Match("composed", [base, relative])
    parts = varying_parts(f"/{path}")
    sources = [field for part in parts if len(part) > 2 and (field := evidence.find(part))]
    return (
        Match("composed", [base, *sources], may_be_chance=True)
        if parts and len(sources) == len(parts)
        else None
    )


def _quotation(mention: Mention, evidence: Evidence) -> Match | None:
    stretches = quoted_stretches(mention.text)
    sources = [field for stretch in stretches if (field := evidence.find_retyped(stretch))]
    if len(sources) == len(stretches):
        return Match("copied", sources)
    words = list(mention.text) if is_unspaced(mention.text) else mention.text.split()
    runs = [" ".join(words[at : at + 3]) for at in range(0, len(words) - 2, 3)]
    found = [field for run in runs if (field := evidence.find_retyped(run))]
    is_reworded = len(runs) - len(found) <= max(1, len(runs) // 4) and bool(found)
    return Match("reworded", found, may_be_chance=True) if is_reworded else None
