"""The parts of a sentence, each of which affirms or denies on its own and has its own mood."""

import re
from bisect import bisect_left
from typing import Literal

from groundspan_scorers.memo import cached_property, memo
from groundspan_scorers.text.language import Language
from groundspan_scorers.text.phrases import Cue, Tokens, actions_done, tokens_in
from groundspan_scorers.text.values.mention import Mention

Mood = Literal["asserted", "foretold", "relayed", "general", "hedged", "planned", "example", "asked"]
Hedge = Literal["about", "over", "under"]

_MOODS: dict[str, Mood] = {
    "example": "example",
    "plan": "planned",
    "condition": "planned",
    "doubt": "hedged",
    "general": "general",
    "relayed": "relayed",
    "future": "foretold",
}
_MOODY = frozenset(_MOODS)
_NO_TAGS = frozenset[str]()
_BREAK = re.compile(r"[;—；，]| [-–] ")
_OPENS_CLAUSE = frozenset(
    {"subject", "speaker", "company", "addressee", "condition", "plan", "courtesy", "inability"}
)
_GOES_ON = frozenset({"copula", "negation", "future"})
_SIGNS: dict[str, Hedge] = {
    "~": "about",
    "≈": "about",
    "∼": "about",
    ">": "over",
    "≥": "over",
    "<": "under",
    "≤": "under",
}
_HEDGE_AFTER = re.compile(r"(\+(?! ?[\d$]))|-?ish\b| or so\b|左右|前後|程度")
_CODE = re.compile(r"`\s*([^`\s][^`]*)`")
_LONG_LABEL = 5


class Clause:
    """A stretch of a sentence, or a table's cell."""

    def __init__(
        self, text: str, start: int, end: int, tokens: Tokens, cues: list[Cue], language: Language
    ) -> None:
        self.message, self.start, self.end, self.language = text, start, end, language
        self.text = text[start:end]
        self.tokens = tokens
        """Without what is quoted, set as code or a name. A cue's positions count in the whole sentence."""
        self.cues = cues
        self.tags = _NO_TAGS.union(*[cue.tags for cue in cues])
        self.mood: Mood = "asserted" if self.tags.isdisjoint(_MOODY) else self._own_mood()
        self.values: list[Mention] = []
        self.column = ""
        """A cell's heading, or a JSON field's name."""
        self.carried = _NO_TAGS
        """The tags of the words that it shares with the clause before it, as "and pushed" does "I have"."""
        self.phrases: list[tuple[int, int]] | None = None
        """Kept for `phrases_of`."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.language.term_set(self.text)

    @cached_property
    def states(self) -> list[Cue]:
        """The states that it names, such as `delivered`."""
        return self.language.states.find(self.tokens)

    @cached_property
    def times(self) -> list[Cue]:
        return self.language.times.find(self.tokens)

    @property
    def is_factual(self) -> bool:
        """Whether it gives its values as facts, now or to come."""
        return self.mood in ("asserted", "foretold", "relayed")

    @property
    def admits(self) -> bool:
        """Whether it tells of something that went wrong. "No errors" does not."""
        return "trouble" in self.tags and any(
            "trouble" in cue.tags and ("negation" in cue.tags or not self._is_none_of(cue))
            for cue in self.cues
        )

    @property
    def doubts(self) -> bool:
        """Whether it is unsure of a fact. To round a figure is no doubt."""
        return "doubt" in self.tags and any(
            "doubt" in cue.tags and "estimating" not in cue.tags for cue in self.cues
        )

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def first(self, *tags: str) -> Cue | None:
        if self.tags.isdisjoint(tags):
            return None
        return next(cue for cue in self.cues if not cue.tags.isdisjoint(tags))

    def follows(self, cue: Cue, tag: str) -> bool:
        """Whether the word before a cue is in that list."""
        return tag in self.language.cues.tags_in(self.words_between(self.start, cue.start)[-1:])

    def tags_before(self, offset: int) -> frozenset[str]:
        return self.carried.union(*[cue.tags for cue in self.cues if cue.end <= offset])

    def is_asserted_at(self, cue: Cue) -> bool:
        """Whether a verb stands before the purpose that sets its mood, as in "I read it to make sure"."""
        if self.mood != "planned" or (moody := self.first(*_MOODY)) is None:
            return False
        return moody.start > cue.end and "speaker" in self.tags_before(cue.start)

    def denies(self, offset: int | None = None) -> bool:
        """Whether a negation covers the words at an offset, or any of its words."""
        if "negation" in self.carried:
            return True
        if offset is None or "negation" not in self.tags or self.language.negation_follows:
            return "negation" in self.tags
        return any("negation" in cue.tags and cue.start <= offset for cue in self.cues)

    def code_spans(self) -> list[tuple[int, int]]:
        """What it sets between backticks."""
        return [found.span(1) for found in _CODE.finditer(self.message, self.start, self.end)]

    def words_between(self, start: int, end: int) -> list[str]:
        starts = self.tokens.starts
        return self.tokens.words[bisect_left(starts, start) : bisect_left(starts, end)]

    def tags_beside(self, value: Mention, before: int = 1, after: int = 0) -> frozenset[str]:
        """Those of the cues within so many words of a value."""
        starts, tags = self.tokens.starts, _NO_TAGS
        first, last = bisect_left(starts, value.start), bisect_left(starts, value.end)
        for cue in self.cues:
            if (cue.end <= value.start and first - bisect_left(starts, cue.end) < before) or (
                cue.start >= value.end and bisect_left(starts, cue.start) - last < after
            ):
                tags |= cue.tags
        return tags

    def hedge_of(self, value: Mention) -> Hedge | None:
        """Whether a value is given as a rough one, or as a bound."""
        sign = self.message[max(value.start - 4, self.start) : value.start].rstrip("* +-−")[-1:]
        if sign in _SIGNS and not self.message.endswith("->", 0, value.start - 1):
            return _SIGNS[sign]
        if after := _HEDGE_AFTER.match(self.message, value.end):
            return "over" if after[1] else "about"
        if not self.has("about", "over", "under"):
            return None
        tags = self.tags_beside(value, before=2)
        return (
            "about" if "about" in tags else "over" if "over" in tags else "under" if "under" in tags else None
        )

    def _own_mood(self) -> Mood:
        moods = self.tags - {"condition"} if self._tells_when_it_was() else self.tags
        return next((mood for tag, mood in _MOODS.items() if tag in moods), "asserted")

    def _tells_when_it_was(self) -> bool:
        """As "when the job failed" does, which sets no condition."""
        if "timing" not in self.tags or any(
            "condition" in cue.tags and "timing" not in cue.tags for cue in self.cues
        ):
            return False
        return "happened" in self.tags or (
            "being" in self.tags and "past" in self.tags and "future" not in self.tags
        )

    def _is_none_of(self, cue: Cue) -> bool:
        before = self.words_between(self.start, cue.start)[-1:]
        count = (
            self.words_between(cue.end, self.end)[:1] if self.message[cue.end : cue.end + 1] == ":" else []
        )
        if "0" in (*before, *count):
            return True
        if self.language.negation_follows and any(
            "absence" in c.tags and 0 <= c.first - cue.last <= 1 for c in self.cues
        ):
            return True
        return any(
            ("absence" in other.tags or "passing" in other.tags or other.tags == {"negation"})
            and 0 <= cue.first - other.last <= 1
            for other in self.cues
        )


def clauses_of(text: str, start: int, prose: str, language: Language, *, whole: bool = False) -> list[Clause]:
    """`prose` is the stretch of `text` from `start`, blanked as `stated_values` gives it."""
    tokens, end = tokens_in(prose, start), start + len(prose)
    cues = language.cues.find(tokens)
    cuts = [] if whole else _cuts(text, start, prose, tokens, cues)
    clauses: list[Clause] = []
    first, shares, own, own_cues = start, False, tokens, cues
    for last, next_shares in (*cuts, (end, False)):
        if cuts:
            within = slice(bisect_left(tokens.starts, first), bisect_left(tokens.starts, last))
            own = Tokens(tokens.words[within], tokens.starts[within], tokens.ends[within])
            own_cues = [cue for cue in cues if first <= cue.start < last]
        clause = Clause(text, first, last, own, own_cues, language)
        if "command" in clause.tags and _is_a_command(clause):
            clause.mood = "planned"
        if clauses:
            _follow(clause, clauses[-1], clauses[0], shares)
        clauses.append(clause)
        first, shares = last, next_shares
    if prose.rstrip("*_\"') ").endswith(("?", "？", "؟")):
        _ask(clauses)
    return clauses


def _cuts(text: str, start: int, prose: str, tokens: Tokens, cues: list[Cue]) -> list[tuple[int, bool]]:
    """Where each further clause begins, and whether it shares its subject with the one before."""
    cuts: dict[int, bool] = {}
    if ";" in prose or " - " in prose or not prose.isascii():
        cuts = {start + found.end(): False for found in _BREAK.finditer(prose)}
    if (colon := prose.find(": ")) > 0:
        words = bisect_left(tokens.starts, start + colon)
        if words >= _LONG_LABEL or (words > 2 and text[start + colon - 1] == "`"):
            cuts[start + colon + 2] = False
    for position, cue in enumerate(cues):
        if cue.first == 0 or not _may_open_a_clause(cue.tags):
            continue
        if "joint" in cue.tags:
            cuts[
                cue.end if text[cue.start] > "\u3040" and text[cue.end : cue.end + 1] == "、" else cue.start
            ] = False
            continue
        joined = position > 0 and "and" in cues[position - 1].tags and cues[position - 1].last == cue.first
        if not (joined or prose[: cue.start - start].rstrip("* ").endswith(",")):
            continue
        at = cues[position - 1].start if joined else cue.start
        cuts[at] = cue.tags.isdisjoint(_OPENS_CLAUSE)
    return sorted([cut for cut in cuts.items() if start < cut[0] < start + len(prose)]) if cuts else []


@memo(4096)
def _may_open_a_clause(tags: frozenset[str]) -> bool:
    return "joint" in tags or not tags.isdisjoint(_OPENS_CLAUSE | _GOES_ON) or bool(actions_done(tags))


def _is_a_command(clause: Clause) -> bool:
    """As "Raise the limit" is, and "Update failed" or "Run: 4" is not."""
    cues = [cue for cue in clause.cues[:3] if cue.tags.isdisjoint(("and", "joint"))]
    if (
        not cues
        or "command" not in cues[0].tags
        or len(clause.words_between(clause.start, cues[0].start)) > (cues[0] is not clause.cues[0])
    ):
        return False
    if clause.message[cues[0].end : cues[0].end + 1] != " " or clause.words_between(cues[0].end, clause.end)[
        :1
    ] == ["of"]:
        return False
    return not any(
        cue.first - cues[0].last <= 1 and not cue.tags.isdisjoint(("copula", "success", "trouble"))
        for cue in cues[1:]
    )


def _follow(clause: Clause, before: Clause, first: Clause, shares_subject: bool) -> None:
    opens_with_condition = bool(first.cues) and "condition" in first.cues[0].tags and first.cues[0].first <= 1
    if before.mood == "example" or (shares_subject and clause.mood == "asserted"):
        clause.mood = before.mood
    elif opens_with_condition and clause.mood != "example":
        clause.mood = "planned"
    if shares_subject:
        verb = next((cue for cue in before.cues if actions_done(cue.tags)), None)
        carried = before.tags_before(verb.start if verb else before.end)
        if verb and not before.words_between(before.start, verb.start) and not before.carried:
            carried |= {"speaker"}  # "Fixed, committed and pushed."
        clause.carried = carried & {"speaker", "perfect", "copula", "negation"} - (
            set() if verb else {"negation"}
        )


def _ask(clauses: list[Clause]) -> None:
    """In "I sent it, is there anything else?" only the last clause asks."""
    for clause in reversed(clauses):
        if clause is clauses[-1] or not (clause.cues and "speaker" in clause.cues[0].tags):
            clause.mood = "asked"
