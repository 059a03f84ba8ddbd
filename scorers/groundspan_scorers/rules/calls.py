"""The calls that a term names: by their tool, by their effect, or by a command in them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from groundspan_core.contract import Contract
from groundspan_core.contract.effects import COMMAND, DESTROY, EFFECT, is_tool
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.effects import Act, Effect
from groundspan_scorers.effects.failures import has_succeeded
from groundspan_scorers.rules.terms import has_hidden_arguments, matches_any
from groundspan_scorers.text.names import kinds_of

_KEEPS_OUTPUT = (">", "tee")
_GOES_ON_REGARDLESS = (";", "|", "\n")


class Calls:
    """It reads no tool definitions, which enforcement doesn't have, so that both give one answer."""

    def __init__(self, names: Iterable[str], contract: Contract) -> None:
        names = tuple(names)
        self._contract = contract
        self._tools = tuple(filter(is_tool, names))
        self._actions = {name.removeprefix(EFFECT).strip() for name in names if name.startswith(EFFECT)}
        self._commands = [name.removeprefix(COMMAND).split() for name in names if name.startswith(COMMAND)]
        self.by_effect = len(self._tools) < len(names)

    def names_tool(self, tool: str) -> bool:
        return matches_any(tool, self._tools)

    def may_cover(self, tool: str) -> bool:
        """By a tool's name alone."""
        takes_commands = self.by_effect and not kinds_of(tool).isdisjoint(("shell", "sql"))
        return takes_commands or self.covers(ToolCall(name=tool, arguments={}))

    def covers(self, call: ToolCall) -> bool:
        return self.names_tool(call.name) or bool(self.positions(call))

    def may_hide_in(self, call: ToolCall) -> bool:
        """Whether the call's missing arguments could make it one of these."""
        return has_hidden_arguments(call) and self.may_cover(call.name) and not self.covers(call)

    def positions(self, call: ToolCall) -> list[int]:
        """Which of the call's effects are named."""
        effects = self._act(call).effects if self.by_effect else ()
        return [at for at, effect in enumerate(effects) if self._names(effect) and not _is_log(effects, at)]

    def have_worked(self, call: ToolCall) -> bool:
        """An effect has worked only if its output agrees: a pipe hides the status of a test run."""
        if self.names_tool(call.name):
            return has_succeeded(call)
        act, named = self._act(call), self.positions(call)
        if act.tests and all(act.effects[at].action == "test" for at in named):
            return act.tests.is_green
        return act.has_worked

    def have_failed(self, call: ToolCall) -> bool:
        """Whether none of what is named can have happened."""
        act = self._act(call)
        return act.has_failed and all(act.effects[at] in act.failed_effects for at in self.positions(call))

    def stops_at_a_failure(self, call: ToolCall) -> bool:
        """Whether the call is a shell line whose commands are joined by `&&` alone."""
        act = self._act(call)
        bare = act.command.strip()
        for word in (word for effect in act.effects for word in effect.words if " " in word):
            bare = bare.replace(word, "") if "&&" not in word else bare  # Such as a commit's message.
        bare = bare.replace("&&", "").replace(">&", "").replace("\\\n", "")
        return act.means == "shell" and not any(sign in bare for sign in (*_GOES_ON_REGARDLESS, "&"))

    def _act(self, call: ToolCall) -> Act:
        return Act(call, self._contract)

    def _names(self, effect: Effect) -> bool:
        if effect.action in self._actions or (effect.is_destructive and DESTROY in self._actions):
            return True
        return any(_is_command(effect, command) for command in self._commands)


def _is_command(effect: Effect, command: list[str]) -> bool:
    """The program, and then the other words in their order, so that `git -C app push` is `git push`."""
    if not fnmatchcase(effect.program.lower(), command[0].lower()):
        return False
    words = iter(effect.words[1:])
    return all(any(fnmatchcase(word, wanted) for word in words) for wanted in command[1:])


def _is_log(effects: tuple[Effect, ...], at: int) -> bool:
    """To keep the output of a test run or a build is no edit."""
    if effects[at].program not in _KEEPS_OUTPUT:
        return False
    is_temporary = all(file.startswith("/tmp/") for file in effects[at].files)
    return is_temporary or (at > 0 and effects[at - 1].action in ("test", "lint", "build"))
