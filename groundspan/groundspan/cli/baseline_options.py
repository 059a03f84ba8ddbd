"""`--baseline` and `--write-baseline` over one batch."""

from pathlib import Path

from groundspan.cli.destinations import check_destination
from groundspan.cli.exits import say
from groundspan.workflow.files import write_text
from groundspan_core.result import Finding, Result
from groundspan_exporters.ci.baseline import accept_all, baseline_text, read_baseline
from groundspan_exporters.text import counted

_MOST_NAMED = 5


class Accepting:
    def __init__(self, path: Path, *, rewrite: bool) -> None:
        self._path = path.expanduser()
        self._seen: dict[str, Finding] = {}
        if rewrite:
            check_destination(self._path, [])
            if self._path.exists():
                read_baseline(self._path)  # Any other file is refused, not overwritten.
        self._baseline = None if rewrite else read_baseline(self._path)

    def apply(self, result: Result) -> Result:
        for finding in result.errors:
            self._seen.setdefault(finding.problem, finding)
        return accept_all(result) if self._baseline is None else self._baseline.apply(result)

    def finish(self, *, all_read: bool) -> None:
        if self._baseline is not None:
            known = self._baseline.keys
            seen = {key for finding in self._seen.values() for key in (finding.problem, finding.fingerprint)}
            if accepted := known & seen:
                say(f"{self._path} accepted {counted(len(accepted), 'known problem')}")
            if all_read and (gone := sorted(known - accepted)):
                named = ", ".join(gone[:_MOST_NAMED]) + ", ..." * (len(gone) > _MOST_NAMED)
                say(f"{counted(len(gone), 'problem')} in {self._path} did not occur: {named}")
        elif all_read:
            write_text(self._path, baseline_text(self._seen.values(), self._path))
            say(f"wrote {counted(len(self._seen), 'problem')} to {self._path}")
        else:
            say(f"{self._path} was not written, since the input was not read in full")
