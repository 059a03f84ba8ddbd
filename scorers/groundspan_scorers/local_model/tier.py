"""The model tier: a local entailment model reads each open claim beside the passages that bear on it."""

import struct
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from groundspan_core.result import Claim, ClaimStatus, Place
from groundspan_scorers.case import Assessment, Case
from groundspan_scorers.evidence.passages import Passage
from groundspan_scorers.local_model.combiner import combiner_for
from groundspan_scorers.local_model.entailment import EntailmentModel, Inference, Pair
from groundspan_scorers.local_model.open_claims import OpenAnswer, open_answers
from groundspan_scorers.model_cache import Cache
from groundspan_scorers.text.citations import without_marks
from groundspan_scorers.text.language import terms_in
from groundspan_scorers.weighing.ruling import Ruling, Setting

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"

_MOST_CLAIMS = 20
"""Of one answer. Those that the rules doubt least keep the rules' verdict."""
_ALWAYS_READ = 3
_READ_FROM: dict[Setting, float] = {"records": 0.04, "prose": 0.02, "sentence": 0.02, "snippet": 0.02}
"""In an answer of more claims than that, those of less doubt all but repeat the evidence, and go unread."""
_PREMISE_CHARACTERS = 700
_PREMISE_CHARACTERS_FOR_RECORDS = 450
_FEW_CLAIMS = 2
_PREMISE_CHARACTERS_FOR_FEW = 1300
_UNSUPPORTED_FROM: dict[Setting, float] = {"records": 0.3, "prose": 0.3, "sentence": 0.5, "snippet": 0.5}
"""Lower where few of an answer's claims are at fault. These cuts gave about the best span F1."""
_CONTRADICTED_FROM = 0.9
_CLASH_FROM = 0.97
_CLASH_MOST_TERMS = 5
_CLASH_DOUBT = 0.75
_SHOWN_PASSAGES = 3
_CACHE_FORMAT = 2


class Reading(NamedTuple):
    """What the model made of one claim, and from which passages."""

    inference: Inference
    evidence: tuple[Place, ...]
    clashes: bool
    """True when the claim and its best passage plainly deny each other."""


class ModelTier:
    def __init__(
        self, model: EntailmentModel, cache: Cache, on_progress: Callable[[int], object] | None = None
    ) -> None:
        self.model, self._cache, self._on_progress = model, cache, on_progress
        self._combiner = combiner_for(model.digest)

    @property
    def key(self) -> str:
        return f"model:{self.model.digest}:{self._combiner.digest}"

    def review(self, case: Case, by_rules: Assessment) -> Assessment:
        claims = list(by_rules.claims)
        chances = []
        for answer in open_answers(case):
            readings, setting = self.read(answer), answer.ruled.setting
            doubts = [ruling.doubt for ruling in answer.rulings]
            for at, reading in readings.items():
                doubts[at] = self._combiner.doubt(setting, doubts[at], reading.inference)
                if reading.clashes:
                    doubts[at] = max(doubts[at], _CLASH_DOUBT)
                    chances.append(_CLASH_DOUBT)
                position = answer.claims.start + at
                claims[position] = _revised(
                    claims[position], answer.rulings[at], reading, doubts[at], setting
                )
            revised = self._combiner.chance(setting, answer.chance, doubts) if readings else answer.chance
            chances.append(answer.bounded(revised))
        return Assessment(claims, max(chances, default=None))

    def read(self, answer: OpenAnswer) -> dict[int, Reading]:
        """By position in the answer's rulings."""
        room = _room(answer)
        pairs: dict[int, Pair] = {}
        best: dict[int, list[Passage]] = {}
        for at in _worth_reading(answer):
            claim, passages = without_marks(answer.rulings[at].statement.wording), answer.index.passages
            if chosen := answer.index.select(claim, room):
                premise = " ".join(passages[position].text for position in sorted(chosen))
                pairs[at] = (premise, " ".join(claim.split()))
                best[at] = [passages[position] for position in chosen[:_SHOWN_PASSAGES]]
        inferences = self._infer(list(dict.fromkeys(pairs.values())))
        if self._on_progress:
            self._on_progress(len(pairs))
        readings = {}
        for at, pair in pairs.items():
            clashes = inferences[pair].contradicted >= _CLASH_FROM and self._clash(pair[1], best[at][0])
            readings[at] = Reading(inferences[pair], tuple(passage.place for passage in best[at]), clashes)
        return readings

    def _clash(self, claim: str, passage: Passage) -> bool:
        """Models cry contradiction at many true claims, but a real one also holds in reverse."""
        terms, known = set(terms_in(claim)), set(terms_in(passage.text))
        is_plain = len(terms) <= _CLASH_MOST_TERMS and terms & known and terms - known
        if not is_plain or passage.kind not in ("result", "document"):
            return False
        both_ways = self._infer([(passage.text, claim), (claim, passage.text)])
        return all(inference.contradicted >= _CLASH_FROM for inference in both_ways.values())

    def _infer(self, pairs: Sequence[Pair]) -> dict[Pair, Inference]:
        """A new output is packed as the cache packs it, so that a rerun gives the same figures."""
        questions = {pair: (_CACHE_FORMAT, self.model.digest, pair) for pair in pairs}
        packed = {pair: self._cache.get(question) for pair, question in questions.items()}
        new = [pair for pair in pairs if packed[pair] is None]
        for pair, inference in zip(new, self.model.infer(new), strict=True):
            packed[pair] = _packed(inference)
            self._cache.put(questions[pair], packed[pair])
        return {pair: _unpacked(*entry) for pair, entry in packed.items()}


def _worth_reading(answer: OpenAnswer) -> list[int]:
    least = _READ_FROM[answer.ruled.setting] if len(answer.open) > _ALWAYS_READ else 0.0
    doubted = [at for at in answer.open if answer.rulings[at].doubt >= least]
    return sorted(sorted(doubted, key=lambda at: -answer.rulings[at].doubt)[:_MOST_CLAIMS])


def _room(answer: OpenAnswer) -> int:
    """How many characters of evidence each claim is read beside."""
    if len(answer.rulings) <= _FEW_CLAIMS:
        return _PREMISE_CHARACTERS_FOR_FEW
    return _PREMISE_CHARACTERS_FOR_RECORDS if answer.ruled.setting == "records" else _PREMISE_CHARACTERS


def _revised(claim: Claim, ruling: Ruling, reading: Reading, doubt: float, setting: Setting) -> Claim:
    status: ClaimStatus
    if doubt < _UNSUPPORTED_FROM[setting]:
        status = "supported"
    elif ruling.fault is not None:  # Its reason and its proof say more than a probability can.
        return replace(claim, doubt=round(doubt, 3))
    else:
        status = "contradicted" if reading.inference.contradicted >= _CONTRADICTED_FROM else "unsupported"
    unchanged = status == claim.status
    return replace(
        claim,
        status=status,
        doubt=round(doubt, 3),
        evidence=(unchanged and claim.evidence) or reading.evidence,
        marks=claim.marks if unchanged else (),
        tier="model",
    )


def _packed(inference: Inference) -> list[Any]:
    state = struct.pack(f"<{len(inference.state)}e", *inference.state)
    return [inference.entailed, inference.contradicted, b64encode(state).decode()]


def _unpacked(entailed: float, contradicted: float, state: str) -> Inference:
    halves = b64decode(state)
    return Inference(entailed, contradicted, struct.unpack(f"<{len(halves) // 2}e", halves))
