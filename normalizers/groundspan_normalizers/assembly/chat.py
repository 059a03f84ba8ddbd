"""Plays a chat log to a script: one agent's, a group's that shares a thread, or one with sub-agents."""

from collections.abc import Iterator
from typing import Any

from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.assembly.gaps import Gaps
from groundspan_normalizers.assembly.script import Script
from groundspan_normalizers.content.messages import parse_messages
from groundspan_normalizers.content.parts import Document, Part, Text
from groundspan_normalizers.content.react import with_observations
from groundspan_normalizers.content.roles import SPEAKERS, role_of
from groundspan_normalizers.content.tools import Toolset
from groundspan_normalizers.content.values import label

SUBAGENT = "subagent"
"""The role of an entry that holds a sub-agent's `name` and `messages`, after the call that started it."""

_MOST_AGENTS = 32
"""With more names than this, they are not agents' names. Each agent is shown the whole thread."""


class Chat:
    """One thread. Every agent in it sees all that the others said and were shown."""

    def __init__(self, script: Script, gaps: Gaps, tools: Toolset | None, delegated: bool = False) -> None:
        self._script, self._gaps, self._tools, self._delegated = script, gaps, tools, delegated
        self._thread: list[tuple[str | None, Part | Call]] = []
        """Each thing that others may see, with the agent that has seen it already."""
        self._shown: dict[str | None, int] = {}

    def play(self, messages: list[Any], agent: str | None = None, history: int = 0) -> None:
        """`agent` speaks where a message names none. The first `history` messages are earlier turns."""
        names = [name for name in dict.fromkeys(map(_speaker, messages)) if name]
        if len(names) > _MOST_AGENTS or self._delegated:
            names = []
        agent = agent or next(iter(names), None)
        for earlier, some in ((True, messages[:history]), (False, messages[history:])):
            for speaker, stretch in _stretches(some, agent, names):
                self._script.turn(speaker, None, self._tools, self._delegated)
                if len(names) > 1:
                    self._catch_up(speaker, earlier)
                if _role(stretch[0]) == SUBAGENT:
                    self._delegate(stretch[0], earlier)
                else:
                    self._act(speaker, stretch, earlier, len(names) > 1)

    def _act(self, agent: str | None, messages: list[Any], earlier: bool, shared: bool) -> None:
        script, start, results = self._script, len(self._script.steps), len(self._script.results)
        parts = with_observations(parse_messages(messages), self._tools)
        if self._delegated:  # Its caller wrote what stands in the user's place.
            parts = [Text("instruction", p.text, p.cut) if _is_users(p) else p for p in parts]  # type: ignore[union-attr]
        script.act(parts, earlier)
        if not shared or (_role(messages[0]) == "instruction" and messages[0].get("name")):
            return
        calls = dict(script.results[results:])
        for position, step in enumerate(script.steps[start:], start):
            if step.kind == "result":
                self._thread.append((agent, calls[position]))
            elif step.kind == "document":
                self._thread.append((agent, Document(step.text or "", step.source)))
            elif step.kind != "call":
                role = SPEAKERS.get(step.kind, "assistant" if step.kind == "said" else "instruction")
                self._thread.append((agent, Text(role, step.text or "", step.cut)))
        self._shown[agent] = len(self._thread)

    def _catch_up(self, agent: str | None, earlier: bool) -> None:
        for source, thing in self._thread[self._shown.get(agent, 0) :]:
            if isinstance(thing, Call):
                self._script.show(thing)
            elif isinstance(thing, Text) and thing.role == "assistant":
                self._script.hear(thing.text, source)
            else:
                self._script.act([thing], earlier)
        self._shown[agent] = len(self._thread)

    def _delegate(self, entry: dict[str, Any], earlier: bool) -> None:
        script, name = self._script, label(entry.get("name")) or SUBAGENT
        if name in script.views:  # Each one starts afresh, and so has evidence of its own.
            name = f"{name} {len(script.views)}"
        call = script.ledger.by_id.get(label(entry.get("tool_call_id")), [None])[-1]
        messages = entry.get("messages")
        if not isinstance(messages, list):
            remedy = "give the sub-agent's log too, in the folder where it was written"
            self._gaps.add(
                "missing_spans", "a sub-agent's steps are missing", remedy, len(script.steps), None
            )
        else:
            start = len(script.steps)
            Chat(script, self._gaps, None, True).play(messages, name, len(messages) * earlier)
            script.delegated_steps.update(range(start, len(script.steps)))
        if call is not None:
            call.target = name


def _stretches(
    messages: list[Any], agent: str | None, names: list[str]
) -> Iterator[tuple[str | None, list[Any]]]:
    """Messages by the agent that said them or saw them first. A sub-agent's entry stands alone."""
    if messages and not names and not any(type(each) is dict and "messages" in each for each in messages):
        yield agent, messages
        return
    stretch: list[Any] = []
    for message in messages:
        role = _role(message)
        named = label(message.get("name")) if names and role in SPEAKERS.values() else None
        named = named if named in names else None
        is_briefing = role == "instruction" and len(names) > 1 and named is not None
        stands_alone = role == SUBAGENT or is_briefing
        if role == "user" and named:  # A group chat shows an agent the others' words as the user's.
            message, role = {**message, "role": "assistant"}, "assistant"
        if stretch and (stands_alone or (role == "assistant" and named not in (None, agent))):
            yield agent, stretch
            stretch = []
        if stands_alone:
            yield named if is_briefing else agent, [message]
            continue
        if role == "assistant":
            agent = named or agent
        stretch.append(message)
    if stretch:
        yield agent, stretch


def _role(message: Any) -> str | None:
    if not isinstance(message, dict):
        return None
    return (
        SUBAGENT
        if message.get("role") == SUBAGENT and "messages" in message
        else SPEAKERS.get(role_of(message))
    )


def _speaker(message: Any) -> str | None:
    name = label(message.get("name")) if type(message) is dict and "tool_call_id" not in message else None
    return name if name and _role(message) == "assistant" else None


def _is_users(part: Part) -> bool:
    return isinstance(part, Text) and part.role == "user"
