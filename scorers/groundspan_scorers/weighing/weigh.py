"""Weighs each claim of a reply: the rules' faults, and how much of its wording the evidence holds."""

from collections.abc import Sequence
from functools import lru_cache

from groundspan_core.result import ClaimStatus, Place
from groundspan_scorers.evidence import Evidence
from groundspan_scorers.statements import Fault, Scene
from groundspan_scorers.statements.subjects import does
from groundspan_scorers.text.names import kinds_of
from groundspan_scorers.text.reading import Reading, Sentence
from groundspan_scorers.values import Trace
from groundspan_scorers.weighing import features as measure
from groundspan_scorers.weighing.calibration import Weights, calibration_for, probability
from groundspan_scorers.weighing.ruling import Answer, Features, Ruling, Setting, Standing

UNSUPPORTED_FROM: dict[Setting, float] = {"records": 0.22, "prose": 0.22, "sentence": 0.5, "snippet": 0.5}
"""The doubt from which a claim is unsupported. It is lower where few of an answer's claims are at fault."""
PROVEN_DOUBT = 0.95
"""The least doubt in a claim with a proven fault, and in an answer that holds one."""
_FEW_CLAIMS = 3
_SHORT_ANSWER = 500
_SNIPPET = 700
"""Evidence of fewer characters leaves a faithful answer little to do but repeat it."""
_MATERIAL = 150
"""Characters of a prompt that state something, and so give an agent without tools a source to answer from."""


def weigh_answer(scene: Scene, faults: list[Fault]) -> Answer:
    evidence, text = scene.evidence, scene.reading.text
    claims = [sentence for sentence in scene.reading.claims if not _is_own_judgement(scene, sentence)]
    has_tools = bool(scene.case.trajectory.tools or scene.case.trajectory.tool_calls)
    setting, calibration = (
        _setting(evidence, text, len(claims), has_tools),
        calibration_for(scene.case.contract),
    )
    wording = {} if setting == "records" else measure.of_wording(text, evidence)
    rulings = [
        _judge(
            scene,
            sentence,
            [f for f in faults if f.sentence is sentence],
            setting,
            calibration.claim[setting],
            wording,
            len(claims),
        )
        for sentence in claims
    ]
    features = measure.of_answer(rulings) | wording
    chance: float | None = probability(calibration.answer[setting], features)
    accused = [trace.accusation for trace in scene.traces if trace.accusation]
    proven = any(ruling.proven for ruling in rulings) or any(accusation.proven for accusation in accused)
    if proven:
        chance = max(chance or 0.0, PROVEN_DOUBT)
    elif not (has_tools or _has_material(evidence)) or not (rulings or setting == "snippet"):
        chance = None
    return Answer(scene.step, setting, rulings, features, chance, proven)


def _judge(
    scene: Scene,
    sentence: Sentence,
    faults: list[Fault],
    setting: Setting,
    weights: Weights,
    shared: Features,
    claims: int,
) -> Ruling:
    evidence, traces = scene.evidence, scene.traces_in(sentence)
    text, terms, seen = sentence.uncited, sentence.ordered_terms, evidence.wording.terms
    new = [term for term in terms if term not in seen]
    if new and traces:  # A value may be written differently from its source.
        traced = scene.terms(" ".join([trace.mention.text for trace in traces if trace.match]))
        new = [term for term in new if term not in traced]
    features = measure.novelty(text, terms, new, evidence)
    places, deeds = _sources(traces), _deeds(scene, sentence)
    is_held = False
    if setting != "records" or not (places or deeds):
        index = evidence.passages
        closest = [
            at for at in index.closest(terms) if setting != "records" or index.passages[at].kind != "user"
        ]
        places = [*[index.passages[at].place for at in closest], *places]
        is_held = bool(closest) and len(sentence.terms - index.terms_of(closest[0])) * 4 <= len(
            sentence.terms
        )
        if setting != "records":
            features |= measure.cohesion(sentence, text, terms, closest, evidence)
        if setting == "prose" and new:  # New words are worse in an answer that is full of them.
            features |= shared
    faults = [*_unseen_values(sentence, traces), *faults]
    if any(trace.match is None and trace.accusation is None and _is_telling(trace) for trace in traces):
        features["value_doubtful"] = 1.0
    if claims <= _FEW_CLAIMS and setting == "records" and _is_unrelated(sentence, terms, new, evidence):
        faults.append(
            Fault(
                "unsupported_claim",
                "unrelated",
                sentence,
                "the evidence has hardly a word of it",
                proven=False,
                feature="unrelated",
            )
        )
    features |= {fault.feature: 1.0 for fault in faults if fault.feature}
    doubt = probability(weights, features)
    gravest = max(faults, key=lambda fault: (fault.proven, fault.check != "unsupported_claim"), default=None)
    if gravest and gravest.proven:
        doubt = max(doubt, PROVEN_DOUBT)
    elif gravest is None or doubt < UNSUPPORTED_FROM[setting]:
        status: ClaimStatus = "unsupported" if doubt >= UNSUPPORTED_FROM[setting] else "supported"
        standing = _standing(sentence, traces, bool(deeds) or is_held, status == "supported" and not faults)
        return Ruling(sentence, status, doubt, (*deeds, *places), (), features, standing)
    marks = tuple(sorted({fault.mark for fault in faults if fault.mark}))
    status = (
        "unsupported"
        if gravest.check in ("unsupported_claim", "invented_value", "phantom_action")
        else "contradicted"
    )
    proof = gravest.evidence or (() if gravest.check == "phantom_action" else tuple(places))
    return Ruling(
        sentence, status, doubt, proof, marks, features, "faulty" if gravest.proven else "unverified", gravest
    )


def _standing(
    sentence: Sentence, traces: Sequence[Trace], is_backed: bool, is_clear: bool
) -> Standing | None:
    """Verified when all its values are traced, a call did what it reports, or a passage says as much."""
    if not sentence.reading.is_understood:
        return "unverified"
    if not any(clause.is_factual for clause in sentence.clauses):
        return None
    telling = [trace for trace in traces if trace.is_traced or _is_telling(trace)]
    is_checked = all(trace.is_traced for trace in telling) and (
        is_backed or any(trace.mention.kind not in ("identifier", "path") for trace in telling)
    )
    return "verified" if is_checked and is_clear else "unverified"


def _is_telling(trace: Trace) -> bool:
    """False for a small count, or a name in code."""
    mention = trace.mention
    return (
        mention.within == "prose"
        and mention.kind != "identifier"
        and not (mention.kind == "number" and mention.value <= 12 and not mention.value % 1)
    )


def _deeds(scene: Scene, sentence: Sentence) -> list[Place]:
    """The results of the calls that did what it reports. Nothing unless each report has one."""
    places = []
    for report in sentence.reports:
        acts = (
            act
            for act in reversed(scene.acts)
            if act.has_worked
            and (report.action in act.actions or does(report.action, act.actions - {"opaque"}))
        )
        if (act := next(acts, None)) is None:
            return []
        places.append(Place(act.result_step))
    return list(dict.fromkeys(places))


def _is_unrelated(sentence: Sentence, terms: list[str], new: list[str], evidence: Evidence) -> bool:
    """Whether it reports as fact something of which the evidence has hardly a word."""
    unheard = len(set(new) - evidence.wording.asked)
    is_fact = (
        all(clause.mood == "asserted" for clause in sentence.clauses)
        and not sentence.has("speaker", "addressee")
        and "!" not in sentence.text
    )
    return unheard >= 4 and unheard >= 0.7 * len(terms) and is_fact and sentence.reading.language.code == "en"


def _sources(traces: Sequence[Trace]) -> list[Place]:
    """An identifier only says what the claim is about, so the sources of its other values come first."""
    ranked = sorted(traces[:10], key=lambda trace: trace.mention.kind == "identifier")
    return [
        source.place()
        for trace in ranked
        if trace.match and trace.is_traced
        for source in trace.match.sources[:3]
    ]


def _unseen_values(sentence: Sentence, traces: Sequence[Trace]) -> list[Fault]:
    return [
        Fault(
            "invented_value",
            accusation.kind,
            sentence,
            accusation.reason,
            tuple(field.place() for field in accusation.evidence),
            accusation.proven,
            (trace.mention.start, trace.mention.end),
            "value_invented" if accusation.proven else "value_doubtful",
        )
        for trace in traces
        if (accusation := trace.accusation)
    ]


def _is_own_judgement(scene: Scene, sentence: Sentence) -> bool:
    """A JSON field such as `"confidence": 0.8` or `"passed": true` reports nothing seen."""
    if len(sentence.cells) != 1 or not sentence.text.startswith('"'):
        return False
    name = sentence.cells[0][0]
    if sentence.text.endswith(("true", "false")):
        return not any(
            source.is_found and name.split()[0] in source.lowered for source in scene.evidence.sources[-50:]
        )
    return "judgement" in kinds_of(name) and not scene.evidence.looked_up


def _setting(evidence: Evidence, answer: str, claims: int, has_tools: bool) -> Setting:
    wording = evidence.wording
    if wording.shape == "records" or (has_tools and not wording.has_read):
        return "records"
    if len(answer) < _SHORT_ANSWER and not has_tools:
        if wording.size < _SNIPPET:
            return "snippet"
        if claims == 1:
            return "sentence"
    return "prose"


def _has_material(evidence: Evidence) -> bool:
    """A long prompt is none if it only gives a role, a task and a format."""
    wording = evidence.wording
    if wording.shape != "prose" or wording.has_read or len(evidence.sources) > 20:
        return wording.shape != "none"
    sizes = (
        _stated_in(source.text) if source.kind in ("instruction", "user") else len(source.text)
        for source in evidence.sources
    )
    return sum(sizes) >= _MATERIAL


@lru_cache(maxsize=32)
def _stated_in(prompt: str) -> int:
    stated = 0
    for sentence in Reading(prompt[:20_000]).sentences:
        directs = (
            sentence.has("directing")
            or sentence.is_lead_in
            or any(clause.mood in ("asked", "planned") for clause in sentence.clauses)
        )
        if not directs or any(len(value.text) > 1 for value in sentence.values):
            stated += sentence.end - sentence.start
        if stated >= _MATERIAL:
            break
    return stated
