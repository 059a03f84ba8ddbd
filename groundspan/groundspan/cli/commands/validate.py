"""`groundspan validate`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE, say


def validate(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A contract or a GroundEval config.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option("--config", "--contract", metavar="FILE", help="The same as FILE.")
    ] = None,
    mark: Annotated[
        bool, typer.Option("--mark-reviewed", help="If it has no errors, mark the draft as reviewed.")
    ] = False,
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Run the corpus and the policy that it names, to check them.")
    ] = False,
) -> int:
    """Check a contract and resolve its references, without running an agent or a model.

    Exits with 2 when it has errors.
    """
    if file and config:
        raise typer.BadParameter("give either it or --config", param_hint="FILE")
    if (config := file or config) is None:
        raise typer.BadParameter("name the contract", param_hint="FILE")

    from groundspan.workflow.drafts import edited_original
    from groundspan.workflow.reviewed_flag import mark_reviewed
    from groundspan_core.contract import validate_contract
    from groundspan_core.contract.loader import task_defaults
    from groundspan_exporters.text import counted, inert

    config = config.expanduser()
    found = validate_contract(config, run_code=run_code)
    if (defaults := task_defaults(config)) and found.contract and found.contract.tasks:
        say(f"{defaults} supplies the keys that {config} lacks, as it does in task mode")
        found = validate_contract(config, run_code=run_code, defaults=defaults)
    for error in found.errors:
        say(f"error: {error}")
    for warning in found.warnings:
        say(f"warning: {warning}")
    if found.contract is None or found.errors:
        say(f"{config} is not valid{', and was not marked as reviewed' if mark else ''}")
        return TROUBLE
    if original := edited_original(config):
        say(f"warning: {original} was edited, but only {config} is read")

    contract = found.contract
    sections = {
        "rule": contract.rules,
        "role": contract.roles,
        "limit": contract.limits,
        "task": contract.tasks,
    }
    held = ", ".join(counted(len(terms), noun) for noun, terms in sections.items() if terms)
    print(inert(f"{config} is valid{f': {held}' if held else ''}."))
    if contract.is_draft and mark:
        mark_reviewed(config)
        print("It is now marked as reviewed. To hold runs to it:")
        print(inert(f"  groundspan score PATH --contract {shlex.quote(str(config))}"))
    elif contract.is_draft:
        command = f"groundspan validate --config {shlex.quote(str(config))} --mark-reviewed"
        print(inert(f"It is a draft, so scoring refuses it. Once you have reviewed it: {command}"))
    elif mark:
        print("It is no draft, so it was left as it is.")
    return PASSED
