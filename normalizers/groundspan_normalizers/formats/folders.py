"""How agents lay their logs out in folders: which files are read as one, and which hold no run."""

import re
from contextlib import suppress
from typing import NamedTuple

from groundspan_core.locations import Location

_MARKS = re.compile(
    r"sessions-index\.json|history\.jsonl|base_state\.json|chats|event_cache|job\.log|trial\.log|preds\.json"
    r"|agent_state\.pkl|.+\.eval|.+\.traj\.json|eval-set\.json"
)
_LOGS = re.compile(
    r"session-.+|trajectory.*|.+\.traj\.json|.+\.eval|(?!history\.|session_index\.|journal\.).+\.jsonl(?:\..+)?"
)
_EVENT = re.compile(r"(?:event-)?(\d+)(?:-[\da-fA-F-]+)?\.json")
_SUBAGENT = re.compile(r"agent-[\w-]+\.jsonl")
_SESSION_ID = re.compile(rb'"sessionId": ?"([\w-]+)"')
_HEAD_BYTES = 1 << 20


class Layout(NamedTuple):
    together: dict[str, list[Location]]
    """By an entry's name, the files that are read as one log in its place."""
    passed_over: set[str]
    """The entries that are part of such a log, or repeat one."""
    is_tools_own: bool
    """Whether settings and scores lie here, and below, beside the logs."""


def is_named_as_log(name: str) -> bool:
    return _LOGS.fullmatch(name) is not None


def layout_of(folder: Location, entries: dict[str, Location]) -> Layout:
    layout = Layout({}, set(), any(map(_MARKS.fullmatch, entries)))
    if folder.name == "agent" and "trajectory.json" in entries:  # Harbor keeps the agent's own log too.
        layout.passed_over.update(name for name in entries if not name.startswith("trajectory"))
    if "events" in entries and events_in(entries["events"]):
        layout.passed_over.add("event_cache")
        layout = layout._replace(is_tools_own=True)
    by_suffix = {
        name.rpartition("-")[2].removesuffix(".jsonl"): name
        for name in entries
        if name.startswith("session-")
    }
    for name, path in entries.items():
        if f"{name}.jsonl" in entries and (
            files := with_subagents(entries[f"{name}.jsonl"])
        ):  # Claude Code's
            layout.together[f"{name}.jsonl"] = files
            layout.passed_over.add(name)
        elif folder.name == "chats" and (parent := by_suffix.get(name[:8])) and path.is_dir():  # Gemini CLI's
            layout.together[parent] = [entries[parent], *_files_below(path, re.compile(r".+\.jsonl?"))]
            layout.passed_over.add(name)
    _join_flat_subagents(entries, layout)
    return layout


def with_subagents(path: Location) -> list[Location]:
    """A Claude Code session and its sub-agents' logs, or nothing if it has no folder of its own."""
    if not path.name.endswith(".jsonl"):
        return []
    folder = type(path)(str(path).removesuffix(".jsonl"))
    if (folder / "subagents").is_dir():
        return [path, *_files_below(folder / "subagents", _SUBAGENT)]
    return [path] if (folder / "tool-results").is_dir() else []


def events_in(folder: Location) -> list[Location]:
    """OpenHands writes each event of a conversation to a numbered file."""
    if folder.name != "events" or not folder.is_dir():
        return []
    numbered = [(int(found[1]), path) for path in folder.iterdir() if (found := _EVENT.fullmatch(path.name))]
    files = [path for _, path in sorted(numbered, key=lambda each: each[0])]
    return files if files and b'"source"' in (head := _head(files[0])) and b'"timestamp"' in head else []


def _join_flat_subagents(entries: dict[str, Location], layout: Layout) -> None:
    """Earlier versions of Claude Code wrote a sub-agent's log beside the session's."""
    for name in filter(_SUBAGENT.fullmatch, sorted(entries)):
        found = _SESSION_ID.search(_head(entries[name]))
        if found and (parent := f"{found[1].decode()}.jsonl") in entries and parent != name:
            layout.together.setdefault(parent, [entries[parent]]).append(entries[name])
            layout.passed_over.add(name)


def _files_below(folder: Location, named: re.Pattern[str], depth: int = 4) -> list[Location]:
    files: list[Location] = []
    entries: dict[str, Location] = {path.name: path for path in folder.iterdir()}
    for _, path in sorted(entries.items()):
        if named.fullmatch(path.name) and path.is_file():
            files.append(path)
        elif depth and path.is_dir():
            files += _files_below(path, named, depth - 1)
    return files


def _head(path: Location) -> bytes:
    with suppress(OSError):  # Reading it will tell.
        if path.is_file():
            with path.open("rb") as file:
                return file.readline(_HEAD_BYTES) + file.read(1 << 14)
    return b""
