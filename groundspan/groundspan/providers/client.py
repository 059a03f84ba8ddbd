"""What the clients share: one request through an SDK, with every failure turned into a ModelError."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from groundspan.providers.endpoint import Endpoint
from groundspan.providers.formats.common import UNREADABLE
from groundspan_core.model_client import ModelError, ModelReply, ModelRequest


class SdkClient(ABC):
    """The SDK does the retrying, with backoff and the server's Retry-After.

    Behind a gateway, neither a host's name nor a model's tells what it takes. So a client learns that from
    the server's refusals, and asks again in the way that they call for.
    """

    sdk_error: ClassVar[type[Exception]]
    refusals: ClassVar[Mapping[str, str]] = {
        "unforced": "tool_choice",
        "no_schema": "response_format|json_schema|output_config|output format|structured output",
    }
    """Each way of asking differently, and the words of a refusal that calls for it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._ways: frozenset[str] = frozenset()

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
        ways = self._ways
        while True:
            try:
                return self._complete(_adapted(request, ways), ways)
            except ModelError as error:
                untried = (way for way in self.refusals if way not in ways)
                if not (way := next((w for w in untried if re.search(self.refusals[w], str(error))), None)):
                    raise
            self._ways = ways = ways | self._ways | {way}

    def _complete(self, request: ModelRequest, ways: frozenset[str]) -> ModelReply:
        try:
            return self._exchange(request, ways)
        except self.sdk_error as error:
            failure = self.endpoint.failure(error)
        except UNREADABLE:  # The SDKs don't validate a reply.
            failure = self.endpoint.unreadable()
        raise failure

    @abstractmethod
    def _exchange(self, request: ModelRequest, ways: frozenset[str]) -> ModelReply: ...


def _adapted(request: ModelRequest, ways: frozenset[str]) -> ModelRequest:
    """Some models, such as those that always think, refuse to be forced to a tool. They are asked to."""
    if "unforced" in ways and request.forced_tool:
        asking = f"{request.instructions or ''}\n\nReply by calling the tool {request.forced_tool}."
        request = replace(request, instructions=asking.lstrip(), forced_tool=None)
    return replace(request, reply_schema=None) if "no_schema" in ways else request
