"""What the decorator would do in this environment."""

import importlib
import logging
import os
import platform
import socket
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from groundspan.live.settings import Settings, mode
from groundspan_adapters import registry
from groundspan_adapters.installation import SKIP_VARIABLE, Framework
from groundspan_core.errors import GroundspanError
from groundspan_core.masking import MASK_VARIABLE
from groundspan_core.store.folder import check_store, is_store

_CONNECT_SECONDS = 3


class Note(NamedTuple):
    text: str
    remedy: str | None = None
    is_in_use: bool = True


def versions() -> str:
    ours = f"groundspan {version('groundspan')}, opentelemetry-sdk {version('opentelemetry-sdk')}"
    return f"{ours}, Python {platform.python_version()} at {sys.executable}"


def of_settings() -> list[Note]:
    """By the environment alone. An argument of `observe` overrides it."""
    settings = Settings()
    try:
        chosen = mode()
    except GroundspanError as error:
        return [Note(str(error), "correct GROUNDSPAN_MODE, or unset it")]
    if chosen == "off":
        return [
            Note("GROUNDSPAN_MODE is off, so nothing is recorded", "unset GROUNDSPAN_MODE to record runs")
        ]
    store, endpoint = settings.store_path(), settings.destination()
    notes = [_of_store(store)] if chosen == "score" and store else []
    if endpoint:
        notes.append(_of_endpoint(endpoint))
    elif chosen == "export":
        notes.append(Note("GROUNDSPAN_MODE is export, with no endpoint", "set GROUNDSPAN_ENDPOINT"))
    else:
        notes.append(Note("sent nowhere: GROUNDSPAN_ENDPOINT is not set", is_in_use=False))
    if not settings.captures_content():
        notes.append(
            Note("content is not captured, so runs are unscored", "unset GROUNDSPAN_CAPTURE_CONTENT")
        )
    masks = settings.masks_secrets()
    return [
        *notes,
        Note("secrets are masked" if masks else f"{MASK_VARIABLE} leaves secrets as they are", None, masks),
    ]


def of_frameworks(names_hooks: bool) -> list[Note]:
    """This imports each one that is installed, and hooks it."""
    os.environ.setdefault("CREWAI_DISABLE_TELEMETRY", "true")
    logging.getLogger("groundspan").setLevel(logging.ERROR)  # The notes say the same.
    registry.install_adapters()
    with warnings.catch_warnings(action="ignore"):
        frameworks = registry.frameworks().items()
        return [note for name, each in frameworks for note in _of_framework(name, each, names_hooks)]


def _of_framework(name: str, framework: Framework, names_hooks: bool) -> list[Note]:
    installed = framework.version()
    title = f"{framework.distribution} {installed}" if installed else framework.distribution or name
    if name in registry.skipped():
        return [Note(f"{title}: left alone, as {SKIP_VARIABLE} says", is_in_use=False)]
    if framework.distribution and not installed:
        return [Note(f"{title}: not installed", is_in_use=False)]
    try:
        for trigger in framework.triggers:
            importlib.import_module(trigger)
    except Exception as error:
        return [Note(f"{title}: can't be imported: {error}", f"reinstall {framework.distribution or name}")]
    found = next(each for each in registry.installations() if each.name == name)
    count = f"all {len(found.held)} hooks hold" if found.held else "its adapter is loaded"
    summary = Note(found.problem, found.remedy) if found.problem else Note(f"{title}: {count}")
    return [summary, *(Note(f"  {hook}") for hook in found.held if names_hooks)]


def _of_store(store: Path) -> Note:
    remedy = "set GROUNDSPAN_STORE to a folder that is new, empty or a store, and that this user can write"
    nearest = next(path for path in (store, *store.parents) if os.path.exists(path))  # noqa: PTH110
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Note(f"{store} can't be written", remedy)
    if not is_store(store) and (nearest != store or not any(each.name[0] != "." for each in store.iterdir())):
        return Note(f"scored here, and stored in {store}, which the first run will make")
    try:
        check_store(store)
    except GroundspanError as error:
        return Note(str(error), remedy)
    return Note(f"scored here, and stored in {store}")


def _of_endpoint(endpoint: str) -> Note:
    """Only its host and port are shown, since the rest may hold a secret."""
    try:
        url = urlsplit(endpoint if "://" in endpoint else f"http://{endpoint}")
        host, port = url.hostname, url.port or (443 if url.scheme == "https" else 80)
    except ValueError:
        host = None
    if not host:
        return Note("GROUNDSPAN_ENDPOINT is no URL", "set it to one such as http://localhost:4318")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        remedy = "start the receiver or correct GROUNDSPAN_ENDPOINT, unless a proxy reaches it"
        return Note(f"sent to {host}:{port}, which takes no connection: {error}", remedy)
    return Note(f"sent to {host}:{port}, which takes connections")
