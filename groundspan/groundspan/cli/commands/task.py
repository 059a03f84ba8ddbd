"""`groundspan task`."""

import shlex
import sys
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundspan.cli.exits import FAILED, PASSED, TROUBLE, say
from groundspan.cli.options import OutputOption

if TYPE_CHECKING:
    from groundspan.task import TaskRun
    from groundspan_core.result import Result


def task(
    config: Annotated[
        Path | None, typer.Option("--config", "--contract", metavar="FILE", help="A contract with tasks.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Run the bundled tasks. They need no key.")] = False,
    init: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only copy the bundled tasks to this folder.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Perhaps after openai: or anthropic:. Default: the config's."),
    ] = None,
    max_steps: Annotated[int, typer.Option(min=1, metavar="N", help="The most model turns a task.")] = 10,
    concurrency: Annotated[int, typer.Option(min=1, metavar="N", help="How many tasks run at once.")] = 4,
    output: OutputOption = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: GROUNDSPAN_STORE, else .groundspan.")
    ] = None,
) -> int:
    """Test a model on a contract's tasks, over artifacts that are gated by role and cutoff.

    Runs any code that the config names. Exits with 1 when a task failed, and with 2 when one could not be
    finished.
    """
    if [config is not None, demo, init is not None].count(True) != 1:
        raise typer.BadParameter("give one of --config FILE, --demo and --init DIR")

    from msgspec.structs import replace

    from groundspan.task.demo.copying import CONFIG, copy_demo
    from groundspan.task.report import results_name, summary_lines, task_results
    from groundspan.task.running import Plan
    from groundspan.workflow.files import make_folder, write_text
    from groundspan_exporters.terminal import verdict_line
    from groundspan_exporters.text import inert
    from groundspan_exporters.values import json_text

    if init is not None:
        copy = shlex.quote(str(copy_demo(init.expanduser())))
        print(inert(f"Wrote the demo to {init}. Run it with: groundspan task --config {copy}"))
        return PASSED

    def show_progress(result: "Result") -> None:
        line = verdict_line(replace(result, name=result.labels["task"])).removeprefix("groundspan: ")
        print(f"[{next(finished)}/{len(plan.contract.tasks)}] {line}", file=sys.stderr)

    finished = count(1)
    # What the user's code prints is no part of this command's output.
    with redirect_stdout(sys.stderr):
        plan = Plan(config.expanduser() if config else CONFIG, model=model, warn=say)
        folder = (output or Path(plan.contract.output_dir)).expanduser()
        make_folder(folder)
        runs = plan.run(
            max_steps=max_steps,
            concurrency=concurrency,
            store=store and store.expanduser(),
            on_result=show_progress,
        )
    path, content = folder / results_name(plan.model), task_results(runs, plan.model)
    write_text(path, json_text(content, indent=2) + "\n")
    _print_report(runs)
    print(inert(f"Task results written to {path}"), *summary_lines(content["summary"]), sep="\n")
    verdicts = {run.result.verdict for run in runs}
    if "unscored" in verdicts or any(run.error for run in runs):
        return TROUBLE
    return FAILED if "fail" in verdicts else PASSED


def _print_report(runs: "list[TaskRun]") -> None:
    from groundspan_exporters.terminal import TerminalReport

    report = TerminalReport(sys.stdout)
    for run in runs:
        report.add(run.trajectory, run.result)
    report.finish()
    print(flush=True)
    for error in dict.fromkeys(run.error for run in runs if run.error):
        say(f"{', '.join(run.name for run in runs if run.error == error)} could not be finished: {error}")
