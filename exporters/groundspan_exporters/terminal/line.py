"""A run's verdict in one line."""

from groundspan_core.result import Result
from groundspan_exporters.text import counted, inert

_LONGEST_REASON = 240


def verdict_line(result: Result) -> str:
    """Plain text without a line break, such as `groundspan: FAIL support (4bf92f35): hidden_failure: …`."""
    run = f"{result.name} ({short_id(result.run_id)})" if result.name else short_id(result.run_id)
    line = f"groundspan: {result.verdict.upper()} {run}"
    if errors := result.errors:
        line += f": {errors[0].check}: {_shortened(errors[0].message)}"
        if len(errors) > 1:
            line += f" (and {counted(len(errors) - 1, 'more error')})"
    elif result.undecided:
        line += f": {result.undecided[0]}"
    elif warnings := [finding.check for finding in result.findings if finding.severity == "warning"]:
        line += f" with {counted(len(warnings), 'warning')}: {', '.join(dict.fromkeys(warnings))}"
    return inert(line)


def short_id(run_id: str) -> str:
    """A random id by its start, as git does. An id that someone chose stays whole."""
    is_random = len(run_id) >= 32 and set(run_id) <= set("0123456789abcdef-") and run_id[:8] != "0" * 8
    return run_id[:8] if is_random else run_id


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_REASON else f"{text[: _LONGEST_REASON - 1]}…"
