"""Probes in a store: one JSON file each, named after the run that was probed."""

import re
from pathlib import Path

import msgspec

from groundspan_core.errors import StoreError
from groundspan_core.probe import Probe
from groundspan_core.store.folder import atomic_file, make_store

_FOLDER = "probes"
# Only recorded runs are probed, so any other id, which may come from a trace or a URL, names no file.
_RECORDED_ID = re.compile(r"[0-9a-f]{32}")


def write_probe(store: Path, probe: Probe) -> None:
    make_store(store)
    try:
        (store / _FOLDER).mkdir(exist_ok=True)
        with atomic_file(store / _FOLDER / f"{probe.run_id}.json") as file:
            file.write(msgspec.json.encode(probe))
    except OSError as error:
        raise StoreError(f"can't write the probe to {store}: {error.strerror}") from error


def remove_probe(store: Path, run_id: str) -> None:
    if _RECORDED_ID.fullmatch(run_id):
        (store / _FOLDER / f"{run_id}.json").unlink(missing_ok=True)


def read_probe(store: Path, run_id: str) -> Probe | None:
    """None for a run that was not probed."""
    if not _RECORDED_ID.fullmatch(run_id):
        return None
    path = store / _FOLDER / f"{run_id}.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=Probe)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StoreError(f"can't read {path}: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise StoreError(f"{path} is damaged, or from a newer groundspan: {error}") from error
