"""A figure that is copied right but marked wrong: in another currency, or with the wrong sign."""

import re
from collections.abc import Iterator, Sequence

from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.names import name_words
from groundspan_scorers.values import Mention, Trace
from groundspan_scorers.values.fields import Field, is_number
from groundspan_scorers.values.units import CURRENCY_CODES

_CODES = frozenset(CURRENCY_CODES.split())
_SIGNS = {
    "$": {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "BRL"},
    "€": {"EUR"},
    "£": {"GBP"},
    "¥": {"JPY", "CNY", "RMB"},
    "₹": {"INR"},
}
_BELOW_ZERO = re.compile(
    r"[-−–(]|\b(?:minus|negative|below|under|sub|frost|freez\w+|ow[ei]\w*|overdr\w+|debt|debit|due|credit"
    r"|outstanding|short|red|arrears|moins|menos|bajo|meno|unter|dette|deuda)\b|零下|マイナス|минус",
    re.I,
)
_RISE = re.compile(r"\b(?:up|rose|gained|grew|increased?)(?: by| of)? \Z", re.I)
_CHANGES = frozenset({"change", "delta", "growth", "diff", "anomaly"})


def mismarked_figures(statement: Statement, traces: Sequence[Trace]) -> Iterator[Fault]:
    for trace in traces:
        mention, match = trace.mention, trace.match
        if (
            mention.unit is None
            or match is None
            or match.how not in ("reformatted", "rounded")
            or len(match.sources) != 1
        ):
            continue
        source = match.sources[0]
        if not (is_number(source.value) and isinstance(source.record.content, dict)):
            continue
        if (
            proof := _other_currency(mention, source)
            or _lost_sign(mention, source, statement)
            or _wrong_way(mention, source, statement)
        ):
            place = proof.place()
            reason = f'{place.path} is "{place.quote}"'
            yield Fault(
                "value_misplaced", "contradicted", reason, (place,), (mention.start, mention.end), True
            )


def _other_currency(mention: Mention, source: Field) -> Field | None:
    content = source.record.content
    currency = content.get("currency") if isinstance(content, dict) and mention.kind == "amount" else None
    if not isinstance(currency, str) or currency.upper() not in _CODES:
        return None
    if not _CODES.isdisjoint(word.upper() for word in name_words(source.name)):  # `price_usd` has its own.
        return None
    stated = _SIGNS.get(mention.text[0]) or _SIGNS.get(mention.text[-1]) or _CODES & {*mention.text.split()}
    return Field(source.record, "currency") if stated and currency.upper() not in stated else None


def _lost_sign(mention: Mention, source: Field, statement: Statement) -> Field | None:
    """Most signs only give a direction, as a refund's does. A temperature's or a balance's is the fact."""
    if source.value >= 0 or mention.unit is None:
        return None
    words = name_words(source.name)
    is_level = words[-1:] == ("balance",) or (
        mention.unit.dimension == "temperature" and _CHANGES.isdisjoint(words)
    )
    return source if is_level and not _BELOW_ZERO.search(statement.text) else None


def _wrong_way(mention: Mention, source: Field, statement: Statement) -> Field | None:
    """As in "up 1.2%" for a change of -1.2. A positive change may be a mere size, so it proves nothing."""
    if source.value >= 0 or _CHANGES.isdisjoint(name_words(source.name)):
        return None
    return source if _RISE.search(statement.text[: mention.start - statement.start][-30:]) else None
