"""From a contract's provider settings to a client."""

import inspect
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from groundspan.providers import connect
from groundspan.providers.endpoint import PROVIDERS, SHORTEST_SECRET
from groundspan.task.demo.scripted import ScriptedModel, is_scripted
from groundspan_core.contract import Contract
from groundspan_core.contract.code import blamed_on, find_object, made
from groundspan_core.errors import GroundspanError
from groundspan_core.model_client import ModelClient

_USUAL_MODELS = {"anthropic": "claude-sonnet-4-6", "openai": "gpt-4o"}
_FAMILIES = {"anthropic": re.compile("claude"), "openai": re.compile(r"gpt-|chatgpt|o\d")}


def model_name(contract: Contract, given: str | None) -> str:
    own = contract.provider_path or contract.runner_path
    name = given or contract.model or (re.split("[.:]", own)[-1] if own else None)
    return name or _USUAL_MODELS.get(contract.provider, contract.provider)


def client_for(contract: Contract, given: str | None, home: Path) -> ModelClient:
    """Nothing is sent. Raises GroundspanError when a key or a setting is missing."""
    name = model_name(contract, given)
    if contract.provider_path:
        return _own_client(contract, name, home)
    if is_scripted(name) and not _has_gateway(contract):
        return ScriptedModel(name)
    name = given or contract.model or _USUAL_MODELS.get(contract.provider, name)
    declared = _declared_provider(contract)
    provider = _provider_of(name, contract) or declared
    reach = partial(connect, name, provider=provider, timeout=contract.timeout, retries=contract.max_retries)
    if declared not in (None, provider):
        return reach()  # The contract's key and address are another provider's, and stay with it.
    return reach(base_url=contract.base_url, api_key=_key(contract))


def secrets_of(contract: Contract) -> list[str]:
    """Every key that a model may have been reached with."""
    variables = (contract.api_key_env or "", *(f"{provider.upper()}_API_KEY" for provider in PROVIDERS))
    keys = [os.environ.get(name, "") for name in variables]
    keys.append(contract.api_key.get_secret_value() if contract.api_key else "")
    return [key for key in map(str.strip, keys) if len(key) >= SHORTEST_SECRET]


def _declared_provider(contract: Contract) -> str | None:
    if "provider" in contract.model_fields_set:
        return contract.provider
    return _provider_of(contract.model or "", contract)


def _provider_of(name: str, contract: Contract) -> str | None:
    """By its prefix, else by its family. A gateway at a base URL may serve any family."""
    prefix, colon, _ = name.partition(":")
    if colon and prefix in PROVIDERS:
        return prefix
    if "provider" in contract.model_fields_set and (_has_gateway(contract) or name == contract.model):
        return None
    return next((provider for provider, family in _FAMILIES.items() if family.match(name)), None)


def _has_gateway(contract: Contract) -> bool:
    is_stated = "provider" in contract.model_fields_set
    return bool(contract.base_url or (is_stated and os.environ.get(f"{contract.provider.upper()}_BASE_URL")))


def _key(contract: Contract) -> str | None:
    if contract.api_key:
        return contract.api_key.get_secret_value()
    if not (variable := contract.api_key_env):
        return None
    if key := os.environ.get(variable, "").strip():
        return key
    if not re.fullmatch("[A-Z_][A-Z0-9_]*", variable):  # It may be the key itself, and is not repeated.
        raise GroundspanError("No key was given: `api_key_env` must be the name of a variable that is set.")
    raise GroundspanError(f"No key was given. Set {variable}, which `api_key_env` names.")


def _own_client(contract: Contract, name: str, home: Path) -> ModelClient:
    """A class or function is given those of the settings that it has a parameter for."""
    settings: dict[str, Any] = {
        "model": name,
        "api_key": _key(contract),
        "base_url": contract.base_url,
        "max_retries": contract.max_retries,
    }
    with blamed_on("provider_path"):
        found = find_object(contract.provider_path or "", home)
        parameters = inspect.signature(found).parameters if callable(found) else {}
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            settings = {key: value for key, value in settings.items() if key in parameters}
        client: ModelClient = made(found, settings, ModelClient)
    return client
