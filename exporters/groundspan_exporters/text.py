"""Makes text from a trace safe to show."""

import unicodedata

_NAMED = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji need them, and they move nothing.


def inert(text: str) -> str:
    """The text on one line, with every character that could steer a terminal or reorder it spelled out."""
    return text if text.isprintable() else "".join(map(_visible, text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(part: int, whole: int) -> str:
    """Never 0% or 100% unless that is exact."""
    share = 100 * part / whole if whole else 0
    if 0 < share < 10:
        return f"{share:.1f}%" if share >= 0.05 else "<0.1%"
    return ">99%" if 99 < share < 100 else f"{share:.0f}%"


def short_id(run_id: str) -> str:
    """A random id by its start, as git does. An id that someone chose stays whole."""
    is_random = len(run_id) >= 32 and set(run_id) <= set("0123456789abcdef-") and run_id[:8] != "0" * 8
    return run_id[:8] if is_random else run_id


def _visible(character: str) -> str:
    if character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs":
        return character
    return _NAMED.get(character) or character.encode("unicode_escape").decode()
