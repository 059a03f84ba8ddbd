"""Finds secrets, and masks each to a placeholder that stays the same wherever the secret stands.

A placeholder is plain lower-case words, such as `masked-key-qhzrwd`. It is no identifier, link or citation
to a check, and it leaves a URL, a command and JSON well-formed.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

from groundspan_core import secret_rules as rules
from groundspan_core.patterns import lazy_pattern

PLACEHOLDER = re.compile(r"masked-(?:key|secret)-[a-z]{6}")

_ESCAPES = lazy_pattern(r"\\+[nrt]|[\\\s]+")
_TOKEN = lazy_pattern(r"\\+[nrt]|(\w+)")
_CANDIDATE = lazy_pattern(r"""\\+[nrt]|([^\s"'`\\(\[*][^\s"'`\\]{5,127})""")
_MAX_DEPTH = 200


@dataclass(frozen=True, slots=True)
class Secret:
    """A secret in a text, or the placeholder of one."""

    start: int
    end: int
    placeholder: str
    """Equal for two secrets exactly when they are the same one, masked or not."""

    @property
    def is_issued(self) -> bool:
        """Whether it has an issuer's shape. Otherwise only a name beside it shows that it is secret."""
        return self.placeholder.startswith("masked-key")


def placeholder_of(secret: str) -> str:
    if PLACEHOLDER.fullmatch(secret):
        return secret
    # Without a salt, a guess at a weak password can be tested against its placeholder.
    salted = os.environ.get("GROUNDSPAN_MASK_SALT", "") + _ESCAPES.sub("", secret)
    digest = hashlib.sha256(salted.encode(errors="replace")).digest()
    letters = "".join(ascii_lowercase[byte % 26] for byte in digest[:6])
    return f"masked-{'key' if rules.is_issued(secret) else 'secret'}-{letters}"


def find_secrets(text: str) -> list[Secret]:
    """The secrets and placeholders in a text, in order, none overlapping another."""
    return Masker().find(text)


def mask(text: str) -> str:
    return Masker(text).text(text)


def mask_value(value: Any) -> Any:
    """A JSON value with its secrets masked, also those that only a field's name gives away."""
    return Masker(value).value(value)


class Masker:
    """Masks the secrets of one run, also where one is repeated with nothing beside it to give it away.

    Masking only `password=…` would leak the copy in the answer, and make that copy look invented.
    """

    def __init__(self, *values: Any) -> None:
        """`values` are texts or JSON values to learn the secrets from."""
        self._known: dict[str, dict[str, int]] = {}
        """By a secret's longest word: the secret, and the word's offset in it."""
        self._placeholders: set[str] = set()
        """Those met in the values. What was masked earlier, as in another turn, is known only by them."""
        self.has_secrets = False
        for value in values:
            self.learn(value)

    def learn(self, value: Any) -> None:
        for text, is_whole in _texts(value, None, 0):
            for start, end in [(0, len(text))] if is_whole else _stretches(text):
                self.has_secrets = True
                self._remember(text[start:end])
            if "masked-secret-" in text:
                self.has_secrets = True
                self._placeholders.update(PLACEHOLDER.findall(text))

    def find(self, text: str) -> list[Secret]:
        placeholders = [found.span() for found in PLACEHOLDER.finditer(text)]
        repeats = (
            each for each in (*self._repeats(text), *self._unmasked(text)) if not _is_number(text, *each)
        )
        found = _apart([*_stretches(text), *repeats, *placeholders])
        return [Secret(start, end, placeholder_of(text[start:end])) for start, end in found]

    def find_in_value(self, value: Any) -> set[str]:
        """The placeholders of all the secrets in a JSON value."""
        return {
            placeholder
            for text, is_whole in _texts(value, None, 0)
            for placeholder in (
                [placeholder_of(text)] if is_whole else (each.placeholder for each in self.find(text))
            )
        }

    def text(self, text: str) -> str:
        pieces, at = [], 0
        for secret in self.find(text):
            pieces += [text[at : secret.start], secret.placeholder]
            at = secret.end
        return "".join([*pieces, text[at:]]) if pieces else text

    def value(self, value: Any) -> Any:
        return _rewritten(value, None, 0, self.text)

    def _remember(self, secret: str) -> None:
        words = [found for found in _TOKEN.finditer(secret) if found[1]]
        if words and _is_distinct(secret):
            longest = max(words, key=lambda word: len(word[1]))
            self._known.setdefault(longest[1], {})[secret] = longest.start()

    def _repeats(self, text: str) -> Iterator[rules.Stretch]:
        if not self._known or (len(self._known) < 64 and not any(word in text for word in self._known)):
            return
        for word in _TOKEN.finditer(text):
            for secret, offset in self._known.get(word[1], {}).items():
                if (start := word.start() - offset) >= 0 and text.startswith(secret, start):
                    yield start, start + len(secret)

    def _unmasked(self, text: str) -> Iterator[rules.Stretch]:
        for word in _CANDIDATE.finditer(text) if self._placeholders else ():
            for value in {word[1], word[1].rstrip(".,;:!?)]}*")} if word[1] else ():
                if _is_distinct(value) and placeholder_of(value) in self._placeholders:
                    yield word.start(), word.start() + len(value)


def _is_distinct(secret: str) -> bool:
    """A password such as "postgres" is also a word, which must stay where it is one."""
    is_word = secret[1:].isalpha() and secret[1:].islower()
    return len(secret) >= (16 if is_word else 6)


def _is_number(text: str, start: int, end: int) -> bool:
    """Whether it is a number in JSON, where a placeholder would break the syntax."""
    before, after = text[max(0, start - 40) : start].rstrip(), text[end : end + 40]
    return (
        text[start:end].isdigit()
        and before.endswith(('":', "[", ","))
        and after.startswith((",", "}", "]", "\n", "\\", "."))
    )


def _stretches(text: str) -> list[rules.Stretch]:
    return _apart(list(rules.stretches(text))) if len(text) >= 8 else []


def _apart(stretches: list[rules.Stretch]) -> list[rules.Stretch]:
    merged: list[rules.Stretch] = []
    for start, end in sorted(stretches):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _fields(value: dict[Any, Any]) -> Iterator[tuple[Any, str, Any]]:
    """Each key, the name that it stands for, and its item. In `{name, value}`, the name is the value's."""
    named = next((value[key] for key in ("name", "key", "Name", "Key") if key in value), None)
    for key, item in value.items():
        yield key, named if isinstance(named, str) and key in ("value", "Value") else str(key), item


def _texts(value: Any, name: str | None, depth: int) -> Iterator[tuple[str, bool]]:
    """Each text in a value, and whether its field makes the whole of it a secret."""
    if isinstance(value, str):
        yield value, name is not None and rules.is_secret_field(name, value)
    elif depth >= _MAX_DEPTH:
        return
    elif isinstance(value, dict):
        for key, field, item in _fields(value):
            yield str(key), False
            yield from _texts(item, field, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, name, depth + 1)


def _rewritten(value: Any, name: str | None, depth: int, text: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return placeholder_of(value) if name and rules.is_secret_field(name, value) else text(value)
    if not isinstance(value, dict | list | tuple):
        return value
    if depth >= _MAX_DEPTH:
        return "<nested>"
    if isinstance(value, dict):
        return {
            text(key) if isinstance(key, str) else key: _rewritten(item, field, depth + 1, text)
            for key, field, item in _fields(value)
        }
    return [_rewritten(item, name, depth + 1, text) for item in value]
