"""A client for OpenAI, and for any server that speaks its API."""

from collections.abc import Mapping
from typing import ClassVar

import openai

from groundspan.providers.client import SdkClient
from groundspan.providers.endpoint import Endpoint
from groundspan.providers.formats import chat_completions, responses
from groundspan_core.model_client import ModelReply, ModelRequest


class OpenAIClient(SdkClient):
    """It begins with what most servers take: some ignore `max_completion_tokens`, or lack Responses."""

    sdk_error = openai.OpenAIError
    refusals: ClassVar[Mapping[str, str]] = {
        "responses": "v1/responses|Responses API",
        "completion_tokens": "(?s)max_tokens.*max_completion_tokens",
        **SdkClient.refusals,
    }

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._sdk = openai.OpenAI(
            api_key=endpoint.key,
            base_url=endpoint.url,
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,
        )

    def _exchange(self, request: ModelRequest, ways: frozenset[str]) -> ModelReply:
        if "responses" in ways:
            response = self._sdk.responses.create(**responses.body_of(request, self.model))
            return responses.reply_of(response.to_dict(warnings=False))
        limit = "max_completion_tokens" if "completion_tokens" in ways else "max_tokens"
        completion = self._sdk.chat.completions.create(**chat_completions.body_of(request, self.model, limit))
        return chat_completions.reply_of(completion.to_dict(warnings=False), len(request.messages))
