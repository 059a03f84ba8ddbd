"""What the clients share: one request through an SDK, with every failure turned into a ModelError."""

import json
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

from groundspan.providers.endpoint import Endpoint
from groundspan_core.model_client import ModelError, ModelReply, ModelRequest, RequestedCall


class SdkClient(ABC):
    """The SDK does the retrying, with backoff and the server's Retry-After."""

    sdk_error: ClassVar[type[Exception]]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._can_force = True

    @property
    def provider(self) -> str:
        return self.endpoint.provider

    @property
    def model(self) -> str:
        return self.endpoint.model

    @property
    def address(self) -> str:
        return self.endpoint.address

    def complete(self, request: ModelRequest) -> ModelReply:
        """Some models, such as those that always think, refuse to be forced to a tool. They are asked to."""
        if not request.forced_tool:
            return self._complete(request)
        if self._can_force:
            try:
                return self._complete(request)
            except ModelError as error:
                if "tool_choice" not in str(error):
                    raise
            self._can_force = False
        asking = f"{request.instructions or ''}\n\nReply by calling the tool {request.forced_tool}."
        return self._complete(replace(request, instructions=asking.lstrip(), forced_tool=None))

    def _complete(self, request: ModelRequest) -> ModelReply:
        try:
            return self._read(self._send(request), request)
        except self.sdk_error as error:
            failure = self.endpoint.failure(error)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            # The SDKs don't validate a reply, so a proxy's page or a half-compatible server ends up here.
            failure = self.endpoint.unreadable()
        raise failure

    @abstractmethod
    def _send(self, request: ModelRequest) -> Any: ...

    @abstractmethod
    def _read(self, response: Any, request: ModelRequest) -> ModelReply: ...


def requested_call(call_id: str, name: str | None, arguments: object) -> RequestedCall:
    """Arguments come as JSON text or already parsed, and from a weak model as neither."""
    parsed = arguments
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError):
            parsed = arguments
    if arguments is None or isinstance(parsed, dict):
        return RequestedCall(call_id, name or "", parsed if isinstance(parsed, dict) else {})
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return RequestedCall(call_id, name or "", None, written)


def sendable(text: str) -> str:
    """A trace can hold half a surrogate pair, which UTF-8 can't carry."""
    return text.encode(errors="replace").decode()
