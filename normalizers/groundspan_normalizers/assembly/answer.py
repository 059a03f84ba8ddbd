"""Where a run's answer is not simply the last thing that a model said."""

import re

from groundspan_core.patterns import lazy_pattern
from groundspan_core.trajectory import ANSWER_TOOLS, Step
from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.content.parts import Request, Text
from groundspan_normalizers.content.values import as_text
from groundspan_normalizers.dialects import Activity

_ASKS_FOR_A_LABEL = lazy_pattern(
    r"\b(?:title|summary|summari[sz]e)\b[^.\n]{0,60}\b(?:conversation|chat|thread|session)\b"
    r"|\b(?:conversation|chat|thread|session) (?:title|summary)\b",
    re.IGNORECASE,
)
# After a compaction the input opens with a summary, and asks for none.
_ASKS = lazy_pattern(
    r"\b(?:generat|writ|creat|giv|provid|produc|mak|suggest|propos|summari[sz])(?:e|es|s|ing)?\b"
    r"|\b(?:come up with|return|respond with|reply with)\b|^title\b",
    re.IGNORECASE,
)
_GIVES_A_SUMMARY = lazy_pattern(
    r"\b(?:here is|here's|below is|following is|this is) (?:a|the) summary\b|\bsummary of [^.\n]{0,60}:\s*\n"
    r"|\bcontinued from a previous\b",
    re.IGNORECASE,
)
_MOST_AFTERTHOUGHTS = 8


def delivered(last: Call, steps: list[Step]) -> str | None:
    """The answer of an agent that ends by passing it to a tool made for that."""
    if last.name not in ANSWER_TOOLS or any(step.kind == "said" for step in steps[last.step :]):
        return None
    call = last.record()
    if call.error or (last.ran is not None and last.ran.within is not None):
        return None
    if call.arguments and len(call.arguments) == 1:
        return as_text(*call.arguments.values()) or None
    return as_text(call.arguments or call.result) or None


def afterthoughts(models: list[Activity], returned: str | None) -> list[Activity]:
    """Those that write a title, a summary or a verdict once the answer stands."""
    texts: list[str] = []
    for model in reversed(models[-_MOST_AFTERTHOUGHTS - 1 :]):
        text = _only_text(model)
        if text is None:
            break
        if returned is not None and text.strip() == returned.strip():
            return models[len(models) - len(texts) :]
        texts.append(text)
    count = 0
    while count + 1 < len(texts) and _writes_a_label(models[-1 - count]):
        count += 1
    return models[len(models) - count :]


def _only_text(model: Activity) -> str | None:
    if model.outputs is None or any(isinstance(part, Request) for part in model.outputs.added):
        return None
    return model.outputs.last_text("assistant")


def _writes_a_label(model: Activity) -> bool:
    if model.inputs is None or model.tools:
        return False
    parts = [*(model.instructions.parts() if model.instructions else ()), *model.inputs.parts()]
    texts = [part for part in parts if isinstance(part, Text) and part.role != "assistant"]
    orders = [part for part in texts if part.role == "instruction"][:1] + texts[-1:]
    return any(_asks_for_a_label(order.text[:300]) for order in orders)


def _asks_for_a_label(text: str) -> bool:
    return bool(_ASKS_FOR_A_LABEL.search(text) and _ASKS.search(text) and not _GIVES_A_SUMMARY.search(text))
