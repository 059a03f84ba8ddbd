"""A contract's `ignore` entries."""

import re
from fnmatch import fnmatchcase

from groundspan_core.contract import Contract, Ignore
from groundspan_core.result import Finding


def is_ignored(finding: Finding, contract: Contract) -> bool:
    return any(_matches(entry, finding) for entry in contract.ignore)


def _matches(entry: Ignore, finding: Finding) -> bool:
    return (
        entry.check in (None, finding.check)
        and _names(entry.tool, finding.tool)
        and _names(entry.argument, finding.argument)
        and (entry.pattern is None or re.search(entry.pattern, finding.value or finding.message) is not None)
    )


def _names(wanted: str | None, name: str | None) -> bool:
    return wanted in (None, name) or (name is not None and fnmatchcase(name, wanted or ""))
