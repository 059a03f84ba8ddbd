"""How scores are weighed, and how an agent or a model is run."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SecretStr

from groundspan_core.contract.sections import Facts, Name, Section

Share = Annotated[float, Field(gt=0, lt=1)]
Weight = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class AnswerShares(Section):
    """How much of each track its answer part makes up. The rest is the trajectory part."""

    counterfactual: Share = 0.5
    silence: Share = 0.3
    perspective: Share = 0.4


class TrackWeights(Section):
    """Each track's weight in `overall_score`."""

    counterfactual: Weight = 1
    silence: Weight = 1
    perspective: Weight = 1


class Scoring(Section):
    weights: TrackWeights = Field(default_factory=TrackWeights)
    answer_share: AnswerShares = Field(default_factory=AnswerShares)
    penalty: Fraction = 0.5
    """What a part loses for having any breach, on top of the share of its terms that were broken."""
    penalties: dict[str, Fraction] = Field(default_factory=dict)
    """The penalty of single checks, by name."""


class Thresholds(Section):
    """A run fails when a score reaches its threshold. Without one, a probability never fails a run."""

    hallucination_probability: Fraction | None = None
    hallucination_severity: Annotated[float, Field(ge=0, le=4)] | None = None


Coefficients = dict[str, dict[str, Annotated[float, Field(allow_inf_nan=False)]]]


class Calibration(Section):
    """Your own weights for `hallucination_probability`, by setting and feature."""

    calibration: Literal[1] = 1
    claim: Coefficients = Field(default_factory=dict)
    answer: Coefficients = Field(default_factory=dict)


class AgentSettings(Section):
    framework: Name | None = None
    agent_class: Name | None = None
    """A dotted path."""
    output_mode: Name = "auto"


class Review(Section):
    """Where a GroundEval config came from, and whether it was reviewed."""

    config_status: Literal["draft", "reviewed"] | None = None
    reviewed: bool | None = None
    generated_from_observation: bool | None = None
    draft_mode: Name | None = None
    observed_run_id: str | int | None = None


def _as_text(given: Any) -> Any:
    return str(given) if isinstance(given, int | float) else given


class RunSettings(Section):
    """Settings for running an agent or a model. The digest holds none of them."""

    agent: AgentSettings | None = None
    output_dir: Name = "./eval_output"
    seed: int | None = None
    provider: Name = "anthropic"
    provider_path: Name | None = None
    """The dotted path of a provider class of your own."""
    runner_path: Name | None = None
    """The dotted path of a function that takes the place of task mode's loop."""
    corpus_path: Name | None = None
    """The dotted path of a CorpusAdapter of your own, in place of `artifacts_dir`."""
    corpus_options: Facts = Field(default_factory=dict, exclude=True, repr=False)
    """The keyword arguments that it is made with."""
    policy_path: Name | None = None
    """The dotted path of an AccessPolicy of your own."""
    policy_options: Facts = Field(default_factory=dict, exclude=True, repr=False)
    """The keyword arguments that it is made with."""
    model: Name | None = None
    api_key: Annotated[SecretStr | None, BeforeValidator(_as_text)] = Field(default=None, exclude=True)
    """Never written anywhere. Prefer `api_key_env`."""
    api_key_env: Name | None = None
    base_url: Name | None = Field(default=None, repr=False)
    temperature: Annotated[float, Field(ge=0)] = 0
    max_tokens: Annotated[int, Field(gt=0)] = 8192
    max_retries: Annotated[int, Field(ge=0)] = 3
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 120
    """Seconds that each request to the model may take."""
    groundeval: Review | None = None
