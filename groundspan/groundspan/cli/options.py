"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH", help="Trace dumps, chat logs, folders, stores, or - for standard input."),
]
StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store", metavar="DIR", help="Also keep the input, and what is made of it, in this store."
    ),
]
