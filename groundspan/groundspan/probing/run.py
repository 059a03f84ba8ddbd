"""`probe`."""

import copy
import os
import sys
import uuid
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from groundspan.agents import AgentInput, ObservedRun, Prompt
from groundspan.agents.loading import describe_crash
from groundspan.live.context import label, surrounded, surroundings
from groundspan.probing.gates import Playback, Tape, Watch, can_vary
from groundspan.probing.subject import Subject
from groundspan_adapters.recorder import current_span
from groundspan_core.contract import ContractSource, load_contract
from groundspan_core.contract.mistakes import did_you_mean
from groundspan_core.errors import GroundspanError
from groundspan_core.probe import ORIGINAL_LABEL, VARIANT_LABEL, Probe
from groundspan_core.store.folder import make_store
from groundspan_core.store.probes import write_probe
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.grounding import Intervention
from groundspan_scorers.probing import Editor, Reliance, Rerun, judge_probe, reliance_of

MAX_REPEATS = 50

_VARIANTS: list[Intervention] = [each for each in Intervention if each != Intervention.FULL_AGENT]


class ProbeError(GroundspanError):
    """An agent can't be probed, or can't be rerun safely."""


def _to_stderr(message: str) -> None:
    print("groundspan:", message, file=sys.stderr)


def probe(
    agent: Any,
    input: AgentInput = None,
    *,
    repeats: int = 1,
    safe: Collection[str] = (),
    seed: int = 0,
    contract: ContractSource | None = None,
    store: str | os.PathLike[str] | Literal[False] | None = None,
    announce: Callable[[str], object] = _to_stderr,
) -> Probe:
    """Run an agent once for real, then again on changed evidence, and see whether its answer follows.

    Args:
        agent: A function, a framework's object, a class or function that makes one, or its dotted path.
        input: A prompt, or named values.
        repeats: How often each variant runs. Above 1, plain repeats show what the model varies by itself.
        safe: The tools that may really run again. All others are replayed.
        seed: Picks the replacement values.
        contract: Scores the runs. Default: the agent's own, if it is observed.
        store: Keeps the runs and the probe, or False for none. Default: as for `observe`.
        announce: Is told, before anything runs, what is going to.

    Raises:
        ProbeError: When the first run gives no answer, or a result did not pass through the gate.
    """
    if not 1 <= repeats <= MAX_REPEATS:
        raise ProbeError(f"repeats is {repeats}; it must be from 1 to {MAX_REPEATS}")
    if current_span():
        raise ProbeError("a probe can't start inside an observed run, whose calls it would join")
    safe = {safe} if isinstance(safe, str) else set(safe)
    overrides: dict[str, Any] = {} if contract is None else {"contract": load_contract(contract)}
    with Subject(agent) as subject:
        named = Path(store).absolute() if store else None
        folder = subject.settings.store_path() if store is None else named
        if folder:
            make_store(folder)  # Before a run is paid for.
        announce(_notice(subject.name, repeats, safe))
        with surrounded(overrides={**overrides, "store": folder or False}):
            found = _Probing(subject, input, safe, seed).run(repeats)
    if folder:
        write_probe(folder, found)
    return found


def _notice(name: str, repeats: int, safe: set[str]) -> str:
    reruns = repeats * (len(_VARIANTS) + 1) - 1
    but = f" but {', '.join(sorted(safe))}" if safe else ""
    return (
        f"The first run of {name} is a real one: its tools run. Up to {reruns} reruns follow, which call the "
        f"model, replay the recorded results and execute no tool{but}. "
        "Code outside a tool runs again each time."
    )


@dataclass
class _Probing:
    subject: Subject
    input: AgentInput
    safe: set[str]
    seed: int

    def run(self, repeats: int) -> Probe:
        to_start, tape = self.subject.remember(), Tape()
        first = self._once(tape)
        self._check_answered(first)
        self._check_gated(tape, first.trajectory, "the first run")
        reliance = reliance_of(first.trajectory, first.result)
        variants = [v for v in _VARIANTS if can_vary(tape.takes, v, Editor(reliance, str(self.seed)))]
        plan = [(Intervention.FULL_AGENT, n) for n in range(1, repeats) if variants]
        plan += [(variant, n) for variant in variants for n in range(repeats)]
        to_end, reruns = self.subject.remember(), []
        try:
            for variant, repeat in plan:
                to_start()
                reruns.append(self._rerun(first.trajectory, tape, reliance, variant, repeat))
        finally:
            to_end()
        notes = list(self._notes(first, tape, variants))
        return judge_probe(first.trajectory, reliance, reruns, notes)

    def _once(self, gate: Tape | Playback, **changes: Any) -> ObservedRun:
        with surrounded(gate=gate, **changes):
            return self.subject.run(Prompt(copy.deepcopy(self.input)))

    def _rerun(
        self, first: Trajectory, tape: Tape, reliance: Reliance, variant: Intervention, repeat: int
    ) -> Rerun:
        editor = Editor(reliance, f"{self.seed} {variant} {repeat}")
        gate = Playback(tape.takes, variant, editor, self.safe, repeat)
        labels = {VARIANT_LABEL: variant.value, ORIGINAL_LABEL: first.run_id}
        # Made-up evidence is no news for the user's own alerts.
        overrides = {**(surroundings().overrides or {}), "on_result": None}
        with label(case=None, conversation_id=uuid.uuid4().hex, **labels):
            run = self._once(gate, overrides=overrides, captures=())
        if isinstance(run.raised, KeyboardInterrupt):
            raise run.raised
        self._check_gated(gate, run.trajectory, f"the {variant} run")
        return Rerun(variant, run.trajectory, run.result, editor.changes, _divergence(first, run, gate))

    def _check_answered(self, first: ObservedRun) -> None:
        if isinstance(first.raised, KeyboardInterrupt):
            raise first.raised
        name = self.subject.name
        if first.raised:
            raise ProbeError(f"{name} raised {describe_crash(first.raised)}") from first.raised
        if first.trajectory.final_answer is None:
            cause = "paused for a person" if first.trajectory.paused else "gave no answer that was recorded"
            raise ProbeError(f"{name} {cause}, so there is nothing to probe")

    def _check_gated(self, gate: Watch, run: Trajectory, which: str) -> None:
        if names := gate.ungated_in(run):
            raise ProbeError(
                f"{self.subject.name} is not run again: in {which}, {', '.join(names)} did not pass through "
                "groundspan's gate, so it can't be replayed and would really run. Make it one of the "
                "framework's local tools, or decorate it with @groundspan.tool."
            )

    def _notes(self, first: ObservedRun, tape: Tape, variants: list[Intervention]) -> Iterator[str]:
        if not variants:
            yield "No statement in the answer rests on a result that passed the gate, so nothing was rerun."
        for variant in _VARIANTS if variants else ():
            if variant not in variants:
                yield f"{variant} was not run: no plausible substitute fits the results that the answer used."
        run = first.trajectory
        known = {each.name for each in (*(run.tools or ()), *run.tool_calls, *tape.calls)}
        for name in sorted(self.safe - known):
            yield f"{name} was named as safe, and the first run had no such tool.{did_you_mean(name, known)}"
        if checks := sorted({finding.check for finding in first.result.errors}):
            yield f"The first run fails {', '.join(checks)}. Only its supported statements are probed."


def _divergence(first: Trajectory, run: ObservedRun, gate: Playback) -> str | None:
    again = run.trajectory
    if gate.unmatched:
        return f"it called {gate.unmatched[0]} in a way that the first run did not"
    if run.raised:
        return f"it raised {again.error or type(run.raised).__name__}"
    if _history(again) > _history(first):
        return "it went on with an earlier conversation, which the agent's own code keeps"
    if again.final_answer is None:
        return "it gave no answer"
    return None if gate.has_intervened else "it made none of the calls whose results were varied"


def _history(run: Trajectory) -> int:
    return sum(step.earlier for step in run.steps)
