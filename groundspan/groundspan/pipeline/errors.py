"""What can go wrong with a part of a batch while the rest goes on."""

from collections.abc import Callable
from pathlib import Path
from traceback import extract_tb

from groundspan_core.errors import GroundspanError

OnError = Callable[[GroundspanError], None]


class RunError(GroundspanError):
    """A normalizer or scorer crashed on one run. The crash is its `__cause__`."""

    @classmethod
    def of(cls, task: str, crash: Exception) -> "RunError":
        frame = extract_tb(crash.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        error = cls(f"could not {task}: {type(crash).__name__} at {place}: {str(crash)[:200]}")
        error.__cause__ = crash
        return error


class BatchError(GroundspanError):
    """Raised after a batch's last result, when part of its input gave none."""

    def __init__(self, errors: list[GroundspanError], count: int) -> None:
        super().__init__(errors, count)
        self.errors = errors
        """The first hundred."""
        self.count = count

    def __str__(self) -> str:
        more = f" (and {self.count - 1} more)" if self.count > 1 else ""
        return f"{self.errors[0]}{more}"
