"""Writes a run's steps from what each agent was given and what it answered."""

from itertools import takewhile

from groundspan_core.trajectory import Step
from groundspan_normalizers.assembly.agent_view import View
from groundspan_normalizers.assembly.call_matching import Ledger
from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.assembly.pasted_documents import Injected
from groundspan_normalizers.assembly.shown_in_text import shown_documents
from groundspan_normalizers.assembly.speakers import Voices
from groundspan_normalizers.content.failures import is_refusal
from groundspan_normalizers.content.parts import Document, Messages, Part, Request, Response, Text, Unread
from groundspan_normalizers.content.tools import Toolset, read_arguments
from groundspan_normalizers.content.values import as_text, unwrap


class Script:
    """Call `turn`, then `read` the agent's input and `act` its output."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.ledger = Ledger()
        self.voices = Voices()
        self.results: list[tuple[int, Call]] = []
        """The position of each result step."""
        self.unread: dict[str, tuple[int, str | None]] = {}
        """What was not understood, with the step and the span at which it first stood."""
        self.delegated_steps: set[int] = set()
        """The positions of the steps of a chat log's sub-agents."""
        self.view = View(None)
        self.views: dict[str | None, View] = {None: self.view}
        self.injected: Injected | None = None
        """Set while an input is read that code may have put documents into."""
        self.continues_elsewhere = False
        """Set while an input is read that adds to a history which a service keeps."""
        self._span_id: str | None = None
        self._tools: Toolset | None = None
        self._delegated = False

    def turn(
        self, agent: str | None, span_id: str | None, tools: Toolset | None, delegated: bool = False
    ) -> View:
        """Whose steps follow. A `delegated` agent works inside a tool call, so no user speaks to it."""
        self.view = self.views.get(agent) or self.views.setdefault(agent, View(agent))
        self._span_id, self._tools, self._delegated = span_id, tools, delegated
        return self.view

    def instruct(self, parts: list[Part]) -> None:
        for part in parts:
            if isinstance(part, Text) and part.text not in self.view.instructions:
                self.view.instructions.add(part.text)
                self._told(Text("instruction", part.text, part.cut), False)

    def read(self, messages: Messages) -> None:
        """Adds what an input holds that the agent has not been shown before."""
        view = self.view
        opening = view.input is None
        parts = view.advance(messages)
        history = _history_length(parts) if opening else 0
        repeated: dict[tuple[str | None, str], tuple[Call, Response]] = {}
        refused = _just_refused(parts) if opening else ()
        shows_requests = any(type(part) is Request for part in parts)
        for position, part in enumerate(parts):
            if type(part) is Request:
                self._read_request(part, opening and part.id not in refused, position < history)
            elif type(part) is Response and part.id is None and not shows_requests:
                self._read_bare_response(part, position < history)
            elif type(part) is Response:
                call = self._caller(part)
                if call is not None and call in view.seen:
                    repeated[call.id, call.name] = call, part
                else:
                    self._read_response(part, call, position < history)
            elif type(part) is Unread:
                self._not_understood(part.what)
            elif type(part) is Document:
                if view.is_new(part):
                    self._document(part, None, position < history)
            elif type(part) is Text:
                view.end_batch()
                self._read_text(part, opening, position < history)
        # An input that dropped old turns may show a new call that looks just like an old one.
        for call in list(view.unseen) if repeated else ():
            twin, response = repeated.get((call.id, call.name), (None, None))
            if twin is not None and twin.arguments == call.arguments:
                self.show(call, response)

    def act(self, parts: list[Part], earlier: bool = False) -> None:
        """Adds a model's output, or a whole transcript, in which everything is new."""
        view = self.view
        view.end_batch()
        for part in parts:
            if type(part) is Request:
                call = Call(
                    part.name,
                    part.id,
                    view.agent,
                    *read_arguments(part.arguments),
                    self._span_id,
                    self._tools,
                    earlier,
                )
                self.call(call)
                view.expect(call, part.id)
            elif type(part) is Response:
                call_answered = self._caller(part)
                if call_answered not in view.seen:
                    self._read_response(part, call_answered, earlier)
                elif call_answered and not (
                    call_answered.shown and call_answered.shown.content == part.content
                ):
                    self._read_response(part, None, earlier)
            elif type(part) is Document:
                self._document(part, None, earlier)
            elif type(part) is Text and part.role == "assistant":
                self.say(part.text, part.cut, earlier)
            elif type(part) is Text:
                view.end_batch()
                self._given(part, earlier)
            elif type(part) is Unread:
                self._not_understood(part.what)

    def say(self, text: str, cut: bool = False, earlier: bool = False) -> None:
        agent = self.view.agent
        self.steps.append(
            Step(kind="said", agent=agent, text=text, cut=cut, earlier=earlier, span_id=self._span_id)
        )
        self.voices.add(text, self.view.agent)
        self.view.last_said = text

    def call(self, call: Call, repeated: bool = False) -> None:
        self.ledger.add(call)
        self.view.own(call, repeated)
        call.step = len(self.steps)
        self.steps.append(
            Step(kind="call", agent=call.agent, call=call.index, earlier=call.earlier, span_id=self._span_id)
        )

    def show(self, call: Call, response: Response | None = None) -> None:
        """The agent sees a call's result: as `response` has it, else as the tool's span does."""
        view, ran = self.view, call.ran
        if call in view.seen:
            return
        view.seen.add(call)
        view.unseen.pop(call, None)
        call.shown = call.shown or response
        self.results.append((len(self.steps), call))
        span_id = ran.span.span_id if ran else self._span_id
        self.steps.append(
            Step(kind="result", agent=view.agent, call=call.index, earlier=call.earlier, span_id=span_id)
        )
        if ran is not None and ran.documents:
            for document in shown_documents(ran, call.shown):
                self._document(document, call, call.earlier)

    def show_document(self, document: Document, span_id: str) -> None:
        """The agent sees a document that no call fetched, unless it has before."""
        if document not in self.view.documents:
            self.view.documents.add(document)
            self._document(document, None, False)
            self.steps[-1].span_id = span_id

    def _read_request(self, request: Request, opening: bool, in_history: bool) -> None:
        arguments, malformed = read_arguments(request.arguments)
        call = self.view.recall(request, arguments, self.ledger)
        if call is None:
            # Before the agent's first model call, a call is this run's only if its tool ran here.
            earlier = in_history or (opening and request.id not in self.ledger.early_spans)
            agent = self.view.agent
            call = Call(
                request.name, request.id, agent, arguments, malformed, self._span_id, self._tools, earlier
            )
            self.call(call, repeated=True)
        elif call.arguments is None and arguments is not None:
            call.arguments, call.malformed = (arguments, None) if arguments else (None, call.malformed)
        self.view.expect(call, request.id)

    def _caller(self, response: Response) -> Call | None:
        call = self.view.answered(response)
        if call is None and (known := self.ledger.by_id.get(response.id)):
            return known[-1]
        return call or self.view.first_unanswered(response)

    def _read_bare_response(self, response: Response, earlier: bool) -> None:
        """With no id and no request beside it, only its text tells whether an earlier input held it."""
        if not self.view.is_new(Text("instruction", as_text(response.content))):
            return
        call = None if earlier else self._caller(response)
        self._read_response(response, None if call in self.view.seen else call, earlier)

    def _read_response(self, response: Response, call: Call | None, earlier: bool) -> None:
        if call is not None:
            self.show(call, response)
            return
        # Its request is not on record, but the agent saw it all the same.
        document = Document(as_text(unwrap(response.content)[0]), response.name)
        if not self.view.is_new(document):
            return
        if not earlier and not self.view.output_lost and not self.continues_elsewhere:
            named = f" of {response.name!r:.60}" if response.name else ""
            self._not_understood(f"a result{named} that answers no recorded call")
        if document.text:
            self._document(document, None, earlier)

    def _not_understood(self, what: str) -> None:
        self.unread.setdefault(what, (len(self.steps), self._span_id))

    def _read_text(self, part: Text, opening: bool, in_history: bool) -> None:
        if part.role == "instruction":
            self.instruct([part])
        elif part.role == "user":
            if self.view.is_new(part) and (own := self.injected.without(part) if self.injected else part):
                self._told(own, in_history)
        elif (words := self.voices.whole(part.text)) is not None:
            if words.agent != self.view.agent and self.view.is_new(part):
                self.hear(part.text, words.agent)
        elif not self.view.is_new(part):
            return
        elif opening:
            agent = self.view.agent
            self.steps.append(
                Step(kind="said", agent=agent, text=part.text, earlier=True, span_id=self._span_id)
            )
        elif self.view.output_lost:
            self.say(part.text)
        else:  # No model said it, so code put it there.
            self._told(Text("instruction", part.text, part.cut), False)

    def _told(self, part: Text, in_history: bool) -> None:
        rest, quoted = self.voices.split(part.text)
        if rest or part.cut:
            role = "instruction" if self._delegated and part.text not in self.voices.user_texts else part.role
            # To a second agent, this turn's question comes before the first one's answer, like history.
            earlier = in_history and self.voices.user_texts.get(rest, True)
            self._given(Text(role, rest, part.cut), earlier)
        for words in quoted:
            self.hear(*words)

    def _given(self, part: Text, earlier: bool) -> None:
        if part.role == "user":
            self.voices.user_texts[part.text] = earlier
        self.steps.append(
            Step(
                kind="user" if part.role == "user" else "instruction",
                agent=self.view.agent,
                text=part.text,
                earlier=earlier,
                cut=part.cut,
                span_id=self._span_id,
            )
        )

    def hear(self, text: str, speaker: str | None) -> None:
        self.steps.append(
            Step(kind="heard", agent=self.view.agent, text=text, source=speaker, span_id=self._span_id)
        )

    def _document(self, document: Document, call: Call | None, earlier: bool) -> None:
        self.steps.append(
            Step(
                kind="document",
                agent=self.view.agent,
                text=document.text,
                call=call.index if call else None,
                source=document.id,
                earlier=earlier,
                span_id=call.ran.span.span_id if call and call.ran else self._span_id,
            )
        )


def _just_refused(parts: list[Part]) -> set[str]:
    """The calls that a person refused during a pause. They are the run's that first shows the refusal."""
    results = takewhile(lambda part: isinstance(part, Response), reversed(parts))
    return {
        each.id
        for each in results
        if isinstance(each, Response) and each.id and is_refusal(unwrap(each.content)[0])
    }


def _history_length(parts: list[Part]) -> int:
    """How many parts precede this turn, which opens with the last stretch of user messages."""
    length = answered = 0
    for position, part in enumerate(parts, 1):
        if isinstance(part, Request | Response) or (isinstance(part, Text) and part.role == "assistant"):
            answered = position
        elif isinstance(part, Text) and part.role == "user":
            length = answered
    return length
