"""Every dialect. Each span goes to the first that reads it, since one trace may mix several."""

import logging
from functools import cache

from groundspan_core.plugins import load_plugins
from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect

# A producer that bends the conventions stands before them.
BUILT_IN: tuple[Dialect, ...] = (genai.DIALECT,)


def read_activity(span: Span, histories: HistoryReader) -> Activity | None:
    for dialect in dialects():
        activity = dialect.read(span, histories)
        if activity is not None:
            return activity
    return None


@cache
def dialects() -> tuple[Dialect, ...]:
    """Plug-ins come first, so that one can take over a producer's spans."""
    return (*(_guarded(name, plugin) for name, plugin in load_plugins("dialects").items()), *BUILT_IN)


def _guarded(name: str, plugin: Dialect) -> Dialect:
    """A plug-in that fails on a span leaves it to the others, and is logged once."""
    logged = False

    def read(span: Span, histories: HistoryReader) -> Activity | None:
        nonlocal logged
        try:
            return plugin.read(span, histories)
        except Exception as error:
            if not logged:
                logging.getLogger("groundspan").warning("dialect %s failed on a span: %r", name, error)
            logged = True
            return None

    return Dialect(name, read)
