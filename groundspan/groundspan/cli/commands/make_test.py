"""`groundspan make-test`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE, say
from groundspan.cli.options import AllowDraftOption, ContractOption, WhereOption, chosen_contract, chosen_runs


def make_test(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run, named as for `show`.")],
    agent: Annotated[
        str,
        typer.Option("--agent", metavar="AGENT", help="package.module:name or file.py:name, as for `probe`."),
    ],
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]", help="Where to look. Default: the decorator's store."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Or - to print it. Default: in tests/, by the run."
        ),
    ] = None,
    contract: ContractOption = None,
    allow_draft: AllowDraftOption = False,
    where: WhereOption = None,
) -> int:
    """Turn a run into a pytest test that replays its tools' results, and fails while its problems stand."""
    from groundspan.cli.destinations import check_destination
    from groundspan.cli.one_run import find_run
    from groundspan.workflow.files import write_text
    from groundspan_core.errors import GroundspanError
    from groundspan_exporters.regression import regression_test

    found = find_run(run, paths, chosen_contract(contract, allow_draft), chosen_runs(where))
    test = regression_test(found.trajectory, found.result, agent, contract.as_posix() if contract else None)
    if str(output) == "-":
        sys.stdout.buffer.write(test.source.encode())
    else:
        path = (output or Path("tests", test.file_name)).expanduser()
        if path.exists():
            raise GroundspanError(f"{path} exists already. Delete it, or name another file with --output.")
        check_destination(path, [])
        write_text(path, test.source)
        say(f"wrote {path}. It holds the run's data, so read it before you commit it.")
        say(f"run it with: pytest {shlex.quote(str(path))}")
    return PASSED if found.all_read else TROUBLE
