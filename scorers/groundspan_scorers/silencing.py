"""A contract's `ignore` entries and `severity` table."""

import re
from fnmatch import fnmatchcase

from msgspec.structs import replace

from groundspan_core.contract import Contract, Ignore
from groundspan_core.result import Finding


def is_ignored(finding: Finding, contract: Contract) -> bool:
    return any(_matches(entry, finding) for entry in contract.ignore)


def with_severity(finding: Finding, contract: Contract) -> Finding:
    """The finding at the severity that the contract gives its check. A term's own severity comes first."""
    severity = contract.severity.get(finding.check)
    if severity is None or finding.prevented or _sets_own_severity(contract, finding.rule):
        return finding
    return replace(finding, severity=severity)


def _sets_own_severity(contract: Contract, name: str | None) -> bool:
    for terms in (contract, *contract.tasks):
        if any(term.severity and term.name == name for term in (*terms.rules, *terms.limits, *terms.sources)):
            return True
    return any(item.severity and item.check == name for task in contract.tasks for item in task.preconditions)


def _matches(entry: Ignore, finding: Finding) -> bool:
    return (
        entry.problem in (None, finding.problem)
        and entry.check in (None, finding.check)
        and _names(entry.tool, finding.tool)
        and _names(entry.argument, finding.argument)
        and (entry.pattern is None or re.search(entry.pattern, finding.value or finding.message) is not None)
    )


def _names(wanted: str | None, name: str | None) -> bool:
    return wanted in (None, name) or (name is not None and fnmatchcase(name, wanted or ""))
