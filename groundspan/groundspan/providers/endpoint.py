"""Where a model is served, with what key, and how to speak of its failures without giving the key away."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from groundspan_core.addresses import is_loopback, is_web_url
from groundspan_core.errors import GroundspanError
from groundspan_core.model_client import ModelError

_OFFICIAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
PROVIDERS = tuple(_OFFICIAL_URLS)

_NO_KEY = "no-key-needed"
_LASTING_STATUSES = frozenset({401, 402, 403, 404})
_LONGEST_DETAIL = 300
# Shorter ones are stand-ins such as "x", whose masking would garble the message.
SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    timeout: float
    retries: int

    @property
    def address(self) -> str:
        """The URL without its user, password and query, any of which may be a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")

    def failure(self, error: Exception) -> ModelError:
        """Raise it outside the `except` block: the SDK's error holds the request, and so the key."""
        status = getattr(error, "status_code", None)
        detail = " ".join(_detail(error).split())
        if len(self.key) >= SHORTEST_SECRET:
            detail = detail.replace(self.key, "[key]")
        what = "failed" if status is None else f"answered {status}"
        message = f"{self.model} at {self.address} {what}: {detail[:_LONGEST_DETAIL]}"
        if status == 401:
            message += f" Check {_variable_name(self.provider, 'API_KEY')}."
        is_spent = getattr(error, "code", None) == "insufficient_quota"  # a 429 that no waiting cures
        return ModelError(message, lasting=is_spent or status in _LASTING_STATUSES)

    def unreadable(self) -> ModelError:
        return ModelError(f"{self.model} at {self.address} sent no reply in the {self.provider} format")


def find_url(provider: str, given: str | None) -> str:
    url = given or _variable(provider, "BASE_URL") or _OFFICIAL_URLS[provider]
    if not is_web_url(url):
        source = "The base URL" if given else _variable_name(provider, "BASE_URL")
        raise GroundspanError(f"{source} must look like https://host/path or http://localhost:8080/v1")
    return url


def find_key(provider: str, url: str, given: str | None) -> str:
    """Only a server on this machine may go without one."""
    name = _variable_name(provider, "API_KEY")
    key = (given or _variable(provider, "API_KEY")).strip()
    if not key and not is_loopback(urlsplit(url).hostname or ""):
        raise GroundspanError(f"No key was given for the {provider} endpoint. Set {name}.")
    # The HTTP library would quote such a key in its complaint.
    if not (key.isascii() and key.isprintable()):
        raise GroundspanError(f"{name} holds a line break or another character that no key has")
    return key or _NO_KEY


def _detail(error: Exception) -> str:
    body = getattr(error, "body", None)
    if isinstance(body, dict):
        body = body.get("error", body)
    message = body.get("message") if isinstance(body, dict) else None
    return message if isinstance(message, str) else str(error)


def _variable_name(provider: str, setting: str) -> str:
    return f"{provider.upper()}_{setting}"


def _variable(provider: str, setting: str) -> str:
    return os.environ.get(_variable_name(provider, setting), "").strip()
