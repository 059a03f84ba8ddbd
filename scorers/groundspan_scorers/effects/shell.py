"""What a shell line does, command by command."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from groundspan_scorers.effects.effect import LOOK, OPAQUE, Effect
from groundspan_scorers.effects.sql import sql_effects
from groundspan_scorers.effects.tables import entries, table
from groundspan_scorers.effects.tools import METHODS, action_in
from groundspan_scorers.text.names import name_words

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

Words = tuple[str, ...]

_LONGEST_LINE = 20_000
_WRITES = (">", ">>", "&>", "&>>")
_VALUED_FLAGS = frozenset(
    {"-C", "-c", "-n", "-f", "--namespace", "--context", "--prefix", "--filter", "--profile", "--region"}
)
_DRY_FLAGS = ("--dry-run", "--dryrun", "--check", "--collect-only", "--help", "--whatif")
_SENDS_DATA = frozenset({"-d", "--data", "--data-raw", "--data-binary", "--json", "-F", "-T"})
_PARSING = threading.Lock()


@lru_cache(maxsize=1024)
def shell_effects(line: str) -> tuple[Effect, ...]:
    """In the order of the commands."""
    with _PARSING:
        tree = _parser().parse(line[:_LONGEST_LINE].encode(errors="replace"))
    return tuple(_effects_under(tree.root_node))


def only_asks(effect: Effect) -> bool:
    """Whether exit status 1 is the command's way to say no."""
    return _opening(effect.words, "askers") > 0


def is_a_checker(name: str) -> bool:
    """Whether a program of this name lints, scans or formats."""
    return name in _checkers()


@cache
def _checkers() -> frozenset[str]:
    listed = [*entries(table("commands")["actions"]["lint"]), *_list("formatters")]
    return frozenset(entry[-1] for entry in listed) - set(table("commands")["common_words"].split())


def signs_of_check(words: Sequence[str]) -> list[str]:
    """What a query or some code must hold to look for the thing that these words name. Nothing if unknown."""
    listed = (
        signs
        for thing, signs in table("commands")["checks"].items()
        if any(w.startswith(thing) for w in words)
    )
    return [sign.strip() for signs in listed for sign in signs.split(",")]


def unused_options(effects: Iterable[Effect]) -> list[tuple[str, str]]:
    """The name and the flag of each mode that a program among them has, and that none of them switched on."""
    commands = [effect.words for effect in effects if effect.words]
    return [
        (name, flag)
        for name, (program, flag) in table("commands")["options"].items()
        if any(words[0] == program for words in commands)
        and not any(word.startswith(flag) for words in commands for word in words)
    ]


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _effects_under(root: "Node") -> Iterator[Effect]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "command":
            parts = [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
            yield from _effects_of(tuple(_text(part) for part in parts if part))
        elif node.type == "file_redirect":
            target = _text(node.child_by_field_name("destination"))
            if any(child.type in _WRITES for child in node.children) and not target.startswith("/dev/"):
                yield Effect("write", (">", target), (target,))
        elif node.type != "heredoc_body":
            pending += reversed(node.named_children)


def _text(node: "Node | None") -> str:
    text = (node.text or b"").decode(errors="replace") if node else ""
    return text[1:-1] if text[:1] in ("'", '"') and text[-1:] == text[:1] else text


def _effects_of(words: Words) -> Iterator[Effect]:
    while length := _opening(words, "wrappers"):
        rest = words[length:]
        words = rest[
            next(
                (
                    at
                    for at, word in enumerate(rest)
                    if (word[:1].isalpha() and "=" not in word) or "/" in word
                ),
                len(rest),
            ) :
        ]
    if not words or not words[0]:
        return
    program = words[0].rpartition("/")[2]
    if program in ("bash", "sh", "zsh") and len(words) > 2 and words[1] in ("-c", "-lc"):
        yield from shell_effects(words[2])
    elif _opening(words, "databases"):
        statements = [effect for word in words[1:] if " " in word for effect in sql_effects(word)]
        statements += [Effect("write", words) for word in words if word.startswith(("\\copy", ".import"))]
        statements += [
            Effect(LOOK, words) for word in words if word.startswith(("\\d", ".schema", ".tables"))
        ]
        yield from statements or [Effect(OPAQUE, words)]
    elif program in ("curl", "wget", "http"):
        yield Effect(_request(words), words)
    elif _opening(words, "formatters"):
        yield Effect("lint", words)
        if not any(word.startswith(("--check", "--verify", "-l")) for word in words):
            yield Effect("write", words, _operands(words))
    elif (any(word.startswith(_DRY_FLAGS) for word in words) or words[-1] == "--version") and _listed_action(
        words
    ) != "lint":
        yield Effect(LOOK, words)
    elif program in ("sed", "perl") and any(word.startswith(("-i", "-pi", "--in-place")) for word in words):
        yield Effect("write", words, _operands(words)[1:])
    elif action := _listed_action(words):
        files = _operands(words) if action in ("write", "delete") or program in ("mv", "move") else ()
        yield Effect(action, words, files, _is_destructive(words))
    else:
        yield from _named_effects(words)


def _named_effects(words: Words) -> Iterator[Effect]:
    """By its first words. What is the project's own may do more than its name says."""
    runs = _opening(words, "runners") or _opening(words, "interpreters")
    is_code = _opening(words, "interpreters") > 0 and any(word in ("-c", "-e", "-") for word in words[1:3])
    named = (
        ()
        if is_code
        else [
            word.rpartition("/")[2]
            for word in _plain(words)[runs:][: 1 if runs and not _opening(words, "runners") else 4]
        ]
    )
    actions = list(dict.fromkeys(action for word in named if (action := action_in(name_words(word[:60])))))
    if named and named[-1].rpartition(":")[2] in ("status", "list", "ls"):
        actions = [LOOK]
    is_own = bool(runs) or "/" in words[0] or "." in words[0]
    is_target = bool(_opening(words, "runners")) and bool(actions)
    if LOOK in actions and (is_target or not is_own):
        actions = [LOOK] if actions[0] == LOOK or is_target else actions[:1]
    yield from (
        Effect(action, words, (), _is_destructive(words))
        for action in actions
        if action != "run" and (action != LOOK or not is_own or is_target)
    )
    if not actions or (is_own and not is_target) or actions == ["run"]:
        yield Effect(OPAQUE, words)


def _plain(words: Words) -> list[str]:
    """Without flags and their values."""
    return [
        word
        for at, word in enumerate(words)
        if not word.startswith("-") and " " not in word and (at == 0 or words[at - 1] not in _VALUED_FLAGS)
    ]


def _operands(words: Words) -> Words:
    return tuple(word for word in words[1:] if not word.startswith("-"))


def _request(words: Words) -> str:
    method = next((words[at + 1] for at, word in enumerate(words[:-1]) if word in ("-X", "--request")), None)
    method = method or next(
        (word.removeprefix("-X") for word in words if word.removeprefix("-X") in METHODS), None
    )
    return METHODS.get(method or ("GET" if _SENDS_DATA.isdisjoint(words) else "POST"), OPAQUE)


def _is_destructive(words: Words) -> bool:
    own = {words[0].rpartition("/")[2], *words[1:]}
    return any(entry[0] == words[0] and own.issuperset(entry) for entry in _list("destructive"))


def _opening(words: Sequence[str], name: str) -> int:
    """How many words the longest entry of a list takes that opens the command."""
    own = (words[0].rpartition("/")[2], *words[1:3]) if words else ()
    return next((length for length in (3, 2, 1) if len(own) >= length and own[:length] in _list(name)), 0)


@cache
def _list(name: str) -> frozenset[Words]:
    return frozenset(entries(table("commands")[name]))


@cache
def _actions() -> dict[Words, str]:
    return {
        entry: action for action, listed in table("commands")["actions"].items() for entry in entries(listed)
    }


def _listed_action(words: Words) -> str | None:
    program = words[0].rpartition("/")[2]
    for own in ((program, *_plain(words)[1:4]), (program, *words[1:2])):
        for length in range(len(own), 0, -1):
            if action := _actions().get(own[:length]):
                return action
    return None
