"""The values, words and passages of its tools' results that an answer rests on."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from groundspan_core.result import Place, Result
from groundspan_core.trajectory import Step, Trajectory
from groundspan_scorers.effects.failures import has_succeeded
from groundspan_scorers.facts import leaves
from groundspan_scorers.probing.substitutes import key_of, kin_of
from groundspan_scorers.text.citations import without_marks
from groundspan_scorers.text.gist import gist_of, gist_of_claim
from groundspan_scorers.text.values.scan import find_values

SENTENCE_END = re.compile(r"((?<=[.!?])[ \t]+|\n+)")
WORD = re.compile(r"[^\W\d_]{2,}+")


@dataclass
class Reliance:
    claims: list[str] = field(default_factory=list)
    """The answer's statements that rest on a result."""
    values: set[Hashable] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    """The names and the like, in lower case, that carry a claim without a value."""
    topics: list[frozenset[str]] = field(default_factory=list)
    """For each claim without a value, the stems by which its passages are known."""
    bare_topics: list[frozenset[str]] = field(default_factory=list)
    """Those of them that have no word to exchange either."""
    given: str = ""
    """The instructions and the user's turns, which no variant changes."""
    own_figures: str = ""
    """The claims' values that no variant changes either, such as a count that the agent made itself."""
    seen: str = ""
    """All that stands in the run. A substitute must be new to it."""

    def rests_on(self, sentence: str) -> bool:
        return any(key_of(m) in self.values for m in find_values(sentence)) or is_about(sentence, self.topics)


def is_about(sentence: str, topics: list[frozenset[str]]) -> bool:
    terms = gist_of(sentence).terms if topics else frozenset()
    return any(2 * len(topic & terms) >= len(topic) for topic in topics)


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in SENTENCE_END.split(text)[::2] if sentence.strip()]


def prompts_in(steps: Iterable[Step]) -> str:
    return "\n".join(step.text or "" for step in steps if step.kind in ("instruction", "user"))


def evidence_in(run: Trajectory) -> str:
    """What this turn's results say. A field's name says nothing."""
    shown = (run.call_of(step) for step in run.steps if step.kind == "result" and not step.earlier)
    results = [call.result for call in shown if has_succeeded(call) and call.kind != "handoff"]
    return "\n".join(str(leaf) for each in results for leaf in leaves(each))


def reliance_of(run: Trajectory, result: Result) -> Reliance:
    answer = max((at for at, step in enumerate(run.steps) if step.kind == "said"), default=None)
    text = (run.steps[answer].text or "") if answer is not None and run.final_answer else ""
    evidence = evidence_in(run)
    # Once a call has been made, code may have written its result into a prompt.
    opening = takewhile(lambda step: step.kind != "call" or step.earlier, run.steps)
    given = f"{prompts_in(opening)}\n{run.prompt or ''}"
    found = Reliance(given=given, seen=f"{prompts_in(run.steps)}\n{given}\n{evidence}\n{text}")
    variable = _keys(evidence) - _keys(given) - _chosen_by_agent(run)
    fresh_words = _words(evidence) - _words(given)
    fresh_terms = gist_of(evidence).terms - gist_of(given).terms
    traced = [value for value in result.values if value.at.step == answer]
    for start, end in _statements(text, result, answer):
        claim = text[start:end]
        used: set[Hashable] = set()
        for mention in find_values(without_marks(claim)):
            # A figure that was rounded or worked out is varied through those that it came from.
            sources = (
                s for v in traced if _within(v.at, start, end) and v.value == mention.text for s in v.sources
            )
            own = {key_of(mention)} & variable or _keys("\n".join(s.quote or "" for s in sources)) & variable
            used |= own
            if not own:
                found.own_figures += f"\n{mention.text}"
        topic = gist_of_claim(claim).terms & fresh_terms
        if used:
            found.values |= used
        elif topic:
            words = set(_exchangeable(claim, evidence)) & fresh_words
            found.words |= words
            found.topics.append(topic)
            found.bare_topics += [] if words else [topic]
        if used or topic:
            found.claims.append(claim)
    return found


def _chosen_by_agent(run: Trajectory) -> set[Hashable]:
    """The values that it passed before any result held them. A result that echoes one is not its source."""
    shown: set[Hashable] = set()
    chosen: set[Hashable] = set()
    for step in run.steps:
        if step.kind == "call":
            chosen |= _keys("\n".join(map(str, leaves(run.call_of(step).arguments)))) - shown
        elif step.kind == "result":
            shown |= _keys("\n".join(map(str, leaves(run.call_of(step).result))))
    return chosen


def _statements(text: str, result: Result, answer: int | None) -> list[tuple[int, int]]:
    """The supported claims, and sentences that are no claim but hold a value, as an action's report does."""
    claims = [claim for claim in result.claims if claim.at.step == answer]
    spans = [(c.at.start or 0, c.at.end or len(text)) for c in claims if c.status == "supported"]
    position = 0
    for sentence in sentences_of(text):
        start = text.index(sentence, position)
        position = start + len(sentence)
        is_judged = any((c.at.start or 0) < position and start < (c.at.end or len(text)) for c in claims)
        if not is_judged and any(
            v.sources and v.at.step == answer and _within(v.at, start, position) for v in result.values
        ):
            spans.append((start, position))
    return sorted(spans)


def _within(place: Place, start: int, end: int) -> bool:
    return start <= (place.start or 0) < end


def _keys(text: str) -> set[Hashable]:
    return set(map(key_of, find_values(text)))


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def _exchangeable(claim: str, evidence: str) -> Iterator[str]:
    """Words of a known kind, and names. A capital that only opens a sentence makes no name."""
    for match in WORD.finditer(claim):
        word = match[0]
        as_name = rf"(?:[a-z,] |^(?=\w+$)){word}\b" if match.start() == 0 else rf"\b{word}\b"
        if kin_of(word) or (word.istitle() and re.search(as_name, evidence, re.MULTILINE)):
            yield word.lower()
