"""What SQL does, statement by statement. It reads sqlglot's tokens, which every dialect shares."""

import re
from functools import lru_cache
from itertools import groupby, pairwise

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.effects.effect import LOOK, OPAQUE, Effect
from groundspan_scorers.text.words import word_set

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
_WORD = (
    r"(?:group|order) by\b|[a-z_]\w*+(?!')|\d++(?:\.\d++)?(?![\w.])|'(?!;')[^'\\\r]*+'(?!')"
    r"|[(),.]|(?:[<>!]=|<>|[+*/<=>]|-(?![a-z]))(?![-+*/<=>])"
)
_PLAIN_WORD = lazy_pattern(_WORD, re.I | re.A)
_PLAIN_QUERY = lazy_pattern(rf"[ \n]*+(?=(?:select|desc|describe)\b)(?:[ \t\n]*+(?>{_WORD}))++", re.I | re.A)
_PLAIN_SHOW = lazy_pattern(r"show ([a-z]+)", re.I | re.A)
_NOT_PLAIN = word_set("begin by for key precision security sets start to varying")
"""sqlglot may join each of these to a word beside it."""


def is_sql(text: str) -> bool:
    first = text[:200].lstrip("( \n\t").split(None, 1)[:1]
    opening = first[0].lower().rstrip(";") if first else ""
    return opening in _ACTIONS or opening in _FRAMING or opening.startswith("--")


@lru_cache(maxsize=512)
def sql_effects(text: str) -> tuple[Effect, ...]:
    """Nothing for a text that is no SQL."""
    if not is_sql(text):
        return ()
    plain = _plain_words(text[:_LONGEST])
    statements = [plain] if plain else _statements(text[:_LONGEST])
    if statements is None:
        return (Effect(OPAQUE),)
    effects = []
    for words in statements:
        if words[0] in _FRAMING:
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


def _statements(text: str) -> list[tuple[str, ...]] | None:
    """The words of each, or None where a quote or a comment is left open."""
    import sqlglot

    try:
        tokens = sqlglot.tokenize(text)
    except sqlglot.errors.TokenError:
        return None
    return [
        tuple(f"'{t.text}'" if t.token_type.name == "STRING" else t.text.lower() for t in statement)
        for is_end, statement in groupby(tokens, lambda token: token.text == ";")
        if not is_end
    ]


def _plain_words(text: str) -> tuple[str, ...] | None:
    """Those of one simple query, which is not worth the tenth of a second that sqlglot takes to import."""
    text = text.rstrip("; \n")
    if shown := _PLAIN_SHOW.fullmatch(text):
        return "show", f"'{shown[1]}'"
    if not _PLAIN_QUERY.fullmatch(text):
        return None
    words = tuple(word if word[0] == "'" else word.lower() for word in _PLAIN_WORD.findall(text))
    return words if _NOT_PLAIN.isdisjoint(words) else None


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
