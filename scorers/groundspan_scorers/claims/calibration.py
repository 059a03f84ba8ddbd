"""The weights that turn features into probabilities: one logistic model a setting, for claims and answers."""

from functools import cache
from importlib.resources import files
from math import exp
from typing import Literal

from msgspec import Struct, json

from groundspan_scorers.claims.ruling import Features, Setting

Weights = dict[str, float]
BIAS = "bias"


class Calibration(Struct):
    """The format of weights.json, and of a user's own calibration."""

    calibration: Literal[1]
    claim: dict[Setting, Weights]
    answer: dict[Setting, Weights]


@cache
def shipped() -> Calibration:
    return json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=Calibration)


def probability(weights: Weights, features: Features) -> float:
    total = weights.get(BIAS, 0.0)
    for name, value in features.items():
        total += weights.get(name, 0.0) * value
    return 1 / (1 + exp(-max(-30.0, min(total, 30.0))))
