"""Where a judge's replies come from."""

import threading
import time
from typing import Final, Protocol

from groundspan_core.model_client import ModelClient, ModelError, ModelReply, ModelRequest

DEFAULT_MAX_CALLS: Final = 1000

_MOST_FAILURES_IN_A_ROW = 5
_REST_SECONDS = 300  # A server outlives an outage, so a judge that was given up is tried again.


class Respondent(Protocol):
    """A model, or the files of a provider's batch."""

    @property
    def name(self) -> str:
        """Tells its replies from any other's, and holds no secret."""

    def reply(self, request_id: str, request: ModelRequest) -> ModelReply | None:
        """None when the reply is yet to come. Raises ModelError."""


class LiveModel:
    """A model that is asked at once, up to a cap on calls, and left alone while it keeps failing."""

    def __init__(self, client: ModelClient, max_calls: int = DEFAULT_MAX_CALLS) -> None:
        self._client, self._max_calls = client, max_calls
        self._calls = self._failures_in_a_row = 0
        self._last_failure, self._rests_until = "", 0.0
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return f"{self._client.provider}:{self._client.model}@{self._client.address}"

    def reply(self, request_id: str, request: ModelRequest) -> ModelReply:
        with self._lock:
            if time.monotonic() < self._rests_until:
                raise ModelError(self._last_failure)
            if self._calls >= self._max_calls:
                raise ModelError(f"its cap of {self._max_calls} calls was reached. Raise --judge-max-calls.")
            self._calls += 1
        try:
            reply = self._client.complete(request)
        except ModelError as error:
            with self._lock:
                self._failures_in_a_row += 1
                # Else a large batch would wait out every retry for every run.
                if error.lasting or self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
                    self._last_failure, self._rests_until = str(error), time.monotonic() + _REST_SECONDS
            raise
        self._failures_in_a_row = 0
        return reply
