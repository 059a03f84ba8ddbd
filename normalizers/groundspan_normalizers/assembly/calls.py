"""One tool call, pieced together from the model's request, the tool's span and the result shown."""

from typing import Any, Literal

from msgspec import Struct

from groundspan_core.gate import REFUSAL
from groundspan_core.trajectory import ToolCall
from groundspan_normalizers.content.failures import error_text, failure_in, says_no_such_tool
from groundspan_normalizers.content.parts import Response
from groundspan_normalizers.content.tools import Toolset, read_arguments, slug
from groundspan_normalizers.content.values import is_cut, unwrap
from groundspan_normalizers.dialects import Activity

Outcome = Literal["returned", "unknown", "paused", "prevented"]


class Call(Struct, eq=False, gc=False):
    name: str
    id: str | None
    agent: str | None
    arguments: dict[str, Any] | None
    malformed: str | None
    span_id: str | None
    """Of the model call that asked for it."""
    tools: Toolset | None
    earlier: bool = False
    by_model: bool = True
    requested: bool = True
    """Whether a recorded message asks for it."""
    index: int = 0
    step: int = 0
    ran: Activity | None = None
    shown: Response | None = None
    cut: bool = False
    in_paused_run: bool = False
    resumed: bool = False
    target: str | None = None
    """The sub-agent that a chat log shows it to have started."""

    def record(self) -> ToolCall:
        """The call in its final form, from the best copy of each thing. Also sets `cut`."""
        ran, shown = self.ran, self.shown
        arguments, malformed = self.arguments, self.malformed
        if arguments is None and ran is not None and (passed := read_arguments(ran.arguments)[0]) is not None:
            arguments, malformed = passed, None  # The model's copy was a streamed fragment, or is absent.
        result, failed = unwrap(shown.content) if shown else (None, False)
        self.cut = is_cut(result)
        if ran is not None and ran.result is not None and (result is None or self.cut):
            own, failed = unwrap(ran.result)
            if result is None or not is_cut(own):
                result, self.cut = own, is_cut(own)
        if shown is None and ran is not None and ran.kind == "retrieval" and not ran.documents:
            self.cut = self.cut or bool(result)  # The conventions ask only for each document's id and score.
        error = failure_in(result, self.name)
        if ran is not None and ran.error:
            error = ran.error
        elif error is None and (failed or (shown and shown.failed) or self._span_marks_failure()):
            error = error_text(result)
        outcome = self._outcome(error)
        return ToolCall(
            name=self.name,
            arguments=arguments,
            result=result,
            error=None if outcome == "paused" else error,
            agent=self.agent,
            id=self.id,
            kind=_kind(ran) if ran else "handoff" if self.target else "tool",
            target=ran.target if ran else self.target,
            malformed_arguments=malformed,
            offered=self._offered(error, outcome),
            by_model=self.by_model,
            outcome=outcome,
            resumed=self.resumed,
            span_id=ran.span.span_id if ran else self.span_id,
            start_ns=ran.span.start_ns or None if ran else None,
            end_ns=ran.span.end_ns or None if ran else None,
        )

    def _span_marks_failure(self) -> bool:
        """Frameworks show the model an MCP result's text without its `isError`."""
        result = self.ran.result if self.ran else None
        if isinstance(result, str) and "isError" not in result and "is_error" not in result:
            return False
        return result is not None and unwrap(result)[1]

    def _outcome(self, error: str | None) -> Outcome:
        ran = self.ran
        pending: Outcome = "paused" if self.in_paused_run else "unknown"
        if ran is None:
            if self.shown is None:
                return pending
            text = self.shown.content
            return "prevented" if isinstance(text, str) and text.startswith(REFUSAL) else "returned"
        if ran.prevented:
            return "prevented"
        if ran.paused and self.shown is None:
            return "paused"
        return "returned" if self.shown or error or ran.target or ran.result is not None else pending

    def _offered(self, error: str | None, outcome: Outcome) -> bool | None:
        if not self.by_model:
            return None
        if self.tools is not None and self.name in self.tools:
            return True
        if (
            error is not None
            and says_no_such_tool(error)
            and (self.tools is not None or self._named_in(error))
        ):
            return False
        if self.tools is None or self.earlier:  # An earlier turn may have had other tools.
            return None
        if error is None and (outcome == "returned" or self.ran is not None) and outcome != "prevented":
            return True  # It ran, so the list was incomplete, as it is with MCP.
        return not self.requested and slug(self.name) in map(slug, self.tools)

    def _named_in(self, error: str) -> bool:
        """A tool that manages functions may itself answer "function x not found"."""
        return self.name in error or "tool" in error.lower()


def _kind(ran: Activity) -> Literal["tool", "handoff", "retrieval"]:
    return "handoff" if ran.target else "retrieval" if ran.kind == "retrieval" else "tool"


def settle_offers(calls: list[ToolCall], drafts: list[Call]) -> None:
    """Where an unlisted tool ran well, its agent's list is incomplete: only a refusal then shows a lack."""
    if all(call.offered is not False for call in calls):
        return
    unlisted = {
        (call.agent, call.name)
        for call, draft in zip(calls, drafts, strict=True)
        if call.offered and draft.tools is not None and call.name not in draft.tools
    }
    doubtful = {agent for agent, _ in unlisted}
    for call in calls:
        if call.offered is False and call.agent in doubtful and not says_no_such_tool(call.error or ""):
            call.offered = True if (call.agent, call.name) in unlisted else None
