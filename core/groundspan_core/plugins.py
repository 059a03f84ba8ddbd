"""Third-party additions, found through entry points."""

import logging
from functools import cache
from typing import Any, Literal

Group = Literal["adapters", "dialects", "checks", "corpora"]


@cache
def load_plugins(group: Group) -> dict[str, Any]:
    """The objects registered under `groundspan.<group>`, by name. A broken one is logged and left out."""
    loaded = {}
    for entry in sorted(_entry_points().select(group=f"groundspan.{group}"), key=lambda entry: entry.name):
        try:
            loaded[entry.name] = entry.load()
        except Exception as error:
            logging.getLogger("groundspan").warning("plug-in %s was not loaded: %s", entry.value, error)
    return loaded


@cache
def _entry_points() -> Any:
    """Finding those of any one group reads the metadata of every installed package."""
    from importlib.metadata import entry_points

    return entry_points()
