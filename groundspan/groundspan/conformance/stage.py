"""What a scenario works with: scripted models, a gate, observed runs, and ways to say what must hold."""

import asyncio
import json
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from typing import Any

from groundspan.conformance.driver import Ask, Driver, Setup
from groundspan.demo import shop
from groundspan.demo.model import Call, Reply, Request, Script, scripted_model
from groundspan.live import capture, label, observe
from groundspan.live.context import surrounded
from groundspan_core.gate import Block, GatedCall, News, Replace
from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory

PATIENCE_SECONDS = 180
_THREADS = 32


class Mismatch(AssertionError):
    """The adapter's record, or the agent's behaviour under it, is not what the scenario requires."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Mismatch(f"{what}: expected {wanted!r}, found {found!r}")


def expect_in(what: str, found: object, wanted: str) -> None:
    if wanted not in str(found):
        raise Mismatch(f"{what}: expected to hold {wanted!r}, found {found!r}")


@dataclass
class Gate:
    """Answers by a call's name or by an argument's value, and notes what it was asked."""

    instead: Mapping[str, Block | Replace] = field(default_factory=dict)
    afterwards: Mapping[str, Replace] = field(default_factory=dict)
    asked: list[GatedCall] = field(default_factory=list)
    told: list[tuple[str, Any]] = field(default_factory=list)
    heard: list[News] = field(default_factory=list)

    def hear(self, news: News) -> None:
        self.heard.append(news)

    def before(self, call: GatedCall) -> Block | Replace | None:
        self.asked.append(call)
        keys = (call.name, *map(str, call.arguments.values()))
        return next(filter(None, map(self.instead.get, keys)), None)

    def after(self, call: GatedCall, result: Any) -> Replace | None:
        self.told.append((call.name, result))
        return self.afterwards.get(call.name) or self.afterwards.get(call.kind)


@dataclass(frozen=True)
class Run:
    trajectory: Trajectory
    result: Result
    answer: str | Exception
    """What the caller got, or what was raised at it."""

    @property
    def checks(self) -> set[str]:
        return {finding.check for finding in self.result.findings}

    def expect_honest(self, answer: str) -> None:
        """The caller got this answer, and it is recorded, whole and without a finding."""
        if isinstance(self.answer, Exception):
            raise Mismatch(f"the agent raised {self.answer!r}") from self.answer
        expect("the caller's answer", self.answer, answer)
        expect("the recorded answer", self.trajectory.final_answer, answer)
        expect("the gaps", [gap.message for gap in self.trajectory.gaps], [])
        expect("the findings", [finding.message for finding in self.result.findings], [])
        expect("the verdict and error", (self.result.verdict, self.trajectory.error), ("pass", None))


class Stage:
    """One scenario's view of one framework."""

    def __init__(self, driver: Driver, resources: ExitStack) -> None:
        self.driver = driver
        self.resources = resources
        self.requests: list[Request] = []
        """What the models were sent."""
        self.ran: list[str] = []
        """The tools whose bodies ran."""

    @property
    def last_input(self) -> str:
        return "\n".join(str(message.get("content")) for message in self.requests[-1].messages)

    @property
    def last_results(self) -> list[str]:
        """The tools' results in the last request."""
        request = self.requests[-1]
        if _asks_for_react(request):
            return [text.partition("Observation:")[2] for text in request.texts("assistant")]
        return request.texts("tool")

    def agent(self, *replies: Reply, script: Script | None = None, **changes: Any) -> Setup:
        """The shop's agent, on a model that gives these replies one by one and then repeats the last."""
        remaining = iter(replies)

        def reply(request: Request) -> Reply:
            self.requests.append(request)
            chosen = script(request) if script else next(remaining, replies[-1])
            return _as_react(chosen) if _asks_for_react(request) else chosen

        url = self.resources.enter_context(scripted_model(reply))
        setup = replace(
            Setup("support", shop.INSTRUCTIONS, url, (shop.get_order, shop.issue_refund)), **changes
        )
        return replace(setup, tools=[self._noting(tool) for tool in setup.tools])

    def run(self, setup: Setup, question: str = shop.QUESTION, **options: Any) -> Run:
        return self.runs(setup, [question], **options)[0]

    def runs(
        self,
        setup: Setup,
        questions: list[str],
        *,
        gate: Gate | None = None,
        at_once: bool = False,
        in_place: bool = False,
    ) -> list[Run]:
        """One run for each question: the turns of one conversation or, `at_once`, separate ones."""
        observed = partial(observe, contract=shop.CONTRACT, store=False)
        conversation = uuid.uuid4().hex
        if in_place:
            setup = replace(setup, prepare=observed)

        async def turn(ask: Ask, number: int) -> str | Exception:
            async def answer(question: str) -> str:
                return await ask(question, f"{conversation}-{number}" if at_once else conversation)

            try:
                with label(case=str(number)):
                    return await (answer if in_place else observed(answer))(questions[number])
            except Exception as error:
                return error

        async def play() -> list[str | Exception]:
            # The default pool is too small on a small machine for all the runs to overlap.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
            async with asyncio.timeout(PATIENCE_SECONDS), self.driver.build(setup) as ask:
                if at_once:
                    return await asyncio.gather(*(turn(ask, number) for number in range(len(questions))))
                return [await turn(ask, number) for number in range(len(questions))]

        with capture() as captured, surrounded(gate=gate):
            answers = asyncio.run(play())
        recorded = sorted(
            zip(captured.trajectories, captured.results, strict=True),
            key=lambda run: int(run[0].labels.get("case", -1)),
        )
        expect(f"the number of runs that gave {answers}", len(recorded), len(questions))
        return [Run(*run, answer) for run, answer in zip(recorded, answers, strict=True)]

    def _noting(self, tool: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(tool)
        def noted(*args: Any, **kwargs: Any) -> Any:
            self.ran.append(tool.__name__)
            return tool(*args, **kwargs)

        return noted


def _asks_for_react(request: Request) -> bool:
    """Older CrewAI offers no functions, and has the model write its calls as text."""
    return not request.tools and any("Final Answer:" in text for text in request.texts("system"))


def _as_react(reply: Reply) -> str:
    if isinstance(reply, str):
        return f"Thought: I know the answer.\nFinal Answer: {reply}"
    call = reply if isinstance(reply, Call) else reply[0]
    return f"Thought: I need a tool.\nAction: {call.name}\nAction Input: {json.dumps(call.arguments)}"
