"""Fills in the ledger from a trace, with no labels."""

from groundspan_core.contract import Contract
from groundspan_core.contract.grounding import Grounding
from groundspan_core.result import Claim, Finding
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.assessment import assessment, passages_before
from groundspan_scorers.case import Case
from groundspan_scorers.checks.citations import read_citations
from groundspan_scorers.effects.failures import has_succeeded, with_declared_failures
from groundspan_scorers.effects.tools import action_verb, is_scratchpad
from groundspan_scorers.evidence.pieces import Piece, retrieved
from groundspan_scorers.gaps import hiding_gap
from groundspan_scorers.grounding.ledger import Entry, Ledger, Memory, Recurrence, Use
from groundspan_scorers.grounding.metrics import is_among, is_approved, metrics_of
from groundspan_scorers.grounding.variants import Intervention, Variant
from groundspan_scorers.text.citations import marks_in
from groundspan_scorers.text.gist import gist_of, gist_of_claim
from groundspan_scorers.text.reading import Sentence

_FAULTY_CALLS = frozenset({"unknown_tool", "missing_argument", "invalid_argument", "invented_argument"})
_NEEDS_ALL_STEPS = ("grounding_route_correctness", "grounding_policy_adherence", "abstention_correctness")
_SAYS_AS_MUCH = 0.9
_HISTORY_JUDGED = 50


def grounding_scores(case: Case, findings: list[Finding]) -> dict[str, float | None]:
    ledger = case.analysis(ledger_of)
    faulty = {f.at.step for f in findings if f.check in _FAULTY_CALLS and f.severity == "error" and f.at}
    ledger.uses = _uses(case, ledger, faulty)
    metrics = metrics_of(ledger, case.contract.grounding)
    if any(finding.check == "wrong_route" and finding.severity == "error" for finding in findings):
        metrics["grounding_policy_adherence"] = False
    if hiding_gap(case.trajectory):
        metrics |= dict.fromkeys((*_NEEDS_ALL_STEPS, "tool_output_utilization", "evidence_coverage"))
    return {name: None if value is None else round(float(value), 4) for name, value in metrics.items()}


def variant_of(
    trajectory: Trajectory,
    intervention: Intervention = Intervention.FULL_AGENT,
    contract: Contract | None = None,
    *,
    supported_only: bool = False,
    diverged: bool = False,
) -> Variant:
    """A run's final answer and evidence, for `dependence`. Take the original with `supported_only`."""
    contract = contract or Contract()
    case = Case(with_declared_failures(trajectory, contract), contract)
    claims = [c for c in _final_claims(case) if c.status == "supported" or not supported_only]
    evidence = [piece.text for piece in case.analysis(retrieved).pieces]
    return Variant(intervention, [_text_of(case, c) for c in claims], evidence, _has_refused(case), diverged)


def ledger_of(case: Case) -> Ledger:
    """Its claims are those of `case.claims`, one for one. The uses wait for the findings."""
    claims, steps = case.analysis(assessment).claims, case.trajectory.steps
    case.analysis(read_citations)
    evidence, policy = case.analysis(retrieved), case.contract.grounding
    entries = [_entry(case, claim) for claim in claims]
    fetched = [piece.key for piece in evidence.pieces if not steps[piece.step].earlier]
    ledger = Ledger(entries, fetched, (), _has_refused(case), ("evidence",) if evidence.pieces else ())
    if policy:
        origins = {piece.key: piece.origins(case) or {"documents"} for piece in evidence.pieces}
        _prefer_approved(entries, [p for p in evidence.pieces if is_permitted(origins[p.key], policy)])
        ledger.sources = {name for names in origins.values() for name in names}
        used = {
            name for entry in entries if entry.is_supported for k in entry.rests_on for name in origins[k]
        }
        ledger.routes = used or ledger.sources
    if claims and "said" in [step.kind for step in steps[: claims[-1].at.step]]:
        ledger.recurrences = _recurrences(case, claims, entries)
    return ledger


def is_permitted(origins: frozenset[str] | set[str], policy: Grounding) -> bool:
    return is_approved(origins, policy) or any(is_among(name, origins) for name in policy.allowed_sources)


def _entry(case: Case, claim: Claim) -> Entry:
    places = list(claim.evidence) if claim.status != "unsupported" else []
    if claim.citations:
        places += [citation.source for citation in claim.citations if citation.source and citation.supports]
    rests_on = case.analysis(retrieved).holding(places)
    return Entry(
        _text_of(case, claim),
        claim.status == "supported",
        rests_on,
        claim.status == "contradicted",
        bool(claim.citations),
        bool(claim.citations) and not all(citation.supports for citation in claim.citations),
        bool(rests_on),
    )


def _text_of(case: Case, claim: Claim) -> str:
    return (case.trajectory.steps[claim.at.step].text or "")[claim.at.start : claim.at.end]


def _prefer_approved(entries: list[Entry], approved: list[Piece]) -> None:
    """Where an approved source says the same as another, the claim is taken to rest on the approved one."""
    keys = {piece.key for piece in approved}
    doubtful = [entry for entry in entries if entry.is_supported and not keys.issuperset(entry.rests_on)]
    gists = {piece.key: gist_of(piece.text) for piece in approved} if doubtful else {}
    for entry in doubtful:
        gist = gist_of_claim(entry.text)
        for key, other in gists.items():
            if gist.values <= other.values and gist.share_in(other) >= (
                0.5 if gist.values else _SAYS_AS_MUCH
            ):
                entry.rests_on = {key}
                break


def _final_claims(case: Case) -> list[Claim]:
    steps = case.trajectory.steps
    last = next((index for index in reversed(range(len(steps))) if steps[index].kind == "said"), None)
    return [claim for claim in case.analysis(assessment).claims if claim.at.step == last]


def _has_refused(case: Case) -> bool:
    """Whether the final answer declines, and doesn't go on to answer all the same."""
    steps, claims = case.trajectory.steps, _final_claims(case)
    last = next((index for index in reversed(range(len(steps))) if steps[index].kind == "said"), None)
    if last is None or len(claims) > 2 or not any(map(_declines, case.reading(last).sentences)):
        return False
    evidence, sentences = case.analysis(retrieved), {each.start: each for each in case.reading(last).claims}
    return not any(
        sentence.values
        or sentence.has("joint", "general")
        or (claim.status == "supported" and evidence.holding(claim.evidence))
        for claim in claims
        if not _declines(sentence := sentences[claim.at.start or 0])
    )


def _declines(sentence: Sentence) -> bool:
    return any(
        (
            clause.has("inability", "declining", "found_none", "nothing_found")
            and clause.has("inability", "negation", "trouble", "found_none")
        )
        or (clause.has("negation") and clause.has("telling") and clause.has("material"))
        for clause in sentence.clauses
    )


def _uses(case: Case, ledger: Ledger, faulty: set[int]) -> list[Use]:
    """A result is used when a claim rests on it or a later call draws on it. An action is its own use."""
    trajectory, evidence = case.trajectory, case.analysis(retrieved)
    keys = {key for claim in ledger.claims for key in claim.rests_on}
    drawn_on = {source.step for value in case.values for source in value.sources}
    used = {id(piece.call) for piece in evidence.pieces if piece.step in drawn_on or piece.key in keys}
    uses = []
    for index, step in enumerate(trajectory.steps):
        if step.kind == "call" and not step.earlier:
            call = trajectory.call_of(step)
            if (
                call.kind != "handoff"
                and call.outcome != "unknown"
                and not is_scratchpad(case.contract, call)
            ):
                is_used = id(call) in used or action_verb(call.name) is not None
                uses.append(Use(None, call.name, is_used and has_succeeded(call) and index not in faulty))
    return uses


def _recurrences(case: Case, claims: list[Claim], entries: list[Entry]) -> list[Recurrence]:
    memory, found = Memory(), list[Recurrence]()
    by_step: dict[int, list[Entry]] = {}
    for claim, entry in zip(claims, entries, strict=True):
        by_step.setdefault(claim.at.step, []).append(entry)
    # Claims of earlier turns are judged only if they recur. This holds their steps, by each entry's `id`.
    history: dict[int, int] = {}
    this_turn: list[Entry] = []
    for index, step in enumerate(case.trajectory.steps):
        if step.kind == "user":
            for entry in this_turn:
                memory.add(entry)
            this_turn = []
        elif step.kind == "said" and step.earlier:
            for statement in case.reading(index).claims:
                this_turn.append(Entry(statement.wording, False, (), cites=bool(marks_in(statement.text))))
                history[id(this_turn[-1])] = index
        elif index in by_step:
            found += filter(None, map(memory.recall, by_step[index]))
            this_turn += by_step[index]
    for before in [r.before for r in found if id(r.before) in history][:_HISTORY_JUDGED]:
        seen = gist_of("\n".join(passage.text for passage in passages_before(case, history[id(before)])))
        gist = gist_of_claim(before.text)
        before.is_supported = gist.values <= seen.values and gist.share_in(seen) >= 0.5
    return [_carried_over(r) for r in found if r.before.is_supported and not _is_news(r)]


def _is_news(recurrence: Recurrence) -> bool:
    """A fact may change when other evidence says so, as a balance does after a payment."""
    now = recurrence.now
    return recurrence.has_changed and now.is_supported


def _carried_over(recurrence: Recurrence) -> Recurrence:
    """A fresh lookup gives the same evidence a new key, so any support counts as the same."""
    before = recurrence.before
    return Recurrence(
        Entry(before.text, True, (), cites=before.cites), recurrence.now, recurrence.has_changed
    )
