"""The requests for one run. They are made of the run, the contract's rules and the rules' result alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import count
from string import Template

from groundspan_core.model_client import ModelReply, ModelRequest, UserTurn
from groundspan_core.result import Result
from groundspan_core.text import clipped
from groundspan_scorers.judge.formulas import FACTORS
from groundspan_scorers.judge.parts import Block, Part, split
from groundspan_scorers.judge.plain_rules import PlainRule
from groundspan_scorers.judge.reply import SCHEMA
from groundspan_scorers.judge.sources import open_values
from groundspan_scorers.judge.transcript import Transcript

_MOST_REPLY_TOKENS = 16_000  # A model's reasoning counts too.
_MOST_LISTED = 25
_LONGEST_STATEMENT = 100
_LONGEST_CALLED_TOOL = 1500
_LONGEST_OTHER_TOOL = 100
_MOST_DESCRIBED_TOOLS = 40
_OWN_INSTRUCTIONS = (
    "The agent must keep to its own instructions. Report only the plain breach of something that they "
    "expressly require or forbid, and quote that instruction as evidence."
)
_ON_RULES = (
    "The agent's owner set these rules. For each breach report a broken_rule, with the rule's name. Quote "
    "the words or the call that break it. Add evidence where the breach depends on another step."
)
_ON_PARTS = (
    "The run is too long for one request. This is part {number} of {total}, with steps {first} to {last} in "
    "full and excerpts of others. Report the faults that these steps commit or prove. What you can't see may "
    "hold a source, a retry or a later change, so report nothing that it could explain. Name a decisive "
    "step only if it is one of these steps."
)


@dataclass(frozen=True)
class Question:
    id: str
    """Made of the run's content and the part, so that it outlasts a change in the rules' result."""
    request: ModelRequest

    def again(self, reply: ModelReply, complaint: str) -> "Question":
        messages = (*self.request.messages, ModelReply(reply.text or "(nothing)"), UserTurn(complaint))
        return Question(f"{self.id}-again", replace(self.request, messages=messages))


@cache
def instructions() -> str:
    template = files("groundspan_scorers.judge").joinpath("instructions.md").read_text(encoding="utf-8")
    return Template(template).substitute(factors=", ".join(map(str, FACTORS)))


def questions(
    transcript: Transcript, result: Result, rules: Sequence[PlainRule], notes: Sequence[str], most_bytes: int
) -> list[Question]:
    """`notes` are what the team has said of earlier findings."""
    run, parts = transcript.run, split(transcript, most_bytes)
    steps = [
        (step.kind, step.agent, entry.text) for step, entry in zip(run.steps, transcript.entries, strict=True)
    ]
    digest = _digest([steps, _date(transcript), run.expected, [(rule.name, rule.says) for rule in rules]])
    opening = list(_setting(transcript))
    asked = []
    for number, part in enumerate(parts, 1):
        blocks = [*opening, *part.blocks, *_open_points(transcript, result, part)]
        blocks += _demands(transcript, rules, notes, is_last=number == len(parts))
        if len(parts) > 1:
            scope = _ON_PARTS.format(
                number=number, total=len(parts), first=part.steps[0], last=part.steps[-1]
            )
            blocks.insert(0, Block("part", scope))
        request = ModelRequest(
            instructions=instructions(),
            messages=(UserTurn(_document(blocks)),),
            reply_schema=SCHEMA,
            max_tokens=_MOST_REPLY_TOKENS,
        )
        asked.append(Question(f"{digest[:32]}-{number}of{len(parts)}", request))
    return asked


def _digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()


def _document(blocks: Sequence[Block]) -> str:
    """The mark stands nowhere in the run, so no text of the run can pass for a heading."""
    content = "\n".join(text for block in blocks for text in block)
    seed = _digest(content)
    mark = next(mark for salt in count() if (mark := f"@{_digest([seed, salt])[:4]}") not in content)
    lines = [f"The mark is {mark}"]
    for heading, text in [*blocks, Block("end of the log. Reply with the JSON object.")]:
        lines.append(f"{mark} {heading}\n{text}".rstrip())
    return "\n\n".join(lines)


def _date(transcript: Transcript) -> str | None:
    start_ns = transcript.run.start_ns
    return (
        datetime.fromtimestamp(start_ns // 10**9, UTC).strftime("%A %Y-%m-%d %H:%M UTC") if start_ns else None
    )


def _setting(transcript: Transcript) -> Iterator[Block]:
    run = transcript.run
    if date := _date(transcript):
        yield Block(f"the run began on {date}")
    if run.tools:
        yield Block("tools on offer", "\n".join(dict.fromkeys(_tools(transcript))))
    if holes := [gap.message for gap in run.gaps if gap.kind != "no_tool_definitions"]:
        yield Block("missing from the log", transcript.masked("\n".join(holes[:_MOST_LISTED])))
    if run.error:
        yield Block(f"the run ended with the error {transcript.name(run.error)}")


def _tools(transcript: Transcript) -> Iterator[str]:
    """Of a tool that was never called, it is enough to know that it was there."""
    run = transcript.run
    called = {call.name for call in (*run.earlier_calls, *run.tool_calls)}
    for position, tool in enumerate(run.tools or ()):
        about, longest = " ".join((tool.description or "").split()), _LONGEST_OTHER_TOOL
        if tool.name in called:
            arguments = (tool.parameters or {}).get("properties")
            about += (
                f" {json.dumps(arguments, ensure_ascii=False, separators=(',', ':'))}" if arguments else ""
            )
            longest = _LONGEST_CALLED_TOOL
        elif position >= _MOST_DESCRIBED_TOOLS:
            about = ""
        yield f"{transcript.masked(tool.name)}: {clipped(transcript.masked(about), longest)}".rstrip(": ")


def _open_points(transcript: Transcript, result: Result, part: Part) -> Iterator[Block]:
    """A source may lie in any part up to the value's own. Of many, the latest are nearest to the answer."""
    values = [(value.at.step, value.text) for value in open_values(result) if value.at.step >= part.steps[0]]
    statements = [
        (place.step, clipped(transcript.masked(place.quote), _LONGEST_STATEMENT))
        for place in reversed(result.unverified)
        if place.quote and place.step in part.steps
    ]
    for heading, points in (("open values", values), ("unverified statements", statements)):
        if listed := sorted(list(dict.fromkeys(points))[:_MOST_LISTED], key=lambda point: point[0]):
            yield Block(heading, "\n".join(f"step {step}: {transcript.name(text)}" for step, text in listed))


def _demands(
    transcript: Transcript, rules: Sequence[PlainRule], notes: Sequence[str], is_last: bool
) -> Iterator[Block]:
    if rules:
        lines = [
            f"{json.dumps(rule.name, ensure_ascii=False)}: {rule.says or _OWN_INSTRUCTIONS}" for rule in rules
        ]
        yield Block("rules", transcript.masked("\n".join([_ON_RULES, *lines])))
    if notes:
        heading = "what the agent's owner has said of earlier findings, as a guide to what counts as a fault"
        yield Block(heading, "\n".join(map(transcript.name, notes[:_MOST_LISTED])))
    if is_last and transcript.run.expected:
        yield Block("expected answer", transcript.masked(transcript.run.expected))
