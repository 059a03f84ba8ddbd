"""What SQL does, statement by statement. It reads sqlglot's tokens, which every dialect shares."""

from functools import lru_cache
from itertools import groupby, pairwise

from groundspan_scorers.effects.effect import LOOK, OPAQUE, Effect

_ACTIONS = {
    **dict.fromkeys(
        (
            "select",
            "from",
            "list",
            "with",
            "show",
            "describe",
            "desc",
            "explain",
            "pragma",
            "values",
            "summarize",
        ),
        LOOK,
    ),
    **dict.fromkeys(("insert", "create", "replace"), "create"),
    **dict.fromkeys(
        ("update", "alter", "merge", "refresh", "vacuum", "analyze", "reindex", "optimize"), "change"
    ),
    **dict.fromkeys(("delete", "drop", "truncate"), "delete"),
    **dict.fromkeys(("grant", "revoke"), "share"),
    **dict.fromkeys(("copy", "unload", "export", "load"), "write"),
    **dict.fromkeys(("call", "exec", "execute", "do"), OPAQUE),
}
_FRAMING = frozenset({"begin", "start", "commit", "rollback", "set", "use"})
_CHANGING = frozenset({"insert", "update", "delete", "merge"})
_LONGEST = 20_000


def is_sql(text: str) -> bool:
    first = text[:200].lstrip("( \n\t").split(None, 1)[:1]
    opening = first[0].lower().rstrip(";") if first else ""
    return opening in _ACTIONS or opening in _FRAMING or opening.startswith("--")


@lru_cache(maxsize=512)
def sql_effects(text: str) -> tuple[Effect, ...]:
    """Nothing for a text that is no SQL."""
    if not is_sql(text):
        return ()
    import sqlglot

    try:
        tokens = sqlglot.tokenize(text[:_LONGEST])
    except sqlglot.errors.TokenError:
        return (Effect(OPAQUE),)
    effects = []
    for is_end, statement in groupby(tokens, lambda token: token.text == ";"):
        words = tuple(f"'{t.text}'" if t.token_type.name == "STRING" else t.text.lower() for t in statement)
        if is_end or words[0] in _FRAMING:
            continue
        verb = (
            next((word for word in words if word in _CHANGING), words[0]) if words[0] == "with" else words[0]
        )
        is_destructive = verb in ("drop", "truncate") or (verb == "delete" and "where" not in words)
        effects.append(
            Effect(
                _ACTIONS.get(verb.partition(" ")[0], LOOK if verb == "(" else OPAQUE),
                words,
                (),
                is_destructive,
            )
        )
    return tuple(effects)


def row_limit(effect: Effect) -> int | None:
    """The most rows that a query lets through, unless it asks for the first of a ranking."""
    limits = [
        int(count) for word, count in pairwise(effect.words) if word in ("limit", "top") and count.isdecimal()
    ]
    return limits[-1] if limits and "order by" not in effect.words else None


def reads_nothing(effect: Effect) -> bool:
    """Whether a query only gives back what is written in it."""
    return effect.words[:1] == ("select",) and "from" not in effect.words and "(" not in effect.words


def is_unfiltered(effect: Effect) -> bool:
    return effect.action == LOOK and {"where", "having", "filter", "case", "on", "if"}.isdisjoint(
        effect.words
    )
