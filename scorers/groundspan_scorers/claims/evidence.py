"""What one agent had seen. Only its vocabulary is always read; passages are cut when first needed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, Literal, TypeVar

from msgspec import Struct

from groundspan_core.jsontext import portable_json
from groundspan_core.trajectory import Step, StepKind, ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.claims.passages import Passage, passages_of, spoken
from groundspan_scorers.claims.search import PassageIndex, index_of_instruction, stated_text
from groundspan_scorers.claims.things import Things
from groundspan_scorers.claims.words import NEGATORS, term_of, terms_in, words_in
from groundspan_scorers.failures import has_failed, has_succeeded
from groundspan_scorers.tools import action_verb, is_scratchpad
from groundspan_scorers.values.fields import Record, root_record, structure_in

T = TypeVar("T")

_FALSE_OR_NULL = frozenset({"false", "null", "no"})
_MATERIAL = 300
"""A user's turn of this many characters brings material to work from, and is more than a request."""
_FEW_SOURCES = 20
_CAMEL_KEY = re.compile(r'"([A-Z]?[a-z]++[A-Z][A-Za-z]*+)":')
_ESCAPES = ("\\n", "\\t", "\\r")


class Source(Struct, gc=False):
    """One step's content."""

    root: Record
    kind: StepKind
    text: str
    call: ToolCall | None = None


class Evidence:
    """It only grows, so each answer of a conversation pays for what is new."""

    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.terms: set[str] = set()
        """Those of everything but the user's requests."""
        self.words: set[str] = set()
        self.asked: set[str] = set()
        self.size = 0
        """In characters, without the requests."""
        self.shape: Literal["none", "prose", "records"] = "none"
        self.has_read = False
        """Whether it was given a document or a long text result."""
        self.negates = self.has_false_or_null = False
        self.failed_steps: set[int] = set()
        self.last_action = -1
        """The step of the latest call that changed something. What was read before it may be stale."""
        self.answer = ""
        """What is being judged. It is no evidence, but one of its sentences may narrow the next."""
        self._index = PassageIndex()
        self._pairs: set[tuple[str, str]] = set()
        self._things = Things()
        self._first_texts = ""
        self._derived: dict[object, Any] = {}
        self._cut = self._paired = self._walked = 0

    @classmethod
    def of(cls, passages: Iterable[Passage]) -> "Evidence":
        evidence = cls()
        evidence.negates = evidence.has_false_or_null = True
        fields: dict[int, tuple[Record, dict[str, Any]]] = {}
        for passage in passages:
            evidence._index.passages.append(passage)
            evidence.words.update(words_in(passage.text))
            evidence.size += len(passage.text)
            if evidence.shape != "records":
                evidence.shape = "prose" if passage.is_prose else "records"
            field = passage.field
            if isinstance(field.key, str):
                fields.setdefault(id(field.record), (field.record, {}))[1][field.key] = field.value
        evidence.terms.update(map(term_of, evidence.words))
        for record, content in fields.values():
            evidence._things.add(Record(content, record.step, record.path, record.name))
        return evidence

    def extend(self, sources: list[Source]) -> None:
        self._first_texts += "".join(
            [each.text for each in sources[: max(_FEW_SOURCES - len(self.sources), 0)]]
        )
        self.sources += sources
        words: set[str] = set()
        records: list[str] = []
        for source in sources:
            text, kind = source.text, source.kind
            if kind == "user" and len(text) < _MATERIAL:
                self.asked.update(map(term_of, words_in(text)))
                continue
            self.size += len(text)
            if source.call:
                if has_failed(source.call):
                    self.failed_steps.add(source.root.step)
                words.update(spoken(source.call.name).split())
            if source.root.path is not None:
                records.append(text)
                continue
            words.update(_instruction_words(text) if kind == "instruction" else words_in(text))
            if kind == "document" or len(text) >= _MATERIAL:
                self.has_read = self.has_read or kind in ("document", "result")
                self.shape = "prose" if self.shape == "none" else self.shape
        if records:
            words |= self._read_records(records)
        self.negates = self.negates or not NEGATORS.isdisjoint(words)
        self.terms.update(map(term_of, words - self.words))
        self.words |= words

    def _read_records(self, texts: list[str]) -> set[str]:
        """Returns their words."""
        self.shape = "records"
        words = set(chain.from_iterable(map(words_in, texts)))
        self.has_false_or_null = self.has_false_or_null or not _FALSE_OR_NULL.isdisjoint(words)
        if keys := _CAMEL_KEY.findall("".join(texts)):  # `deliveredOn` holds two words.
            self.terms.update(terms_in(" ".join(map(spoken, set(keys)))))
        return words

    @property
    def things(self) -> Things:
        for source in self.sources[self._walked :]:
            if source.root.path is not None:
                call = source.call
                self._things.add(source.root, call.name if call else "", call.arguments if call else None)
        self._walked = len(self.sources)
        return self._things

    def may_differ(self, key: str, value: object) -> bool:
        """Whether some object may have another value under this key. It walks none."""
        if self._walked or len(self.sources) > _FEW_SOURCES:
            return True
        text = self._first_texts
        holders = text.count(f'"{key}":')
        if holders < 2:
            return holders == 0
        field = _as_text({key: value})[1:-1]
        return holders != text.count(f"{field},") + text.count(f"{field}}}")

    def derived(self, index: Callable[[], T]) -> T:
        """A check's own index, which it keeps up to date itself."""
        if index not in self._derived:
            self._derived[index] = index()
        kept: T = self._derived[index]
        return kept

    @property
    def index(self) -> PassageIndex:
        for position, source in enumerate(self.sources[self._cut :], self._cut):
            if position == 0 and source.kind == "instruction":
                self._index = PassageIndex(index_of_instruction(source.text, source.root.step))
            else:
                self._index.passages += passages_of(source.root, source.kind)
        self._cut = len(self.sources)
        return self._index

    @property
    def passages(self) -> list[Passage]:
        return self.index.passages

    @property
    def pairs(self) -> set[tuple[str, str]]:
        """The terms that stand next to each other, or all but."""
        passages = self.passages
        for terms in map(terms_in, map(stated_text, passages[self._paired :])):
            self._pairs.update(pairwise(terms), zip(terms, terms[2:], strict=False))
        self._paired = len(passages)
        return self._pairs


@lru_cache(maxsize=32)
def _instruction_words(text: str) -> frozenset[str]:
    return frozenset(words_in(text))


def answers_with_evidence(case: Case) -> Iterator[tuple[int, Step, Evidence]]:
    """Each thing said in this turn, with its agent's evidence. That grows on once the next is asked for."""
    by_agent: defaultdict[str | None, Evidence] = defaultdict(Evidence)
    unread: defaultdict[str | None, list[Source]] = defaultdict(list)
    last_action = -1
    for index, step in enumerate(case.trajectory.steps):
        if step.kind == "said" and not step.earlier:
            evidence = by_agent[step.agent]
            evidence.extend(unread.pop(step.agent, []))
            evidence.last_action, evidence.answer = last_action, step.text or ""
            yield index, step, evidence
        elif source := _source(case, index, step):
            unread[step.agent].append(source)
            if source.call and action_verb(source.call.name) and has_succeeded(source.call):
                last_action = index


def passages_before(case: Case, step: int) -> list[Passage]:
    """What the agent of a step had seen by then, in order."""
    steps = case.trajectory.steps
    cut = case.analysis(_passages_by_step)
    passages: list[Passage] = []
    for index in range(step):
        if steps[index].agent == steps[step].agent:
            if index not in cut:
                source = _source(case, index, steps[index])
                cut[index] = list(passages_of(source.root, source.kind)) if source else []
            passages += cut[index]
    return passages


def _passages_by_step(case: Case) -> dict[int, list[Passage]]:
    return {}


def _source(case: Case, index: int, step: Step) -> Source | None:
    if step.kind == "call" or (step.kind == "said" and not step.earlier):
        return None
    if step.kind == "result":
        call = case.trajectory.call_of(step)
        content = call.error if call.result is None else call.result
        if content is None or call.outcome == "prevented" or is_scratchpad(case, call):
            return None
        return Source(root_record(content, index), "result", _as_text(content), call)
    if not step.text:
        return None
    content = (step.kind == "document" and structure_in(step.text)) or step.text
    return Source(root_record(content, index), step.kind, _as_text(content))


def _as_text(content: object) -> str:
    if isinstance(content, str):
        return content
    text = portable_json(content).decode()
    if "\\" in text:
        for escape in _ESCAPES:
            text = text.replace(escape, " ")
    return text
