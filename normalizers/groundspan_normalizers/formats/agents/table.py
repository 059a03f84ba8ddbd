"""Every agent's format. In each table, the first entry that claims an object gets it."""

from groundspan_normalizers.formats.agents import (
    adk,
    atif,
    claude_code,
    codex,
    gemini_cli,
    inspect_ai,
    mini_swe_agent,
    openhands,
    pi,
)
from groundspan_normalizers.formats.format import Log, Shape

LOGS: tuple[Log, ...] = (
    claude_code.LOG,
    codex.LOG,
    gemini_cli.LOG,
    pi.LOG,
    openhands.LOG,
    adk.EVENTS,
    adk.OLD_TURNS,
)
SHAPES: tuple[Shape, ...] = (
    atif.SHAPE,
    inspect_ai.LOG,
    inspect_ai.SAMPLE,
    mini_swe_agent.SHAPE,
    openhands.HOLDER,
    adk.SESSION,
    adk.CASES,
    adk.OLD_CASE,
)
