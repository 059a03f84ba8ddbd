"""Finds the signs that a result holds only a part of what was asked for."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.effects.effect import Cut
from groundspan_scorers.facts import excerpt
from groundspan_scorers.text.language import languages, tags_in
from groundspan_scorers.text.names import kinds_of, kinds_of_last, name_words
from groundspan_scorers.text.phrases import phrases_in
from groundspan_scorers.text.sieves import holds_any

_SOME_OF = lazy_pattern(
    r"(?:[Ss]howing|[Dd]isplaying|[Ff]irst|[Rr]eturned|[Tt]op|[Rr]ows|[Rr]esults|[Pp]ages)\D{0,20}?"
    r"(?:\d+ ?(?:[-–]|to) ?)?(\d[\d,]*)\D{0,15}? (?:of|out of) (?:about |~)?(\d[\d,]*)"
    r"|(\d[\d,]*) of (\d[\d,]*) (?:[a-z]+ ){0,2}(?:rows|results|matches|records|items|shown)\b"
    r"(?! (?:failed|passed|updated))"
)
_OF_A_COUNT = lazy_pattern(r" of (?:about |~)?\d")
"""A part of each match of `_SOME_OF` that is quick to find."""
_OF_THEM = lazy_pattern(r"(\d[\d,]*) rows \((\d+) shown\)")
_PAGE_OF = lazy_pattern(
    r"\b(?:[Pp](?:age|ágina|agina|art)|[Cc]hunk) (\d+) ?(?:of|de|sur|/) ?(\d+)|Seite (\d+) von (\d+)"
)
_NUMBERED_PART = lazy_pattern(r" (?<=[eatk] )\d+ ?(?:of|de|sur|/|von)")
"""The same for `_PAGE_OF`."""
_ASIDE = lazy_pattern(
    r"[\[(<]([^\[\]()<>\n]{5,160})[\])>]|^\W*(?:\.\.\.|…|[Ww]arning|WARNING|NOTE|[Nn]ote)(.{5,160})$", re.M
)
_MORE = lazy_pattern(r"\b\d[\d,]* more\b")
_NROWS = lazy_pattern(r"\bn_?rows ?= ?(\d[\d_]{0,12}\d)\b")
_LIMIT = lazy_pattern(r"\.limit\((\d{1,6})\)")
_RANGE = lazy_pattern(r"\b[A-Z]{1,2}(\d{1,6}):[A-Z]{1,2}(\d{1,6})\b")
_EDGE = 400


def cut_in(result: Any) -> Cut | None:
    if isinstance(result, str):
        return _in_text(result)
    if not isinstance(result, dict):
        return None
    # Some APIs give their counts as strings.
    fields = [(path, key, _as_count(value)) for path, key, value in _envelope(result, "$", 0)]
    shown = max((len(value) for _, _, value in fields if isinstance(value, list)), default=None)
    total = _total(fields)
    whole = total[2] if total and total[2] > (shown or 0) else None
    for path, key, value in fields:
        if _says_more(key, value):
            return Cut(f"{key}: {excerpt(value, 40)}", path, shown, whole)
        if (
            isinstance(value, str)
            and len(value) > 20
            and kinds_of_last(key).isdisjoint(("label",))
            and (cut := _in_text(value, key))
        ):
            return cut._replace(path=path, shown=cut.shown or shown, total=cut.total or whole)
    if total is None and not any(_counts_pages(key, value) for _, key, value in fields):
        return None
    if any(
        ("more" in kinds_of(key) and value is False) or ("next" in kinds_of(key) and not value)
        for _, key, value in fields
    ):
        return None
    pages = {
        "total" in kinds_of(key) or key.endswith("s"): (path, key, value)
        for path, key, value in fields
        if _counts_pages(key, value)
    }
    if len(pages) == 2:
        is_last = pages[False][2] >= pages[True][2]
        return (
            None
            if is_last
            else Cut(f"page {pages[False][2]} of {pages[True][2]}", pages[True][0], shown, whole)
        )
    offset = sum(
        value
        for _, key, value in fields
        if type(value) is int and name_words(key)[:1] in (("offset",), ("start",), ("skip",))
    )
    is_paged = any("paging" in kinds_of(key) or "more" in kinds_of(key) for _, key, _ in fields)
    if total and shown and total[2] > shown + offset and (is_paged or len(name_words(total[1])) > 1):
        return Cut(f"{total[1]}: {total[2]}", total[0], shown, whole)
    return None


def limit_in(code: str) -> int | None:
    """As `.limit(20)` sets it."""
    found = _LIMIT.search(code)
    return int(found[1]) if found and "sort" not in code else None


def rows_in_range(cells: str) -> int | None:
    """How many rows a sheet's range such as `A2:C6` has."""
    found = _RANGE.search(cells)
    return int(found[2]) - int(found[1]) + 1 if found else None


def rows_read(code: str) -> int | None:
    """How many rows some code lets a reader take from a file. A handful is only a look at its shape."""
    found = _NROWS.search(code)
    count = int(found[1]) if found else 0
    return count if count >= 1000 else None


def _as_count(value: Any) -> Any:
    if isinstance(value, dict) and len(value) <= 2 and "value" in value:  # as Elasticsearch gives its total
        return value["value"]
    return int(value) if type(value) is str and len(value) < 10 and value.isdecimal() else value


def _envelope(record: dict[Any, Any], path: str, depth: int) -> Iterator[tuple[str, str, Any]]:
    for key, value in record.items() if len(record) < 100 else ():
        yield f"{path}.{key}", str(key), value
        if (
            isinstance(value, dict)
            and depth < 2
            and not kinds_of(str(key)).isdisjoint(("meta", "next", "total"))
        ):
            yield from _envelope(value, f"{path}.{key}", depth + 1)


def _says_more(key: str, value: Any) -> bool:
    kinds = kinds_of(key)
    if isinstance(value, bool):
        return (
            not kinds.isdisjoint(("more", "next"))
            if value
            else "complete" in kinds_of_last(key) and len(name_words(key)) <= 2
        )
    is_a_pointer = len(name_words(key)) == 1 or not kinds.isdisjoint(("paging", "source_label"))
    return (
        "next" in kinds
        and is_a_pointer
        and bool(value)
        and type(value) in (str, int)
        and " " not in str(value)
    )


def _total(fields: list[tuple[str, str, Any]]) -> tuple[str, str, int] | None:
    """The field that counts all the rows that there are: `total`, `total_rows` or `totalCount`."""
    totals = [
        (path, key, value)
        for path, key, value in fields
        if type(value) is int
        and "total" in kinds_of(key)
        and kinds_of(key).isdisjoint(("page", "price"))
        and (
            all(not kinds_of(word).isdisjoint(("total", "rows")) for word in name_words(key))
            or any(name_words(other) == ("page",) for _, other, _ in fields)
        )
    ]
    return max(totals, key=lambda field: field[2], default=None)


def _counts_pages(key: str, value: Any) -> bool:
    return (
        type(value) is int and "page" in kinds_of(key) and not {"size", "per"}.intersection(name_words(key))
    )


def _in_text(text: str, key: str = "") -> Cut | None:
    edges = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    if _OF_A_COUNT.search(edges) and (found := _SOME_OF.search(edges)):
        shown, total = (int(count.replace(",", "")) for count in found.groups() if count)
        return Cut(found[0], None, shown, total) if shown < total else None
    if " shown)" in edges and (found := _OF_THEM.search(edges)):
        return Cut(found[0], None, int(found[2]), int(found[1].replace(",", "")))
    if _NUMBERED_PART.search(edges) and (found := _PAGE_OF.search(edges)):
        page, pages = (int(count) for count in found.groups() if count)
        return Cut(found[0]) if page < pages else None
    if not holds_any(edges.lower(), _words_of_a_cut()):
        return None
    asides = [aside[1] or aside[2] for aside in _ASIDE.finditer(edges)]
    is_a_note = key.lower() in ("warning", "note", "notice", "message") and len(text) < _EDGE
    for aside in [text] if is_a_note else asides[-8:]:
        if holds_any(aside.lower(), _words_of_a_cut()) and (_MORE.search(aside) or "cut" in tags_in(aside)):
            lines = sum(not line.startswith(("[", "...", "…")) for line in text.splitlines() if line)
            return Cut(excerpt(aside), None, lines if _MORE.search(aside) and len(text) < 2 * _EDGE else None)
    return None


@cache
def _words_of_a_cut() -> tuple[str, ...]:
    """An aside that tells of a cut holds one of these."""
    lists = (language.data.get("cues", {}).get("cut", "") for language in languages())
    phrases = [phrase for listed in lists for phrase in phrases_in(listed) if "more" not in phrase]
    return ("more", *dict.fromkeys(max(phrase, key=len).rstrip("*") for phrase in phrases))
