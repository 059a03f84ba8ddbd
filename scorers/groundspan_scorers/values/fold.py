"""The fold: it consumes a run step by step, and traces each value that an agent states or passes."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime

from groundspan_core.contract import Contract
from groundspan_core.trajectory import ANSWER_TOOLS, Step, ToolCall, ToolDefinition
from groundspan_scorers.values import certainty
from groundspan_scorers.values.arguments import argument_name, is_calculation, is_request, role_of, values_in
from groundspan_scorers.values.certainty import HARMLESS, PROVEN, Certainty
from groundspan_scorers.values.definitions import Definitions
from groundspan_scorers.values.fields import Field, leaves, root_record, structure_in
from groundspan_scorers.values.hearsay import Hearsay
from groundspan_scorers.values.knowledge import Knowledge, Passed
from groundspan_scorers.values.match import Context, Match
from groundspan_scorers.values.mention import NUMERIC, is_constant, squash
from groundspan_scorers.values.nearest import nearest
from groundspan_scorers.values.scan import find_stated_values, find_values
from groundspan_scorers.values.trace import Trace, explain_each, part_of, work_out
from groundspan_scorers.values.units import MONEY

_LONGEST_THOUGHT = 4000
_BY_CHANCE = Certainty("likely", "it may have been worked out, but that can't be told from coincidence")


class ValueFold:
    """Feed it a run's steps in order. Offline scoring and live enforcement both do."""

    def __init__(
        self,
        contract: Contract,
        tools: list[ToolDefinition] | None = None,
        now_ns: int | None = None,
        is_scratchpad: Callable[[ToolCall], bool] = lambda call: False,
    ) -> None:
        self._contract, self._is_scratchpad = contract, is_scratchpad
        self._definitions, self._has_tools = Definitions(tools), bool(tools)
        self._today = datetime.fromtimestamp(now_ns // 10**9, UTC).date() if now_ns else None
        self._agents: defaultdict[str | None, Knowledge] = defaultdict(Knowledge)
        self._known: set[object] | None = None
        self._blind_spot: str | None = None
        self._hearsay = Hearsay()
        self._echoes: dict[int | None, set[object] | None] = {}
        """By call: what its result may merely repeat, or None when nothing in it is evidence."""

    def is_blind_to(self, agent: str | None) -> bool:
        """Whether the trace may not show all that the agent has seen."""
        return bool(self._blind_spot or self._agents[agent].blind_spot)

    def lose_sight(self, reason: str) -> None:
        """From here on any agent may have seen what the trace doesn't show."""
        self._blind_spot = self._blind_spot or reason

    def feed(self, index: int, step: Step, call: ToolCall | None = None) -> list[Trace]:
        """Take in one step, with its call if it has one. Returns the values that it puts forward."""
        knowledge = self._agents[step.agent]
        if step.kind == "said" and not step.earlier:
            return self._said(index, step.text or "", knowledge)
        if step.kind == "call" and call and not step.earlier:
            return self._call(index, step, call, knowledge)
        if step.cut:
            knowledge.blind_spot = f"The trace holds only part of what the agent saw at step {index}."
        if call and step.kind != "document":
            self._see_call(index, step, call, knowledge)
        elif step.text:
            unfounded = self._hearsay.in_text(step.text, step.kind == "heard")
            if step.kind == "instruction":
                unfounded = {*unfounded, *self._definitions.examples_in(step.text)}
            structure = structure_in(step.text) if step.kind == "document" else None
            knowledge.seen.add(structure or step.text, index, unfounded)
            knowledge.looked_up |= step.kind == "document"
            if step.kind == "user":
                knowledge.requests.append(Field(knowledge.seen.roots[-1], 0))
        return []

    def preview(self, index: int, call: ToolCall) -> list[Trace]:
        """Trace a call's arguments without taking the call in, to ask whether it should run."""
        if not call.arguments or not call.by_model or self._is_scratchpad(call):
            return []
        return self._arguments(
            call, list(leaves(root_record(call.arguments, index))), self._agents[call.agent]
        )

    def _see_call(self, index: int, step: Step, call: ToolCall, knowledge: Knowledge) -> None:
        if self._is_scratchpad(call) or call.outcome == "prevented":
            return
        if step.kind == "call":
            knowledge.seen.add(call.arguments, index)
            return
        knowledge.looked_up = True
        echoes = () if step.earlier else self._echoes.get(step.call, ())
        content = call.error if call.result is None else call.result
        if echoes is not None:
            hearsay = self._hearsay.in_result(content)
            knowledge.seen.add(content, index, {*echoes, *hearsay} if hearsay else echoes)

    def _said(self, index: int, text: str, knowledge: Knowledge) -> list[Trace]:
        whole = Field(root_record(text, index), 0)
        traces = [part_of(whole, mention) for mention in find_stated_values(text)]
        for trace in self._explain(traces, knowledge):
            mention = trace.mention
            passed = knowledge.passed.get(mention.key)
            if passed and passed.written and mention.kind != "amount":
                trace.match = Match("chosen", [passed.field])  # it reports a choice of its own
            else:
                self._accuse(
                    trace, certainty.of_statement(mention, text, knowledge, self._has_tools), knowledge
                )
        self._take_in(traces, knowledge)
        if invented := {trace.mention.key for trace in traces if trace.invented is PROVEN}:
            self._hearsay.note_words(text, invented)
        return [trace for trace in traces if not _is_own_wording(trace)]

    def _call(self, index: int, step: Step, call: ToolCall, knowledge: Knowledge) -> list[Trace]:
        if not call.arguments or not call.by_model:
            return []
        fields = list(leaves(root_record(call.arguments, index)))
        if self._is_scratchpad(call):
            knowledge.thoughts += [field for field in fields if type(field.value) is str]
            return []
        traces = self._arguments(call, fields, knowledge)
        own = [trace for trace in traces if trace.match is None]
        if own and is_calculation(call.name, fields):
            if not all(is_constant(trace.mention) for trace in own):
                self._echoes[step.call] = None
        elif own:
            self._echoes[step.call] = {echo for trace in own for echo in _echoes_of(trace)}
            # What goes to an answer tool is the answer, and no choice that the answer may then report.
            for trace in () if call.name in ANSWER_TOOLS else own:
                passed = Passed(trace.field, call.error is not None, _is_written(trace))
                yearless = [day._replace(year=None) for day in trace.mention.days]
                knowledge.passed.update(dict.fromkeys([trace.mention.key, *yearless], passed))
                if trace.field.start is not None and certainty.is_clear_name(trace.mention):
                    self._hearsay.note_brief(trace.field.value, trace.mention.key)
        self._take_in(traces, knowledge)
        return traces

    def _arguments(self, call: ToolCall, fields: list[Field], knowledge: Knowledge) -> list[Trace]:
        traces, judged = [], set()
        for field in fields:
            mentions, is_value = values_in(field)
            for mention in mentions:
                traces.append(
                    Trace(mention, field) if is_value and len(mentions) == 1 else part_of(field, mention)
                )
                if is_value:
                    judged.add(id(traces[-1]))
        for trace in self._explain(traces, knowledge):
            if self._is_generated(call, trace.field):
                trace.match = Match("generated")
                knowledge.worked_out[trace.mention.key, None] = Match("generated", [trace.field])
            elif id(trace) in judged:
                self._accuse(
                    trace,
                    certainty.of_argument(trace.mention, call.name, trace.field.name, knowledge),
                    knowledge,
                )
        return traces

    def _explain(self, traces: list[Trace], knowledge: Knowledge) -> list[Trace]:
        """Find each value's source. Returns the values that have none, or only a doubtful one."""
        context = Context("", [], knowledge.stated, knowledge.requests, self._today)
        unexplained = explain_each(knowledge.look_up, traces, context)
        if not unexplained:
            return []
        unexplained = work_out(
            [trace for trace in unexplained if not self._is_given(trace)], knowledge, context
        )
        if knowledge.thoughts and any(trace.mention.kind in NUMERIC for trace in unexplained):
            thoughts = list(knowledge.thoughts)
            knowledge.thoughts.clear()
            for thought in thoughts:
                steps = [part_of(thought, found) for found in find_values(thought.value[:_LONGEST_THOUGHT])]
                self._explain(steps, knowledge)
                self._take_in(steps, knowledge)
            unexplained = work_out(unexplained, knowledge, context)
        return unexplained

    def _is_given(self, trace: Trace) -> bool:
        """Whether the contract or a tool's definition supplies the value."""
        if self._known is None:
            texts = [str(value) for value in self._contract.known_values]
            self._known = {
                *map(squash, texts),
                *(mention.key for text in texts for mention in find_values(text)),
            }
        if trace.mention.key in self._known or squash(trace.mention.text) in self._known:
            trace.match = Match("known")
        elif self._definitions.offers(trace.mention):
            trace.match = Match("defined")
        else:
            return False
        return True

    def _is_generated(self, call: ToolCall, field: Field) -> bool:
        terms = self._contract.tools.get(call.name)
        path = argument_name(field)
        listed = terms and any(
            name in (path, field.name) or path.startswith(f"{name}.") for name in terms.generated
        )
        return (
            bool(listed)
            or role_of(field.name) == "generated"
            or self._definitions.asks_to_make_up(call.name, path)
        )

    def _accuse(self, trace: Trace, invented: Certainty, knowledge: Knowledge) -> None:
        if invented is HARMLESS:
            return
        if blind_spot := knowledge.blind_spot or self._blind_spot:
            trace.blind_spot = blind_spot if invented is PROVEN and trace.match is None else None
            return
        mention = trace.mention
        trace.invented = _BY_CHANCE if trace.match else invented
        trace.nearest = nearest(mention, knowledge.seen.index)
        if self._definitions.offers(mention) is False:
            trace.note = "It is an example in a tool's definition."
        elif passed := knowledge.passed.get(mention.key):
            trace.note = f"The agent itself passed it at step {passed.field.record.step}."

    def _take_in(self, traces: list[Trace], knowledge: Knowledge) -> None:
        for trace in traces:
            if trace.match and not trace.match.may_be_chance and trace.mention.kind in NUMERIC:
                knowledge.stated.append(trace.stated(trace.match))


def _is_own_wording(trace: Trace) -> bool:
    """Words in quotation marks that are given as nobody's, such as a string of a JSON answer."""
    is_unexplained = trace.match is None and trace.blind_spot is None
    return trace.mention.kind == "quotation" and is_unexplained and trace.invented.level == "none"


def _is_written(trace: Trace) -> bool:
    if trace.field.start is not None and trace.mention.kind != "date":
        return not is_request(trace.field.name)
    return trace.invented is not PROVEN and trace.mention.unit != MONEY and trace.field.name != "amount"


def _echoes_of(trace: Trace) -> list[object]:
    """How a result could repeat this value. A search may find what it names, so text counts whole."""
    if trace.field.start is not None:
        return [trace.field.value]
    if trace.mention.kind == "identifier" and trace.invented is not PROVEN:
        return []
    return [trace.field.value, trace.mention.key]
