"""Arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundspan.cli.exits import say

if TYPE_CHECKING:
    from groundspan_core.contract import Contract

Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH", help="Trace dumps, chat logs, folders, stores, URLs, or - for standard input."
    ),
]
StoreOption = Annotated[
    str | None,  # A Path would drop a slash from a URL.
    typer.Option(
        "--store", metavar="DIR", help="Keep the input and the results in this store, and resume from it."
    ),
]
ContractOption = Annotated[
    Path | None,
    typer.Option("--contract", metavar="FILE", help="The rules, tools and roles to hold the agent to."),
]
AllowDraftOption = Annotated[
    bool, typer.Option("--allow-draft-config", help="Score against a draft that is not reviewed.")
]


def _as_folder(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() in (".yaml", ".yml", ".json", ".jsonl") and not path.is_dir():
        raise typer.BadParameter(f"several files are written, so name a folder in place of {path.name!r}")
    return path


def output_folder(description: str) -> Any:
    return typer.Option("--output", "-o", metavar="DIR", callback=_as_folder, help=description)


OutputOption = Annotated[Path | None, output_folder("Default: the config's output_dir, else eval_output.")]


def chosen_contract(path: Path | None, allow_draft: bool) -> "Contract | None":
    if path is None:
        if allow_draft:
            raise typer.BadParameter("it needs --contract", param_hint="--allow-draft-config")
        return None
    return warned_contract(path, allow_draft)


def warned_contract(path: Path, allow_draft: bool) -> "Contract":
    """Loads it, and says where it would let a breach pass unseen."""
    from groundspan_core.contract import blind_spots, load_contract

    contract = load_contract(path, allow_draft=allow_draft)
    for warning in blind_spots(contract, path):
        say(f"warning: {warning}")
    return contract


WorkersOption = Annotated[
    int | None,
    typer.Option(
        "--workers", metavar="N", min=1, help="How many processes to use. A large input gets one a core."
    ),
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]
