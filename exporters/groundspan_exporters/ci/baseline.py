"""A file of accepted fingerprints, so that only new problems fail a build."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.result import Finding, Result
from groundspan_core.text import saved_text
from groundspan_exporters.proof import subject
from groundspan_exporters.text import inert

ACCEPTED: Final = " (accepted in the baseline)"

_VERSION = 1
_HEADER = re.compile(r"#\s*groundspan baseline (\d{1,9})\b")
_FINGERPRINT = re.compile("[0-9a-f]{12}")
_LARGEST_FILE = 16 * 2**20


@dataclass(frozen=True)
class Baseline:
    fingerprints: frozenset[str]

    def apply(self, result: Result) -> Result:
        """The result with its accepted errors as warnings. Its scores stay as they are."""
        if result.verdict != "fail":
            return result
        eased = replace(result, findings=[_accepted(f) if self._covers(f) else f for f in result.findings])
        if not eased.errors:
            eased.verdict = "unscored" if result.undecided else "pass"
        return eased

    def _covers(self, finding: Finding) -> bool:
        return finding.severity == "error" and finding.fingerprint in self.fingerprints


def accept_all(result: Result) -> Result:
    return Baseline(frozenset(finding.fingerprint for finding in result.errors)).apply(result)


def read_baseline(path: Path) -> Baseline:
    fingerprints = set()
    for number, line in enumerate(_text_of(path).split("\n"), 1):
        if (header := _HEADER.match(line)) and int(header[1]) > _VERSION:
            raise InputError(str(path), f"baseline format {header[1]} needs a newer groundspan", number)
        if entry := line.partition("#")[0].strip().lower():
            if not _FINGERPRINT.fullmatch(entry):
                cause = f"{entry[:40]!r} is no fingerprint. A line holds 12 hex digits, then any # comment"
                raise InputError(str(path), cause, number)
            fingerprints.add(entry)
    return Baseline(frozenset(fingerprints))


def baseline_text(findings: Iterable[Finding], previous: Path) -> str:
    """Sorted and without counts, so it changes only with the problems. Known lines keep their comments."""
    known = (
        {line.strip()[:12].lower(): line.strip() for line in _text_of(previous).split("\n")}
        if previous.exists()
        else {}
    )
    described = sorted((f"{f.check} {inert(subject(f))}".rstrip(), f.fingerprint) for f in findings)
    lines = [
        f"# groundspan baseline {_VERSION}",
        "# Errors with these fingerprints are accepted. Delete a line once its problem is mended.",
        *(known.get(fingerprint) or f"{fingerprint}  # {words}" for words, fingerprint in described),
    ]
    return "\n".join(lines) + "\n"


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
