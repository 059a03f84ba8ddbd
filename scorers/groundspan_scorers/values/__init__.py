"""Where an agent got each value that it stated or passed."""

from importlib import import_module
from typing import Any

from groundspan_scorers.text.reading import Reading
from groundspan_scorers.text.values.mention import Mention
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.values.fold import ValueFold
from groundspan_scorers.values.match import Trace

__all__ = ["Mention", "Trace", "ValueFold", "find_stated_values", "find_values"]
_RELEASED_HERE = {"provenance": "review", "Provenance": "Review"}


def find_stated_values(text: str) -> list[Mention]:
    """The values that an answer puts forward: with its quotations, without list markers, code or thoughts."""
    return Reading(text).values


def __getattr__(name: str) -> Any:
    """The pass over a run stands above this package, but a release offered it from here."""
    if name not in _RELEASED_HERE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("groundspan_scorers.replies"), _RELEASED_HERE[name])
