"""`bad_citation`: the agent cited what it never retrieved, or what doesn't support the claim."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator

from groundspan_core.result import Citation, Claim, Finding, Place, Severity
from groundspan_scorers.assessment import assessment
from groundspan_scorers.case import Case
from groundspan_scorers.effects import history
from groundspan_scorers.evidence.blind_spots import hidden_reading
from groundspan_scorers.evidence.citable import Citable, Citables
from groundspan_scorers.facts import excerpt
from groundspan_scorers.gaps import hiding_gap
from groundspan_scorers.replies import review
from groundspan_scorers.text.citations import Mark
from groundspan_scorers.text.gist import Gist, gist_of_claim, merged
from groundspan_scorers.text.language import english, language_of
from groundspan_scorers.text.values.scan import find_values

_MOST = 0.7
_ENOUGH_WORDS = 5
"""A shorter claim can lose all but one of its words to a paraphrase."""
_SOURCES_COMPARED = 200


def bad_citations(case: Case) -> Iterator[Finding]:
    yield from case.analysis(read_citations)


def read_citations(case: Case) -> list[Finding]:
    """Fills each claim's `citations`, and returns what is wrong with them."""
    findings: list[Finding] = []
    by_agent: dict[str | None, Citables] = {}
    for index, step in enumerate(case.trajectory.steps):
        if (
            step.kind != "said"
            or step.earlier
            or not step.text
            or (not case.analysis(_claims_by_step).get(index) and step.text != case.trajectory.final_answer)
        ):
            continue
        if marks := case.reading(index).citations:
            if step.agent not in by_agent:
                by_agent[step.agent] = Citables(case, case.analysis(review).evidence_of(step.agent))
            by_agent[step.agent].read_up_to(index)
            findings += _Answer(case, index, step.text, by_agent[step.agent]).judge(marks)
    return findings


def _claims_by_step(case: Case) -> dict[int, list[Claim]]:
    by_step = defaultdict(list)
    for claim in case.analysis(assessment).claims:
        by_step[claim.at.step].append(claim)
    return by_step


class _Answer:
    def __init__(self, case: Case, step: int, text: str, citables: Citables) -> None:
        self._case, self._step, self._text, self._citables = case, step, text, citables
        self._claims = case.analysis(_claims_by_step).get(step, [])
        self._starts = [claim.at.start or 0 for claim in self._claims]

    def judge(self, marks: list[Mark]) -> Iterator[Finding]:
        used = {mark.target for mark in marks if not mark.opens_line}
        entries = {
            mark.target: self._entry(mark) for mark in marks if mark.opens_line and mark.target in used
        }
        by_claim: defaultdict[int, list[tuple[Mark, list[Citable]]]] = defaultdict(list)
        reported = set()
        for mark in marks:
            may_be_an_aside = not mark.is_explicit or (mark.kind == "id" and mark.target.isalnum())
            if mark.opens_line or (may_be_an_aside and not self._is_like_a_source(mark)):
                continue
            meant = entries.get(mark.target) or mark
            sources = self._citables.named_by(meant)
            if meant.kind == "name" and meant is not mark:
                sources = sources or self._citables.named_by(mark)
            is_unseen = not sources and not self._citables.has_seen(meant)
            if is_unseen and meant.target not in reported:
                reported.add(meant.target)
                yield from self._never_retrieved(mark, meant)
            # A name that the agent saw somewhere, such as a speaker's, may be no source of its own.
            if (sources or is_unseen) and (position := self._claim_of(mark)) is not None:
                by_claim[position].append((mark, sources))
        for position, cited in by_claim.items():
            yield from self._judge_support(self._claims[position], cited)
            self._extend_back(position)

    def _is_like_a_source(self, mark: Mark) -> bool:
        is_labelled = mark.is_explicit and ":" in self._written(mark)
        return (
            is_labelled or mark.target.lower().startswith("doc") or self._citables.has_ids_like(mark.target)
        )

    def _entry(self, mark: Mark) -> Mark | None:
        """What a line of the answer's own reference list says that a mark stands for."""
        line = self._text[mark.end :].partition("\n")[0].strip(" :-–*")
        values = {value.kind: value.text for value in reversed(find_values(line))}
        if "link" in values:
            return mark._replace(kind="link", target=values["link"])
        if "identifier" in values and self._citables.has_ids_like(values["identifier"]):
            return mark._replace(kind="id", target=values["identifier"])
        return mark._replace(kind="name", target=line.strip('."')) if line else None

    def _claim_of(self, mark: Mark) -> int | None:
        """The claim that holds the mark, or that it follows."""
        position = bisect(self._starts, mark.start) - 1
        if position < 0:
            return None
        between = self._text[self._claims[position].at.end : mark.start]
        return None if any(map(str.isalpha, between.rpartition("]")[2])) else position

    def _never_retrieved(self, mark: Mark, meant: Mark) -> Iterator[Finding]:
        trajectory, citables = self._case.trajectory, self._citables
        if meant.kind == "name" and not citables.consulted:
            return  # With nothing to read, it speaks from general knowledge and says whose.
        if meant.kind == "id" and not citables.consulted and not trajectory.tools:
            return
        is_proven = citables.consulted or bool(citables.sources) or bool(trajectory.tools)
        if meant.kind == "link":
            is_proven &= "/" in meant.target.partition("://")[2].rstrip("/")
        problem = (
            f"The answer cites {excerpt(meant.target if meant.kind != 'number' else self._written(mark))}"
        )
        if why := hiding_gap(trajectory) or self._blind_spot():
            if is_proven:
                self._case.undecided.append(f"{problem}. Whether it was retrieved is unknown. {why}")
            return
        severity: Severity = "error" if is_proven else "warning"
        yield self._finding(
            mark, "never_retrieved", meant.target, severity, f"{problem}, which the agent never retrieved"
        )

    def _blind_spot(self) -> str | None:
        """Why the trace may not hold all that the agent had read."""
        if any(step.cut for step in self._case.trajectory.steps[: self._step]):
            return "The trace holds only part of what the agent saw."
        reading = self._case.analysis(hidden_reading)
        return reading.reason if reading and reading.step <= self._step else None

    def _judge_support(self, claim: Claim, cited: list[tuple[Mark, list[Citable]]]) -> Iterator[Finding]:
        said = self._text[claim.at.start : claim.at.end]
        gist = gist_of_claim(said)
        named = [(mark, max(found, key=lambda s: gist.share_in(s.gist))) for mark, found in cited if found]
        together = merged(source.gist for _, found in cited for source in found[-_SOURCES_COMPARED:])
        fault = self._misattribution(said, gist, together, named[0][1]) if named else None
        best = dict(named)
        claim.citations = tuple(
            Citation(
                self._place(mark),
                best[mark].place if mark in best else None,
                mark in best and not fault and claim.status == "supported" and gist.bears_on(best[mark].gist),
            )
            for mark, _ in cited
        )
        if fault:
            (mark, source), (severity, proof, better) = named[0], fault
            if mark.kind == "name" or self._blind_spot():
                severity = "warning"
            message = f'The answer cites {self._written(mark)} for "{excerpt(said)}", but {proof}'
            finding = self._finding(mark, "wrong_source", mark.target, severity, message)
            finding.evidence = (source.place, better.place) if better else (source.place,)
            yield finding

    def _misattribution(
        self, said: str, gist: Gist, cited: Gist, source: Citable
    ) -> tuple[Severity, str, Citable | None] | None:
        size, share = len(gist.terms) + len(gist.values), gist.share_in(cited)
        if size < 2 or share == 1:
            return None
        lowered = source.text.lower()
        shares_nothing = share == 0 and not any(len(term) > 4 and term in lowered for term in gist.terms)
        others = self._citables.sources[-_SOURCES_COMPARED:]
        better = max(others, key=lambda other: gist.share_in(other.gist), default=None)
        if better and gist.share_in(better.gist) >= max(_MOST, share + 0.1):
            where = f'another source does: "{better.place.quote}"'
            figures = (gist.values & better.gist.values) - gist.names
            if not gist.bears_on(cited) or (figures and figures.isdisjoint(cited.values)):
                # A source with no figure at all may give this one in words.
                is_proven = share < 0.5 or bool(cited.values - cited.names)
                is_proven &= bool(figures) or shares_nothing or size >= _ENOUGH_WORDS
                return "error" if is_proven else "warning", f"that source doesn't say so, and {where}", better
            if share <= 0.5:
                return "warning", f"that source says little of it, and {where}", better
        if (
            shares_nothing
            and size >= 3
            and not source.text.startswith(
                "{"
            )  # A link to a record, such as one that the agent made, cites nothing.
            and not self._is_a_receipt(source)
            and self._case.reading(self._step).language is english()
            and language_of(source.text) is english()
        ):
            return "error", f'that source has not one of its words: "{source.place.quote}"', None
        return None

    def _is_a_receipt(self, source: Citable) -> bool:
        """Whether a call that changed something gave it, as one that opens a pull request gives its link."""
        acts = self._case.analysis(history).between(0, self._step)
        return any(
            act.result_step == source.place.step and not act.only_looks and act.means == "shell"
            for act in acts
        )

    def _extend_back(self, position: int) -> None:
        """A mark at the end of a paragraph also stands for the uncited claims before it that it supports."""
        last = self._claims[position]
        for claim in reversed(self._claims[:position]):
            if claim.citations or "\n" in self._text[claim.at.end : last.at.start]:
                return
            steps = {(place.step, (place.path or "").partition("]")[0]) for place in claim.evidence}
            claim.citations = tuple(
                Citation(c.at, c.source, True)
                for c in last.citations
                if c.source and claim.status == "supported"
                if (c.source.step, (c.source.path or "").partition("]")[0]) in steps
            )

    def _written(self, mark: Mark) -> str:
        return excerpt(self._text[mark.start : mark.end])

    def _place(self, mark: Mark) -> Place:
        return Place(self._step, start=mark.start, end=mark.end, quote=self._written(mark))

    def _finding(self, mark: Mark, kind: str, value: str, severity: Severity, message: str) -> Finding:
        span_id = self._case.trajectory.steps[self._step].span_id
        return Finding(
            check="bad_citation",
            kind=kind,
            unfound=kind == "never_retrieved",
            severity=severity,
            message=message,
            span_id=span_id,
            value=value,
            at=self._place(mark),
        )
