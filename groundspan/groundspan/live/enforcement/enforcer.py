"""The gate of one enforced run."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from groundspan.live.enforcement.journal import Began, Ended, Entry, as_call, with_result
from groundspan.live.enforcement.turns import Conversations, Turn, stored_turns
from groundspan_adapters.recorder import report_once
from groundspan_core.attributes import RUN_ID
from groundspan_core.contract import Contract, Task
from groundspan_core.gate import REFUSAL, Block, EnforcementError, Exchanged, GatedCall, News, Paused, Ungated
from groundspan_core.span import Span
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.effects.failures import has_failed, with_declared_failure
from groundspan_scorers.rules import applicable_tasks
from groundspan_scorers.rules.fold import ContractFold
from groundspan_scorers.rules.refusals import refusal_of_call, refusal_of_result, stopping

_conversations = Conversations()


class Enforcer:
    """Keeps the run's journal, and asks the fold that scoring asks."""

    def __init__(
        self, contract: Contract, span: Span, root: Span, labels: Mapping[str, str], store: Path | None
    ) -> None:
        """`span` is the enforced agent's, and `root` the run's, which may learn its conversation late."""
        self.contract = contract
        self.has_met_agent = False
        """Whether any model or tool call has come by."""
        self._root, self._labels, self._store = root, labels, store
        self._turn = Turn(span, root.attributes.get(RUN_ID))
        self._journal = self._turn.journal
        self._earlier: list[Turn] | None = None
        self._has_read_store = False
        self._fold: ContractFold | None = None
        self._basis: object = None
        self._taken_up: set[int] = set()
        self._steps = self._own_fed = 0
        self._failure: Exception | None = None
        self._lock = threading.Lock()

    def before(self, call: GatedCall) -> Block | None:
        self.has_met_agent = True
        asked = as_call(call)
        with self._lock:
            if self._failure:
                raise self._failure  # The journal has a hole, so no call can be cleared.
            self._journal.agents.add(call.agent)
            fold = self._current()
            asked.resumed = self._takes_up(asked)
            objections = stopping(fold.would_break(asked), asked, self.contract)
            self._journal.begin(call, asked, runs=not objections)
        return Block(refusal_of_call(asked, objections)) if objections else None

    def after(self, call: GatedCall, result: Any) -> Block | None:
        try:
            return self._judge_result(call, result)
        except Exception as error:
            report_once("enforcement", error)
            return Block(f"{REFUSAL} this result. {call.name} ran, but its result could not be checked.")

    def hear(self, news: News) -> None:
        with self._lock:
            try:
                self._join()
                if isinstance(news, Paused):
                    self._journal.take_back(news.call)
                elif isinstance(news, Ungated):
                    self._refuse_hosted(news)
                else:
                    self._follow(news)
            except Exception as error:
                self._failure = error
                raise

    def _takes_up(self, call: ToolCall) -> bool:
        """Whether the call had waited for a person. One wait serves one call."""
        before = self._earlier[-1].journal.waiting if self._earlier and self._turn.resumes else []
        waiting = (each for each in (*before, *self._journal.waiting) if id(each) not in self._taken_up)
        taken = {id(each) for each in waiting if call.resumes(each)}
        self._taken_up |= taken
        return bool(taken)

    def _judge_result(self, call: GatedCall, result: Any) -> Block | None:
        ended = with_declared_failure(with_result(self._journal.running(call), result), self.contract)
        with self._lock:
            objections = self._current().result_would_break(ended, self._steps)
            objections = stopping(objections, ended, self.contract)
            self._journal.end(call, replace(ended, outcome="prevented") if objections else ended)
        return Block(refusal_of_result(ended, objections)) if objections else None

    def _follow(self, news: Exchanged) -> None:
        if news.kind != "model_input":
            self._journal.hear(news)
        if news.kind in ("model_input", "model_output"):
            self.has_met_agent = True
            for call in self._journal.bypassed(news):
                self._check_bypassed(call)
                self._journal.add_bypassed(call)
        if news.kind == "model_input":
            self._journal.hear(news)

    def _check_bypassed(self, call: ToolCall) -> None:
        """One that failed was refused by the framework: an unknown tool, say, or bad arguments."""
        fold = self._current()
        if has_failed(call) or not fold.governs(call.name):
            return
        cause = (
            f"{call.name} was answered without passing groundspan's gate, so the contract can't be enforced "
            "on it. Make it one of the framework's tools, or decorate it with @groundspan.tool."
        )
        if objections := stopping(fold.would_break(call), call, self.contract):
            raise EnforcementError(f"{cause} It broke the contract: {objections[0].message}")
        warn_once(cause)

    def _refuse_hosted(self, tool: Ungated) -> None:
        # A hosted MCP server goes by one name here, and may offer any tool.
        if tool.is_opaque or "mcp" in tool.name or self._current().governs(tool.name):
            raise EnforcementError(
                f"{tool.name} runs out of groundspan's reach, so the contract can't be enforced on it. "
                "Put a local one in its place, or only score the run."
            )

    def _join(self) -> None:
        conversation = self._root.attributes.get("gen_ai.conversation.id")
        if self._earlier is None and conversation is not None:
            self._earlier = _conversations.enter((self._store, conversation), self._turn)

    def _add_stored_turns(self) -> None:
        """Once, when a call is first judged. Another process may have served part of the conversation."""
        if self._has_read_store or self._earlier is None or self._store is None:
            return
        self._has_read_store = True
        known = {turn.run_id for turn in (*self._earlier, self._turn)}
        stored = stored_turns(self._store, str(self._root.attributes["gen_ai.conversation.id"])) or ()
        began = self._turn.span.start_ns
        if others := [turn for turn in stored if turn.run_id not in known and turn.span.end_ns <= began]:
            turns = sorted([*self._earlier, *others], key=lambda turn: turn.span.start_ns)
            self._earlier, self._turn.resumes = turns, turns[-1].is_paused

    def _current(self) -> ContractFold:
        """The fold, with all that the journal holds. It starts again when the past or the tasks change."""
        self._join()
        self._add_stored_turns()
        journal, tasks = self._journal, self._tasks()
        basis = journal.revision, len(self._earlier or ()), [task.name for task in tasks]
        if self._fold is None or basis != self._basis:
            self._fold, self._basis = ContractFold(self.contract, tasks), basis
            self._steps = self._own_fed = 0
            self._feed(self._fold, [*self._past(), *journal.opening])
        self._feed(self._fold, journal.own[self._own_fed :])
        self._own_fed = len(journal.own)
        return self._fold

    def _tasks(self) -> tuple[Task, ...]:
        if not self.contract.tasks:
            return ()
        prompt = self._journal.prompt
        if prompt is None and self._earlier and self._turn.resumes:
            prompt = self._earlier[-1].journal.prompt
        return applicable_tasks(self.contract, prompt, self._labels, self._journal.agents)

    def _past(self) -> list[Entry]:
        if self._turn.stands_alone or not self._earlier:
            return self._journal.history
        journals = [turn.journal for turn in self._earlier]
        return [*journals[0].history, *chain.from_iterable((*j.opening, *j.own) for j in journals)]

    def _feed(self, fold: ContractFold, entries: list[Entry]) -> None:
        for entry in entries:
            self._steps += 1
            if isinstance(entry, Began):
                fold.see_call(entry.call, self._steps)
            elif isinstance(entry, Ended):
                fold.see_result(with_declared_failure(entry.call, self.contract), self._steps)
            else:
                fold.see_text(entry, self._steps)


@cache
def warn_once(message: str) -> None:
    logging.getLogger("groundspan").warning("groundspan: %s", message)
