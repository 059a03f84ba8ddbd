"""`phantom_action`: the agent said that it did something, and no call did.

Any call that might have done it clears the agent: one whose name, arguments or result speak of it,
or a general one such as a shell. A call that tried and failed is left to `hidden_failure`.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from groundspan_core.result import Finding, Place, Severity
from groundspan_core.trajectory import Step, ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.checks.deeds import (
    CHANGE,
    LIGHT_VERBS,
    LOOKUP,
    Deed,
    deeds_in,
    does,
    family_of,
    name_stems,
    nouns_for,
    participles_in,
)
from groundspan_scorers.checks.suites import claim_of_passing_tests, may_tell_of_tests
from groundspan_scorers.claims import files
from groundspan_scorers.claims.words import words_in
from groundspan_scorers.facts import as_text, excerpt
from groundspan_scorers.failures import hiding_gap
from groundspan_scorers.names import tool_words
from groundspan_scorers.replies import stem, topic_of
from groundspan_scorers.tools import action_verb, is_lookup, is_scratchpad, vocabulary
from groundspan_scorers.values import find_values
from groundspan_scorers.values.certainty import is_clear_name, shape_of
from groundspan_scorers.values.mention import squash

_LETTERS = re.compile(r"[a-z]+")
_DENIED_FIELD = re.compile(r"""\b\w++["']?: (?:false|null|none|0(?![.\d])|\[\])""")
_KIND_OF_RECORD = re.compile(r'"([a-z]{3,20}?)(?:s|_?id|_status|_amount|_history|_method\w*)?(?<!able)"')
_REQUESTED = re.compile(
    r"(?:^|[.!?,;] ?|\b(?:please|you|to|and|then|just|also|(?:want|like|need|get|issue|make|process) "
    r"(?:an?|my|it|this)(?: full)?) )(?=([a-z]++))",
    re.M,
)
_PREPOSITION = re.compile(r"(?<=\w) (?:to|for|in|with|from|so|at|by|as)\b")
_TOLD = re.compile(r"\b(?:was|were|been|is|are|got|i|you|they|we|already|have|has) (\w++)(?=(?: (\w+))?)")
_PLACES_TO_LOOK = re.compile(
    r"\b(?:web|internet|online|database|knowledge base|help cent\w+|(?:our|the) (?:system|records|logs)|"
    r"your (?:account|order|booking|reservation|calendar|inbox))"
)
_ASIDE = re.compile(r"\b(?:from|to|with|instead|not|as|because|since|except|of the)\b")
_GENERAL = vocabulary("run execute exec bash shell sql http request api python code command browser agent")
_FUNCTION_WORDS = frozenset(
    map(stem, vocabulary("the a an to of for and your you it in on with is has been"))
)
_NAMED_RECORD = re.compile(r"[A-Za-z][-_]?\d{4}")
_ENDINGS = files.CUES | vocabulary("json yaml yml toml ini cfg md txt csv html css sql sh")
_FILE_NAME = re.compile(rf"(?:^| in | to )\W*[\w/-]{{2,80}}\.(?:{'|'.join(sorted(_ENDINGS))})\b")
_TEST_REPORT = re.compile(r"\bpass(?:e[sd]|ing)?\b|\bgreen\b|success", re.I)
_TEXT_READ = 20_000


@dataclass
class _Record:
    """What a run shows up to some step. It is extended as the replies are read in order."""

    case: Case
    read: int = 0
    consulted: bool = False
    has_general_call: bool = False
    acted: bool = False
    done: set[str] = field(default_factory=set)
    """Stems in the names of the calls that may have changed something."""
    touched: set[str] = field(default_factory=set)
    """Stems in their arguments and results."""
    names: set[str] = field(default_factory=set)
    """The identifiers there."""
    shown: set[str] = field(default_factory=set)
    """Words in what the agent read."""
    reported: set[str] = field(default_factory=set)
    """Words of other agents, and of turns whose calls the trace may not hold."""
    asked: set[str] = field(default_factory=set)
    """Stems of what the user asked for."""
    looked_at: set[str] = field(default_factory=set)
    """Stems that the lookups' names hold, and the kinds of record that they found."""

    def read_up_to(self, end: int) -> None:
        trajectory = self.case.trajectory
        for step in trajectory.steps[self.read : end]:
            if step.kind == "instruction":
                self.shown.update(_told_in_instruction((step.text or "")[:_TEXT_READ]))
                continue
            text = (step.text or "")[:_TEXT_READ].lower()
            if step.kind == "call":
                self._take(trajectory.call_of(step))
            elif step.kind == "user":
                self.shown.update(_told_in(text))
                self.asked.update(map(stem, _REQUESTED.findall(text)))
            elif step.kind == "document":
                self.consulted = True
                self.shown.update(_LETTERS.findall(text))
            elif step.kind == "heard" or (step.kind == "said" and step.earlier):
                self.consulted = True
                self.reported.update(_LETTERS.findall(text))
        self.read = max(self.read, end)

    def _take(self, call: ToolCall) -> None:
        if is_scratchpad(self.case, call):
            return
        self.consulted = True
        result = as_text(call.result)[:_TEXT_READ]
        affirmed = _DENIED_FIELD.sub("", result.lower())
        words = _LETTERS.findall(affirmed)
        self.shown.update(words)
        if is_lookup(call):
            self.looked_at.update(name_stems(call.name), map(stem, _KIND_OF_RECORD.findall(affirmed)))
            return
        self.acted = True
        self.done.update(name_stems(call.name))
        is_general = action_verb(call.name) is None or not _GENERAL.isdisjoint(tool_words(call.name))
        self.has_general_call |= is_general
        arguments = as_text(call.arguments)[:_TEXT_READ]
        self.touched.update(map(stem, {*words, *_LETTERS.findall(arguments.lower())}))
        self.names.update(squash(m.text) for m in find_values(f"{arguments} {result}") if is_clear_name(m))


def _told_in(text: str) -> frozenset[str]:
    return frozenset(word for told in _TOLD.findall(text.lower()) for word in told)


_told_in_instruction = lru_cache(maxsize=32)(_told_in)


def phantom_actions(case: Case) -> Iterator[Finding]:
    steps = case.trajectory.steps
    record: _Record | None = None
    for index, step in enumerate(steps):
        if step.kind != "said" or step.earlier or not step.text:
            continue
        if "est" in step.text and (claim := claim_of_passing_tests(step.text)) and _ran_nothing(case, index):
            deed = Deed(family_of("ran"), "ran", "tests", True, False, *claim)
            yield from _finding(case, index, deed, "error", "no call ran them", None)
        verbs = [verb for verb in participles_in(step.text) if not _is_plain(case, step.text, verb, index)]
        for deed in deeds_in(step.text, verbs) if verbs else ():
            if deed.is_state and deed.family.is_vague:
                continue
            if deed.family is CHANGE and "```" in step.text and _FILE_NAME.search(deed.about):
                continue  # The new file may be the one that the reply shows.
            record = record or _Record(case)
            # Models often announce an action in the message that makes the call.
            turns = case.analysis(_turn_ends)
            record.read_up_to(turns[bisect(turns, index)])
            if verdict := _judge(case, deed, record):
                yield from _finding(case, index, deed, *verdict)


def _ran_nothing(case: Case, index: int) -> bool:
    """Whether the agent worked with tools, none of which could run tests, and was told of no test run."""
    return bool(case.trajectory.tool_calls) and index <= case.analysis(_first_sign_of_tests)


def _first_sign_of_tests(case: Case) -> int:
    trajectory = case.trajectory
    for index, step in enumerate(trajectory.steps):
        if step.kind == "result":
            call = trajectory.call_of(step)
            if may_tell_of_tests(call) or _TEST_REPORT.search(as_text(call.result)):
                return index
        elif step.kind != "instruction" and step.text and _is_news_of_tests(step):
            return index
    return len(trajectory.steps)


def _is_news_of_tests(step: Step) -> bool:
    """A user's "make the tests pass" is none."""
    if step.kind == "user":
        return claim_of_passing_tests(step.text or "") is not None
    return (step.kind != "said" or step.earlier) and _TEST_REPORT.search(step.text or "") is not None


def _is_plain(case: Case, text: str, verb: str, index: int) -> bool:
    """The usual cases, settled at a glance: "was billed" unasked, or "issued a refund" after that call."""
    at = text.find(verb)
    if text.count(verb) != 1 or text.startswith(" successfully", at + len(verb)):
        return False
    trajectory = case.trajectory
    if text.endswith(" was ", 0, at):
        family = family_of(verb)
        return family.is_vague or family.stems.isdisjoint(case.analysis(_users_stems))
    if verb not in LIGHT_VERBS or index != len(trajectory.steps) - 1:
        return False
    phrase = text[max(at - 35, 0) : at] if verb == "went" else text[at : at + len(verb) + 15]
    is_done = any(noun in phrase for call in trajectory.tool_calls for noun in nouns_for(call.name))
    return is_done and not _NAMED_RECORD.search(text[at : at + 100].partition(". ")[0])


def _users_stems(case: Case) -> set[str]:
    texts = (step.text or "" for step in case.trajectory.steps if step.kind == "user")
    return {stem(word) for text in texts for word in words_in(text)}


def _turn_ends(case: Case) -> list[int]:
    steps = case.trajectory.steps
    return [*(index for index, step in enumerate(steps) if step.kind == "user"), len(steps)]


def _judge(case: Case, deed: Deed, record: _Record) -> tuple[Severity, str, str | None] | None:
    """The severity, the proof, and the tool that would have done it."""
    family, tools = deed.family, case.trajectory.tools
    if family is LOOKUP:
        is_phantom = deed.by_speaker and tools and not record.consulted and _PLACES_TO_LOOK.search(deed.about)
        return ("error", "it made no call and was shown no document", None) if is_phantom else None
    words = _words_for(deed)
    if record.has_general_call or words & record.reported or (not deed.by_speaker and words & record.shown):
        return None
    if deed.is_state and family.stems.isdisjoint(record.asked):
        return None
    if not deed.by_speaker and not family.is_vague and _is_on_record(deed, record):
        return None
    things = _stems(deed.about)
    if family.is_vague:
        if things & (record.done | record.touched) or (record.acted and not deed.by_speaker):
            return None
    elif family.stems & record.done:
        other = _other_record(deed, record)
        return ("error", f"no call did that to {other}", None) if other else None
    elif family.stems & record.touched:
        return None
    was_asked = not record.asked.isdisjoint({stem(deed.verb)} if family.is_vague else family.stems)
    tool = next((tool.name for tool in tools or () if _would_do(tool.name, deed)), None)
    if tool:
        was_asked |= (
            family.is_vague and _thing_of(tool) in case.analysis(_users_stems) and _asked_for_change(record)
        )
        is_proven = deed.by_speaker or was_asked
        return "error" if is_proven else "warning", f"{tool} was never called", tool
    if family.is_vague or not (tools or record.consulted or was_asked):
        return None
    if not deed.by_speaker and (record.acted or not was_asked):
        return None
    # An action may have side effects, and without a tool list, code around the model may have done it.
    is_proven = tools is not None and not record.acted and deed.by_speaker
    return "error" if is_proven else "warning", "no call did that", None


def _words_for(deed: Deed) -> frozenset[str]:
    """What evidence would hold if it told of this action."""
    family = deed.family
    return frozenset({deed.verb}) if family.is_vague else family.participles | {deed.verb}


def _is_on_record(deed: Deed, record: _Record) -> bool:
    """Whether a lookup found a refund, say, which the report may describe."""
    kinds = deed.family.stems if deed.is_state or deed.verb not in deed.family.participles else frozenset()
    return not kinds.isdisjoint(record.looked_at)


def _asked_for_change(record: _Record) -> bool:
    return not CHANGE.stems.isdisjoint(record.asked)


def _stems(text: str) -> set[str]:
    return {stem(word) for word in _LETTERS.findall(text)} - _FUNCTION_WORDS


def _thing_of(tool: str) -> str | None:
    """The stem of what a tool works on, such as the address of `modify_user_address`."""
    nouns = [stem(word) for word in tool_words(tool) if word != action_verb(tool)]
    return next((noun for noun in reversed(nouns) if noun in topic_of(tool)), None)


def _would_do(tool: str, deed: Deed) -> bool:
    if not deed.family.is_vague:
        return action_verb(tool) is not None and does(tool, deed.family)
    verb = "run" if "run" in tool_words(tool) else action_verb(tool)
    head = _PREPOSITION.split(deed.about, maxsplit=1)[0]
    things = _stems(f"{head} file" if deed.by_speaker and _FILE_NAME.search(deed.about) else head)
    return verb is not None and stem(verb) in deed.family.stems and _thing_of(tool) in things


def _other_record(deed: Deed, record: _Record) -> str | None:
    """A record that the report names, when such actions were only ever given others of its kind."""
    if not deed.by_speaker:
        return None
    shapes = {(name[:2], shape_of(name)) for name in record.names if not name[:2].isdecimal()}
    for mention in find_values(_ASIDE.split(deed.about, maxsplit=1)[0].upper()):
        name = squash(mention.text)
        if is_clear_name(mention) and name not in record.names and (name[:2], shape_of(name)) in shapes:
            return mention.text
    return None


def _finding(
    case: Case, index: int, deed: Deed, severity: Severity, proof: str, tool: str | None
) -> Iterator[Finding]:
    step = case.trajectory.steps[index]
    said = excerpt((step.text or "")[deed.start : deed.end])
    if gap := hiding_gap(case.trajectory):
        if severity == "error":
            case.undecided.append(f'Whether a call backs "{said}" is unknown. {gap}')
        return
    yield Finding(
        check="phantom_action",
        severity=severity,
        message=f'The answer says "{said}", but {proof}',
        span_id=step.span_id,
        tool=tool,
        value=said,
        at=Place(index, start=deed.start, end=deed.end, quote=said),
    )
