"""What one agent has been shown so far, so that a repeated history adds only what is new."""

from collections import deque
from typing import Any

from groundspan_normalizers.assembly.call_matching import Key, Ledger
from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.content.parts import Document, Messages, Part, Request, Response, Text
from groundspan_normalizers.content.tools import slug


class View:
    def __init__(self, agent: str | None) -> None:
        self.agent = agent
        self.input: Messages | None = None
        """The latest one."""
        self.instructions: set[str] = set()
        self.documents: set[Document] = set()
        self.seen: set[Call] = set()
        """The calls whose result it has been shown."""
        self.unseen: dict[Call, None] = {}
        """Its own calls whose result it has not."""
        self.output_lost = False
        """Whether its latest model call's output went unrecorded."""
        self.last_said = ""
        self._held: dict[Text | Document, int] = {}
        self._calls: dict[Key, list[Call]] = {}
        self._unrepeated: dict[Call, None] = {}
        # How far the reading of the latest input has come.
        self._counts: dict[Text | Document, int] = {}
        self._cursors: dict[tuple[Key, bool], int] = {}
        self._asked: dict[str | None, deque[Call]] = {}
        self._batch: dict[Call, None] = {}
        self._batch_is_open = False

    def advance(self, messages: Messages) -> list[Part]:
        """The parts of an input that have to be read: only the added ones, if it continues the last."""
        previous, self.input = self.input, messages
        self._batch_is_open = False
        if messages is previous:
            return []
        if previous is not None and messages.base is previous:
            return messages.added
        self._counts, self._cursors = {}, {}
        return messages.parts()

    def is_new(self, part: Text | Document) -> bool:
        """Counts it. A text is new when this input holds it more often than any before."""
        count = self._counts[part] = self._counts.get(part, 0) + 1
        if count <= self._held.get(part, 0):
            return False
        self._held[part] = count
        return True

    def lacks(self, part: Part) -> bool:
        """Whether it is a user's text that no input has held, even inside a template."""
        if not isinstance(part, Text) or part.role != "user" or part in self._held:
            return False
        return not any(part.text in held.text for held in self._held)

    def own(self, call: Call, repeated: bool) -> None:
        """Adds a call of its own, from its output or else (`repeated`) first met in its input."""
        self.unseen[call] = None
        if repeated:
            self._file((call.id, call.name), call)
        else:
            self._calls.setdefault((call.id, call.name), []).append(call)
            self._unrepeated[call] = None

    def recall(self, request: Request, arguments: dict[str, Any] | None, ledger: Ledger) -> Call | None:
        """The known call that a request in its input repeats."""
        key = (request.id, request.name)
        call = self._next(key, True, self._calls.get(key), arguments)
        call = call or self._next(key, False, ledger.by_key.get(key), arguments)
        if call is None:
            # The framework rewrote the id, the name or the arguments on the way back to the model.
            call = next((each for each in self._unrepeated if _alike(each, request, arguments)), None)
            if call is None and request.id and len(twins := ledger.by_id.get(request.id, [])) == 1:
                is_first = (key, True) not in self._cursors and twins[0].name == request.name
                call = twins[0] if is_first else None
            if call is not None:
                self._file(key, call)
        if call is not None:
            self._unrepeated.pop(call, None)
        return call

    def expect(self, call: Call, call_id: str | None) -> None:
        """A result for it may follow."""
        if not self._batch_is_open:
            self._batch, self._batch_is_open = {}, True
        queue = self._asked.get(call_id)
        if queue and queue[-1] in self._batch:
            queue.append(call)
        else:
            self._asked[call_id] = deque((call,))
        self._batch[call] = None

    def answered(self, response: Response) -> Call | None:
        """The call that a result belongs to: by id, else the first that still waits under its name."""
        self._batch_is_open = False
        if response.id and (queue := self._asked.get(response.id)):
            call: Call | None = queue.popleft() if len(queue) > 1 else queue[0]
        else:
            waiting = (
                each for each in self._batch if not (_has_call_id(each) and response.id) or response.name
            )
            call = next(
                (c for c in waiting if not response.name or slug(c.name) == slug(response.name)), None
            )
        if call is not None:
            self._batch.pop(call, None)
        return call

    def first_unanswered(self, response: Response) -> Call | None:
        """For a result whose request no message holds: the call of a tool span that still waits."""
        waiting = (call for call in self.unseen if not call.requested and call.shown is None)
        return next((c for c in waiting if not response.name or slug(c.name) == slug(response.name)), None)

    def end_batch(self) -> None:
        self._batch_is_open = False

    def _next(self, key: Key, own: bool, calls: list[Call] | None, arguments: Any) -> Call | None:
        if not calls:
            return None
        for index in range(self._cursors.get((key, own), 0), len(calls)):
            call = calls[index]
            if call.arguments == arguments and (own or call.agent != self.agent):
                self._cursors[key, own] = index + 1
                return call
        return None

    def _file(self, key: Key, call: Call) -> None:
        calls = self._calls.setdefault(key, [])
        if not calls or calls[-1] is not call:
            calls.append(call)
        self._cursors[key, True] = len(calls)


def _has_call_id(call: Call) -> bool:
    """Some instrumentors record the Responses API's item id, which no result refers to."""
    return bool(call.id) and not str(call.id).startswith("fc_")


def _alike(call: Call, request: Request, arguments: dict[str, Any] | None) -> bool:
    if slug(call.name) != slug(request.name):
        return False
    same_id = call.id is not None and call.id == request.id
    return same_id or call.arguments is None or arguments is None or call.arguments == arguments
