"""A client for Anthropic, and for any server that speaks its API."""

import re
from dataclasses import replace

import anthropic

from groundspan.providers.client import SdkClient
from groundspan.providers.endpoint import Endpoint
from groundspan.providers.formats import anthropic_messages
from groundspan_core.model_client import ModelError, ModelReply, ModelRequest

_ABOUT_THINKING = re.compile("thinking`? block")
# Recent SDKs have no argument for the first, and older ones none for the second.
_PAST_THE_SDK = ("temperature", "output_config")


class AnthropicClient(SdkClient):
    sdk_error = anthropic.AnthropicError

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._sdk = anthropic.Anthropic(
            api_key=endpoint.key,
            # The SDK adds /v1 itself, but people copy it from an OpenAI-style URL.
            base_url=endpoint.url.rstrip("/").removesuffix("/v1"),
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,
        )

    def _complete(self, request: ModelRequest, ways: frozenset[str]) -> ModelReply:
        """Some models refuse their earlier thinking once the tools or instructions change. It is left out."""
        try:
            return super()._complete(request, ways)
        except ModelError as error:
            if not _ABOUT_THINKING.search(str(error)):
                raise
        messages = [replace(m, received=None) if isinstance(m, ModelReply) else m for m in request.messages]
        return super()._complete(replace(request, messages=messages), ways)

    def _exchange(self, request: ModelRequest, ways: frozenset[str]) -> ModelReply:
        body = anthropic_messages.body_of(request, self.model)
        extra = {key: body.pop(key) for key in _PAST_THE_SDK if key in body}
        message = self._sdk.messages.create(**body, extra_body=extra)
        return anthropic_messages.reply_of(message.to_dict(warnings=False))
