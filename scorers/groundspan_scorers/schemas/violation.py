"""One way in which a call breaks its tool's schema."""

from dataclasses import dataclass
from typing import Literal

Harm = Literal["none", "possible", "certain"]


@dataclass(frozen=True)
class Violation:
    path: tuple[str | int, ...]
    complaint: str
    """Completes "the tool was called …"."""
    harm: Harm = "certain"
    """`none` where a lenient tool reads the value as it was meant, such as "20" for 20."""
    missing: bool = False
    value: str | None = None

    @property
    def argument(self) -> str | None:
        return ".".join(part for part in self.path if isinstance(part, str)) or None

    @property
    def json_path(self) -> str:
        return "$" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path)
