"""A file of accepted problems, so that only new ones fail a build."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.result import CHECK_NAMES, Finding, Result
from groundspan_core.text import saved_text
from groundspan_exporters.text import inert
from groundspan_exporters.titles import problem_title

ACCEPTED: Final = " (accepted in the baseline)"

_VERSION = 2
_HEADER = re.compile(r"#\s*groundspan baseline (\d{1,9})\b")
_FINGERPRINT = re.compile("[0-9a-f]{12}")
_PROBLEM = re.compile(r"(\w+)(?:\.\w+)?(?:-[0-9a-f]{8})?", re.ASCII)
_LARGEST_FILE = 16 * 2**20


@dataclass(frozen=True)
class Baseline:
    keys: frozenset[str]
    """Problems, or fingerprints, each of which accepts all the problems that share it."""

    def apply(self, result: Result) -> Result:
        """The result with its accepted errors as warnings. Its scores stay as they are."""
        if result.verdict != "fail":
            return result
        eased = replace(result, findings=[_accepted(f) if self._covers(f) else f for f in result.findings])
        if not eased.errors:
            eased.verdict = "unscored" if result.undecided else "pass"
        return eased

    def _covers(self, finding: Finding) -> bool:
        return finding.severity == "error" and not self.keys.isdisjoint(
            (finding.problem, finding.fingerprint)
        )


def accept_all(result: Result) -> Result:
    return Baseline(frozenset(finding.problem for finding in result.errors)).apply(result)


def read_baseline(path: Path) -> Baseline:
    keys, has_header = set(), False
    for number, line in enumerate(_text_of(path).split("\n"), 1):
        if header := _HEADER.match(line):
            has_header = True
            if int(header[1]) > _VERSION:
                raise InputError(str(path), f"baseline format {header[1]} needs a newer groundspan", number)
        entry = _key_in(line)
        problem = _PROBLEM.fullmatch(entry)
        # Any word could be the problem of a user's own check, so only a baseline's header vouches for it.
        if _FINGERPRINT.fullmatch(entry) or (problem and (has_header or problem[1] in CHECK_NAMES)):
            keys.add(entry)
        elif entry:
            cause = f"{entry[:40]!r} is no problem and no fingerprint. A line holds one, then any # comment"
            raise InputError(str(path), cause, number)
    return Baseline(frozenset(keys))


def baseline_text(findings: Iterable[Finding], previous: Path) -> str:
    """Sorted and without counts, so it changes only with the problems. Known lines keep their comments."""
    before = _text_of(previous).split("\n") if previous.exists() else []
    comments = {_key_in(line): line.partition("#")[2].strip() for line in before}
    lines = [
        f"# groundspan baseline {_VERSION}",
        "# Errors of these problems are accepted. Delete a line once its problem is mended.",
    ]
    for finding in sorted(findings, key=lambda finding: finding.problem):
        comment = comments.get(finding.problem) or comments.get(finding.fingerprint)
        lines.append(f"{finding.problem}  # {comment or inert(problem_title(finding))}")
    return "\n".join(lines) + "\n"


def _key_in(line: str) -> str:
    entry = line.partition("#")[0].strip()
    return entry.lower() if _FINGERPRINT.fullmatch(entry.lower()) else entry


def _accepted(finding: Finding) -> Finding:
    return replace(finding, severity="warning", message=finding.message + ACCEPTED)


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise GroundspanError(f"{path}: {error.strerror}. --write-baseline makes a baseline.") from None
    if len(data) > _LARGEST_FILE:
        raise InputError(str(path), "a baseline may have at most 16 MiB")
    return saved_text(data, "replace")
