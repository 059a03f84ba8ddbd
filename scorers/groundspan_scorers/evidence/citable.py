"""What an agent could cite, and which of it a citation names."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from groundspan_core.patterns import lazy_pattern
from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.evidence.evidence import Evidence
from groundspan_scorers.evidence.pieces import Piece, retrieved
from groundspan_scorers.facts import as_text, excerpt
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.citations import Mark
from groundspan_scorers.text.gist import Gist, gist_of
from groundspan_scorers.text.names import tool_words, vocabulary
from groundspan_scorers.text.sieves import holds_any
from groundspan_scorers.text.values.mention import catalogue_number, link_key
from groundspan_scorers.text.words import squash, words_in

_HEADING = lazy_pattern(
    r"(?im)^[#*<\s]{0,6}(?:\[(?:(?:source|doc\w*|passage|id):? ?)?([\w./-]{1,60})\]"
    r"""|(?:source|passage|doc(?:ument)?|result)(?: (?:id|index)=["']?| ?#?)(\d{1,3})\b)"""
)
_TEXT_READ = 1_000_000


@dataclass
class Citable:
    place: Place
    text: str

    @cached_property
    def gist(self) -> Gist:
        return gist_of(self.text)

    @cached_property
    def casefolded(self) -> str:
        return self.text.casefold()


class Citables:
    """One agent's sources. It is extended as that agent's answers are read in order."""

    def __init__(self, case: Case, evidence: Evidence) -> None:
        self._case, self._evidence, self._read = case, evidence, 0
        self.sources: list[Citable] = []
        self._labelled: defaultdict[str, list[Citable]] = defaultdict(list)
        self._batches: dict[object, list[Citable]] = {}
        """The sources that each call brought, in order."""
        self._words: set[str] = set()
        self._texts: list[str] = []
        self.most_numbered = 0
        """The highest number that any way of counting the sources could give one."""
        self.consulted = False
        self._unread: list[str] = []
        """The texts whose words are not yet among `_words`."""
        for tool in case.trajectory.tools or ():
            self._words.update(tool_words(tool.name))
            self._unread.append(tool.description or "")

    def read_up_to(self, end: int) -> None:
        by_step = self._case.analysis(retrieved).by_step
        for source in self._evidence.sources[self._read :]:
            if source.step >= end:
                break
            self._read += 1
            if source.kind == "call":
                continue
            named = self._case.trajectory.steps[source.step].source or ""
            self.consulted |= source.kind in ("result", "document")
            self._texts += [source.lowered, named.lower(), *map(str.lower, _fetched_by(source.call))]
            self._words.update(tool_words(source.call.name) if source.call else ())
            self._unread.append(source.text[:_TEXT_READ])
            for piece in by_step.get(source.step, {}).values():
                self._add(piece)
            if source.kind in ("user", "instruction"):
                self._add_sections(source.step, None, source.text, ends_in_a_question=source.kind == "user")

    def _add(self, piece: Piece) -> None:
        content = piece.content
        has_sections = isinstance(content, str) and self._add_sections(piece.step, piece.path, content)
        labels = [piece.name, *(_labels(content) if isinstance(content, dict) else ())]
        labels += _fetched_by(piece.call) if piece.path is None else ()
        source = Citable(Place(piece.step, piece.path, quote=excerpt(content)), piece.text)
        for label in filter(None, labels):
            self._labelled[_key(label)].append(source)
        if not has_sections:
            self.sources.append(source)
            self._batches.setdefault(id(piece.call), []).append(source)
            self.most_numbered += _parts_in(content) if piece.path is None and not piece.name else 1

    def _add_sections(self, step: int, path: str | None, text: str, ends_in_a_question: bool = False) -> bool:
        """Sources that are pasted into one text, each under a heading such as `[2]` or `Passage 2:`."""
        headings = list(_HEADING.finditer(text))
        bounds = pairwise([*(heading.start() for heading in headings), len(text)])
        for heading, (start, end) in zip(headings, bounds, strict=True):
            body = text[heading.end() : end].lstrip(":. ")
            if ends_in_a_question and end == len(text) and "?" in body.rpartition("\n\n")[2]:
                body = body.rpartition("\n\n")[0] or body
            source = Citable(Place(step, path, start, end, excerpt(body)), body)
            self.sources.append(source)
            self._labelled[_key(heading[1] or heading[2])].append(source)
        return bool(headings)

    def named_by(self, mark: Mark) -> list[Citable]:
        """What a mark may mean. Numbers start over with each search, so there may be several."""
        if found := self._labelled.get(_key(mark.target)):
            return found
        if mark.kind == "number":
            if found := self._labelled.get(f"doc{mark.target}") or self._labelled.get(f"source{mark.target}"):
                return found
            at = max(int(mark.target) - 1, 0)
            lists = [*self._batches.values(), self.sources]
            return list({id(sources[at]): sources[at] for sources in lists if at < len(sources)}.values())
        wanted = _sought(mark.target) if mark.kind == "link" else mark.target.casefold()
        is_held = _finder_of(wanted)
        return [source for source in self.sources if is_held(source.casefolded)]

    def has_seen(self, mark: Mark) -> bool:
        """Whether anything that the agent saw could be what the mark means."""
        if mark.kind == "number":
            label = rf"(?:\[\^?|(?:source|passage|doc\w*) ?#?|^){mark.target}(?:\]|[.):])"
            return int(mark.target) <= self.most_numbered or any(
                re.search(label, t, re.M) for t in self._texts
            )
        if mark.kind == "name":
            return self._knows_name(mark.target)
        wanted = _sought(mark.target) if mark.kind == "link" else _bare(mark.target)
        return any(map(_finder_of(wanted), self._texts))

    def has_ids_like(self, name: str) -> bool:
        """Whether a source's id has the same letters, as `kb-17` has for `kb-92`."""
        letters = _key(name).rstrip("0123456789")
        return bool(letters) and any(label.rstrip("0123456789") == letters for label in self._labelled)

    def _knows_name(self, name: str) -> bool:
        while self._unread:
            self._words.update(words_in(self._unread.pop()))
        words = words_in(name)
        telling = [word for word in words if word not in vocabulary("generic_source") and len(word) > 1]
        initials = "".join(word[0] for word in words if word not in ("of", "for", "the", "and"))
        if not telling or (len(initials) > 1 and initials in self._words):
            return True
        if any(word in self._words for word in telling):
            return True
        # "Times" stands in nytimes.com, and "WHO" is spelled out.
        spelled = (
            r"\w+ (?:(?:of|for|and|the) )?".join(map(re.escape, name.lower())) if name.isupper() else None
        )
        stems = [word[:6] for word in telling if len(word) > 3]
        return any(holds_any(text, stems) for text in self._texts) or (
            spelled is not None and any(map(re.compile(rf"\b{spelled}").search, self._texts))
        )


def _fetched_by(call: ToolCall | None) -> list[str]:
    """The link or the file that a call opened. The page's own text seldom repeats it."""
    given = (call.arguments or {}).items() if call and call.error is None else ()
    return [
        value
        for key, value in given
        if isinstance(value, str) and not vocabulary("source_label").isdisjoint(tool_words(key)[-1:])
    ]


def _labels(record: dict[str, object]) -> list[str]:
    nested = record.get("metadata")
    fields = [*record.items(), *(nested.items() if isinstance(nested, dict) else ())]
    return [
        str(value)
        for key, value in fields
        if type(value) in (str, int) and not vocabulary("source_label").isdisjoint(tool_words(str(key))[-1:])
    ]


def _parts_in(content: object) -> int:
    """How many sources one result may hold in a form that we don't take apart."""
    if isinstance(content, str):
        return content.count("\n") + 1
    return max(as_text(content).count("{"), as_text(content).count('", "') + 1)


def _key(label: str) -> str:
    return squash(link_key(label))


def _bare(name: str) -> str:
    """A document's id without the page or section that a citation adds."""
    return re.split(r"#|:(?=p?\d+$)", name.casefold())[0].rpartition("/")[2] or name.casefold()


def _sought(link: str) -> str:
    return catalogue_number(link) or link_key(link)


def _finder_of(name: str) -> Callable[[str], bool]:
    """Tells whether a text holds the name, however its parts are joined."""
    parts = re.findall(r"[^\W\d_]+|\d+", name)
    pattern = r"[\W_]{0,3}".join(map(re.escape, parts))
    whole, longest = lazy_pattern(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])"), max(parts, key=len, default="")
    return lambda text: longest in text and whole.search(text) is not None
