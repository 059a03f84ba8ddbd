"""JSON Lines, JSON and CSV. Each is written run by run, and `render` needs nothing but the run."""

import csv
import io
from typing import IO

from groundspan_core.jsontext import json_line
from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.ci.gate import Outcome
from groundspan_exporters.groundeval.observed_run import instant
from groundspan_exporters.text import inert
from groundspan_exporters.totals import SCORE_NAMES

_CSV_COLUMNS = (
    *("run_id", "trace_id", "case", "agent", "version", "started", "verdict", "errors", "warnings"),
    *SCORE_NAMES,
    *("checks", "fingerprints", "reason", "prompt", "answer"),
    *("problems", "verified", "unverified", "models", "input_tokens", "output_tokens", "duration_ms"),
)
_LONGEST_CELL = 1_000
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class JsonLines:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    @staticmethod
    def render(trajectory: Trajectory, result: Result) -> bytes:
        return json_line(result)

    def add(self, trajectory: Trajectory, result: Result) -> None:
        self.write(self.render(trajectory, result), result.verdict)

    def write(self, rendered: bytes, verdict: str) -> None:
        self._file.write(rendered)

    def finish(self, outcome: Outcome) -> None:
        self._file.flush()


class Json(JsonLines):
    """One document. The summary comes last, so that no result has to wait in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._separator = b""
        file.write(b'{"groundspan_results":1,"results":[\n')

    def write(self, rendered: bytes, verdict: str) -> None:
        self._file.write(self._separator + rendered[:-1])
        self._separator = b",\n"

    def finish(self, outcome: Outcome) -> None:
        totals = outcome.totals
        summary = {
            "outcome": outcome.verdict,
            "runs": totals.runs,
            "verdicts": {verdict: totals.verdicts[verdict] for verdict in ("pass", "fail", "unscored")},
            "mean_scores": totals.means,
            "statements": totals.statements,
            "input_tokens": totals.input_tokens,
            "output_tokens": totals.output_tokens,
            "mean_duration_ms": totals.mean_duration_ms,
            "conditions": [condition._asdict() for condition in outcome.conditions],
        }
        self._file.write(b'\n],"summary":' + json_line(summary)[:-1] + b"}\n")
        super().finish(outcome)


class Csv(JsonLines):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        file.write(_row(*_CSV_COLUMNS))

    @staticmethod
    def render(trajectory: Trajectory, result: Result) -> bytes:
        errors = result.errors
        reasons = [finding.message for finding in errors] or result.undecided
        return _row(
            *(result.run_id, result.trace_id, result.labels.get("case"), result.name, result.version),
            instant(result.start_ns),
            result.verdict,
            len(errors),
            sum(finding.severity == "warning" for finding in result.findings),
            *map(result.scores.get, SCORE_NAMES),
            " ".join(dict.fromkeys(finding.check for finding in result.findings)),
            " ".join(dict.fromkeys(finding.fingerprint for finding in result.findings)),
            reasons[0] if reasons else None,
            trajectory.prompt,
            trajectory.final_answer,
            " ".join(dict.fromkeys(finding.problem for finding in result.findings)),
            *(
                (result.statements.verified, result.statements.unverified)
                if result.statements
                else (None, None)
            ),
            " ".join(result.models),
            *(result.input_tokens, result.output_tokens, result.duration_ms),
        )


def _row(*cells: str | float | None) -> bytes:
    line = io.StringIO()
    # Quoted, or a spreadsheet that splits at semicolons would start a new cell inside the text.
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_text_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue().encode()


def _text_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    text = inert(clipped(text, _LONGEST_CELL))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
