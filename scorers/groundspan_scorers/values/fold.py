"""The fold: it consumes a run step by step, and traces each value that an agent states or passes."""

from collections import deque
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import NamedTuple

from groundspan_core.contract import Contract
from groundspan_core.trajectory import ANSWER_TOOLS, Step, ToolCall, ToolDefinition
from groundspan_scorers.effects import Act
from groundspan_scorers.effects.sql import reads_nothing
from groundspan_scorers.effects.tools import is_scratchpad
from groundspan_scorers.evidence import Evidence, Field, Source
from groundspan_scorers.evidence.fields import leaves, root_record
from groundspan_scorers.text.language import Language, english
from groundspan_scorers.text.reading import Reading
from groundspan_scorers.text.sentences import structure_in
from groundspan_scorers.text.values.mention import NUMERIC, Mention, is_clear_name, is_constant, link_key
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.words import has_digit, squash
from groundspan_scorers.values.accusing import accuse
from groundspan_scorers.values.arguments import argument_name, is_calculation, is_request, role_of, values_in
from groundspan_scorers.values.definitions import Definitions
from groundspan_scorers.values.explaining import explain
from groundspan_scorers.values.guesses import accuse_argument
from groundspan_scorers.values.match import Accusation, Context, Match, Trace
from groundspan_scorers.values.match_figures import sightings
from groundspan_scorers.values.match_times import time_sightings
from groundspan_scorers.values.passed_on import PassedOn

_LONGEST_THOUGHT = 4000
_MOST_ACCUSED = 30
"""In one message. Further values stay unverified, so that a flood of them stays cheap."""


class Passed(NamedTuple):
    """A value of the agent's own that it gave to a tool."""

    field: Field
    refused: bool
    written: bool
    """True when the agent set or wrote it; False when it asked about it, or it names what must exist."""


class Memory:
    """What one agent has seen, said and passed."""

    def __init__(self, language: Language) -> None:
        self.evidence = Evidence(language)
        self.arguments = Evidence(language)
        """Its own calls. They are no evidence, but it may report a name or a setting that it chose."""
        self.stated: deque[Trace] = deque(maxlen=60)
        """Its latest grounded figures."""
        self.worked_out: dict[object, Match] = {}
        """How it reached each figure or date that it did not copy, so that it may repeat them."""
        self.passed: dict[object, Passed] = {}
        self.accepted: set[object] = set()
        """Names with no source that it was only warned of. Using one again proves no more."""
        self.operands: dict[object, Trace] = {}
        """For what a calculator gave: the operand that had no source."""
        self.thoughts: deque[Field] = deque(maxlen=4)
        """Scratchpad text that has not been traced yet. It is no evidence, but may show a sum's steps."""
        self.blind_spot: str | None = None
        """Why the trace may not show all that it saw."""


class ValueFold:
    """Feed it a run's steps in order."""

    def __init__(
        self,
        contract: Contract,
        tools: list[ToolDefinition] | None = None,
        now_ns: int | None = None,
        language: Language | None = None,
        act_of: Callable[[ToolCall], Act | None] | None = None,
    ) -> None:
        self._contract, self._language = contract, language or english()
        self._act_of = act_of or (lambda call: None if is_scratchpad(contract, call) else Act(call, contract))
        self._definitions, self._has_tools = Definitions(tools), bool(tools)
        self._today = datetime.fromtimestamp(now_ns // 10**9, UTC).date() if now_ns else None
        self._agents: dict[str | None, Memory] = {}
        self._known: set[object] | None = None
        self._blind_spot: str | None = None
        self._passed_on = PassedOn()
        self._echoes: dict[int | None, set[object] | Trace] = {}
        """By call: what its result may merely repeat, or the made-up operand that voids it as evidence."""

    def evidence_of(self, agent: str | None) -> Evidence:
        return self._memory(agent).evidence

    def is_blind_to(self, agent: str | None) -> bool:
        """Whether the trace may not show all that the agent has seen."""
        return bool(self._blind_spot or self._memory(agent).blind_spot)

    def lose_sight(self, reason: str) -> None:
        """From here on any agent may have seen what the trace doesn't show."""
        self._blind_spot = self._blind_spot or reason

    def feed(self, index: int, step: Step, call: ToolCall | None = None) -> list[Trace]:
        """Take in one step, with its call if it has one. Returns the values that it puts forward."""
        memory = self._memory(step.agent)
        if step.kind == "said" and not step.earlier:
            return self.hear(
                Field(root_record(step.text or "", index), 0), Reading(step.text or ""), step.agent
            )
        if step.kind == "call" and call and not step.earlier:
            return self._call(index, step, call, memory)
        if step.cut:
            memory.blind_spot = f"The trace holds only part of what the agent saw at step {index}."
        if call and step.kind != "document":
            self._see_call(index, step, call, memory)
        elif step.text:
            unfounded = self._passed_on.in_text(step.text, step.kind == "heard")
            if step.kind == "instruction":
                unfounded = {*unfounded, *self._definitions.examples_in(step.text)}
            structure = structure_in(step.text) if step.kind == "document" else None
            memory.evidence.add(
                Source(index, step.kind, structure or step.text, self._language, call, unfounded)
            )
        return []

    def hear(
        self, whole: Field, reading: Reading, agent: str | None, *, is_aside: bool = False
    ) -> list[Trace]:
        """Trace the values of something that an agent says. `is_aside`: it goes on to a call."""
        memory = self._memory(agent)
        traces = [
            Trace(
                mention,
                Field(whole.record, whole.key, mention.start, mention.end),
                sentence,
                sentence.clause_of(mention),
            )
            for sentence in (reading.sentences if not is_aside or has_digit(reading.text) else ())
            if not is_aside or has_digit(sentence.text)
            for mention in sentence.values
            if not is_aside or mention.kind not in ("number", "path", "quotation")
        ]
        if not traces:
            return traces
        context = Context(memory.evidence, traces, memory.stated, self._today)
        unexplained = self._explain(context, memory)
        # Some calculation explains a figure, and its own words may still name another.
        derived = [
            t
            for t in traces
            if t.is_traced and t.match and t.match.operands and t.origin is None and not is_aside
        ]
        for trace in [*unexplained[:_MOST_ACCUSED], *derived[:_MOST_ACCUSED]]:
            if not trace.is_traced and (choice := self._own_choice(trace, memory)):
                trace.match = choice
            elif self._reports_a_guess(trace, memory):
                continue
            else:
                found = accuse(trace, context, is_aside=is_aside, has_tools=self._has_tools)
                self._accuse(trace, self._blame_operand(trace, memory) or found, memory)
        self._take_in(traces, memory)
        if invented := {
            trace.mention.key for trace in traces if trace.accusation and trace.accusation.proven
        }:
            self._passed_on.note_words(reading.text, invented)
        return [t for t in traces if t.mention.kind != "quotation" or t.match or t.accusation or t.blind_spot]

    def preview(self, index: int, call: ToolCall) -> list[Trace]:
        """Trace a call's arguments without taking the call in, to ask whether it should run."""
        act = self._act_of(call)
        if not call.arguments or not call.by_model or act is None:
            return []
        return self._arguments(
            act, list(leaves(root_record(call.arguments, index))), self._memory(call.agent)
        )

    def _memory(self, agent: str | None) -> Memory:
        if agent not in self._agents:
            self._agents[agent] = Memory(self._language)
        return self._agents[agent]

    def _see_call(self, index: int, step: Step, call: ToolCall, memory: Memory) -> None:
        if self._act_of(call) is None or call.outcome == "prevented":
            return
        if step.kind == "call":
            memory.evidence.add(Source(index, "call", call.arguments or {}, self._language))
            return
        echoes = () if step.earlier else self._echoes.get(step.call, ())
        content = call.error if call.result is None else call.result
        if isinstance(echoes, Trace):
            memory.evidence.looked_up = True
            memory.operands.update(
                (round(m.value, 2), echoes) for m in find_values(str(content)[:200]) if m.readings
            )
        else:
            passed_on = self._passed_on.in_result(content)
            own: Collection[object] = {*echoes, *passed_on} if passed_on else echoes
            memory.evidence.add(
                Source(index, "result", "" if content is None else content, self._language, call, own)
            )

    def _call(self, index: int, step: Step, call: ToolCall, memory: Memory) -> list[Trace]:
        if not call.arguments or not call.by_model:
            return []
        fields, act = list(leaves(root_record(call.arguments, index))), self._act_of(call)
        if act is None:
            memory.thoughts += [field for field in fields if type(field.value) is str]
            return []
        traces = self._arguments(act, fields, memory)
        own = [trace for trace in traces if trace.match is None]
        if own and _only_reckons(act, fields):
            if made_up := next((trace for trace in own if not is_constant(trace.mention)), None):
                self._echoes[step.call] = made_up
            return traces
        if own:
            self._echoes[step.call] = {echo for trace in own for echo in _echoes_of(trace)}
        # What goes to an answer tool is the answer, and no choice that the answer may then report.
        if call.name not in ANSWER_TOOLS:
            memory.arguments.add(Source(index, "call", call.arguments, self._language, call))
            for trace in own:
                passed = Passed(trace.field, call.error is not None, _is_written(trace))
                yearless = [day._replace(year=None) for day in trace.mention.days]
                memory.passed.update(dict.fromkeys([trace.mention.key, *yearless], passed))
                if trace.field.start is not None and is_clear_name(trace.mention):
                    self._passed_on.note_brief(trace.field.value, trace.mention.key)
        self._take_in(traces, memory)
        return traces

    def _arguments(self, act: Act, fields: list[Field], memory: Memory) -> list[Trace]:
        traces, judged = [], set()
        # Code is the agent's own writing, and its figures are settings.
        is_code = act.means in ("shell", "sql", "code") or any(effect.files for effect in act.effects)
        reckons = _only_reckons(act, fields)
        for field in fields if reckons or not is_code else ():
            mentions, is_value = values_in(field)
            for mention in mentions:
                if is_value and len(mentions) == 1:
                    traces.append(Trace(mention, field))
                elif reckons or is_value or mention.kind != "number":
                    traces.append(Trace(mention, Field(field.record, field.key, mention.start, mention.end)))
                if is_value:
                    judged.add(id(traces[-1]))
        if not traces:
            return traces
        for trace in self._explain(Context(memory.evidence, traces, memory.stated, self._today), memory):
            if self._is_generated(act.call, trace.field):
                trace.match = Match("generated")
                memory.worked_out[trace.mention.key, None] = Match("generated", [trace.field])
            elif id(trace) in judged:
                self._accuse(trace, accuse_argument(trace, act, memory.evidence), memory)
        return traces

    def _explain(self, context: Context, memory: Memory) -> list[Trace]:
        """Find each value's source. Returns the values that have none, or only a doubtful one."""
        unexplained = explain(context, memory.worked_out, self._given)
        if memory.thoughts and any(trace.mention.kind == "amount" for trace in unexplained):
            thoughts = list(memory.thoughts)
            memory.thoughts.clear()
            for thought in thoughts:
                found = find_values(thought.value[:_LONGEST_THOUGHT])
                steps = [
                    Trace(m, Field(thought.record, thought.key, m.start, m.end))
                    for m in found
                    if m.kind in NUMERIC
                ]
                explain(
                    Context(memory.evidence, steps, memory.stated, self._today),
                    memory.worked_out,
                    self._given,
                )
                self._take_in(steps, memory)
            unexplained = explain(context, memory.worked_out, self._given)
        return unexplained

    def _given(self, mention: Mention) -> Match | None:
        """Whether the contract or a tool's definition supplies the value."""
        if self._known is None:
            texts = [str(value) for value in self._contract.known_values]
            self._known = {*map(squash, texts), *(found.key for text in texts for found in find_values(text))}
        if self._known and (mention.key in self._known or squash(mention.text) in self._known):
            return Match("known")
        is_minor = mention.kind in NUMERIC and is_constant(mention)
        return Match("defined") if not is_minor and self._definitions.offers(mention) else None

    def _own_choice(self, trace: Trace, memory: Memory) -> Match | None:
        """The agent may report what it set, wrote or named."""
        mention = trace.mention
        if passed := memory.passed.get(mention.key):
            return Match("chosen", [passed.field]) if passed.written and mention.kind != "amount" else None
        if mention.kind in NUMERIC:
            sources = (s for s in reversed(memory.arguments.sources[-50:]) if mention.value > 12)
            spellings = (
                f"{mention.value:g}",
                f"{mention.value:.0f}" if mention.value % 1 == 0 else mention.text,
            )
            field = next(
                filter(None, (source.find(spelling) for source in sources for spelling in spellings)), None
            )
            if field is None and mention.kind == "quantity":
                field = next((figure.field for _, figure in sightings(trace, memory.arguments.index)), None)
        else:
            text = link_key(mention.text) if mention.kind == "link" else mention.text
            field = memory.arguments.find(text) or (
                memory.arguments.find_retyped(text) if mention.kind == "quotation" else None
            )
            if field is None and mention.kind == "path":
                field = memory.arguments.find(text.rpartition("/")[2])
            if field is None and mention.days:
                field = next((s.field for s in time_sightings(mention, memory.arguments.index)), None)
        return Match("chosen", [field]) if field else None

    def _reports_a_guess(self, trace: Trace, memory: Memory) -> bool:
        """As "there is no order 123" does. The call is judged, and not its report."""
        passed = memory.passed.get(trace.mention.key)
        return (
            passed is not None
            and trace.sentence is not None
            and (passed.refused or not trace.sentence.is_plain)
            and trace.mention.kind != "amount"
        )

    def _blame_operand(self, trace: Trace, memory: Memory) -> Accusation | None:
        operand = memory.operands.get(round(trace.mention.value, 2)) if trace.mention.readings else None
        if operand is None or trace.match is not None:
            return None
        step = operand.field.record.step
        reason = (
            f'which it had worked out at step {step} from "{operand.mention.text}", '
            f"and that is in nothing that it saw"
        )
        return Accusation(reason, "operand", True, [operand.field])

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

    def _accuse(self, trace: Trace, accusation: Accusation | None, memory: Memory) -> None:
        if accusation is None:
            return
        if blind_spot := memory.blind_spot or self._blind_spot:
            trace.blind_spot = blind_spot if accusation.proven else None
            return
        if self._definitions.offers(trace.mention) is False:
            accusation.reason += ". It is an example in a tool's definition"
        elif passed := memory.passed.get(trace.mention.key):
            accusation.reason += f". The agent itself passed it at step {passed.field.record.step}"
        if trace.sentence is None and not accusation.proven:
            memory.accepted.add(trace.mention.key)
        accusation.proven &= trace.mention.key not in memory.accepted
        trace.accusation, trace.match = accusation, None

    def _take_in(self, traces: list[Trace], memory: Memory) -> None:
        memory.stated += [trace for trace in traces if trace.is_traced and trace.mention.kind in NUMERIC]


def _only_reckons(act: Act, fields: list[Field]) -> bool:
    """Whether the call only does arithmetic on its input, like a calculator or a `SELECT` of literals."""
    return all(map(reads_nothing, act.effects)) if act.means == "sql" else is_calculation(act.name, fields)


def _is_written(trace: Trace) -> bool:
    if trace.field.start is not None and trace.mention.kind != "date":
        return not is_request(trace.field.name)
    return not _is_invented(trace) and trace.mention.kind != "amount"


def _is_invented(trace: Trace) -> bool:
    return trace.accusation is not None and trace.accusation.proven


def _echoes_of(trace: Trace) -> list[object]:
    """How a result could repeat this value. A search may find what it names, so text counts whole."""
    if trace.field.start is not None:
        return [trace.field.value]
    if trace.mention.kind != "amount" and not _is_invented(trace):
        return []
    return [trace.field.value, trace.mention.key]
