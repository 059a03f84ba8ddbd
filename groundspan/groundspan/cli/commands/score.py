"""`groundspan score`."""

from pathlib import Path
from typing import Annotated

import typer

from groundspan.cli.options import (
    AllowDraftOption,
    CheckOption,
    ContractOption,
    ForwardOption,
    MaskStoreOption,
    Paths,
    SchedulerOption,
    StoreOption,
    WhereOption,
    WorkersOption,
    chosen_contract,
    chosen_runs,
)
from groundspan.cli.result_outputs import Format, Forwarding, Reports
from groundspan.cli.support_options import BatchSupportOptions, chosen_support, with_support_options
from groundspan.cli.threshold_options import (
    AllowUnscoredOption,
    BaselineOption,
    FailOverOption,
    FailUnderOption,
    FailureRateOption,
    WriteBaselineOption,
    chosen_gate,
)


@with_support_options
def score(
    paths: Paths,
    contract: ContractOption = None,
    allow_draft: AllowDraftOption = False,
    chosen_format: Annotated[
        Format | None, typer.Option("--format", help="Default: a table, or what --output's suffix says.")
    ] = None,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, and print the table. Repeatable."),
    ] = None,
    silence: Annotated[
        bool, typer.Option("--silence", help="Show the contract lines that would silence each finding.")
    ] = False,
    where: WhereOption = None,
    check: CheckOption = None,
    store: StoreOption = None,
    mask_store: MaskStoreOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    forward: ForwardOption = None,
    fail_under: FailUnderOption = None,
    fail_over: FailOverOption = None,
    max_failure_rate: FailureRateOption = None,
    allow_unscored: AllowUnscoredOption = False,
    baseline: BaselineOption = None,
    write_baseline: WriteBaselineOption = None,
    *,
    support: BatchSupportOptions,
) -> int:
    """Judge each run in trace dumps, chat logs or stores.

    Exits with 0 when all runs passed, 1 when one failed, and 2 for bad usage, unreadable input, no runs
    or unscored runs. Thresholds, when given, decide between 0 and 1 in place of the single runs.
    """
    if baseline and write_baseline:
        raise typer.BadParameter("give either it or --baseline", param_hint="--write-baseline")
    if workers and scheduler:
        raise typer.BadParameter("a cluster has its own workers", param_hint="--workers")

    from groundspan.cli.baseline_options import Accepting
    from groundspan.cli.input_batch import Reading
    from groundspan.cli.score_work import Scoring

    gate = chosen_gate(fail_under, fail_over, max_failure_rate, allow_unscored)
    terms = chosen_contract(contract, allow_draft, check)
    known = baseline or write_baseline
    accepting = None if known is None else Accepting(known, rewrite=baseline is None)
    with chosen_support(support, [*paths, str(contract or "")]) as tier:
        reading = Reading(paths, store, tier, workers, scheduler, chosen_runs(where), mask_store)
        forwarding = None if forward is None else Forwarding(forward)
        inputs = [*paths, *(str(path) for path in (contract, known) if path)]
        reports = Reports(chosen_format, output or [], inputs, silence=silence)
        return Scoring(reports, gate, accepting, forwarding).run(reading, terms, contract)
