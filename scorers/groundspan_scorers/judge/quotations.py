"""Finds a quotation in a text. Only spacing, JSON's escapes and typographic marks may differ."""

import json
import re
from functools import lru_cache

LONGEST = 2000

_SPACE = r"(?:\s|\\++[nrt\s])"
_TOKEN = re.compile(rf"(?P<space>{_SPACE}+)|\\+|(?P<character>.)", re.DOTALL)
_CODE_POINTS = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+")
_LOOKALIKES = {mark: marks for marks in ('"“”„«»', "'‘’‚", "-‐‑–—−") for mark in marks}
# Scripts from Thai on are mostly written without spaces, so a word may begin anywhere in them.
_LETTER = r"[^\W\d_\u0e00-\U0010ffff]"
_STARTS_WORD = rf"(?:(?<!{_LETTER})|(?<=\\[nrt]))"
_is_letter = re.compile(_LETTER).fullmatch


def find(quotation: str, text: str, *, any_case: bool = False) -> tuple[int, int] | None:
    """Its offsets. It never begins or ends inside a word or a number: `12` is not in `312` or `12.5`."""
    pattern = _pattern(quotation, any_case) if len(quotation) <= LONGEST else None
    found = pattern.search(text) if pattern else None
    return found.span() if found else None


@lru_cache(maxsize=256)
def _pattern(quotation: str, any_case: bool) -> re.Pattern[str] | None:
    decoded = _CODE_POINTS.sub(lambda found: _decoded(found[0]), quotation)
    pieces: list[str] = []
    first, last, spaced = "", "", False
    for token in _TOKEN.finditer(decoded):
        spaced |= bool(token["space"])
        if character := token["character"]:
            if last and _is_in_word(last) and _is_in_word(character):
                pieces.append(f"{_SPACE}++" if spaced else "")
            elif last:
                pieces.append(f"{_SPACE}*+")
            pieces.append(_spellings(character, may_be_escaped=bool(last)))
            first, last, spaced = first or character, character, False
    if not first:
        return None
    opening = r"(?<!\d)(?<!\d\.)" if first.isdecimal() else _STARTS_WORD if _is_letter(first) else ""
    closing = r"(?!\d)(?!\.0*[1-9])" if last.isdecimal() else f"(?!{_LETTER})" if _is_letter(last) else ""
    return re.compile("".join([opening, *pieces, closing]), re.IGNORECASE if any_case else 0)


def _decoded(escapes: str) -> str:
    text: str = json.loads('"' + re.sub(r"\\+", r"\\", escapes) + '"')
    return text


def _is_in_word(character: str) -> bool:
    return character.isdecimal() or _is_letter(character) is not None


def _spellings(character: str, may_be_escaped: bool) -> str:
    forms = []
    for each in _LOOKALIKES.get(character, character):
        forms.append(re.escape(each))
        if not each.isascii():
            forms.append(f"(?i:{re.escape(json.dumps(each)[1:-1])})".replace(r"\\", r"\\{1,4}"))
    return (r"\\*" if may_be_escaped else "") + (forms[0] if len(forms) == 1 else f"(?:{'|'.join(forms)})")
