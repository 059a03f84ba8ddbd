"""From a model's name to a client."""

from groundspan.providers.endpoint import PROVIDERS, Endpoint, find_key, find_url
from groundspan_core.errors import GroundspanError, MissingExtraError
from groundspan_core.model_client import ModelClient


def connect(
    model: str,
    *,
    provider: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    timeout: float = 120,
    retries: int = 4,
) -> ModelClient:
    """Make a client. Nothing is sent until it is asked something.

    Args:
        model: The provider's name for it, perhaps after `openai:` or `anthropic:`.
        provider: `openai`, for any compatible server, or `anthropic`. Without it or a prefix, a name that
            starts with `claude` is Anthropic's.
        base_url: Else OPENAI_BASE_URL or ANTHROPIC_BASE_URL, else the provider's own service.
        api_key: Else OPENAI_API_KEY or ANTHROPIC_API_KEY. A server on this machine needs none.
        timeout: Seconds for each attempt.
        retries: Further attempts after a rate limit, a server's error or a lost connection.

    Raises:
        GroundspanError: When the key, the SDK or a setting is missing or wrong.
    """
    provider, model = provider_and_name(model, provider)
    url = find_url(provider, base_url)
    endpoint = Endpoint(provider, model, url, find_key(provider, url, api_key), timeout, retries)
    try:
        if provider == "anthropic":
            from groundspan.providers.anthropic import AnthropicClient

            return AnthropicClient(endpoint)
        from groundspan.providers.openai import OpenAIClient

        return OpenAIClient(endpoint)
    except ModuleNotFoundError as error:
        if error.name != provider:
            raise
        raise MissingExtraError(f"A model behind an {provider} endpoint", "llm") from None


def provider_and_name(model: str, provider: str | None = None) -> tuple[str, str]:
    prefix, colon, rest = model.partition(":")
    if colon and prefix in PROVIDERS:
        if provider not in (None, prefix):
            raise GroundspanError(f"The model {model!r} names another provider than {provider!r}")
        provider, model = prefix, rest
    provider = provider or ("anthropic" if model.startswith("claude") else "openai")
    if provider not in PROVIDERS:
        raise GroundspanError(f"The provider is {provider!r}; it must be {' or '.join(PROVIDERS)}")
    if not model.strip():
        raise GroundspanError("The model's name is empty")
    return provider, model
