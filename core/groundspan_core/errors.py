"""The errors that users can cause and mend. Each is shown as a message, never as a traceback."""


class GroundspanError(Exception):
    """A mistake in the input or the set-up. The message says what, where, and how to mend it."""


class InputError(GroundspanError):
    """Part of an input can't be read.

    Readers pass these to a callback rather than raise them, so that the rest is still processed.
    """

    def __init__(self, source: str, cause: str, line: int | None = None) -> None:
        super().__init__(source, cause, line)
        self.source = source
        self.cause = cause
        self.line = line

    def __str__(self) -> str:
        place = self.source if self.line is None else f"{self.source}:{self.line}"
        return f"{place}: {self.cause}"


class ContractError(GroundspanError):
    """A contract can't be loaded or may not be used."""


class StoreError(GroundspanError):
    """A store can't be opened, read or written."""


class MissingExtraError(GroundspanError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)
        self.feature = feature
        self.extra = extra

    def __str__(self) -> str:
        return f'{self.feature} needs an extra. Install it with: pip install "groundspan[{self.extra}]"'
