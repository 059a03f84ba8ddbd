"""A message, read once."""

from collections.abc import Iterator
from functools import lru_cache
from weakref import ref

from groundspan_core.result import Place
from groundspan_core.text import clipped
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.blocks import Block, BlockKind, blocks_of
from groundspan_scorers.text.citations import Mark, marks_in, without_marks
from groundspan_scorers.text.clauses import Clause, Mood, clauses_of
from groundspan_scorers.text.language import Language, language_of, others
from groundspan_scorers.text.names import spoken
from groundspan_scorers.text.reports import Report, reports_in
from groundspan_scorers.text.sentences import LONGEST, Span, cells, json_fields, sentences, structure_in
from groundspan_scorers.text.values.mention import Mention
from groundspan_scorers.text.values.stated import stated_values
from groundspan_scorers.text.words import words_in

_SHORT_LEAD_IN = 60
"""With no more prose than this beside it, a block of JSON is the answer and not an example."""
_LONGEST_KEPT = 3000
_blocks_again = lru_cache(maxsize=128)(blocks_of)
"""An answer is read for its run's language, and then for itself."""


class Sentence:
    """A sentence, a list's item, a table's row or a JSON field."""

    def __init__(
        self, reading: "Reading", kind: BlockKind, span: Span, lead: "Sentence | None" = None
    ) -> None:
        self.message, self.language, self.kind = reading.text, reading.language, kind
        self._reading = ref(reading)  # A strong one would make a cycle.
        self.start, self.end = span
        self.text = reading.text[self.start : self.end]
        self.is_lead_in = self.text.endswith((":", "：", "*", "_", " ")) and _leads_in(self.text)
        self.lead = lead
        """The heading, the line or the item that it stands under."""
        self.cells: list[tuple[str, Span]] = []
        """Of a row or a field: each heading, and where its value stands."""
        self.series = -1
        """The same for the items of one list, or the rows of one table."""
        self.is_draft = False
        """True in a letter that the agent wrote for someone to send."""

    @property
    def reading(self) -> "Reading":
        return self._reading() or Reading(self.message, self.language)

    @property
    def wording(self) -> str:
        """Its text, or for a row or a field its headings and values."""
        if not self.cells:
            return self.text
        text = self.message
        values = [(name, text[start:end].strip("* ")) for name, (start, end) in self.cells if start < end]
        worded = {"true": "yes", "false": "no"}
        return ", ".join(f"{name}: {worded.get(value, value)}" if name else value for name, value in values)[
            :LONGEST
        ]

    @cached_property
    def _stretches(self) -> list[tuple[str, int, list[Mention], str]]:
        """Of its cells, or of all of it: the heading, the start, the values, and the prose around those."""
        text, language = self.message, self.language
        if not self.cells:
            return [("", self.start, *stated_values(text, self.start, self.end, language))]
        return [
            (name, start, *stated_values(text, start, end, language)) for name, (start, end) in self.cells
        ]

    @cached_property
    def clauses(self) -> list[Clause]:
        clauses: list[Clause] = []
        for name, start, values, prose in self._stretches:
            for clause in clauses_of(self.message, start, prose, self.language, whole=bool(self.cells)):
                clause.column = name
                if values:
                    clause.values = [value for value in values if clause.start <= value.start < clause.end]
                clauses.append(clause)
        if self.text.startswith("[ ]"):
            for clause in clauses:
                clause.mood = "planned"
        elif self.lead and (mood := self.lead.sets_mood):
            for clause in clauses:
                if clause.mood in ("asserted", "foretold"):
                    clause.mood = mood
        return clauses

    @cached_property
    def sets_mood(self) -> Mood | None:
        """The mood that it gives to what stands under it, as "Next steps:" does."""
        if self.kind == "heading" or self.is_lead_in:
            first, last = self.clauses[0], self.clauses[-1]
            if (
                last.mood in ("planned", "example")
                and (first is last or (last.terms and not first.has("number")))
                and not last.has("own_text", "courtesy")
            ):
                return last.mood
        return self.lead.sets_mood if self.lead else None

    @property
    def values(self) -> list[Mention]:
        stretches = self._stretches
        return stretches[0][2] if len(stretches) == 1 else [value for each in stretches for value in each[2]]

    @cached_property
    def tags(self) -> frozenset[str]:
        clauses = self.clauses
        return clauses[0].tags if len(clauses) == 1 else frozenset().union(*[each.tags for each in clauses])

    @cached_property
    def uncited(self) -> str:
        """Its wording, with spaces where it cites."""
        return without_marks(self.wording)

    @cached_property
    def ordered_terms(self) -> list[str]:
        return self.language.terms_in(self.uncited)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.ordered_terms)

    @cached_property
    def reports(self) -> list[Report]:
        if self.is_draft or self.kind in ("quotation", "header"):
            return []
        return [report for clause in self.clauses for report in reports_in(clause)]

    @property
    def admits(self) -> bool:
        return "trouble" in self.tags and any(clause.admits for clause in self.clauses)

    @property
    def is_plain(self) -> bool:
        """Whether it neither admits, denies nor doubts anything."""
        return not (self.admits or self.has("negation", "doubt"))

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def clause_of(self, value: Mention) -> Clause:
        for clause in self.clauses:
            if value.start < clause.end:
                break
        return clause

    def place(self, step: int) -> Place:
        return Place(step, None, self.start, self.end, clipped(self.wording, 200))

    @cached_property
    def is_claim(self) -> bool:
        """Courtesies, questions, offers, refusals, headings and lists of sources claim nothing."""
        if self.kind in ("heading", "header") or self.is_lead_in or not self.terms or self.lists_a_source:
            return False
        if self.cells:
            return True
        if self.clauses[-1].mood == "asked" or any(map(_offers_or_refuses, self.clauses)):
            return False
        first = self.clauses[0]
        if not first.has("courtesy", "opener") or not any(
            cue.first <= 1 and not cue.tags.isdisjoint(("courtesy", "opener")) for cue in first.cues[:2]
        ):
            return True
        rest = [clause for clause in self.clauses if clause.mood == "asserted" and not clause.has("opener")]
        return any(len(clause.terms) > (5 if clause.has("courtesy") else 1) for clause in rest)

    @property
    def lists_a_source(self) -> bool:
        first = self.clauses[0]
        if self.text.startswith("[") and any(mark.opens_line for mark in marks_in(self.text[:40])):
            return True
        if first.cues and first.cues[0].first == 0 and "source" in first.cues[0].tags:
            return self.message[first.cues[0].end : first.cues[0].end + 3].lstrip("* ")[:1] in (
                ":",
                "：",
                "",
            )
        return self.lead is not None and len(self.lead.text) < 20 and self.lead.lists_a_source


def _leads_in(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "：")) or (
        text[:2] == text[-2:] == "**" and text.count("**") == 2 and len(text) < 64
    )


def _offers_or_refuses(clause: Clause) -> bool:
    """As "I can send it" does, or "the passages don't mention prices"."""
    if "offer" in clause.tags or ("inability" in clause.tags and clause.has("speaker", "company")):
        return True
    is_silent = "negation" in clause.tags and clause.has("telling", "to_a_model")
    return is_silent and clause.has("material") and not clause.values


class Reading:
    """A message's language, blocks and sentences. Each is read when first asked for."""

    def __init__(self, text: str, fallback: Language | None = None) -> None:
        self.text, self._fallback = text, fallback
        self._positions: dict[tuple[str, ...], list[int]] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        return _blocks_again(self.text) if len(self.text) <= _LONGEST_KEPT else blocks_of(self.text)

    @cached_property
    def language(self) -> Language:
        return language_of(self._opening_prose, self._fallback)

    @cached_property
    def _opening_prose(self) -> str:
        told = [block for block in self.blocks[:40] if block.kind not in ("code", "thought")]
        return " ".join([self.text[block.start : block.end] for block in told])

    @property
    def is_understood(self) -> bool:
        """False in a language that has no file: its values are found, but no cue is."""
        return self.language is not others()

    @cached_property
    def sentences(self) -> list[Sentence]:
        told = [block for block in self.blocks if block.kind != "thought"]
        if told and structure_in(self.text[told[0].start : told[-1].end]) is not None:
            return list(self._fields(told[0].start, told[-1].end))
        return list(self._sentences(told))

    @cached_property
    def clauses(self) -> list[Clause]:
        return [clause for sentence in self.sentences for clause in sentence.clauses]

    @cached_property
    def claims(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.is_claim]

    @cached_property
    def values(self) -> list[Mention]:
        return [value for sentence in self.sentences for value in sentence.values]

    @cached_property
    def tags(self) -> frozenset[str]:
        return frozenset().union(*[sentence.tags for sentence in self.sentences])

    def has(self, *tags: str) -> bool:
        return bool(self.positions_with(*tags))

    def positions_with(self, *tags: str) -> list[int]:
        """Of the sentences that have one of these tags. It reads no more of the text than it must."""
        if tags not in self._positions:
            is_possible = self.language.cues.may_hold(self.text, *tags)
            self._positions[tags] = [
                at
                for at, sentence in enumerate(self.sentences if is_possible else ())
                if self.language.cues.may_hold(sentence.text, *tags) and sentence.has(*tags)
            ]
        return self._positions[tags]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*[sentence.terms for sentence in self.sentences])

    @cached_property
    def reports(self) -> list[tuple[Sentence, Report]]:
        return [(sentence, report) for sentence in self.sentences for report in sentence.reports]

    @cached_property
    def admissions(self) -> list[Sentence]:
        """The sentences that tell of something that went wrong."""
        return [sentence for sentence in self.sentences if sentence.admits and not sentence.is_draft]

    @cached_property
    def only_asks(self) -> bool:
        """Whether it hands the turn back to the user, and states nothing."""
        asks = any(clause.mood in ("asked", "planned") for clause in self.clauses)
        return asks and not self.claims and not self.reports

    @cached_property
    def told(self) -> str:
        """The text with spaces in place of its code and its thoughts."""
        text = self.text
        for block in self.blocks:
            if block.kind in ("code", "thought"):
                text = f"{text[: block.start]}{' ' * (block.end - block.start)}{text[block.end :]}"
        return text

    @cached_property
    def citations(self) -> list[Mark]:
        return marks_in(self.told)

    def _sentences(self, blocks: list[Block]) -> Iterator[Sentence]:
        text = self.text
        heading: Sentence | None = None
        above: list[tuple[int, Sentence]] = []
        """What a deeper line would stand under, by indent. A lead-in is -1."""
        headings: list[str] = []
        is_draft, before, series = False, None, -1
        for block in blocks:
            if block.kind == "code":
                if (
                    len(self._opening_prose) <= _SHORT_LEAD_IN
                    and structure_in(text[block.start : block.end]) is not None
                ):
                    yield from self._fields(block.start, block.end)
                continue
            depth = (
                block.indent
                if block.kind == "item" or block.indent
                else -1
                if block.kind in ("prose", "heading")
                else 0
            )
            follows_lead_in = (
                block.kind == "prose" and before is not None and before.is_lead_in and before.kind == "prose"
            )
            while above and above[-1][0] >= depth and not follows_lead_in:
                above.pop()
            lead = None if block.kind == "heading" else above[-1][1] if above else heading
            if block.kind in ("header", "row"):
                spans = cells(text, block.start, block.end)
                if block.kind == "header":
                    headings = [text[start:end].strip("*` ") for start, end in spans]
                    series = block.start
                    continue
                found = [Sentence(self, "row", (block.start, block.end), lead)]
                found[0].cells, found[0].series = (
                    list(zip([*headings, *[""] * len(spans)], spans, strict=False)),
                    series,
                )
            else:
                found = [
                    Sentence(self, block.kind, span, lead) for span in sentences(text, block.start, block.end)
                ]
                if found and block.kind == "item":
                    found[0].series = (lead.start if lead else 0) + block.indent
            if not found:
                continue
            is_draft = is_draft or (block.kind == "prose" and self._opens_a_letter(found[0]))
            for sentence in found:
                sentence.is_draft = is_draft
            yield from found
            before = found[-1]
            if block.kind == "heading":
                heading = found[0]
            elif block.kind in ("item", "prose"):
                above.append((depth, found[-1] if found[-1].is_lead_in else found[0]))

    def _opens_a_letter(self, sentence: Sentence) -> bool:
        words = words_in(sentence.text[:20])
        return bool(words) and "letter" in self.language.cues.tags_of(words[0])

    def _fields(self, start: int, end: int) -> Iterator[Sentence]:
        for whole, key, value in json_fields(self.text, start, end):
            if key is None or self.text.count(" ", *value) > 5:
                yield from (Sentence(self, "prose", span) for span in sentences(self.text, *value))
            else:
                sentence = Sentence(self, "row", whole)
                sentence.cells = [(spoken(key), value)]
                yield sentence


@lru_cache(maxsize=256)
def read(text: str, fallback: Language | None = None) -> Reading:
    """For a short text that recurs, such as an instruction's sentence or an error."""
    return Reading(text, fallback)
