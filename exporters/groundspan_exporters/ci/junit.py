"""JUnit XML: a test case for each run, and one for each condition on the batch."""

import shutil
from collections import Counter
from html import escape
from tempfile import SpooledTemporaryFile
from typing import IO

from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.ci.gate import Condition, Outcome
from groundspan_exporters.proof import explanation
from groundspan_exporters.text import inert

_IN_MEMORY = 4 * 2**20
_LONGEST_ATTRIBUTE = 500
_PROBLEMS = {False: "failure", None: "error", True: ""}


class Junit:
    """The counts stand before the cases, so the cases wait in a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._cases = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - `finish` closes it
        self._names: Counter[tuple[str | None, str]] = Counter()

    def add(self, trajectory: Trajectory, result: Result) -> None:
        details = escape(explanation(trajectory, result), quote=False)
        if errors := result.errors:
            body = (
                f"<failure{_attributes(type=errors[0].check, message=errors[0].message)}>{details}</failure>"
            )
        elif result.verdict == "unscored":
            body = f"<skipped{_attributes(message=' '.join(result.undecided))}>{details}</skipped>"
        else:
            body = f"<system-out>{details}</system-out>" if details else ""
        start, end = trajectory.start_ns, trajectory.end_ns
        seconds = 0 if start is None or end is None else max(end - start, 0) / 1e9
        self._cases.write(_case(result.name or "agent", self._name(result), seconds, body))

    def finish(self, outcome: Outcome) -> None:
        verdicts, held = outcome.totals.verdicts, Counter(condition.held for condition in outcome.conditions)
        runs = Counter(tests=verdicts.total(), failures=verdicts["fail"], skipped=verdicts["unscored"])
        conditions = Counter(tests=held.total(), failures=held[False], errors=held[None])
        self._file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        self._file.write(_opening("testsuites", "groundspan", runs + conditions))
        self._file.write(_opening("testsuite", "groundspan runs", runs))
        with self._cases:
            self._cases.seek(0)
            shutil.copyfileobj(self._cases, self._file)
        self._file.write(b"</testsuite>\n")
        if outcome.conditions:
            self._file.write(_opening("testsuite", "groundspan conditions", conditions))
            self._file.write(b"".join(map(_condition, outcome.conditions)) + b"</testsuite>\n")
        self._file.write(b"</testsuites>\n")
        self._file.flush()

    def _name(self, result: Result) -> str:
        """CI servers follow a test by its name from build to build, and drop a name that comes twice."""
        if not (case := result.labels.get("case")):
            return result.run_id
        self._names[result.name, case] += 1
        repeat = self._names[result.name, case]
        return case if repeat == 1 else f"{case} ({repeat})"


def _condition(condition: Condition) -> bytes:
    problem = _PROBLEMS[condition.held]
    body = f"<{problem}{_attributes(message=condition.detail)}/>" if problem else ""
    return _case("groundspan", condition.name, 0, body)


def _case(group: str, name: str, seconds: float, body: str) -> bytes:
    attributes = _attributes(classname=group, name=name, time=f"{seconds:.3f}")
    return f"<testcase{attributes}>{body}</testcase>\n".encode()


def _opening(tag: str, name: str, counts: Counter[str]) -> bytes:
    numbers = {key: str(counts[key]) for key in ("tests", "failures", "errors", "skipped")}
    return f"<{tag}{_attributes(name=name, **numbers)}>\n".encode()


def _attributes(**values: str) -> str:
    """`inert` also spells out every character that XML forbids."""
    return "".join(
        f' {key}="{escape(inert(clipped(text, _LONGEST_ATTRIBUTE)))}"' for key, text in values.items()
    )
