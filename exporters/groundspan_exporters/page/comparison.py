"""The page for two runs or two batches."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from groundspan_core.comparison import Comparison, RunSummary
from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.comparison import problem_changes
from groundspan_exporters.page.document import document, embedded
from groundspan_exporters.page.entries import MOST_BYTES, MOST_RUNS, full_entry
from groundspan_exporters.text import counted

_Run = tuple[Trajectory | None, Result]


def comparison_page(
    comparison: Comparison,
    old: Iterable[_Run],
    new: Iterable[_Run],
    *,
    names: tuple[str, str],
    most_runs: int = MOST_RUNS,
) -> bytes:
    """Holds as many pairs as fit, regressions first, and then the runs that have no partner."""
    shelf = _Shelf({"old": old, "new": new}, most_runs)
    pairs = []
    for pair in comparison.pairs:
        if shelf.has_room:
            sides = {"old": shelf.take("old", pair.old), "new": shelf.take("new", pair.new)}
            pairs.append({**asdict(pair), **sides, "state": pair.state})
            shelf.size += len(embedded(pair))
    regressed = sum(bool(pair.regressions) for pair in comparison.pairs)
    data = {
        "mode": "comparison",
        "names": names,
        "regressed": comparison.regressed,
        "scores": comparison.scores,
        "problems": problem_changes(comparison.pairs),
        "pairs": pairs,
        "only_old": [shelf.take("old", run) for run in comparison.only_old if shelf.has_room],
        "only_new": [shelf.take("new", run) for run in comparison.only_new if shelf.has_room],
        "totals": {
            "pairs": len(comparison.pairs),
            "regressed": regressed,
            "improved": sum(pair.state == "improved" for pair in comparison.pairs),
            "changed": sum(pair.state == "changed" for pair in comparison.pairs),
            "unpaired": len(comparison.only_old) + len(comparison.only_new),
        },
        "keys": list(shelf.runs),
    }
    synopsis = f"{regressed:,} of {counted(len(comparison.pairs), 'pair')} regressed."
    return document(data, shelf.runs.values(), synopsis)


class _Shelf:
    """The runs that the file holds, by `old/ID` and `new/ID`."""

    def __init__(self, sides: dict[str, Iterable[_Run]], most_runs: int) -> None:
        self.runs: dict[str, bytes] = {}
        self.size = 0
        self._most_runs = most_runs
        self._known: defaultdict[str, list[_Run]] = defaultdict(list)
        for side, runs in sides.items():
            for run in runs:
                self._known[f"{side}/{run[1].run_id}"].append(run)

    @property
    def has_room(self) -> bool:
        return len(self.runs) < self._most_runs and self.size < MOST_BYTES

    def take(self, side: str, summary: RunSummary) -> dict[str, Any]:
        """The summary, with the key under which its run is now held."""
        name = f"{side}/{summary.run_id}"
        namesakes = self._known[name]
        index = max(range(len(namesakes)), key=lambda at: _likeness(summary, *namesakes[at]))
        key = f"{name}~{index}" if index else name
        if key not in self.runs:
            self.runs[key] = full_entry(*namesakes[index])
            self.size += len(self.runs[key])
        return {**asdict(summary), "key": key}


def _likeness(summary: RunSummary, trajectory: Trajectory | None, result: Result) -> tuple[bool, bool]:
    """Chat logs may give several runs one id."""
    prompt = " ".join((trajectory.prompt or "").split()) if trajectory else None
    return summary.case in (result.labels.get("case"), prompt), summary.verdict == result.verdict
