"""A progress bar on standard error, for a person at a terminal only."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

State = tuple[str, float | None]
"""What is going on, and the share of it that is done, where that is known."""


@contextmanager
def progress_bar(state: Callable[[], State], *, wanted: bool = True) -> Iterator[None]:
    """A thread asks for the `state` a few times a second, so the work itself pays nothing."""
    if not (wanted and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield
        return

    from rich.console import Console, RenderableType
    from rich.live import Live
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    plain = bool(os.environ.get("NO_COLOR"))
    console = Console(file=sys.stderr, markup=False, highlight=False, color_system=None if plain else "auto")
    columns = (SpinnerColumn("line"), BarColumn(20), TextColumn("{task.description}"), TimeElapsedColumn())
    bar = Progress(*columns, console=console)
    task = bar.add_task("", total=None)

    def draw() -> RenderableType:
        words, share = state()
        bar.update(task, description=words, total=None if share is None else 1, completed=share)
        return bar.get_renderable()

    with Live(
        get_renderable=draw, console=console, transient=True, redirect_stdout=False, refresh_per_second=5
    ):
        yield
