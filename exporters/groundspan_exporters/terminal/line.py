"""A run's verdict in one line."""

from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_exporters.text import counted, inert, short_id
from groundspan_exporters.titles import statement_words

_LONGEST_REASON = 240


def verdict_line(result: Result) -> str:
    """Plain text without a line break, such as `groundspan: FAIL support (4bf92f35): hidden_failure: …`."""
    run = f"{result.name} ({short_id(result.run_id)})" if result.name else short_id(result.run_id)
    line = f"groundspan: {result.verdict.upper()} {run}"
    if errors := result.errors:
        line += f": {errors[0].check}: {clipped(errors[0].message, _LONGEST_REASON)}"
        if len(errors) > 1:
            line += f" (and {counted(len(errors) - 1, 'more error')})"
    elif result.undecided:
        line += f": {result.undecided[0]}"
    elif warnings := [finding.check for finding in result.findings if finding.severity == "warning"]:
        line += f" with {counted(len(warnings), 'warning')}: {', '.join(dict.fromkeys(warnings))}"
    if result.verdict == "pass" and (checked := statement_words(result.statements)):
        line += f" ({checked})"
    return inert(line)
