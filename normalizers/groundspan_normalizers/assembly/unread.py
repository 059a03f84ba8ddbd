"""A run must not pass on a record that holds more than was understood. These gaps name what that is."""

from groundspan_core.span import Span
from groundspan_core.text import clipped
from groundspan_core.trajectory import Step, ToolCall
from groundspan_normalizers.assembly.gaps import Gaps
from groundspan_normalizers.assembly.script import Script
from groundspan_normalizers.content.masks import holds_a_mask, is_placeholder
from groundspan_normalizers.content.tools import slug
from groundspan_normalizers.content.values import decoded, first_of, label

_REMEDY = "see how it was read with `groundspan normalize`, and record it in a form that is read"
_UNMASK = "score the run before it is masked, or mask only the values in it"
_MOST_NAMED = 8
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "tool_name", "ai.toolCall.name", "mcp.tool.name")
_FAKE_TOOL = "(merged tools)"


def note_unread(script: Script, calls: list[ToolCall], gaps: Gaps) -> None:
    for what, (step, span_id) in list(script.unread.items())[:_MOST_NAMED]:
        _add(gaps, what, step, span_id)
    for call, draft in zip(calls, script.ledger.calls, strict=True):
        if not call.name:
            _add(gaps, "a call with no name", draft.step, call.span_id)
    _note_masks(script.steps, gaps)


def note_stray_spans(spans: list[Span], script: Script, gaps: Gaps) -> None:
    """Takes the spans that gave no activity. One that names a tool is a call, unless a known call is it."""
    known: set[str] | None = None
    for span in spans:
        if span.attributes.keys().isdisjoint(_TOOL_NAMES):
            continue
        name = label(decoded(first_of(span.attributes, *_TOOL_NAMES)))
        if known is None:
            known = {slug(call.name) for call in script.ledger.calls + script.ledger.earlier_calls}
        if name and name != _FAKE_TOOL and not any(each and each in slug(name) for each in known):
            _add(gaps, f"a span of the tool {clipped(name, 60)}", 0, span.span_id)
            return


def _add(gaps: Gaps, what: str, step: int, span_id: str | None) -> None:
    gaps.add("no_content", f"the record holds {what}, which was not understood", _REMEDY, step, span_id)


def _note_masks(steps: list[Step], gaps: Gaps) -> None:
    for position, step in enumerate(steps):
        if step.kind == "said" and not step.earlier and is_placeholder((step.text or "").strip()):
            gaps.add("no_content", "what the agent said is masked", _UNMASK, position, step.span_id)
        elif step.kind == "user" and step.text and (is_placeholder(step.text) or holds_a_mask(step.text)):
            step.cut = True
            gaps.add("cut_content", "a value in the user's words is masked", None, position, step.span_id)
