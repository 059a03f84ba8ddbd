"""`groundspan observe`."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundspan.cli.commands.draft import DEFAULT_OUTPUT, Mode, ModeOption, write_and_announce
from groundspan.cli.exits import FAILED, PASSED, TROUBLE, say
from groundspan.cli.options import OutputOption, warned_contract

if TYPE_CHECKING:
    from groundspan.agents import AgentRunner, Prompt
    from groundspan.workflow.observations import Observations
    from groundspan_core.contract import Contract

_DEFAULT_MAX_STEPS = 10
_MOST_NAMED_FILES = 8


def observe(
    agent_class: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="package.module.name of a function, crew, flow, graph, agent or workflow, or of a class or "
            "function that makes one. Default: the config's.",
        ),
    ] = None,
    framework: Annotated[str | None, typer.Option(metavar="NAME", help="Detected when not given.")] = None,
    given: Annotated[
        str | None,
        typer.Option("--input", metavar="TEXT", help="A prompt, or named values as a JSON object."),
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Many inputs: lines of text or JSON, YAML or CSV.")
    ] = None,
    output: OutputOption = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most model turns for an agent. Default: 10.")
    ] = None,
    no_draft: Annotated[bool, typer.Option("--no-draft", help="Only record, in timestamped files.")] = False,
    mode: ModeOption = Mode.standard,
    config: Annotated[
        Path | None, typer.Option("--config", "--contract", metavar="FILE", help="The contract for --score.")
    ] = None,
    score: Annotated[
        bool, typer.Option("--score", help="Score against --config, in place of drafting.")
    ] = False,
    allow_draft: Annotated[
        bool, typer.Option("--allow-draft-config", help="Score against a draft that is not reviewed.")
    ] = False,
) -> int:
    """Run an agent, record what it does, and draft a contract from it or score it against one.

    With --score, exits with 1 when a run failed. Exits with 2 when the agent can't be started or raises.
    """
    if score and config is None:
        raise typer.BadParameter(
            "it needs the contract to score against: --config FILE", param_hint="--score"
        )
    if given is not None and inputs is not None:
        raise typer.BadParameter("give either it or --inputs", param_hint="--input")

    from groundspan.agents import AgentRunner
    from groundspan.workflow.observations import Observations

    contract = None if config is None else _checked(config, allow_draft=allow_draft or not score)
    if contract and contract.agent:
        agent_class = agent_class or contract.agent.agent_class
    if not agent_class:
        raise typer.BadParameter("name the agent, as in shop.support.agent", param_hint="--agent-class")
    framework = _known_framework(framework)
    prompts = _prompts(given, inputs, contract)
    output = (output or (Path(contract.output_dir) if contract else DEFAULT_OUTPUT)).expanduser()
    if config and not score:
        say(f"nothing is scored against {config} without --score")

    # What the agent prints is no part of this command's output.
    with redirect_stdout(sys.stderr):
        steps = max_steps or _DEFAULT_MAX_STEPS
        with AgentRunner(agent_class, contract=contract if score else None, max_steps=steps) as runner:
            files = Observations(
                output, agent_class, framework=framework, stamped=score or no_draft, runs=len(prompts)
            )
            _run_all(runner, prompts, files, steps)
    first = files.runs[0]
    if framework and first.framework and framework != first.framework:
        say(f"{agent_class} is built on {first.framework}, not on {framework}, and was observed as such")
    if max_steps and not first.limited:
        say("--max-steps can't reach an agent inside a function. Name the agent itself, or its factory.")

    if score and config:
        files.add_scores(config)
        _print_report(files, contract)
    _print_files(files.written, output)
    whole = [run.trajectory for run in files.runs if not run.raised]
    if whole and not (score or no_draft):
        built_on = {"framework": first.framework} if first.framework else {}
        write_and_announce(whole, mode, output, **built_on, agent_class=agent_class)
    verdicts = {run.result.verdict for run in files.runs if score}
    if len(whole) < len(files.runs) or "unscored" in verdicts:
        return TROUBLE
    return FAILED if "fail" in verdicts else PASSED


def _checked(config: Path, *, allow_draft: bool) -> "Contract":
    from groundspan_core.contract import validate_contract
    from groundspan_core.errors import ContractError

    if errors := validate_contract(config).errors:
        raise ContractError("\n".join(errors))
    try:
        contract = warned_contract(config, allow_draft)
    except ContractError as error:  # It has no errors, so it is refused for being a draft.
        raise ContractError(f"{error}\n--allow-draft-config scores against it as it is.") from None
    return contract.model_copy(update={"reviewed": True})  # so that the decorator takes it too


def _known_framework(name: str | None) -> str | None:
    """It may also be spelt as its extra is."""
    from groundspan_adapters.registry import frameworks

    if name is None:
        return None
    known = {each.lower().replace("_", "-"): each for each in (*frameworks(), "plain")}
    if found := known.get(name.lower().replace("_", "-")):
        return found
    raise typer.BadParameter(f"{name!r} is none of {', '.join(known.values())}", param_hint="--framework")


def _prompts(given: str | None, inputs: Path | None, contract: "Contract | None") -> "list[Prompt]":
    from groundspan.agents import Prompt, parse_input, read_prompts

    if inputs is not None:
        return read_prompts(inputs.expanduser())
    if given is not None:
        return [Prompt(parse_input(given))]
    tasks = contract.tasks if contract else ()
    own = [
        Prompt(task.inputs, task.name)
        for task in tasks
        if task.inputs and isinstance(task.inputs, str | dict)
    ]
    return own or [Prompt()]


def _run_all(runner: "AgentRunner", prompts: "list[Prompt]", files: "Observations", steps: int) -> None:
    """Each run is on disk before the next one starts."""
    from groundspan.agents.loading import describe_crash
    from groundspan_exporters.terminal import verdict_line

    for prompt in prompts:
        run = runner.run(prompt)
        files.add(run)
        if isinstance(run.raised, KeyboardInterrupt):
            raise run.raised
        if run.raised:
            say(f"the agent raised {describe_crash(run.raised)}\nWhat it had done by then is recorded.")
            if prompt.input is None:
                say("it was started with no input; --input gives one")
        else:
            print(verdict_line(run.result), file=sys.stderr)
        turns = Counter(call.agent for call in run.trajectory.model_calls)
        if run.limited and max(turns.values(), default=0) >= steps:
            say(
                f"an agent used all of its {steps} turns, and may have been cut short; --max-steps gives more"
            )
        if not (turns or run.trajectory.tool_calls or run.raised):
            say("no model or tool call was seen. Without a framework, mark each tool with @groundspan.tool.")


def _print_report(files: "Observations", contract: "Contract | None") -> None:
    from groundspan_exporters.terminal import TerminalReport
    from groundspan_scorers.rules import Coverage

    report, coverage = TerminalReport(sys.stdout), Coverage(contract)
    for run in files.runs:
        report.add(run.trajectory, run.result)
        coverage.add(run.trajectory)
    report.finish()
    print(flush=True)
    for warning in coverage.warnings():
        say(f"warning: {warning}")


def _print_files(written: list[Path], output: Path) -> None:
    from groundspan_exporters.text import inert

    print(inert(f"Wrote to {output}:"))
    names = [path.name for path in written]
    if len(names) > _MOST_NAMED_FILES:
        names[2:-1] = [f"… {len(names) - 3} more"]
    print(*(f"  {name}" for name in names), sep="\n")
