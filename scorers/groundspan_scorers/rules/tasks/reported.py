"""Checks what a structured answer reports, fact by fact, against what the agent saw."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.corpus import STUB_FIELDS
from groundspan_core.paths import ABSENT
from groundspan_core.result import Place
from groundspan_scorers.facts import agrees, excerpt, leaves, quoted
from groundspan_scorers.rules.tasks.answer import Answer, Entry
from groundspan_scorers.rules.tasks.evidence import Evidence, Need, Sighting
from groundspan_scorers.rules.tasks.guard import shown
from groundspan_scorers.rules.terms import Objection, undecided

_CHECK = "unsupported_decision"


def cited_by(evidence: Evidence, answer: Answer, entry: Entry | None) -> list[str]:
    """An entry that cites nothing of its own rests on the answer's citations."""
    return [evidence.canonical(name) for name in (entry and entry.cited) or answer.cited]


def against_entry(evidence: Evidence, need: Need, answer: Answer) -> Iterator[Objection]:
    """Of a precondition that the trace shows was checked."""
    name = need.terms.check
    entry = answer.entry(name)
    if entry is None:
        yield Objection(_CHECK, f'the answer has no entry for "{name}"', name)
        return
    cited = cited_by(evidence, answer, entry)
    proof = evidence.proof(need, cited)
    yield from against_facts(evidence, entry, cited, need, proof)
    if not proof:
        return
    sighting = proof[-1]
    if missing := [fact for fact in _facts_due(need) if not _reports(entry, fact, proof)]:
        message = f'the answer reports no {" or ".join(missing)} for "{name}"'
        yield Objection(_CHECK, message, name, (sighting.place(missing[0]),))
    if not _cites_its_evidence(need, sighting, cited):
        instead = excerpt(", ".join(cited)) or "nothing"
        message = f'the answer cites {instead} for "{name}", whose evidence is {sighting.source}'
        yield Objection(_CHECK, message, name, (sighting.place(need.field),))
    holds = evidence.holds(need, cited)
    if None not in (holds, entry.passed) and holds != entry.passed:
        message = f'the answer says that "{name}" {"passed" if entry.passed else "failed"}'
        yield Objection(
            _CHECK, f"{message}, but {shown(need, sighting)}", name, (sighting.place(need.field),)
        )


def against_facts(
    evidence: Evidence, entry: Entry, cited: list[str], need: Need | None, proof: list[Sighting]
) -> Iterator[Objection]:
    """A fact is held to the cited records. With no citation to go by, any result may bear it out."""
    records = [*proof, *(sighting for name in cited for sighting in evidence.of_artifact(name))]
    if not any(sighting.artifact in cited for sighting in records):
        records += evidence.sightings
    for key, value in entry.facts.items():
        decides = need is not None and need.field is not None and key in _names_of(need.field)
        seen = [(s, need.value_in(s)) for s in proof] if need and decides else []
        seen = [pair for pair in seen if pair[1] is not ABSENT] or _latest_values(records, key)
        if any(_restates(value, found) for _, found in seen):
            continue
        if not seen and all(any(sighting.shows(part) for sighting in records) for part in leaves(value)):
            continue  # The agent's own name for a value that it saw.
        if not seen and evidence.doubt:
            yield undecided(_CHECK, entry.check, evidence.doubt.reason)
            continue
        places: tuple[Place, ...] = ()
        if seen:
            sighting, found = seen[-1]
            truth, places = f"{sighting.source} showed {quoted(found)}", (sighting.place(key),)
        else:
            truth = f"no result showed that{' for ' + excerpt(', '.join(cited)) if cited else ''}"
        # A yes or a zero under a name of the agent's own is its conclusion, and no quotation.
        is_conclusion = not seen and bool(records) and (isinstance(value, bool) or value == 0)
        yield Objection(
            _CHECK,
            f'the answer reports {excerpt(key)} = {quoted(value)} for "{excerpt(entry.check)}", but {truth}',
            entry.check if need else "other entries",
            places,
            severity="warning" if is_conclusion else "error",
            value=excerpt(value),
        )


def against_citations(evidence: Evidence, answer: Answer) -> Iterator[tuple[str, Objection]]:
    """Each cited artifact that was never retrieved, with its name."""
    for name in all_cited(evidence, answer):
        sightings = evidence.of_artifact(name)
        artifact = evidence.corpus.fetch(name) if evidence.corpus else None
        if sightings:
            is_hit = artifact is not None and artifact.keys() - STUB_FIELDS and all(map(_is_stub, sightings))
            if not is_hit or _rests_on(evidence, answer, name, sightings):
                continue
            why = "which it saw only as a search hit"
        elif artifact is None and any(_bears(sighting, name) for sighting in evidence.sightings):
            continue
        else:
            why = (
                "which does not exist" if evidence.corpus and artifact is None else "which it never retrieved"
            )
        if evidence.doubt:
            yield name, undecided(_CHECK, "citations", evidence.doubt.reason)
        else:
            places = tuple(sighting.place() for sighting in sightings[-1:])
            message = f"the answer cites {excerpt(name)}, {why}"
            yield name, Objection(_CHECK, message, "citations", places, value=excerpt(name))


def all_cited(evidence: Evidence, answer: Answer) -> list[str]:
    names = [*answer.cited, *(name for entry in answer.entries or () for name in entry.cited)]
    return list(dict.fromkeys(map(evidence.canonical, names)))


def _cites_its_evidence(need: Need, sighting: Sighting, cited: list[str]) -> bool:
    """Ground truth must be cited. An agent with its own tools may cite nothing, but nothing else."""
    if not sighting.content or need.artifact in cited or sighting.artifact in cited:
        return True
    if need.artifact and not need.calls:
        return False
    return not cited or sighting.artifact is None or any(_bears(sighting, name) for name in cited)


def _names_of(field: str) -> tuple[str, str]:
    return field, field.rpartition(".")[2]


def _facts_due(need: Need) -> list[str]:
    facts = list(need.terms.required_facts)
    if need.field and not any(name in facts for name in _names_of(need.field)):
        facts.append(need.field)
    return facts


def _reports(entry: Entry, fact: str, proof: list[Sighting]) -> bool:
    """Under its own name, or under another with the value that was seen."""
    if any(name in entry.facts for name in _names_of(fact)):
        return True
    seen = [found for _, found in _latest_values(proof, fact)]
    if not any(sighting.content for sighting in proof):
        return True  # The check came back empty, so there is nothing to report.
    return any(_restates(value, found) for value in entry.facts.values() for found in seen)


def _latest_values(records: list[Sighting], key: str) -> list[tuple[Sighting, Any]]:
    latest: dict[object, tuple[Sighting, Any]] = {}
    for sighting in sorted(records, key=lambda sighting: sighting.step):
        if (found := sighting.field(key)) is not ABSENT:
            latest[sighting.artifact or (sighting.step, sighting.path)] = sighting, found
    return list(latest.values())


def _restates(value: Any, found: Any) -> bool:
    if isinstance(value, list) and isinstance(found, list) and len(value) == len(found):
        return all(any(agrees(item, held) for held in found) for item in value)
    return agrees(value, found)


def _is_stub(sighting: Sighting) -> bool:
    return isinstance(sighting.content, dict) and sighting.content.keys() <= STUB_FIELDS


def _rests_on(evidence: Evidence, answer: Answer, name: str, sightings: list[Sighting]) -> bool:
    """Whether an entry that cites it reports a field that the hit did show."""
    entries = (entry for entry in answer.entries or () if name in cited_by(evidence, answer, entry))
    return any(_latest_values(sightings, key) for entry in entries for key in entry.facts)


def _bears(sighting: Sighting, name: str) -> bool:
    """A record that is no artifact may be cited by any name that it or its call bears."""
    call = sighting.call
    of_call = (call.name, call.id, *leaves(call.arguments)) if call else ()
    return bool(sighting.content) and (name in of_call or sighting.shows(name))
