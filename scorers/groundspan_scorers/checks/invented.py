"""Values that the agent passed or stated without having seen them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from groundspan_core.result import Finding, Place
from groundspan_scorers.case import Case

_IDENTIFIER = re.compile(r"\b[A-Za-z]+[-_]?\d{4,}\b")


def invented_arguments(case: Case) -> Iterator[Finding]:
    """Identifiers that the agent passed to a tool and had never seen."""
    return _unseen(case, "call", "invented_argument")


def invented_values(case: Case) -> Iterator[Finding]:
    """Identifiers that the agent stated and had never seen."""
    return _unseen(case, "said", "invented_value")


def _unseen(case: Case, kind: str, check: str) -> Iterator[Finding]:
    seen: dict[str | None, str] = defaultdict(str)
    for index, step in enumerate(case.trajectory.steps):
        text = step.text or ""
        if step.kind in ("call", "result"):
            call = case.trajectory.call_of(step)
            text = json.dumps(call.arguments if step.kind == "call" else call.result, default=str)
        if step.kind not in ("said", "call"):
            seen[step.agent] += text
        elif step.kind == kind and not step.earlier:
            for value in _IDENTIFIER.findall(text):
                if value not in seen[step.agent]:
                    message = f"{value} is in nothing that the agent saw"
                    yield Finding(check=check, severity="error", message=message, value=value, at=Place(index))
