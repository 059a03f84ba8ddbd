"""What a rule is given, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import Struct

from groundspan_core.result import Place
from groundspan_scorers.case import Case
from groundspan_scorers.effects import Act, History
from groundspan_scorers.evidence import Evidence, Field
from groundspan_scorers.evidence.rows import Home
from groundspan_scorers.facts import excerpt
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.reading import Reading, Sentence
from groundspan_scorers.values import Trace

_TEXT_READ = 20_000


class Fault(Struct, gc=False):
    """What a rule found wrong with a sentence."""

    check: str
    kind: str
    sentence: Sentence | None
    """None when the fault is what the reply leaves out."""
    reason: str
    """It follows "the agent said X, but"; without a sentence, it is the whole message."""
    evidence: tuple[Place, ...] = ()
    proven: bool = True
    mark: tuple[int, int] | None = None
    """The words at fault, where they are narrower than the sentence."""
    feature: str | None = None
    """Its name in the calibration. An unproven fault is reported only if the calibration doubts it."""
    act: Act | None = None
    tool: str | None = None
    unfound: bool = False

    @property
    def rests_on_absence(self) -> bool:
        """Whether something that the agent saw, and that the trace doesn't show, could explain it."""
        return self.unfound or self.check == "unsupported_claim"


@dataclass
class Scene:
    """One thing that an agent said, with all that it had seen and that had been done by then."""

    case: Case
    whole: Field
    """The step's text, or the argument of an answer tool."""
    reading: Reading
    traces: list[Trace]
    evidence: Evidence
    history: History
    is_aside: bool = False
    """True when the agent went on to a call, and so was only thinking aloud."""
    homes: dict[int, list[Home]] = field(default_factory=dict)
    """Kept for `homes_of`, by the identity of a trace."""

    @property
    def step(self) -> int:
        return self.whole.record.step

    @cached_property
    def acts(self) -> list[Act]:
        """The calls since the user last spoke."""
        return self.history.between(self.history.turn_start(self.step), self.step)

    @cached_property
    def all_acts(self) -> list[Act]:
        return self.history.between(0, self.step)

    @cached_property
    def last_change(self) -> int:
        """The step of the latest call that changed something. What was read before it may be stale."""
        return next((act.step for act in reversed(self.all_acts) if act.changes and act.has_worked), -1)

    @cached_property
    def request(self) -> Reading:
        """The user's last few turns."""
        turns = (source.text[:2000] for source in self.evidence.requests)
        return Reading("\n\n".join(turns), self.reading.language)

    def terms(self, text: str) -> frozenset[str]:
        return self.reading.language.term_set(text[:_TEXT_READ])

    def traces_in(self, sentence: Sentence) -> list[Trace]:
        return self._by_sentence.get(sentence, [])

    def place(self, start: int | None = None, end: int | None = None) -> Place:
        path = self.whole.record.path_of(self.whole.key)
        return Place(self.step, path, start, end, excerpt(self.reading.text[start:end], 200))

    @cached_property
    def _by_sentence(self) -> dict[Sentence | None, list[Trace]]:
        by_sentence: dict[Sentence | None, list[Trace]] = {}
        for trace in self.traces:
            by_sentence.setdefault(trace.sentence, []).append(trace)
        return by_sentence


def contradiction(
    kind: str,
    feature: str,
    sentence: Sentence,
    reason: str,
    fields: Iterable[Field],
    mark: tuple[int, int] | None = None,
    proven: bool = True,
) -> Fault:
    places = tuple(field.place() for field in fields)
    return Fault("contradicted_claim", kind, sentence, reason, places, proven, mark, feature)


def held(field: Field, name: str = "") -> str:
    """A field and what it holds, for a reason."""
    place = field.place()
    return f'{place.path if place.path and field.start is None else name or "the result"} is "{place.quote}"'
