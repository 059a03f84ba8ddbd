"""What a tool does, by its name and its description."""

from collections.abc import Sequence
from functools import cache, lru_cache

from groundspan_core.contract import Contract
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.effects.effect import LOOK, OPAQUE
from groundspan_scorers.facts import as_text
from groundspan_scorers.text.language import languages
from groundspan_scorers.text.names import tool_words, vocabulary
from groundspan_scorers.text.phrases import phrases_in
from groundspan_scorers.text.words import words_in

METHODS = {"GET": LOOK, "HEAD": LOOK, "POST": OPAQUE, "PUT": "change", "PATCH": "change", "DELETE": "delete"}
VAGUE = frozenset({"create", "change", "write"})
"""Their verb alone doesn't say what was done."""
_TO_DO = frozenset({"todo", "todos"})


@cache
def _actions_by_word() -> dict[str, str]:
    return {
        phrase[0].rstrip("*"): action
        for language in reversed(languages())
        for action, forms in reversed(language.data.get("actions", {}).items())
        for phrase in phrases_in(forms.get("names", ""))
        if len(phrase) == 1
    }


def verb_in(words: Sequence[str]) -> str | None:
    """The word of a name that says what is done: `cancel` in `cancel_booking` and in `booking_cancel`."""
    actions = _actions_by_word()
    known = [
        word
        for word in words
        if word in actions
        and (word not in vocabulary("verb_if_first") or (word == words[0] and len(words) > 1))
    ]
    verbs = [word for word in known if word not in vocabulary("noun")]
    if not verbs:
        return None
    is_set = actions[verbs[0]] == "change" and verbs[0] == words[0]
    if (
        actions[verbs[-1]] == LOOK
        and verbs[-1] == words[-1]
        and not is_set
        and words[-1] in vocabulary("reading")
    ):
        return verbs[-1]  # refund_status, file_search
    looks = [verb for verb in verbs if actions[verb] == LOOK and verb in vocabulary("reading")]
    return looks[0] if looks and verbs[0] != words[0] else verbs[0]


def action_in(words: Sequence[str]) -> str | None:
    """What a name says is done. After a vague verb its noun tells: `create_booking` books."""
    actions = _actions_by_word()
    verb = verb_in(words)
    if verb is None:
        return "migrate" if "migrations" in words else "test" if "tests" in words else None
    if actions[verb] in ("create", "run") and "draft" not in words:
        nouns = [
            actions[word] for word in words if word != verb and actions.get(word, LOOK) not in (LOOK, *VAGUE)
        ]
        return nouns[-1] if nouns else actions[verb]
    return actions[verb]


@lru_cache(maxsize=4096)
def tool_action(name: str, description: str | None = None) -> str:
    """By its name, and else by the verb that its description opens with."""
    action = action_in(tool_words(name))
    if action is None and description:
        opening = words_in(description[:40])[:1]
        action = action_in(opening) or action_in([word.removesuffix("s") for word in opening])
    return OPAQUE if action in (None, "run") else str(action)


@lru_cache(maxsize=4096)
def action_verb(name: str) -> str | None:
    """The verb of a tool that changes something, such as `cancel`. None for one that only reads."""
    return verb_in(tool_words(name)) if tool_action(name) not in (LOOK, OPAQUE, "test", "lint") else None


def is_lookup(call: ToolCall) -> bool:
    """Whether its name says that it only reads. One whose name doesn't say is neither lookup nor action."""
    return call.kind == "retrieval" or (call.kind == "tool" and tool_action(call.name) == LOOK)


def is_scratchpad(contract: Contract, call: ToolCall) -> bool:
    """Whether the call's arguments are the agent's own thoughts, which reach nothing outside it."""
    terms = contract.tools.get(call.name)
    if terms and terms.scratchpad is not None:
        return terms.scratchpad
    purpose, arguments = _named_purpose(call.name), call.arguments or {}
    if purpose is None:
        return bool(arguments) and vocabulary("thought").issuperset(arguments) and _tells_nothing_new(call)
    if purpose == "to-do":  # A to-do app's tools have such names too, and are given the ids of its records.
        return not any(tool_words(key)[-1:] == ("id",) for key in arguments)
    if purpose == "plan":  # `update_plan` may as well change a subscription, but then it takes no steps.
        return any(isinstance(arguments.get(key), list) for key in ("plan", "steps"))
    return True


@lru_cache(maxsize=4096)
def _named_purpose(name: str) -> str | None:
    words = set(tool_words(name)) - vocabulary("thinking_filler")
    if words and words <= vocabulary("thinking"):
        return "thinking" if _TO_DO.isdisjoint(words) else "to-do"
    return "plan" if words == {"plan"} else None


def _tells_nothing_new(call: ToolCall) -> bool:
    shown = as_text(call.result or "")
    is_receipt = len(shown) < 80 and not any(map(str.isdigit, shown))
    return is_receipt or any(as_text(value) in shown for value in (call.arguments or {}).values())
