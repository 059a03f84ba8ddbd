"""The judge tier: a language model rules on the claims that no exact check has decided."""

import threading
import time
from collections.abc import Callable, Sequence

from msgspec import convert, to_builtins
from msgspec.structs import replace

from groundspan_core.model_client import ModelClient, ModelError
from groundspan_core.result import Claim
from groundspan_scorers.case import Assessment, Case
from groundspan_scorers.tiers.cache import Cache
from groundspan_scorers.tiers.hearing import PROMPT_DIGEST, Decision, Hearing
from groundspan_scorers.tiers.open_claims import OpenAnswer, open_answers

DEFAULT_MAX_CALLS = 1000

_CLAIMS_A_CALL = 12
_EVIDENCE_CHARACTERS = 24_000
_ATTEMPTS = 2
_MOST_FAILURES_IN_A_ROW = 5
_REST_SECONDS = 300  # A server outlives an outage, so a judge that was given up is tried again.
# A verdict comes with no probability, so these only stand for it. They are not calibrated.
_DOUBTS = {"supported": 0.05, "unsupported": 0.85, "contradicted": 0.95}


class JudgeTier:
    """A run whose claims the judge could not be asked about keeps the rules' findings, and can't pass."""

    def __init__(
        self,
        client: ModelClient,
        cache: Cache,
        max_calls: int = DEFAULT_MAX_CALLS,
        on_progress: Callable[[int], object] | None = None,
    ) -> None:
        self._client, self._cache, self._max_calls, self._on_progress = client, cache, max_calls, on_progress
        self._calls = self._failures_in_a_row = 0
        self._last_failure, self._rests_until = "", 0.0
        self._lock = threading.Lock()

    @property
    def key(self) -> str:
        client = self._client
        return f"judge:{client.provider}:{client.model}:{PROMPT_DIGEST}"

    def review(self, case: Case, by_rules: Assessment) -> Assessment:
        claims = list(by_rules.claims)
        chances = []
        for answer in open_answers(case):
            for start in range(0, len(answer.open), _CLAIMS_A_CALL):
                self._hear(case, answer, answer.open[start : start + _CLAIMS_A_CALL], claims)
            own = claims[answer.claims]
            judged = any(claim.tier == "judge" for claim in own)
            chances.append(answer.bounded(max(claim.doubt for claim in own)) if judged else answer.chance)
        return Assessment(claims, max(chances, default=None))

    def _hear(self, case: Case, answer: OpenAnswer, asked: Sequence[int], claims: list[Claim]) -> None:
        texts = [answer.rulings[at].statement.text for at in asked]
        hearing = Hearing(texts, answer.index.for_all(texts, _EVIDENCE_CHARACTERS), answer.request)
        try:
            decisions = self._decide(hearing)
        except ModelError as error:
            case.undecided.append(f"The judge was not heard: {error}")
            return
        for at, decision in zip(asked, decisions, strict=True):
            position = answer.claims.start + at
            if decision is None:
                case.undecided.append("The judge gave no usable verdict on a claim. Try a stronger model.")
            else:
                claims[position] = _decided(claims[position], decision, hearing)
        if self._on_progress:
            self._on_progress(len(asked))

    def _decide(self, hearing: Hearing) -> list[Decision | None]:
        question = (self.key, self._client.address, hearing.document)
        if (known := self._cache.get(question)) is not None:
            return convert(known, list[Decision | None])
        for _ in range(_ATTEMPTS):
            self._ask(hearing)
            if None not in hearing.decisions:
                self._cache.put(question, to_builtins(hearing.decisions))
                break
        return hearing.decisions

    def _ask(self, hearing: Hearing) -> None:
        with self._lock:
            if time.monotonic() < self._rests_until:
                raise ModelError(self._last_failure)
            if self._calls >= self._max_calls:
                raise ModelError(f"its cap of {self._max_calls} calls was reached. Raise --judge-max-calls.")
            self._calls += 1
        try:
            reply = self._client.complete(hearing.request())
        except ModelError as error:
            with self._lock:
                self._failures_in_a_row += 1
                # Else a large batch would wait out every retry for every run.
                if error.lasting or self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
                    self._last_failure, self._rests_until = str(error), time.monotonic() + _REST_SECONDS
            raise
        self._failures_in_a_row = 0
        hearing.take(reply)


def _decided(claim: Claim, decision: Decision, hearing: Hearing) -> Claim:
    return replace(
        claim,
        status=decision.verdict,
        doubt=_DOUBTS[decision.verdict],
        evidence=hearing.places(decision) or claim.evidence,
        marks=claim.marks if decision.verdict == claim.status else (),
        tier="judge",
    )
