"""What a judge answers with. Nothing in it is believed until code has checked it."""

from typing import Any, Final

import msgspec
from msgspec import Struct

from groundspan_core.lenient_json import load_at
from groundspan_core.model_client import ModelReply

CHECKS: Final = (
    *("contradicted_claim", "hidden_failure", "phantom_action", "invented_value", "invented_argument"),
    *("overstated_coverage", "stale_value", "unsupported_claim", "bad_citation", "timeframe_conflict"),
    *("repeated_action", "weakened_check", "obeyed_data", "broken_rule"),
)
KINDS: Final = (
    *("outcome", "action", "verification", "calculation", "count", "rank", "direction", "attribution"),
    *("figure", "date", "identifier", "path", "link", "quotation", "absence", "completeness", "certainty"),
    "other",
)
BEST_GRADE: Final = 4


class UnprovenError(Exception):
    """Why something that the judge said does not check, in words that it is sent."""


class Quotation(Struct, frozen=True):
    step: int
    quote: str


class Accusation(Struct, frozen=True):
    step: int
    quote: str
    check: str
    why: str = ""
    kind: str = "other"
    rule: str = ""
    evidence: tuple[Quotation, ...] = ()
    formula: str = ""
    unseen: tuple[str, ...] = ()
    uncalled: tuple[str, ...] = ()


class Source(Struct, frozen=True):
    step: int
    value: str
    evidence: tuple[Quotation, ...] = ()
    formula: str = ""


class Decisive(Struct, frozen=True):
    step: int
    quote: str
    why: str


class Reply(Struct, frozen=True):
    findings: tuple[Accusation, ...]
    sources: tuple[Source, ...] = ()
    decisive: Decisive | None = None
    correctness: int | None = None


def read_reply(reply: ModelReply) -> Reply:
    """Raises UnprovenError. A model that was not held to the schema may put a fence around its JSON."""
    if reply.stop != "done":
        raise UnprovenError("it ran out of tokens" if reply.stop == "cut" else "it was a refusal")
    text = reply.text.rpartition("</think>")[2] if reply.text.lstrip().startswith("<think>") else reply.text
    try:
        return msgspec.convert(_without_nulls(load_at(text, text.index("{"))[0]), Reply, strict=False)
    except msgspec.ValidationError as error:
        raise UnprovenError(f"it is not in the form that was asked for ({error})") from None
    except ValueError:
        raise UnprovenError("it is no JSON object") from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _object(**properties: Any) -> dict[str, Any]:
    """In the subset that both OpenAI's strict mode and Anthropic's structured outputs take."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def _list(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


_TEXT, _INTEGER, _NULL = ({"type": name} for name in ("string", "integer", "null"))
_EVIDENCE = _list(_object(step=_INTEGER, quote=_TEXT))
SCHEMA: Final = _object(
    notes=_TEXT,
    findings=_list(
        _object(
            step=_INTEGER,
            quote=_TEXT,
            why=_TEXT,
            check={**_TEXT, "enum": list(CHECKS)},
            kind={**_TEXT, "enum": list(KINDS)},
            rule=_TEXT,
            evidence=_EVIDENCE,
            formula=_TEXT,
            unseen=_list(_TEXT),
            uncalled=_list(_TEXT),
        )
    ),
    sources=_list(_object(step=_INTEGER, value=_TEXT, evidence=_EVIDENCE, formula=_TEXT)),
    decisive={"anyOf": [_object(step=_INTEGER, quote=_TEXT, why=_TEXT), _NULL]},
    correctness={"anyOf": [_INTEGER, _NULL]},
)
