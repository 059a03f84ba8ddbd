"""Judges one claim: the exact checks look for a fault, and the calibration weighs all that was found."""

import re
from collections.abc import Iterable, Iterator, Sequence

from groundspan_core.contract import Contract
from groundspan_core.result import ClaimStatus, Place
from groundspan_core.trajectory import Step
from groundspan_scorers.claims import comparisons, files, ranks, statuses, tallies, timetables, weekdays
from groundspan_scorers.claims import features as measure
from groundspan_scorers.claims.attributes import wrong_attributes
from groundspan_scorers.claims.binding import misplaced_values
from groundspan_scorers.claims.calibration import Weights, probability, shipped
from groundspan_scorers.claims.clauses import is_supposed
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.flags import flipped_flags
from groundspan_scorers.claims.negation import reversed_passages
from groundspan_scorers.claims.passages import Passage
from groundspan_scorers.claims.ruling import Fault, Features, Ruling, Setting
from groundspan_scorers.claims.signs import mismarked_figures
from groundspan_scorers.claims.split import Statement, without_citations
from groundspan_scorers.claims.words import NEGATORS, is_english, term_of, terms_in, words_in
from groundspan_scorers.values import Trace, ValueFold

UNSUPPORTED_FROM: dict[Setting, float] = {"records": 0.22, "prose": 0.22, "sentence": 0.5, "snippet": 0.5}
"""The doubt from which a claim is unsupported. It is lower where few of an answer's claims are at fault."""
PROVEN_DOUBT = 0.95
"""The least doubt in a claim with a proven fault, and in an answer that holds one."""
_ADVICE = re.compile(r"\b(?:you|i|me|please|can|consider|try|usually|typically)\b|!", re.I)
_OPPOSITE = re.compile(r" (?:non|un|dis|in(?:a|el|c|val)|out of)")
_CUED_CHECKS = (
    (weekdays.CUES, weekdays.wrong_weekdays),
    (comparisons.CUES, comparisons.backward_comparisons),
    (ranks.CUES, ranks.wrong_ranks),
    (tallies.CUES, tallies.wrong_tallies),
    (files.CUES, files.unseen_files),
)
_CUES = frozenset(cue for cues, _ in _CUED_CHECKS for cue in cues)


def judge_claim(text: str, passages: Iterable[Passage]) -> Ruling:
    """Whether these passages alone support a claim. Marks are offsets into `text`."""
    evidence = Evidence.of(passages)
    fold = ValueFold(Contract())
    fold.feed(0, Step(kind="document", text="\n".join(passage.text for passage in evidence.passages)))
    traces = fold.feed(1, Step(kind="said", text=text))
    setting: Setting = "records" if evidence.shape == "records" else "prose"
    statement = Statement(0, len(text), text)
    return judge(
        statement,
        traces,
        evidence,
        setting,
        shipped().claim[setting],
        placed=False,
        shared=measure.of_wording(text, evidence),
    )


def judge(
    statement: Statement,
    traces: Sequence[Trace],
    evidence: Evidence,
    setting: Setting,
    weights: Weights,
    *,
    known: Fault | None = None,
    placed: bool = True,
    shared: Features | None = None,
    is_short: bool = True,
) -> Ruling:
    """`traces` are the claim's values, whose sources are places in the run unless `placed` is false.

    `known` is a fault that the caller found, and `shared` are the features of the whole answer.
    A long answer may well sum up in new words; one that `is_short` can't.
    """
    text = without_citations(statement.text)
    words = words_in(text)
    terms = [*filter(None, map(term_of, words))]
    new = [term for term in terms if term not in evidence.terms]
    if new and traces:  # A value may be written differently from its source.
        spelled = " ".join([trace.mention.text for trace in traces if trace.match])
        traced = set(terms_in(spelled))
        new = [term for term in new if term not in traced]
    features = measure.novelty(text, terms, new, evidence)
    places = _sources(traces) if placed else []
    if setting != "records" or not places:
        closest = evidence.index.closest(terms)
        places = [*[evidence.passages[at].place for at in closest], *places]
        if setting != "records":
            features |= measure.cohesion(text, terms, closest, evidence)
        if setting == "prose" and new and shared:  # New words are worse in an answer that is full of them.
            features |= shared
    bare = Statement(statement.start, statement.end, text, statement.heading)
    faults = [*_unseen_values(traces, placed), *_faults(bare, words, traces if placed else (), evidence)]
    if is_short and setting == "records" and len(new) > 3 and _is_unrelated(text, terms, new, evidence):
        faults.append(Fault("unrelated", "unsupported", "the evidence has hardly a word of it"))
    if known:
        faults.append(known)
    for fault in faults:
        features[fault.feature] = 1.0
    doubt = probability(weights, features)
    if not faults:
        status: ClaimStatus = "unsupported" if doubt >= UNSUPPORTED_FROM[setting] else "supported"
        return Ruling(statement, status, doubt, tuple(places), (), features)
    gravest = max(
        faults, key=lambda fault: (fault.proven, fault.status == "contradicted", bool(fault.reason))
    )
    if gravest.proven:
        doubt = max(doubt, PROVEN_DOUBT)
    elif doubt < UNSUPPORTED_FROM[setting]:
        return Ruling(statement, "supported", doubt, tuple(places), (), features)
    marks = tuple(sorted({fault.mark for fault in faults if fault.mark}))
    return Ruling(
        statement, gravest.status, doubt, gravest.evidence or tuple(places), marks, features, gravest
    )


def _is_unrelated(text: str, terms: list[str], new: list[str], evidence: Evidence) -> bool:
    """Whether it reports as fact something of which the evidence has hardly a word."""
    unheard = len(set(new) - evidence.asked)
    is_new = unheard >= 4 and unheard >= 0.7 * len(terms)
    return is_new and not (is_supposed(text) or _ADVICE.search(text)) and is_english(text)


def _sources(traces: Sequence[Trace]) -> list[Place]:
    """An identifier only says what the claim is about, so the sources of its other values come first."""
    ranked = (
        sorted(traces[:10], key=lambda trace: trace.mention.kind == "identifier") if traces[1:] else traces
    )
    return [source.place() for trace in ranked if trace.match for source in trace.match.sources[:3]]


def _unseen_values(traces: Sequence[Trace], placed: bool) -> Iterator[Fault]:
    for trace in traces:
        if trace.invented.level != "none":
            mention, proven = trace.mention, trace.invented.level == "proven"
            yield Fault(
                "value_invented" if proven else "value_doubtful",
                "unsupported",
                f'"{mention.text}" is in nothing that the agent saw',
                (trace.nearest.place(),) if trace.nearest and placed else (),
                (mention.start, mention.end),
                proven,
            )


def _faults(
    statement: Statement, words: list[str], traces: Sequence[Trace], evidence: Evidence
) -> Iterator[Fault]:
    """Each check is behind a test that a plain claim on plain evidence fails at once."""
    negates = not NEGATORS.isdisjoint(words)
    if traces:
        yield from misplaced_values(statement, traces, evidence)
        yield from mismarked_figures(statement, traces)
    if cues := _CUES.intersection(words):
        for own_cues, check in _CUED_CHECKS:
            if not own_cues.isdisjoint(cues):
                yield from check(statement, traces, evidence)
    if negates or evidence.negates:
        yield from reversed_passages(statement, evidence)
    if evidence.shape != "records":
        return
    if negates or evidence.has_false_or_null or _OPPOSITE.search(statement.text):
        yield from flipped_flags(statement, evidence)
    if negates or not statuses.CUES.isdisjoint(words):
        yield from statuses.wrong_statuses(statement, evidence)
    yield from wrong_attributes(statement, words, evidence)
    if not timetables.TERMS.isdisjoint(evidence.terms):
        yield from timetables.wrong_days(statement, evidence)
