"""Plays a run's activities to a script in the order of time."""

import heapq
from collections import deque
from functools import cached_property
from itertools import count, islice, takewhile

from groundspan_core.attributes import GAP_KIND
from groundspan_normalizers.assembly import client_loop, services
from groundspan_normalizers.assembly import gaps as remedies
from groundspan_normalizers.assembly.agent_view import View
from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.assembly.finish import Offers
from groundspan_normalizers.assembly.gaps import Gaps
from groundspan_normalizers.assembly.handoffs import Transitions
from groundspan_normalizers.assembly.pasted_documents import Injected
from groundspan_normalizers.assembly.script import Script
from groundspan_normalizers.assembly.shown_in_text import Haystack, leaves_of
from groundspan_normalizers.assembly.tree import CALLS, SCOPES
from groundspan_normalizers.content.bodies import read_parameters
from groundspan_normalizers.content.parts import Messages, Part, Request, Response, Text
from groundspan_normalizers.content.tools import Toolset, read_arguments, slug
from groundspan_normalizers.content.values import unwrap
from groundspan_normalizers.dialects import Activity, adot

_RECENT_CODE_CALLS = 64


class Timeline:
    def __init__(self, activities: list[Activity], gaps: Gaps) -> None:
        self.script = Script()
        self.transitions = Transitions()
        self.offers: Offers = []
        self._activities = activities
        self._gaps = gaps
        self._offered: set[tuple[str | None, int]] = set()
        self._briefed: set[Activity] = set()
        # Calls that no message asks for. Each agent's are also kept by end time, until it sees them.
        self._unrequested: deque[Call] = deque(maxlen=_RECENT_CODE_CALLS)
        self._running: dict[View, list[tuple[int, int, Call]]] = {}
        self._open_agents: list[tuple[int, int, Activity]] = []
        self._entries = count()
        self._retrievals: deque[Activity] = deque(maxlen=_RECENT_CODE_CALLS)
        self._transcripts: dict[Activity, deque[Part]] = {}
        """What agents whose model calls are hidden have yet to say and ask for."""

    def play(self, detached: set[str]) -> None:
        """`detached` has the ids of the spans before which others were lost."""
        for activity in self._activities:
            span = activity.span
            if self._open_agents:
                self._close_agents(span.start_ns)
            if span.span_id in detached:
                self._gaps.add("missing_spans", remedies.LOST, remedies.ALL_SPANS, self._here, span.span_id)
            if GAP_KIND in span.attributes:
                self._gaps.add_declared(span, self._here)
            if span.dropped_attributes or span.dropped_events:
                message = "attributes or events were dropped from a span"
                self._gaps.add("dropped_attributes", message, remedies.COUNT_LIMIT, self._here, span.span_id)
            if activity.kind == "model":
                self._model(activity)
            elif activity.kind in CALLS:
                if activity.kind == "retrieval":
                    self._retrievals.append(activity)
                if activity.name is not None or activity.kind == "tool":
                    self._tool(activity)
            else:
                self._enter(activity)
        self._close_agents(None)
        for ran in list(self.script.ledger.early_spans.values()):
            self._unrequested_call(ran)

    def say_in_code(self, root: Activity, agent: str | None, text: str) -> None:
        """An answer that no recorded model wrote may draw on all that the run was given and fetched."""
        script = self.script
        view = script.turn(agent, root.span.span_id, None)
        if root.inputs is not None:
            script.act([part for part in root.inputs.parts() if view.lacks(part)])
        for call in script.ledger.calls:
            if call.shown is not None or (call.ran is not None and not call.ran.paused):
                script.show(call)
        self._show_documents(None)
        script.say(text)

    @property
    def _here(self) -> int:
        return len(self.script.steps)

    def _turn(self, activity: Activity) -> View:
        tools = _tools_of(activity)
        if tools is not None and (activity.agent, id(tools)) not in self._offered:
            self._offered.add((activity.agent, id(tools)))
            self.offers.append((activity.agent, tools))
        call = activity.within
        if call is not None and call not in self._briefed:  # The caller wrote this agent's task.
            self._briefed.add(call)
            for text in leaves_of(read_arguments(call.arguments)[0]):
                self.script.voices.add(text, call.agent)
        return self.script.turn(activity.agent, activity.span.span_id, tools, call is not None)

    def _read(self, activity: Activity) -> None:
        if activity.instructions is not None:
            self.script.instruct(activity.instructions.parts())
        if activity.inputs is not None:
            self.script.read(activity.inputs)

    def _model(self, model: Activity) -> None:
        view, start = self._turn(model), self._here
        inputs, outputs, owner = model.inputs, model.outputs, model.owner
        if model.instructions is None and owner and owner.instructions and owner.agent == model.agent:
            self.script.instruct(owner.instructions.parts())
        if inputs is None and view.input is None and owner is not None:
            self._read(owner)
        injected = self.script.injected = self._injected(model) if self._retrievals else None
        earlier_input = view.input
        self.script.continues_elsewhere = earlier_input is None and services.keep_the_history(model)
        if self.script.continues_elsewhere:
            remedy = remedies.WHOLE_CONVERSATION
            self._gaps.add("missing_spans", remedies.KEPT_ELSEWHERE, remedy, start, model.span.span_id)
        self._read(model)
        self.script.injected, self.script.continues_elsewhere = None, False
        if view.unseen and self._here == start and _omits_tool_turns(inputs, earlier_input):
            for call in [call for call in view.unseen if call.requested and not call.earlier]:
                self.script.show(call)
        if inputs is None or inputs.cut:
            self._show_returned(view, model.span.start_ns)
        elif self._unrequested or self._retrievals or view.unseen:
            self._show_what_the_prompt_holds(view, start, injected.taken if injected else [])
        if (inputs and inputs.cut) or (outputs and outputs.cut):
            message = "a model call's messages are cut short"
            self._gaps.add("cut_content", message, remedies.LENGTH_LIMIT, start, model.span.span_id)
        if inputs is None and not model.error and not (model.continues and view.input is not None):
            self._no_content("the messages of model calls are not recorded", model, start)
        elif model.span.scope in client_loop.BLIND_SCOPES and client_loop.may_hide_calls(model):
            self._gaps.add("missing_spans", client_loop.HIDDEN, client_loop.REMEDY, start, model.span.span_id)
        if model is self._last_model and (tool := services.tool_run_unseen(model, self._called)):
            message = f"the provider may have run {tool}, and its result is not recorded"
            self._gaps.add("cut_content", message, None, self._here, model.span.span_id)
        view.output_lost = outputs is None and not model.error
        if outputs is not None:
            self.script.act(outputs.parts())

    def _injected(self, model: Activity) -> Injected:
        scope = model.owner
        while scope is not None and scope.inputs is None:
            scope = scope.owner
        question = scope.inputs.last_text("user") if scope and scope.inputs else None
        return Injected([each.text for ran in self._retrievals for each in ran.documents], question)

    def _show_returned(self, view: View, time_ns: int) -> None:
        for call in list(view.unseen):
            if call.ran is not None and call.ran.span.end_ns <= time_ns and not call.ran.paused:
                self.script.show(call)

    def _show_documents(self, prompt: Haystack | None) -> None:
        """Those of the retrievals that are no calls: all, or the ones that a prompt holds."""
        for ran in self._retrievals:
            for document in ran.documents if ran.name is None else ():
                if prompt is None or prompt.holds(document.text):
                    self.script.show_document(document, ran.span.span_id)

    def _show_what_the_prompt_holds(self, view: View, start: int, taken: list[str]) -> None:
        """A result that comes in no tool message is seen only if code put it into the prompt's text."""
        texts = [*taken, *(step.text for step in self.script.steps[start:] if step.text)]
        prompt = Haystack("\n".join(texts))
        self._show_documents(prompt)
        for call in list(islice(reversed(view.unseen), _RECENT_CODE_CALLS))[::-1]:
            ran = call.ran
            if call.requested and ran and prompt.holds_part_of(ran.error or unwrap(ran.result)[0]):
                self.script.show(call)
        for call in self._unrequested:
            ran = call.ran
            if ran is None or call in view.seen:
                continue
            if ran.kind == "retrieval" and ran.documents:
                held = [document for document in ran.documents if prompt.holds(document.text)]
                if held:
                    part = [{"id": document.id, "content": document.text} for document in held]
                    self.script.show(call, Response(None, part) if len(held) < len(ran.documents) else None)
            elif (call.by_model and call.agent == view.agent) or prompt.holds_part_of(unwrap(ran.result)[0]):
                self.script.show(call)

    def _tool(self, ran: Activity) -> None:
        ledger = self.script.ledger
        if ran.owner is not None and ran.owner in self._transcripts:
            self._catch_up(ran.owner, ran)
        if (ran.call_id and ledger.attach_by_id(ran)) or (not ran.call_id and ledger.resume(ran)):
            return
        ledger.has_paused |= ran.paused
        is_early = ran.call_id in self._requested_ids and ran.call_id not in ledger.early_spans
        if is_early and not ledger.waits_without_id(ran):
            ledger.early_spans[ran.call_id] = ran
        elif self._request_was_left_out(ran):
            self._unrequested_call(ran, by_model=True)
        elif not ledger.attach_by_name(ran):
            self._unrequested_call(ran)

    def _request_was_left_out(self, ran: Activity) -> bool:
        """Some instrumentors record one of several parallel requests: a later span has those that wait."""
        waiting = self.script.ledger.waiting_for_other_arguments(ran)
        if not waiting:
            return False
        start = self._positions[ran] + 1
        later = self._activities[start : start + _RECENT_CODE_CALLS]
        batch = takewhile(lambda each: each.kind != "model", later)
        passed = [read_arguments(each.arguments)[0] for each in batch if each.name == ran.name]
        return all(call.arguments in passed for call in waiting)

    def _unrequested_call(self, ran: Activity, by_model: bool = False) -> None:
        owner, name = ran.owner, ran.name or ""
        inner = owner is not None and owner.kind in CALLS
        unrecorded = not inner and (not owner.has_model if owner else self._last_model_start < 0)
        view = self._turn(ran) if unrecorded else self.script.turn(ran.agent, ran.span.span_id, None)
        self._show_ended(view, ran.span.start_ns)
        # Some models call tools in plain text.
        by_model = by_model or unrecorded or (not inner and (view.output_lost or name in view.last_said))
        arguments = read_arguments(ran.arguments)[0]
        call = Call(name, ran.call_id, ran.agent, arguments, None, None, _tools_of(ran), by_model=by_model)
        call.requested, call.ran = False, ran
        if ran.kind == "retrieval":
            call.tools = None
        if ran.arguments is None and ran.result is None and not self._gaps.has("no_content"):
            self._no_content("the arguments and results of tool calls are not recorded", ran, self._here)
        if ran.call_id and not (by_model or inner) and ran.span.start_ns > self._last_model_start:
            # Only a model gives a call an id, and no later input is left to tell what that model saw.
            self._gaps.add("missing_spans", remedies.LOST, remedies.ALL_SPANS, self._here, ran.span.span_id)
        self.script.call(call)
        if inner:  # Only the outer tool's result reaches the agent.
            del view.unseen[call]
        elif not ran.paused:
            self._unrequested.append(call)
            heapq.heappush(self._running.setdefault(view, []), (ran.span.end_ns, call.index, call))

    def _show_ended(self, view: View, time_ns: int) -> None:
        running = self._running.get(view)
        while running and running[0][0] <= time_ns:
            self.script.show(heapq.heappop(running)[2])

    def _enter(self, activity: Activity) -> None:
        if activity.kind != "workflow":
            self.transitions.enter(activity, self._here)
        if activity.kind == "node" or activity.has_model:
            return
        # With no model span below it, its own input and output are all there is.
        view = self._turn(activity)
        self._read(activity)
        if activity.inputs is None and view.input is None and activity.owner is not None:
            self._read(activity.owner)
        if view.input is None and (given := read_parameters(activity.arguments)):
            self.script.read(given)
        parts = activity.outputs.parts() if activity.outputs else []
        if activity.inputs is None and activity.within is not None and activity.kind == "agent":
            task = leaves_of(read_arguments(activity.within.arguments)[0])
            self.script.instruct([Text("instruction", text) for text in task])
        asks = any(isinstance(part, Request) for part in parts)
        if activity.lacks_instructions:
            self._gaps.add("cut_content", remedies.NO_INSTRUCTIONS, None, self._here, activity.span.span_id)
        elif not asks and services.is_remote(activity) and activity not in self._owners:
            self._gaps.add(
                "missing_spans", services.REMOTE, services.REMEDY, self._here, activity.span.span_id
            )
        if asks and any(isinstance(part, Response) for part in parts):
            self.script.act(parts)
        elif parts:
            if asks:
                self._transcripts[activity] = deque(parts)
            heapq.heappush(self._open_agents, (activity.span.end_ns, -next(self._entries), activity))
        elif activity.inputs is None and activity.owner is None and not activity.error:
            self._no_content("the agent's input and output are not recorded", activity, self._here)

    def _close_agents(self, time_ns: int | None) -> None:
        while self._open_agents and (time_ns is None or self._open_agents[0][0] < time_ns):
            agent = heapq.heappop(self._open_agents)[2]
            text = agent.outputs.last_text("assistant") if agent.outputs else None
            if agent in self._transcripts:
                self._catch_up(agent, None)
            elif text is not None and self.script.voices.whole(text) is None:  # Else it only passes it on.
                view = self._turn(agent)
                self._show_ended(view, agent.span.end_ns)
                for call in self.script.ledger.calls if agent.kind == "workflow" else ():
                    if call.ran is not None and call.ran.within is agent.within and not call.ran.paused:
                        self.script.show(call)
                self._show_documents(None)
                self.script.say(text)

    def _catch_up(self, agent: Activity, ran: Activity | None) -> None:
        """Plays a transcript without results as far as the request for a tool span, or else to its end."""
        parts = self._transcripts[agent]
        length = len(parts)
        if ran is not None:
            asked = (at for at, part in enumerate(parts, 1) if isinstance(part, Request) and _asks(part, ran))
            length = next(asked, 0)
        if length:
            self._show_returned(self._turn(agent), ran.span.start_ns if ran else agent.span.end_ns)
            self.script.act([parts.popleft() for _ in range(length)])

    def _no_content(self, message: str, activity: Activity, step: int) -> None:
        remedy = adot.remedy(activity.span) or activity.content_switch
        self._gaps.add("no_content", message, remedy, step, activity.span.span_id)

    @cached_property
    def _positions(self) -> dict[Activity, int]:
        return {activity: position for position, activity in enumerate(self._activities)}

    @cached_property
    def _owners(self) -> set[Activity | None]:
        return {activity.owner for activity in self._activities}

    @cached_property
    def _called(self) -> set[str]:
        """The tools that have a span."""
        return {slug(each.name or "") for each in self._activities if each.kind in CALLS}

    @cached_property
    def _last_model(self) -> Activity | None:
        return next((each for each in reversed(self._activities) if each.kind == "model"), None)

    @cached_property
    def _last_model_start(self) -> int:
        """-1 in a run with no model call."""
        return max((each.span.start_ns for each in self._activities if each.kind == "model"), default=-1)

    @cached_property
    def _requested_ids(self) -> set[str | None]:
        return {
            part.id
            for activity in self._activities
            if activity.kind == "model"
            for messages in (activity.inputs, activity.outputs)
            if messages is not None
            for part in messages.added
            if isinstance(part, Request) and part.id
        }


def _omits_tool_turns(inputs: Messages | None, earlier: Messages | None) -> bool:
    """A model that asked for calls is not sent the same input again: the instrumentor left them out."""
    if inputs is None or earlier is None or inputs.cut:
        return False
    parts = inputs.parts()
    return all(isinstance(part, Text) for part in parts) and parts == earlier.parts()


def _asks(request: Request, ran: Activity) -> bool:
    return request.id == ran.call_id if request.id and ran.call_id else request.name == ran.name


def _tools_of(activity: Activity) -> Toolset | None:
    """Some producers list the tools on the agent's span alone."""
    holder: Activity | None = activity
    while (
        holder is not None
        and holder.agent == activity.agent
        and (holder is activity or holder.kind in SCOPES)
    ):
        if holder.tools is not None:
            return holder.tools
        holder = holder.owner
    return None
