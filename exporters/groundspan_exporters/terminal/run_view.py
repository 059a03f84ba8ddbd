"""One run, step by step, with each finding, claim and value at its place."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TextIO, TypeVar

from rich.table import Table
from rich.text import Text

from groundspan_core.result import Claim, Finding, Place, Result, TracedValue
from groundspan_core.text import clipped
from groundspan_core.trajectory import Step, Trajectory
from groundspan_exporters.calls import arguments_text, outcome_text
from groundspan_exporters.proof import proof, spot, step_label
from groundspan_exporters.terminal.printer import MARKS, STYLES, Printer
from groundspan_exporters.text import counted
from groundspan_exporters.titles import mark_words, problem_title, statement_words

_T = TypeVar("_T", Finding, Claim, TracedValue)

_INDENT = 5
_LONGEST_INPUT = 300
_LONGEST_ANSWER = 2_000
_LONGEST_QUOTE = 160
_MOST_VALUES = 8
_CLAIM_LOOKS = {"supported": "pass", "unsupported": "unscored", "contradicted": "fail"}


class RunView(Printer):
    def __init__(self, file: TextIO, trajectory: Trajectory, result: Result, *, full: bool = False) -> None:
        """Without `full`, long texts are shortened, and history is shown only as proof."""
        super().__init__(file)
        self._run = trajectory
        self._result = result
        self._full = full
        self._shortened = False
        self._after_finding = False

    def print(self) -> None:
        run, result = self._run, self._result
        findings, claims, values = _by_step(result.findings), _by_step(result.claims), _by_step(result.values)
        self._print_heading()
        if not self._full and (earlier := sum(step.earlier for step in run.steps)):
            self._shortened = True
            self._print(self._text(f"{counted(earlier, 'step')} of earlier turns", "dim"), gap=True)
        for number, step in enumerate(run.steps):
            self._print_events(number)
            if self._full or not step.earlier:
                self._print_step(number, step)
                self._print_claims(claims[number])
                self._print_values(values[number])
                self._print_unverified([at for at in result.unverified if at.step == number])
                self._print_findings(findings.pop(number, []), indent=_INDENT)
        self._print_events(len(run.steps))
        self._print_events(None)
        if run.error:
            self._print(self._text(f"The run raised {self._short(run.error)}", "red"), gap=True)
        self._print_findings([finding for rest in findings.values() for finding in rest], indent=0)
        self._print_ending()

    def _print_heading(self) -> None:
        result = self._result
        names = filter(None, (result.labels.get("case"), result.name, result.version))
        parts = [self._verdict(), self._text(result.run_id, "bold"), *map(self._text, names)]
        self._print(Text("  ").join(parts))
        if result.decisive_step is not None:
            why = (result.decisive_reason or "").removeprefix(f"At step {result.decisive_step} ")
            reason = f": {self._short(why)}" if why else ""
            self._print(self._text(f"It went wrong at step {result.decisive_step}{reason}", "red"))

    def _print_events(self, before: int | None) -> None:
        """The handoffs and gaps that came before a step. None stands for an unknown place."""
        routes: list[list[str]] = []
        for handoff in self._run.handoffs:
            if handoff.step == before:
                if not routes or routes[-1][-1] != handoff.source:
                    routes.append([handoff.source or "start"])
                routes[-1].append(handoff.target)
        for route in routes:
            self._print(self._text(f"handoff {' → '.join(route)}", "magenta"), gap=True, indent=_INDENT)
        for gap in self._run.gaps:
            if gap.step == before:
                self._print(self._text(f"? gap: {gap.message}", "yellow"), gap=True, indent=_INDENT)

    def _print_step(self, number: int, step: Step) -> None:
        label = " ".join(filter(None, [step_label(self._run, step), step.source and f"({step.source})"]))
        heading = [self._text(f"{number:>3}", "dim"), self._text(label, "bold cyan")]
        if number == self._result.decisive_step:
            heading.append(self._text("decisive step", "bold red"))
        if step.cut:
            heading.append(self._text("recorded only in part", "yellow"))
        self._print(Text("  ").join(heading), gap=step.kind != "result" or self._after_finding)
        if step.kind == "call":
            content = self._short(arguments_text(self._run.call_of(step)))
        elif step.kind == "result":
            content = self._short(outcome_text(self._run.call_of(step)))
        else:
            content = self._short(step.text or "", _LONGEST_ANSWER if step.kind == "said" else _LONGEST_INPUT)
        if lines := [self._text(line.rstrip().expandtabs(4)) for line in content.split("\n") if line.strip()]:
            self._print(Text("\n").join(lines), indent=_INDENT)

    def _print_claims(self, claims: list[Claim]) -> None:
        rows = Table.grid(padding=(0, 2))
        rows.add_column(overflow="fold")
        rows.add_column(overflow="fold")
        for claim in claims:
            look = _CLAIM_LOOKS[claim.status]
            text = (self._run.steps[claim.at.step].text or "")[claim.at.start : claim.at.end]
            words = " ".join((claim.at.quote or "" if claim.at.path else text).split())
            status = self._text(f"{MARKS[look]} {claim.status}", STYLES[look])
            rows.add_row(status, self._text(self._short(words, _LONGEST_QUOTE)))
            lead = "nearest:" if claim.status == "unsupported" else "←"
            for place in claim.evidence if self._full else claim.evidence[:1]:
                rows.add_row("", self._text(f"{lead} {self._source(place)}", "dim"))
        if claims:
            self._print(rows, indent=_INDENT, gap=True)

    def _print_values(self, values: list[TracedValue]) -> None:
        distinct = list({value.value: value for value in values}.values())
        distinct.sort(key=lambda value: value.how != "unseen")
        shown = distinct if self._full else distinct[:_MOST_VALUES]
        for value in shown:
            if value.how == "unseen":
                origin = self._text("← in nothing that the agent saw", "yellow")
            elif value.how == "unverified":
                origin = self._text("← not verified", "dim")
            else:
                sources = "; ".join(self._source(place, value.value) for place in value.sources[:3])
                how = "" if value.how == "copied" else f"{value.how}: " if sources else value.how
                origin = self._text(f"← {how}{sources}", "dim")
            line = Text(" ").join([self._text(f"· {clipped(value.value, _LONGEST_QUOTE)}"), origin])
            self._print(line, indent=_INDENT)
        if more := len(distinct) - len(shown):
            self._shortened = True
            self._print(self._text(f"· and {counted(more, 'more value')}", "dim"), indent=_INDENT)

    def _print_unverified(self, places: list[Place]) -> None:
        for at in places if self._full else places[:_MOST_VALUES]:
            words = " ".join((at.quote or spot(self._run, at).quote).split())
            self._print(
                self._text(f"? not checked: {self._short(words, _LONGEST_QUOTE)}", "dim"), indent=_INDENT
            )
        self._shortened |= not self._full and len(places) > _MOST_VALUES

    def _print_findings(self, findings: list[Finding], *, indent: int) -> None:
        self._after_finding = bool(findings)
        for finding in findings:
            heading = [
                self._text(
                    f"{MARKS[finding.severity]} {finding.problem}", f"bold {STYLES[finding.severity]}"
                ),
                self._text(problem_title(finding), "bold"),
                self._text(f"{finding.severity} · finding {finding.id}", "dim"),
            ]
            self._print(Text("  ").join(heading), indent=indent, gap=True)
            self._print(self._text(self._short(finding.message, _LONGEST_ANSWER)), indent=indent + 2)
            self._print_spots(proof(self._run, finding), indent=indent + 4)
            if marked := mark_words(finding):
                self._print(self._text(marked, "blue"), indent=indent + 2)

    def _print_ending(self) -> None:
        result = self._result
        for reason in result.undecided:
            self._print(self._text(f"? not judged: {reason}", "yellow"), gap=True)
        self._print_scores("scores", {name: n for name, n in result.scores.items() if n is not None})
        counts = {
            "error": len(result.errors),
            "warning": sum(finding.severity == "warning" for finding in result.findings),
            "silenced finding": result.ignored,
        }
        parts = [self._text(counted(count, noun)) for noun, count in counts.items() if count]
        if checked := statement_words(result.statements):
            parts.append(self._text(checked))
        if self._shortened:
            parts.append(self._text("--full shows what was shortened", "dim"))
        self._print(self._text(" · ", "dim").join([self._verdict(), *parts]), gap=True)

    def _verdict(self) -> Text:
        verdict = self._result.verdict
        return self._text(f"{MARKS[verdict]} {verdict}", f"bold {STYLES[verdict]}")

    def _source(self, place: Place, known: str | None = None) -> str:
        """A quotation that only repeats what is `known` is left out."""
        at = spot(self._run, place)
        quote = at.quote if place.quote != known else (place.path or "").removeprefix("$").removeprefix(".")
        origin = f"step {at.step} ({at.label})"
        return f"{origin} {clipped(' '.join(quote.split()), _LONGEST_QUOTE)}".rstrip()

    def _short(self, text: str, limit: int = _LONGEST_INPUT) -> str:
        if self._full or len(text) <= limit:
            return text
        self._shortened = True
        return clipped(text, limit)


def _by_step(items: Iterable[_T]) -> defaultdict[int, list[_T]]:
    placed: defaultdict[int, list[_T]] = defaultdict(list)
    for item in items:
        placed[item.at.step if item.at else -1].append(item)
    return placed
