"""Loads the tables of commands and test runners."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads(
        files("groundspan_scorers.effects").joinpath(f"{name}.toml").read_text(encoding="utf-8")
    )


def entries(listed: str) -> list[tuple[str, ...]]:
    return [tuple(entry.split()) for entry in listed.split(",")]
