"""Cuts a message into its lines of prose, its tables, code, quotations and thoughts."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.sieves import holds_any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BlockKind = Literal["prose", "item", "heading", "header", "row", "quotation", "code", "thought"]

_THOUGHT = lazy_pattern(
    r"<(think|thinking|thought|reasoning|scratchpad)>.*?(?:</\1>|\Z)|\A(?:(?!<think).)*?</think(?:ing)?>",
    re.S,
)
_DISPLAYED_FORMULA = lazy_pattern(r"\$\$.{1,2000}?\$\$|\\\[.{1,2000}?\\\]", re.S)
_APART: tuple[tuple[re.Pattern[str], BlockKind, tuple[str, ...]], ...] = (
    (_THOUGHT, "thought", ("<th", "</think", "<reasoning>", "<scratchpad>")),
    (_DISPLAYED_FORMULA, "code", ("$$", "\\[")),
)
_QUOTATION = re.compile(r"^[ \t]*>", re.M)
_OPENING_FENCE = re.compile(r"```[^`|]*")
_MARKER = re.compile(
    r"[ \t]*(?:>[ \t]*)*(?:(?P<hashes>#{1,6})[ \t]+|(?P<bullet>[-*•+・]|\(?\d{1,3}[.)]|[a-z]\))[ \t]+)?"
)
_RULE = re.compile(r"[-=_*|: \t\r]*")
_LONGEST_PARSED = 200_000


class Block(Struct, gc=False):
    """One line without its markers, or a whole stretch of code or thought."""

    kind: BlockKind
    start: int
    end: int
    indent: int = 0


def blocks_of(text: str) -> list[Block]:
    apart: list[Block] = []
    for pattern, kind, signs in _APART:
        if holds_any(text, signs):
            apart += [Block(kind, *found.span()) for found in pattern.finditer(text)]
            text = pattern.sub(lambda found: " " * len(found[0]), text)
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    kinds: dict[int, BlockKind] = {}
    if len(text) <= _LONGEST_PARSED and _needs_parser(text):
        for kind_of_lines, first, last in _plain_fences(lines) or _parsed(text):
            kinds |= dict.fromkeys(range(first, last), kind_of_lines)
            if kind_of_lines == "code":
                is_closed = last - first > 1 and lines[last - 1].strip().startswith(("```", "~~~"))
                end = min(starts[last - is_closed], len(text))
                apart.append(Block("code", min(starts[first + 1], end), end))
    blocks = [
        _line(text, starts[number], starts[number] + len(line.rstrip()), kinds.get(number))
        for number, line in enumerate(lines)
        if kinds.get(number) != "code" and not _RULE.fullmatch(line)
    ]
    return sorted([*blocks, *apart], key=lambda block: block.start) if apart else blocks


def _needs_parser(text: str) -> bool:
    return "|" in text or "```" in text or "~~~" in text or bool(">" in text and _QUOTATION.search(text))


def _line(text: str, start: int, end: int, kind: BlockKind | None) -> Block:
    marker = _MARKER.match(text, start, end)
    assert marker is not None
    own: BlockKind = "heading" if marker["hashes"] else "item" if marker["bullet"] else "prose"
    indent = marker.start("bullet") - start if marker["bullet"] else marker.end() - start
    return Block(kind or own, marker.end(), end, 0 if marker["hashes"] else indent)


def _plain_fences(lines: list[str]) -> list[tuple[BlockKind, int, int]]:
    """Code between fences at the margin, if nothing else needs the parser. Most messages have no more."""
    found: list[tuple[BlockKind, int, int]] = []
    opened = None
    for number, line in enumerate(lines):
        if opened is None and _OPENING_FENCE.fullmatch(line):
            opened = number
        elif opened is not None and line == "```":
            found.append(("code", opened, number + 1))
            opened = None
        elif "```" in line or (opened is None and ("|" in line or ">" in line or "~~~" in line)):
            return []
    return found if opened is None else []


def _parsed(text: str) -> Iterator[tuple[BlockKind, int, int]]:
    """The lines that CommonMark takes for code, a quotation or a table's."""
    in_header = False
    for token in _parser().parse(text.replace("\r", " ")):
        in_header = token.type == "thead_open" or (in_header and token.type != "thead_close")
        if token.map is None:
            continue
        first, last = token.map
        if token.type == "fence":
            yield "code", first, last
        elif token.type == "blockquote_open":
            yield "quotation", first, last
        elif token.type == "tr_open":
            yield "header" if in_header else "row", first, last


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Agents indent prose without meaning code, and write tags without meaning HTML.
    unwanted = ["code", "html_block", "reference", "lheading", "inline", "text_join"]
    return MarkdownIt("commonmark").enable("table").disable(unwanted)
