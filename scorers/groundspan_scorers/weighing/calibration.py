"""The weights that turn features into probabilities: one logistic model a setting, for claims and answers."""

from functools import cache
from importlib.resources import files
from math import exp
from typing import Literal

from msgspec import Struct, json

from groundspan_core.contract import Contract
from groundspan_scorers.weighing.ruling import Features, Setting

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


def calibration_for(contract: Contract) -> Calibration:
    """The user's own weights for the settings that they cover, and the shipped ones for the rest."""
    own, default = contract.calibration, shipped()
    if own is None:
        return default
    return Calibration(
        1,
        {setting: own.claim.get(setting, weights) for setting, weights in default.claim.items()},
        {setting: own.answer.get(setting, weights) for setting, weights in default.answer.items()},
    )


def probability(weights: Weights, features: Features) -> float:
    total = weights.get(BIAS, 0.0)
    for name, value in features.items():
        total += weights.get(name, 0.0) * value
    return 1 / (1 + exp(-max(-30.0, min(total, 30.0))))
