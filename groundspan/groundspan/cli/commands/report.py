"""`groundspan report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundspan.cli.exits import FAILED, PASSED, TROUBLE, say
from groundspan.cli.options import (
    AllowDraftOption,
    CheckOption,
    ContractOption,
    Paths,
    WhereOption,
    chosen_contract,
    chosen_runs,
)
from groundspan.cli.support_options import BatchSupportOptions, chosen_support, with_support_options

if TYPE_CHECKING:
    from groundspan_exporters.page import PageReport

_PARTLY_READ = "Some of the input could not be processed, so runs may be missing here."


@with_support_options
def report(
    paths: Paths,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The page, or - for standard output.")
    ] = Path("report.html"),
    contract: ContractOption = None,
    allow_draft: AllowDraftOption = False,
    where: WhereOption = None,
    check: CheckOption = None,
    max_runs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Hold this many runs in full. Default: up to 2,000."),
    ] = None,
    allow_unscored: Annotated[
        bool, typer.Option("--allow-unscored", help="Don't exit with 2 for runs that gaps left unjudged.")
    ] = False,
    *,
    support: BatchSupportOptions,
) -> int:
    """Write one offline page that shows each run with the proof for its verdict.

    Results in a store or result file stand as they were judged, unless --contract, --check or --support
    is given. Exits as `score` does, and writes the page also when runs failed.
    """
    from groundspan.cli.page_file import check_page, write_page
    from groundspan.cli.scored_runs import Gathering
    from groundspan_exporters.page import PageReport

    terms = chosen_contract(contract, allow_draft, check)
    check_page(output, [*paths, str(contract or "")])
    page = PageReport(max_runs)
    runs: Gathering = Gathering(
        paths, chosen_runs(where), lambda run, result: page.add(run, result, runs.probe_of(result.run_id))
    )
    with chosen_support(support, [*paths, str(contract or "")]) as tier:
        runs.gather(terms, contract, tier)
    if not page.verdicts:
        say("there is no run to show, so no page was written")
        return TROUBLE
    notices = (_PARTLY_READ,) * (not runs.all_read)
    notices += (f"Only the runs where {' and '.join(where)}.",) if where else ()
    write_page(output, page.render(notices, runs.only_store))
    _say_written(page, output)
    if not runs.all_read or (page.verdicts["unscored"] and not allow_unscored):
        return TROUBLE
    return FAILED if page.verdicts["fail"] else PASSED


def _say_written(page: "PageReport", output: Path) -> None:
    say(f"{page.synopsis()}" + ("" if str(output) == "-" else f"; wrote {output}"))
    if page.held < page.verdicts.total():
        say(f"the page holds {page.held:,} of them, failures first; --max-runs changes that")
