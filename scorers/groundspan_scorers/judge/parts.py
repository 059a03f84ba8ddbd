"""Splits a long run so that every character of it is read in full in one part."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from groundspan_scorers.judge.transcript import Transcript

USUAL_BYTES: Final = 240_000
LEAST_BYTES: Final = 4_000

_OWN_SHARE = 0.65
_HEADING_BYTES = 60
_OVERLAP = 200  # so that a sentence at the cut is whole in one slice
_SHORTEST_EXCERPT = 60
_SHORTEST_REPEAT = 200
_KEY_WEIGHT = 20


class Block(NamedTuple):
    heading: str
    text: str = ""


class Part(NamedTuple):
    blocks: list[Block]
    steps: range
    """Those that it holds in full, or a slice of."""


class _Slice(NamedTuple):
    step: int
    text: str
    note: str = ""


def split(transcript: Transcript, most_bytes: int) -> list[Part]:
    """Each part also has excerpts of the other steps: longest, of the task and the last answer."""
    whole = [_Slice(step, entry.text) for step, entry in enumerate(transcript.entries)]
    blocks = _blocks(transcript, whole)
    if sum(_size(block.text) for block in blocks) <= most_bytes:
        return [Part(blocks, range(len(whole)))]
    room = int(most_bytes * _OWN_SHARE)
    key_steps = _key_steps(transcript)
    parts = []
    for own in _grouped([each for step in whole for each in _slices(step, room - _HEADING_BYTES)], room):
        steps = range(own[0].step, own[-1].step + 1)
        others = _excerpts(transcript, steps, key_steps, most_bytes - sum(_size(each.text) for each in own))
        parts.append(Part(_blocks(transcript, sorted([*own, *others], key=lambda each: each.step)), steps))
    return parts


def _size(text: str) -> int:
    return len(text.encode()) + _HEADING_BYTES


def _slices(whole: _Slice, room: int) -> Iterator[_Slice]:
    data = whole.text.encode()
    if len(data) <= room:
        yield whole
        return
    starts = range(0, len(data) - _OVERLAP, room - _OVERLAP)
    for number, start in enumerate(starts, 1):
        text = data[start : start + room].decode(errors="ignore")
        yield _Slice(whole.step, text, f"slice {number} of {len(starts)}")


def _grouped(slices: Sequence[_Slice], room: int) -> Iterator[list[_Slice]]:
    group: list[_Slice] = []
    size = 0
    for each in slices:
        if group and size + _size(each.text) > room:
            yield group
            group, size = [], 0
        group.append(each)
        size += _size(each.text)
    yield group


def _key_steps(transcript: Transcript) -> list[int]:
    """The last answer, then the instructions and the user's turns."""
    kinds = [step.kind for step in transcript.run.steps]
    said = [step for step, kind in enumerate(kinds) if kind == "said"]
    return [*said[-1:], *(step for step, kind in enumerate(kinds) if kind in ("instruction", "user"))]


def _excerpts(transcript: Transcript, own: range, key_steps: list[int], room: int) -> list[_Slice]:
    entries = transcript.entries
    most = room // (2 * (_SHORTEST_EXCERPT + _HEADING_BYTES))
    weights = {step: _KEY_WEIGHT for step in key_steps[: most // 2 + 1] if step not in own}
    share = (most - len(weights)) // 3
    near = [*range(own.start - share, own.start), *range(own.stop, own.stop + share)]
    for step in (*near, *range(len(entries) - share, len(entries))):
        if 0 <= step < len(entries) and step not in own:
            weights.setdefault(step, 1)
    sizes = {step: _size(entries[step].text) for step in weights}

    def total(allowance: int) -> int:
        return sum(min(sizes[step], allowance * weight + _HEADING_BYTES) for step, weight in weights.items())

    allowance = max(bisect_right(range(room), room, key=total) - 1, 2)
    return [_excerpt(step, entries[step].text, allowance * weight) for step, weight in weights.items()]


def _excerpt(step: int, text: str, most_bytes: int) -> _Slice:
    data, half = text.encode(), most_bytes // 2
    if len(data) <= most_bytes:
        return _Slice(step, text)
    return _Slice(step, (data[:half] + " […] ".encode() + data[-half:]).decode(errors="ignore"), "excerpt")


def _blocks(transcript: Transcript, slices: Sequence[_Slice]) -> list[Block]:
    """A long text that recurs, as one that several agents heard does, is written once."""
    blocks, following = [], 0
    first_with: dict[str, int] = {}
    for step, text, note in slices:
        if step > following:
            blocks.append(Block(f"steps {following} to {step - 1} are in other parts"))
        following = step + 1
        heading = f"step {step}: {transcript.entries[step].label}" + (f", {note}" if note else "")
        if not note and len(text) >= _SHORTEST_REPEAT and first_with.setdefault(text, step) != step:
            blocks.append(Block(f"{heading}, the same text as step {first_with[text]}"))
        else:
            blocks.append(Block(heading, text))
    if following < len(transcript.entries):
        blocks.append(Block(f"steps {following} to {len(transcript.entries) - 1} are in other parts"))
    return blocks
