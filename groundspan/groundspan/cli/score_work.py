"""The work of `groundspan score`: each run goes to the reports, and the batch to the gate."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from groundspan.cli.baseline_options import Accepting
from groundspan.cli.exits import FAILED, PASSED, TROUBLE, say
from groundspan.cli.input_batch import Reading
from groundspan.cli.result_outputs import Format, Forwarding, Reports
from groundspan.pipeline.trimming import nothing, outline
from groundspan_core.contract import Contract
from groundspan_core.probe import is_variant
from groundspan_exporters.ci.gate import Gate, Outcome
from groundspan_exporters.text import counted
from groundspan_exporters.totals import Totals
from groundspan_scorers.rules import Coverage

_STATUSES = {"pass": PASSED, "fail": FAILED, "trouble": TROUBLE}
_LEADS = {True: "held: ", False: "not held: ", None: ""}


@dataclass
class Scoring:
    reports: Reports
    gate: Gate
    accepting: Accepting | None
    forwarding: Forwarding | None

    def run(self, reading: Reading, contract: Contract | None, contract_path: Path | None) -> int:
        """Returns the exit status."""
        totals, coverage, variants = Totals(), Coverage(contract), 0
        streams = self.reports.printed in (Format.jsonl, Format.json, Format.csv)
        scored = reading.batch.score(contract, outline if contract or self.reports.show_runs else nothing)
        with reading.progress(prints_meanwhile=streams), closing(scored):
            for trajectory, result in scored:
                if is_variant(result.labels):
                    variants += 1
                    self.reports.add(trajectory, result, is_variant=True)
                    continue
                if self.forwarding:
                    self.forwarding.add(result)
                if self.accepting:
                    result = self.accepting.apply(result)
                totals.add(result)
                coverage.add(trajectory)
                self.reports.add(trajectory, result, is_variant=False)
        outcome = self.gate.decide(totals, all_read=reading.all_read)
        self.reports.finish(outcome)
        if self.forwarding:
            self.forwarding.finish()
        for warning in coverage.warnings():
            say(f"{contract_path}: {warning}")
        if variants:
            say(f"left out of the totals: {counted(variants, 'run')} that a probe made")
        reading.finish()
        if self.accepting:
            self.accepting.finish(all_read=reading.all_read and totals.runs > 0)
        if reading.batch.runs:  # Otherwise the reading has said it all.
            _say_conditions(outcome)
        return _STATUSES[outcome.verdict]


def _say_conditions(outcome: Outcome) -> None:
    for condition in outcome.conditions:
        say(_LEADS[condition.held] + condition.detail)
