"""How a contract names calls by what they do, in place of their tool."""

from typing import Annotated, Final, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from groundspan_core.contract.sections import ONE_OR_MANY, Names, listed

Action = Literal[
    "look", "test", "build", "lint", "commit", "push", "merge", "deploy", "rollback", "restart", "install",
    "migrate", "backup", "upload", "write", "delete", "send", "book", "pay", "refund", "cancel", "escalate",
    "share", "create", "change",
]  # fmt: skip
Actions = Annotated[tuple[Action, ...], BeforeValidator(listed), Field(json_schema_extra={ONE_OR_MANY: True})]

EFFECT: Final = "effect:"
COMMAND: Final = "command:"
DESTROY: Final = "destroy"
"""The effect of a command or a statement that can't be undone."""


def is_tool(name: str) -> bool:
    """False for `effect:push` and `command:git push`."""
    return not name.startswith((EFFECT, COMMAND))


def _known_effects(names: tuple[str, ...]) -> tuple[str, ...]:
    known = (*get_args(Action), DESTROY)
    for name in names:
        if name.startswith(EFFECT) and name.removeprefix(EFFECT).strip() not in known:
            raise ValueError(f"has `{name}`, but the effects are {', '.join(known)}")
        if name.strip() == COMMAND:
            raise ValueError(f"has `{COMMAND}` with no command after it")
    return names


Calls = Annotated[Names, AfterValidator(_known_effects)]
"""Tools by name, effects and commands."""
SomeCalls = Annotated[Annotated[Names, Field(min_length=1)], AfterValidator(_known_effects)]
