"""What the commands that read PATH... share: the batch, and the messages about its input."""

import sys
from collections import Counter
from contextlib import AbstractContextManager

from groundspan.cli.exits import say
from groundspan.cli.progress import State, progress_bar
from groundspan.pipeline import Batch
from groundspan.pipeline.inputs import Inputs
from groundspan.pipeline.machine import collect_seldom
from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.selection import Selection
from groundspan_core.store import Store
from groundspan_exporters.text import counted
from groundspan_scorers.case import Support

_MOST_SHOWN_ERRORS = 20
_MOST_SHOWN_OF_ONE_FILE = 5  # so that one hopeless file does not hide the others
_MOST_NAMED_FILES = 3


def none_found(unselected: int) -> str:
    return f"--where fits none of {counted(unselected, 'run')}" if unselected else "no agent runs were found"


class Reading:
    def __init__(
        self,
        paths: list[str],
        store: str | None,
        support: Support | None = None,
        workers: int | None = 1,
        scheduler: str | None = None,
        where: Selection | None = None,
        mask_store: bool = False,
    ) -> None:
        self.errors = 0
        self._shown: Counter[str] = Counter()
        self._not_runs: Counter[str] = Counter()
        self._inputs = Inputs(paths, self.report)
        opened = None if store is None else Store(store, create=True)
        self.batch = Batch(
            self._inputs,
            self.report,
            opened,
            support,
            workers=workers,
            scheduler=scheduler,
            where=where,
            masks_records=mask_store,
        )
        self._has_own_progress = support is not None
        collect_seldom()

    @property
    def all_read(self) -> bool:
        """True when there were runs, and all of the input was processed."""
        return self.batch.runs > 0 and not self.errors

    def progress(self, *, prints_meanwhile: bool = False) -> AbstractContextManager[None]:
        """No bar where it would run into other lines on the same terminal."""
        collides = self._has_own_progress or (prints_meanwhile and sys.stdout.isatty())
        return progress_bar(self._state, wanted=not collides)

    def finish(self, *, needs_runs: bool = True) -> bool:
        """Say what was left out, and return whether all was read."""
        sys.stdout.flush()
        if hidden := self.errors - self._shown.total() - self._not_runs.total():
            say(f"{counted(hidden, 'more error')} not shown")
        if others := self._inputs.other_files:
            names = ", ".join(others[:_MOST_NAMED_FILES])
            more = ", ..." if len(others) > _MOST_NAMED_FILES else ""
            say(f"skipped {counted(len(others), 'file')} with no traces or chat logs: {names}{more}")
        if self.batch.skipped_traces:
            say(f"skipped {counted(self.batch.skipped_traces, 'trace')} with no agent activity")
        if self.batch.reused:
            say(f"took {counted(self.batch.reused, 'result')} from the store")
        if needs_runs and not self.batch.runs:
            say(none_found(self.batch.unselected))
        return self.all_read if needs_runs else not self.errors

    def _state(self) -> State:
        return (counted(self.batch.runs, "run") if self.batch.runs else "reading"), self.batch.share_done

    def report(self, error: GroundspanError) -> None:
        self.errors += 1
        source = error.source if isinstance(error, InputError) else str(error)
        if isinstance(error, InputError) and error.line and source.lower().endswith((".yaml", ".yml")):
            if source not in self._not_runs:  # Each of its lines is a fault, and one cause explains them all.
                say(f"{source}: runs are not read from YAML. If this is a contract, give it with --contract.")
            self._not_runs[source] += 1
        elif self._shown.total() < _MOST_SHOWN_ERRORS and self._shown[source] < _MOST_SHOWN_OF_ONE_FILE:
            self._shown[source] += 1
            say(str(error))
