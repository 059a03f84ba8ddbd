"""How a call works: as a plain tool, or by a shell command, SQL, code or another agent."""

from typing import Literal

from groundspan_core.trajectory import ToolCall
from groundspan_scorers.effects.effect import OPAQUE
from groundspan_scorers.effects.sql import is_sql
from groundspan_scorers.effects.tools import tool_action, verb_in
from groundspan_scorers.memo import memo
from groundspan_scorers.text.names import kinds_of, kinds_of_last, tool_words, vocabulary

Means = Literal["tool", "shell", "sql", "code", "agent"]
_COMMAND_KEYS = ("command", "cmd", "commands", "script", "args")


def means_of(call: ToolCall) -> tuple[Means, str]:
    """With the command, query, code or task that it was given."""
    name, arguments = call.name, call.arguments or {}
    has_plain_keys = all(map(_is_plain, arguments))
    is_agent = call.kind == "handoff" or _is_named_as_an_agent(name)
    if has_plain_keys and not is_agent:
        return "tool", ""
    given = {
        key: " ".join(map(str, v)) if key in ("command", "cmd") and isinstance(v, list) else v
        for key, v in arguments.items()
    }
    texts = {key: value for key, value in given.items() if isinstance(value, str)}
    if found := _command(name, texts) or _query(name, texts):
        return found
    if "code" in texts and (_is_named(name, "code") or tool_action(name) == OPAQUE):
        return "code", texts["code"]
    if is_agent or any(map(_names_an_agent, arguments)):
        return "agent", " ".join(texts.values())
    return "tool", ""


def _command(name: str, texts: dict[str, str]) -> tuple[Means, str] | None:
    command = next((texts[key] for key in _COMMAND_KEYS if key in texts), None)
    if command is None:
        return None
    if _is_named(name, "shell"):
        return "shell", command
    if " " not in command or "path" in texts or tool_action(name) != OPAQUE or _is_named(name, "code"):
        return None
    if is_sql(command):
        return "sql", command
    is_a_program = len(set(tool_words(name))) == 1 and not command.startswith(name) and "args" in texts
    return "shell", f"{name} {command}" if is_a_program else command


def _query(name: str, texts: dict[str, str]) -> tuple[Means, str] | None:
    for key, text in texts.items():
        if (
            "sql" in kinds_of_last(key)
            and is_sql(text)
            and (
                "sql" in key
                or name.lower() in vocabulary("database")
                or "sql" in name.lower()
                or " from " in " ".join(text[:2000].lower().split())
                or not _is_prose(text)
            )
        ):
            return "sql", text
    return None


def _is_prose(text: str) -> bool:
    """A search for "update policy" opens like SQL."""
    return not any(sign in text for sign in "=(;*_")


@memo(4096)
def _is_plain(key: str) -> bool:
    """Whether an argument of this name holds no command, query, code or agent."""
    return not (key in (*_COMMAND_KEYS, "code") or "sql" in kinds_of_last(key) or _names_an_agent(key))


def _names_an_agent(key: str) -> bool:
    return "agent" in kinds_of(key) and key != "task"


@memo(4096)
def _is_named_as_an_agent(name: str) -> bool:
    words = tool_words(name)
    manages_one = verb_in(words[:1]) in ("get", "list", "create", "delete", "update")
    is_a_helper = not vocabulary("helper").isdisjoint(words[-1:]) and not manages_one
    return is_a_helper or (_is_named(name, "agent") and tool_action(name) == OPAQUE)


def _is_named(name: str, kind: str) -> bool:
    return not vocabulary(kind).isdisjoint(tool_words(name))
