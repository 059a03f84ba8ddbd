"""One decorator's settings. An argument overrides its environment variable, which overrides the default."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast, get_args

from groundspan_core.errors import GroundspanError
from groundspan_core.masking import masks_by_default
from groundspan_core.result import Result

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider

    from groundspan_core.contract import Contract
    from groundspan_scorers.case import Support

Mode = Literal["score", "export", "off"]

DEFAULT_STORE = ".groundspan"
DEFAULT_EXIT_WAIT = 60.0
_SWITCHES = {
    "true": True,
    "1": True,
    "yes": True,
    "on": True,
    "false": False,
    "0": False,
    "no": False,
    "off": False,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What was passed to `observe`. The environment is read when a run starts, after any `.env` file."""

    contract: "Contract | None" = None
    support: "Support | None" = None
    store: Path | Literal[False] | None = None
    name: str | None = None
    version: str | None = None
    endpoint: str | None = None
    tracer_provider: "TracerProvider | None" = None
    on_result: Callable[[Result], object] | None = None
    capture_content: bool | None = None
    redact: Callable[[str], str] | None = None
    mask_secrets: bool | None = None
    enforce: bool | None = None
    """None keeps whatever enforcement the target already has."""

    def store_path(self) -> Path | None:
        if self.store is False:
            return None
        return self.store or Path(_variable("GROUNDSPAN_STORE") or DEFAULT_STORE).absolute()

    def destination(self) -> str | None:
        return self.endpoint or _variable("GROUNDSPAN_ENDPOINT") or None

    def masks_secrets(self) -> bool:
        return masks_by_default() if self.mask_secrets is None else self.mask_secrets

    def captures_content(self) -> bool:
        if self.capture_content is not None:
            return self.capture_content
        # A misspelt value must not leak what the user meant to hide.
        return _SWITCHES.get(_variable("GROUNDSPAN_CAPTURE_CONTENT").lower() or "true", False)


def mode() -> Mode:
    value = _variable("GROUNDSPAN_MODE").lower() or "score"
    if value not in get_args(Mode):
        raise GroundspanError(f"GROUNDSPAN_MODE is {value!r}; it must be score, export or off")
    return cast(Mode, value)


def exit_wait() -> float:
    """Seconds. It is read while the process ends, when a mistake can no longer be raised."""
    value = _variable("GROUNDSPAN_EXIT_WAIT")
    return float(value) if re.fullmatch(r"\d{1,6}(?:\.\d+)?", value) else DEFAULT_EXIT_WAIT


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
