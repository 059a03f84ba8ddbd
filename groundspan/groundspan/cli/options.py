"""Arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundspan.cli.exits import say

if TYPE_CHECKING:
    from groundspan_core.contract import Contract
    from groundspan_core.selection import Selection

Paths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH", help="Trace dumps, chat logs, folders, stores, URLs, or - for standard input."
    ),
]
PathsOrStore = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH]", help="Stores, dumps, chat logs or folders. Default: the decorator's store."
    ),
]
StoreArgument = Annotated[
    str | None, typer.Argument(metavar="[STORE]", help="Default: the decorator's store.")
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="KEY=VALUE",
        help="Keep the runs with that version, model, agent, conversation or label, or since=7d, "
        "until=2026-03-01. Repeatable.",
    ),
]
CheckOption = Annotated[
    list[Path] | None,
    typer.Option("--check", metavar="FILE", help="Also run this file's `check_…` functions. Repeatable."),
]
MaskStoreOption = Annotated[
    bool,
    typer.Option("--mask-store", help="Mask secrets in the stored spans too, as they are in all output."),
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


def chosen_runs(*terms: list[str] | None) -> "Selection":
    from groundspan_core.selection import Selection

    return Selection.parse(term for given in terms for term in given or ())


def default_store(argument: str) -> Path:
    from groundspan.live.settings import Settings

    store = Settings().store_path()
    if store is None or not store.exists():
        raise typer.BadParameter(f"there is no store at {store}; say where to look", param_hint=argument)
    return store


def chosen_contract(
    path: Path | None, allow_draft: bool, checks: list[Path] | None = None
) -> "Contract | None":
    from groundspan_core.contract.code import with_check_files

    if path is None and allow_draft:
        raise typer.BadParameter("it needs --contract", param_hint="--allow-draft-config")
    return with_check_files(None if path is None else warned_contract(path, allow_draft), checks or ())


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


ForwardOption = Annotated[
    str | None,
    typer.Option(
        metavar="ENDPOINT",
        help="Send each result to an OTLP backend, or to phoenix[+URL] or langfuse[+URL].",
    ),
]
