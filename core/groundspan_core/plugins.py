"""Third-party additions, found through entry points."""

import logging
from functools import cache
from typing import Any, Literal

Group = Literal["adapters", "dialects", "checks", "corpora"]


@cache
def load_plugins(group: Group) -> dict[str, Any]:
    """The objects registered under `groundspan.<group>`, by name. A broken one is logged and left out."""
    from importlib.metadata import entry_points

    loaded = {}
    for entry in sorted(entry_points(group=f"groundspan.{group}"), key=lambda entry: entry.name):
        try:
            loaded[entry.name] = entry.load()
        except Exception as error:
            logging.getLogger("groundspan").warning("plug-in %s was not loaded: %s", entry.value, error)
    return loaded
