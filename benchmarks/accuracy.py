"""Measure a tier against labelled answers, on the third of the sources that calibrate.py leaves out.

python benchmarks/accuracy.py FOLDER [--contract contract.yaml]
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

from labelled import Labelled, read_sets

from groundspan.pipeline.support import load_support
from groundspan_core.contract import load_contract
from groundspan_core.result import Result
from groundspan_scorers import score

Scored = list[tuple[Labelled, Result]]


def chance(result: Result) -> float:
    return result.scores["hallucination_probability"] or 0.0


def separation(scored: Scored) -> tuple[float, float] | None:
    """Balanced accuracy at 0.5, and the area under the ROC curve."""
    bad = [chance(result) for record, result in scored if record.hallucinated]
    good = [chance(result) for record, result in scored if not record.hallucinated]
    if not (bad and good):
        return None
    balanced = (fmean(p >= 0.5 for p in bad) + fmean(p < 0.5 for p in good)) / 2
    return balanced, fmean((p > q) + (p == q) / 2 for p in bad for q in good)


def span_f1(scored: Scored) -> float | None:
    """By character. A claim that is not supported counts by its marks, or whole where it has none."""
    shared = total = 0
    for record, result in scored:
        if record.spans is None:
            continue
        faulty = [claim for claim in result.claims if claim.status != "supported"]
        spans = [span for c in faulty for span in c.marks or [(c.at.start or 0, c.at.end or 0)]]
        ours, theirs = ({at for span in side for at in range(*span)} for side in (spans, record.spans))
        shared, total = shared + len(ours & theirs), total + len(ours) + len(theirs)
    return 2 * shared / total if total else None


def precision(scored: Scored, severity: str) -> str:
    """Of the answers with such a finding, how many are labelled hallucinated."""
    labels = [record.hallucinated for record, r in scored if any(f.severity == severity for f in r.findings)]
    return f"{sum(labels)} of {len(labels)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="JSON Lines files of labelled answers; see labelled.py")
    parser.add_argument("--contract", type=Path, help="one that names a calibration of your own")
    parser.add_argument("--part", choices=["held-out", "fitted", "all"], default="held-out")
    parser.add_argument("--support", choices=["rules", "model", "judge"], default="rules")
    options = parser.parse_args()
    tier = load_support(options.support)
    contract = load_contract(options.contract) if options.contract else None

    print("| set | answers | balanced accuracy | AUROC | span F1 | errors right | warnings right | ms |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    accuracies, everything = [], []
    for name, records in read_sets(options.folder).items():
        part = [r for r in records if options.part in ("all", "held-out" if r.is_held_out else "fitted")]
        began = time.process_time()
        scored = [(record, score(record.trajectory, contract, tier)) for record in part]
        spent = (time.process_time() - began) * 1000
        if (figures := separation(scored)) is None:
            print(f"| {name} | {len(part)} | needs both labels | | | | | |")
            continue
        spans = span_f1(scored)
        print(
            f"| {name} | {len(part)} | {figures[0]:.3f} | {figures[1]:.3f} "
            f"| {'' if spans is None else f'{spans:.2f}'} | {precision(scored, 'error')} "
            f"| {precision(scored, 'warning')} | {spent / len(part):.1f} |"
        )
        accuracies.append(figures[0])
        everything += scored
    if accuracies:
        print(
            f"| mean or total | {len(everything)} | {fmean(accuracies):.3f} | | "
            f"| {precision(everything, 'error')} | {precision(everything, 'warning')} | |"
        )


if __name__ == "__main__":
    main()
