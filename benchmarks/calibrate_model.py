"""Fit the weights that combine each of two entailment models with the rules.

    python benchmarks/calibrate_model.py FOLDER --out scorers/groundspan_scorers/local_model/weights.json

Run it after calibrate.py, whose doubts it builds on. It needs scikit-learn and the `model` extra. The
models' outputs are cached, so only the first run is slow.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from calibrate import claim_examples
from labelled import Labelled, read_sets
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from groundspan.pipeline.support import model_tier
from groundspan_core.contract import Contract
from groundspan_scorers.case import Case
from groundspan_scorers.local_model.combiner import (
    ANY_MODEL,
    PROBE,
    Combiner,
    answer_features,
    claim_features,
)
from groundspan_scorers.local_model.entailment import Inference
from groundspan_scorers.local_model.open_claims import open_answers
from groundspan_scorers.local_model.tier import DEFAULT_MODEL, ModelTier
from groundspan_scorers.weighing.calibration import BIAS, Weights
from groundspan_scorers.weighing.ruling import Answer, Features, Setting

FITTED_MODELS = (DEFAULT_MODEL, "cross-encoder/nli-deberta-v3-large")
FOLDS = 5
SHARED = (1.0, 0.025)
"""Scales the named features, and the hidden state. The smaller its scale, the more a part is regularised."""
OWN = (0.3, 0.035)
"""Likewise for how far one setting may depart from the shared weights."""
BIAS_SCALE = 5.0
"""Each setting has its own rate of faults, so its bias is all but free."""


class Read(NamedTuple):
    """One labelled answer, with what the rules and the model made of it."""

    set_name: str
    record: Labelled
    ruled: Answer
    inferences: dict[int, Inference]
    share: float
    """Its weight in a fit: the more, the rarer its label is in its set."""

    @property
    def fold(self) -> int:
        return crc32(self.record.source.encode()) % FOLDS

    def doubts(self, combiner: Combiner) -> list[float]:
        doubts = [ruling.doubt for ruling in self.ruled.rulings]
        for at, inference in self.inferences.items():
            doubts[at] = combiner.doubt(self.ruled.setting, doubts[at], inference)
        return doubts


class Unseen(NamedTuple):
    answer: Read
    features: Features


def read(sets: dict[str, list[Labelled]], tier: ModelTier) -> Iterator[Read]:
    """Leaves out an answer with a proven fault, whose probability is settled."""
    for name, records in sets.items():
        print(f"{tier.model.name} reads {name}", file=sys.stderr)
        labelled = Counter(record.hallucinated for record in records)
        for record in records:
            share = len(records) / 2 / labelled[record.hallucinated]
            for answer in open_answers(Case(record.trajectory, Contract())):
                if not answer.ruled.proven and (readings := tier.read(answer)):
                    inferences = {at: reading.inference for at, reading in readings.items()}
                    yield Read(name, record, answer.ruled, inferences, share)


def fit_claims(answers: list[Read], probed: bool) -> Combiner:
    """One regression: the weights that all settings share, and each one's departure from them."""
    claims = [
        (
            a.ruled.setting,
            claim_features(a.ruled.rulings[at].doubt, a.inferences[at]),
            a.inferences[at],
            e.label,
        )
        for a in answers
        for at, e in enumerate(claim_examples(a.set_name, a.record, a.ruled))
        if at in a.inferences
    ]
    in_setting, features, inferences, labels = zip(*claims, strict=True)
    settings, names = sorted(set(in_setting)), [BIAS, *features[0]]
    plain = np.array([[BIAS_SCALE, *row.values()] for row in features])
    states = np.array([inference.state if probed else () for inference in inferences])
    centre, spread = states.mean(0), states.std(0) + 1e-6
    rows = np.hstack([plain, (states - centre) / spread]).astype(np.float32)
    shared_scale, own_scale = (np.repeat(scales, [len(names), len(centre)]) for scales in (SHARED, OWN))
    own = [rows * own_scale * (np.array(in_setting) == setting)[:, None] for setting in settings]
    design = np.hstack([rows * shared_scale, *own], dtype=np.float32)
    model = LogisticRegression(solver="newton-cg", tol=1e-4).fit(design, labels)
    common, *departures = model.coef_[0].reshape(len(settings) + 1, -1)
    combiner = Combiner({}, {}, {})
    for setting, departure in zip(settings, departures, strict=True):
        fitted, probe = np.split(common * shared_scale + departure * own_scale, [len(names)])
        probe = (probe / spread).round(4)
        fitted[0] = fitted[0] * BIAS_SCALE + model.intercept_[0] - probe @ centre
        combiner.claim[setting] = dict(zip(names, fitted.round(3).tolist(), strict=True)) | {PROBE: 1.0}
        combiner.probe[setting] = probe.tolist()
    return combiner


def fit_answers(examples: list[Unseen]) -> dict[Setting, Weights]:
    """A bias for each setting, and slopes that all share: one setting has too few sources for its own.

    Both labels of a set weigh the same, so that 0.5 is the cut whatever their mix.
    """
    settings, names = sorted({e.answer.ruled.setting for e in examples}), list(examples[0].features)
    rows = [
        [*e.features.values(), *(BIAS_SCALE * (e.answer.ruled.setting == setting) for setting in settings)]
        for e in examples
    ]
    labels, shares = zip(*((e.answer.record.hallucinated, e.answer.share) for e in examples), strict=True)
    model = LogisticRegression(fit_intercept=False).fit(rows, labels, sample_weight=shares)
    slopes, biases = np.split(model.coef_[0], [len(names)])
    shared = dict(zip(names, slopes.round(3).tolist(), strict=True))
    return {
        s: {BIAS: round(float(b) * BIAS_SCALE, 3), **shared} for s, b in zip(settings, biases, strict=True)
    }


def unseen(answers: list[Read], probed: bool) -> Iterator[Unseen]:
    """Each answer's features from a probe that never saw its source, as it will be in use."""
    for fold in range(FOLDS):
        others = fit_claims([answer for answer in answers if answer.fold != fold], probed)
        for answer in answers:
            if answer.fold == fold:
                yield Unseen(answer, answer_features(answer.ruled.probability, answer.doubts(others)))


def fit_combiner(answers: list[Read], probed: bool) -> Combiner:
    return replace(fit_claims(answers, probed), answer=fit_answers(list(unseen(answers, probed))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="JSON Lines files of labelled answers; see labelled.py")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    sets = {
        name: [record for record in records if not record.is_held_out]
        for name, records in read_sets(options.folder).items()
    }
    combiners, by_all = {}, []
    for name in FITTED_MODELS:
        tier = model_tier(name)
        answers = list(read(sets, tier))
        combiners[tier.model.digest] = fit_combiner(answers, probed=True)
        by_all += answers
    combiners[ANY_MODEL] = fit_combiner(by_all, probed=False)
    options.out.write_bytes(msgspec.json.encode(combiners) + b"\n")


if __name__ == "__main__":
    main()
