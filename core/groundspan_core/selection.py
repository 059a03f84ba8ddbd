"""Which runs a person means: by version, model, agent, conversation, label and time."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Final

from groundspan_core.errors import GroundspanError
from groundspan_core.instants import instant
from groundspan_core.result import Result, models_of

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory

OWN_FACETS: Final = ("agent", "version", "model")

Facet = tuple[str, str]

_IDS = ("conversation", "run")
_ALIASES = {"conversation_id": "conversation", "run_id": "run"}
_LABEL = "label."
_AGE = re.compile(r"([0-9]{1,6}(?:\.[0-9]+)?)([mhdw])")
_UNIT_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400}


def label_key(name: str) -> str:
    """A label goes by its own name, unless that means something else here."""
    is_taken = name in (*OWN_FACETS, *_IDS, *_ALIASES, "since", "until") or name.startswith(_LABEL)
    return _LABEL + name if is_taken else name


def facets_of(run: "Trajectory | Result") -> list[Facet]:
    """What a run can be sliced by."""
    models = run.models if isinstance(run, Result) else models_of(run)
    own = [("agent", run.name), ("version", run.version), *(("model", model) for model in models)]
    labels = [(label_key(name), value) for name, value in run.labels.items()]
    return [(key, value) for key, value in own if value] + labels


@dataclass(frozen=True)
class Selection:
    """A run must match every key, and of one key's values any. A run with no time matches no period."""

    wanted: tuple[Facet, ...] = ()
    since_ns: int | None = None
    until_ns: int | None = None

    @classmethod
    def parse(cls, terms: Iterable[str]) -> "Selection":
        """From `KEY=VALUE` terms."""
        wanted, limits = [], {}
        for term in terms:
            key, equals, value = (part.strip() for part in term.partition("="))
            if not (key and equals and value):
                raise GroundspanError(f"--where takes KEY=VALUE, such as version=1.4, and not {term[:80]!r}")
            if key in ("since", "until"):
                limits[f"{key}_ns"] = moment_ns(value)
            elif key.startswith(_LABEL):
                wanted.append((label_key(key.removeprefix(_LABEL)), value))
            else:
                wanted.append((_ALIASES.get(key, key), value))
        return cls(tuple(wanted), **limits)

    def __bool__(self) -> bool:
        return self != Selection()

    @property
    def keys(self) -> set[str]:
        return {key for key, _ in self.wanted}

    def holds(self, run: "Trajectory | Result") -> bool:
        if self.since_ns is not None and (run.start_ns is None or run.start_ns < self.since_ns):
            return False
        if self.until_ns is not None and (run.start_ns is None or run.start_ns >= self.until_ns):
            return False
        if not self.wanted:
            return True
        has = {*facets_of(run), ("conversation", run.conversation_id), ("run", run.run_id)}
        return {key for key, value in self.wanted if (key, value) in has} == self.keys


def moment_ns(text: str) -> int:
    """A date, a time, or an age such as `7d`."""
    if age := _AGE.fullmatch(text):
        return time.time_ns() - int(float(age[1]) * _UNIT_SECONDS[age[2]] * 10**9)
    if (moment := instant(text)) is None:
        raise GroundspanError(
            f"{text[:80]!r} is no time. Give 2026-03-01, 2026-03-01T12:00Z, or an age such as 12h or 7d."
        )
    return (moment - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1) * 1_000
