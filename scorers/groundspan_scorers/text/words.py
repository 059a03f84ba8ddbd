"""Cuts text into words."""

import re
from itertools import compress, count, islice
from operator import add

from groundspan_core.patterns import lazy_pattern

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff"  # `\w` leaves out the vowel signs of Hindi and Thai.
_LETTERS = rf"(?:[a-z0-9]++|[^\W_{_UNSPACED}]|[{_MARKS}])++"
_WORD = lazy_pattern(rf"[{_UNSPACED}]|{_LETTERS}")
TOKEN = lazy_pattern(rf"[{_UNSPACED}]|{_LETTERS}|->|[✅✔✓❌✗⚠⛔🚫→▲▼↑↓]")
"""A word, a character of a script that leaves no spaces, or a sign that stands for a word."""
ASCII_TOKEN = re.compile(r"[a-z0-9]++|->")
"""The same for lower-case ASCII, and quicker."""
_CONTENT = lazy_pattern(rf"([\u30a0-\u30ff\u3400-\u9fff]+)|({_LETTERS})")
_HAS_UNSPACED = lazy_pattern(f"[{_UNSPACED}]")
_SPACED = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_LETTERS_ONLY = _SPACED.translate(bytes.maketrans(b"0123456789", b" " * 10))
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_ASCII = bytes(range(128))
_SIGN = lazy_pattern(rf"[^\w{_MARKS}]")
_OF_A_WORD = lazy_pattern(rf"[\w{_MARKS}\u3040-\u30ff\u4dc0-\u4dff]")
DIGIT = re.compile(r"[^\0-/:-\x7f](?<=\d)")
"""The same as `\\d`, which asks Unicode about every character that it passes."""
_FEW_SIGNS = 40
_LONGEST_GAP = 8
_LONGEST_WALKED = 30_000
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


def words_in(text: str) -> list[str]:
    """In lower case and in order."""
    if text.isascii() or _has_only_foreign_signs(text):  # Most text is plain but for a dash or a quote.
        return text.encode("ascii", "replace").translate(_SPACED).decode().split()
    lower = text.lower()
    foreign = _foreign(lower)
    signs = set(_SIGN.findall(foreign))
    if len(signs) > _FEW_SIGNS or _HAS_UNSPACED.search(foreign):
        return _WORD.findall(lower)
    for sign in signs:  # A pattern is slow.
        lower = lower.replace(sign, " ")
    return lower.encode().translate(_SPACED).decode().split()


def content_words(text: str) -> list[str]:
    """Like `words_in`, but a script without spaces gives pairs of characters, which mean more than one."""
    if text.isascii() or not is_unspaced(text):
        return words_in(text)
    words: list[str] = []
    for run, word in _CONTENT.findall(text.lower()):
        if len(run) > 2:
            words += map(add, run, run[1:])
        else:
            words.append(run or word)
    return words


def letter_runs(text: str) -> set[str]:
    """Its stretches of ASCII letters: every plain word, also one that touches a value."""
    if text.isascii():
        return set(text.encode().translate(_LETTERS_ONLY).decode().split())
    return letter_runs(lowered(text).encode("ascii", "replace").decode())


def has_digit(text: str) -> bool:
    return DIGIT.search(text) is not None


def digit_shape(text: str) -> str:
    """With a 0 for every digit."""
    return text.encode().translate(_ZEROED).decode() if text.isascii() else DIGIT.sub("0", text)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_unspaced(text: str) -> bool:
    return not text.isascii() and _HAS_UNSPACED.search(_foreign(text)) is not None


def _has_only_foreign_signs(text: str) -> bool:
    return _OF_A_WORD.search(_foreign(text)) is None


def _foreign(text: str) -> str:
    """Its characters beyond ASCII."""
    return text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")


def lowered(text: str) -> str:
    """In lower case, with every offset in its place."""
    return text.replace("İ", "I").lower()


def squash(text: str) -> str:
    """Only the letters and digits, in one case: what stays when a value is retyped."""
    bare = text.encode(errors="surrogatepass").translate(None, _ASCII_MARKS).decode(errors="surrogatepass")
    return bare.lower() if bare.isascii() else _NOT_ALPHANUMERIC.sub("", bare).casefold()


def find_whole(text: str, part: str, start: int = 0) -> int:
    """Where `part` stands with no letter or digit joined to it, or -1. Both are in one case."""
    at = text.find(part, start) if part else -1
    while at >= 0:
        end = at + len(part)
        if not (_joins(text[at - 1 : at], part[0]) or _joins(text[end : end + 1], part[-1])):
            return at
        at = text.find(part, at + 1)
    return -1


def find_retyped(text: str, squashed: str) -> tuple[int, int] | None:
    """The stretch of a lowered text with these letters and digits, however it is spaced or punctuated."""
    if (
        len(text) <= _LONGEST_WALKED
        and squashed.isascii()
        and (text.isascii() or _has_only_foreign_signs(text))
    ):
        return _find_spaced(text.encode("ascii", "replace"), squashed.encode())
    gap = rf"[\W_]{{0,{_LONGEST_GAP}}}+"
    letters = gap.join(
        f"(?:s{gap}s|ß)" if letter == "ß" else re.escape(letter) for letter in squashed.replace("ss", "ß")
    )
    # To ignore case makes a pattern far slower to compile, and only other scripts need it.
    flags = re.NOFLAG if squashed.isascii() else re.I
    found = re.search(rf"(?<![a-z0-9ıſ]){letters}(?![a-z0-9ıſ])", text, flags)
    return found.span() if found else None


def _find_spaced(text: bytes, squashed: bytes) -> tuple[int, int] | None:
    """The same in a short plain text, where compiling a pattern would cost more than the search."""
    bare, spaced = text.translate(None, _ASCII_MARKS), text.translate(_SPACED)
    offsets = compress(count(), spaced.replace(b" ", b"\0"))
    passed: list[int] = []
    at = -1
    while (at := bare.find(squashed, at + 1)) >= 0:
        passed += islice(offsets, at + len(squashed) - len(passed))
        start, end = passed[at], passed[-1] + 1
        is_whole = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
        if is_whole and b" " * (_LONGEST_GAP + 1) not in spaced[start:end]:
            return start, end
    return None


def _joins(outer: str, inner: str) -> bool:
    return outer.isalnum() and inner.isalnum() and max(outer, inner) < "\u3040"
