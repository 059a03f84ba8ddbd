"""Weighs the rules' doubt and an entailment model's outputs into one probability."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from math import log
from operator import mul

from msgspec import Struct, json

from groundspan_scorers.local_model.entailment import Inference
from groundspan_scorers.weighing.calibration import Weights, probability
from groundspan_scorers.weighing.ruling import Features, Setting

PROBE = "probe"
ANY_MODEL = "any"
_SUREST = 0.9995


class Combiner(Struct):
    """Logistic weights for one model, as benchmarks/calibrate_model.py fits them."""

    claim: dict[Setting, Weights]
    answer: dict[Setting, Weights]
    probe: dict[Setting, list[float]]
    """Reads the model's hidden state, which tells more than its labels do. Empty for `ANY_MODEL`."""

    @property
    def digest(self) -> str:
        return sha256(json.encode(self)).hexdigest()[:8]

    def doubt(self, setting: Setting, by_rules: float, inference: Inference) -> float:
        reading = sum(map(mul, self.probe[setting], inference.state))
        return probability(self.claim[setting], {**claim_features(by_rules, inference), PROBE: reading})

    def chance(self, setting: Setting, by_rules: float, doubts: Sequence[float]) -> float:
        return probability(self.answer[setting], answer_features(by_rules, doubts))


def combiner_for(model_digest: str) -> Combiner:
    """A model that we did not fit gets weights that read only its labels."""
    return _shipped().get(model_digest) or _shipped()[ANY_MODEL]


def claim_features(by_rules: float, inference: Inference) -> Features:
    return {
        "rules": _log_odds(by_rules),
        "entailed": _log_odds(inference.entailed),
        "contradicted": inference.contradicted,
    }


def answer_features(by_rules: float, doubts: Sequence[float]) -> Features:
    return {"rules": _log_odds(by_rules), "worst": _log_odds(max(doubts))}


@cache
def _shipped() -> dict[str, Combiner]:
    return json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=dict[str, Combiner])


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1 - _SUREST), _SUREST)
    return log(chance / (1 - chance))
