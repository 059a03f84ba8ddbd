"""Fit the weights behind `hallucination_probability` to labelled answers.

    python benchmarks/calibrate.py FOLDER --out weights.json

Name the file in a contract, as `calibration: weights.json`. It needs scikit-learn.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from labelled import Labelled, read_sets
from sklearn.linear_model import LogisticRegression

from groundspan_core.contract import Contract
from groundspan_scorers.assessment import by_rules
from groundspan_scorers.case import Case
from groundspan_scorers.weighing.calibration import BIAS, Weights
from groundspan_scorers.weighing.ruling import FAULTS, Answer, Features

FEWEST_OF_A_CLASS = 20
FEWEST_OF_A_FAULT = 5
UNMEASURED = dict.fromkeys(FAULTS, 2.5) | dict.fromkeys(("attribute_wrong", "outranked", "miscounted"), 3.2)
"""The weights of faults that the labels hold too rarely to measure. The higher one alone gives a warning."""
MAY_REASSURE = {"terms", "evidence_size"}
"""Every other feature is a sign of trouble, and is left out where the fit would reward it."""


class Example(NamedTuple):
    features: Features
    label: bool
    set_name: str


def fit(examples: list[Example], balanced: bool) -> Weights | None:
    """`balanced` gives each class of each set the same weight, so that 0.5 is the cut whatever their mix."""
    labels = [example.label for example in examples]
    if min(labels.count(True), labels.count(False)) < FEWEST_OF_A_CLASS:
        return None
    seen = Counter(name for example in examples for name, value in example.features.items() if value)
    names = sorted(name for name, count in seen.items() if count >= FEWEST_OF_A_FAULT)
    sizes = Counter((example.set_name, example.label) for example in examples)
    in_set = Counter(example.set_name for example in examples)
    shares = [in_set[e.set_name] / 2 / sizes[e.set_name, e.label] if balanced else 1.0 for e in examples]
    while names:
        rows = [[example.features.get(name, 0.0) for name in names] for example in examples]
        model = LogisticRegression(C=3, max_iter=2000).fit(rows, labels, sample_weight=shares)
        weights = dict(zip(names, model.coef_[0].tolist(), strict=True))
        perverse = [name for name in names if weights[name] < 0 and name not in MAY_REASSURE]
        if not perverse:
            return {name: round(w, 3) for name, w in {BIAS: float(model.intercept_[0]), **weights}.items()}
        names.remove(min(perverse, key=weights.__getitem__))
    return None


def judged(sets: dict[str, list[Labelled]], contract: Contract) -> Iterator[tuple[str, Labelled, Answer]]:
    for name, records in sets.items():
        for record in records:
            for answer in by_rules(Case(record.trajectory, contract)):
                yield name, record, answer


def claim_examples(name: str, record: Labelled, answer: Answer) -> Iterator[Example]:
    """Without spans, an answer's label says which claim is at fault only when there is just one."""
    for ruling in answer.rulings:
        start, end = ruling.statement.start, ruling.statement.end
        if record.spans is not None:
            yield Example(ruling.features, any(a < end and start < b for a, b in record.spans), name)
        elif len(answer.rulings) == 1:
            yield Example(ruling.features, record.hallucinated, name)


def calibrate(sets: dict[str, list[Labelled]]) -> dict[str, object]:
    """Claims are fitted first, because an answer's features are made of its claims' doubts."""
    claims, answers = defaultdict(list), defaultdict(list)
    for name, record, answer in judged(sets, Contract()):
        claims[answer.setting] += claim_examples(name, record, answer)
    by_claim = {}
    for setting, examples in sorted(claims.items()):
        if weights := fit(examples, balanced=False):
            seen = Counter(name for example in examples for name in example.features)
            rare = {name: weight for name, weight in UNMEASURED.items() if seen[name] < FEWEST_OF_A_FAULT}
            by_claim[setting] = weights | rare
    halfway = Contract.model_validate({"calibration": {"calibration": 1, "claim": by_claim, "answer": {}}})
    for name, record, answer in judged(sets, halfway):
        answers[answer.setting].append(Example(answer.features, record.hallucinated, name))
    by_answer = {}
    for setting, examples in sorted(answers.items()):
        if weights := fit(examples, balanced=True):
            by_answer[setting] = weights
        outcome = "fitted" if weights else f"not fitted: it takes {FEWEST_OF_A_CLASS} of each label"
        print(f"{setting}: {len(examples)} answers, {outcome}", file=sys.stderr)
    if not by_answer:
        sys.exit("Too few labelled answers to fit anything.")
    return {"calibration": 1, "claim": by_claim, "answer": by_answer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="JSON Lines files of labelled answers; see labelled.py")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--all", action="store_true", help="also fit on the third that accuracy.py measures")
    options = parser.parse_args()
    sets = {
        name: [record for record in records if options.all or not record.is_held_out]
        for name, records in read_sets(options.folder).items()
    }
    options.out.write_text(json.dumps(calibrate(sets), indent=1) + "\n")


if __name__ == "__main__":
    main()
