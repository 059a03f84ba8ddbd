"""One adapter in this process: which of its hooks went in, and what is said of those that didn't."""

import importlib
import logging
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from packaging.version import InvalidVersion, Version

from groundspan_adapters.hooks import Hook, MissingHook

SKIP_VARIABLE = "GROUNDSPAN_SKIP_ADAPTERS"


@dataclass(frozen=True)
class Framework:
    """An adapter's registration. A plug-in's entry point in `groundspan.adapters` names one of these."""

    trigger: str | tuple[str, ...]
    """The module whose import shows that the framework is in use. Of several, the first to be imported."""
    adapter: str
    """The adapter's module. It may import the framework, since it is loaded only after `trigger`.

    It offers `attach(target, open_run)`, and either a table `HOOKS` or a function `install()`.
    """
    distribution: str | None = None
    """The package whose version the hooks go by."""
    oldest: str = "0"
    """An older version is declined."""

    @property
    def triggers(self) -> tuple[str, ...]:
        return (self.trigger,) if isinstance(self.trigger, str) else self.trigger

    def version(self) -> str | None:
        try:
            return metadata.version(self.distribution) if self.distribution else None
        except metadata.PackageNotFoundError:
            return None


@dataclass
class Installation:
    name: str
    framework: Framework
    version: str | None = None
    adapter: Any = None
    """None where the adapter was declined or could not be loaded."""
    held: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    records_calls: bool = True
    """False where a fault hides model or tool calls, and so lets them past the gate."""

    @property
    def problem(self) -> str | None:
        if not self.faults:
            return None
        subject = f"{self.framework.distribution} {self.version}" if self.version else self.name
        extent = "can record only part of" if self.records_calls else "can't record"
        return f"groundspan {extent} {subject}: {'; '.join(self.faults)}"

    @property
    def remedy(self) -> str:
        change = (
            f"upgrade {self.framework.distribution} to {self.framework.oldest} or later"
            if self._is_below(self.framework.oldest)
            else "upgrade groundspan, or use a version of the framework that it is tested with"
        )
        return f"{change}. If your agents don't use it, set {SKIP_VARIABLE}={self.name}"

    def begin(self) -> None:
        self.version = self.framework.version()
        if self._is_below(self.framework.oldest):
            self._fault("it is too old", hides_calls=True)
        else:
            try:
                adapter = importlib.import_module(self.framework.adapter)
                if not hasattr(adapter, "HOOKS"):
                    adapter.install()
            except Exception as error:
                self._fault(f"its adapter failed to load ({error})", hides_calls=True)
            else:
                self.adapter = adapter
                self._put_in(None)
        self._tell(0)

    def imported(self, trigger: str) -> None:
        known = len(self.faults)
        self._put_in(trigger)
        self._tell(known)

    def _put_in(self, trigger: str | None) -> None:
        """All are looked for first. Hooks on calls work together, so they go in together or not at all."""
        found: list[tuple[Hook, Any, str]] = []
        hook: Hook
        for hook in getattr(self.adapter, "HOOKS", ()):
            if hook.after != trigger or (hook.until and not self._is_below(hook.until)):
                continue
            try:
                found.append((hook, *hook.locate()))
            except MissingHook as missing:
                if not (hook.is_optional or self._is_below(hook.since)):
                    self._fault(f"it has no {missing}", hides_calls=hook.role != "detail")
            except Exception as error:
                self._fault(f"{hook.name} can't be loaded ({error})", hides_calls=hook.role != "detail")
        for hook, owner, name in found:
            if self.records_calls or hook.role == "run":
                try:
                    hook.install(owner, name)
                    self.held.append(hook.name)
                except Exception as error:
                    self._fault(f"{hook.name} can't be wrapped ({error})", hides_calls=hook.role != "detail")

    def _fault(self, cause: str, *, hides_calls: bool) -> None:
        self.faults.append(cause)
        self.records_calls &= not hides_calls

    def _tell(self, known: int) -> None:
        if len(self.faults) > known:
            outcome = "have a gap" if self.records_calls else "are unscored"
            logging.getLogger("groundspan").warning(
                "%s. Your program goes on, and its runs %s. To mend it, %s.",
                self.problem,
                outcome,
                self.remedy,
            )

    def _is_below(self, version: str) -> bool:
        """An unknown version counts as the newest, and a pre-release as its release."""
        try:
            return self.version is not None and Version(Version(self.version).base_version) < Version(version)
        except InvalidVersion:
            return False
