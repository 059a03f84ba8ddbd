"""What a call does, and the ways in which that can fall short."""

from typing import Literal, NamedTuple

LOOK = "look"
OPAQUE = "opaque"
"""A script, some code or another agent, which may have done anything."""
CHECKS = frozenset({LOOK, "test", "lint"})
"""The actions that change nothing."""


class Effect(NamedTuple):
    """`action` is one of a language's `[actions]`, or OPAQUE."""

    action: str
    words: tuple[str, ...] = ()
    """A shell command's program and arguments, or an SQL statement's words."""
    files: tuple[str, ...] = ()
    """The files that it writes or removes."""
    is_destructive: bool = False
    """True for what can't be undone, such as `rm -rf`, a forced push or `DROP TABLE`."""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""


class Setback(NamedTuple):
    """The words of a result that show that the call did not do all that it was to do."""

    outcome: Literal["failed", "partial", "pending", "idle"]
    """`partial`: some items failed. `pending`: a draft, a hold or a request. `idle`: it changed nothing."""
    quote: str
    path: str | None = None
    items: tuple[str, ...] = ()
    """The names of the items that failed."""


class Cut(NamedTuple):
    """The words of a result, or of its call, that show that there is more than it holds."""

    quote: str
    path: str | None = None
    shown: int | None = None
    total: int | None = None
    is_certain: bool = True
    """False where the result merely fills the limit that the call set."""
