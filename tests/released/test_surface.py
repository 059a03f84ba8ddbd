"""Nothing that a release offered may disappear. Run this file as a script to add what is new to the list."""

import inspect
import tempfile
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import typer
from pydantic import BaseModel

from groundspan.cli.app import app
from groundspan.live.decorator import Options
from groundspan.server.app import routes
from groundspan_core.result import CHECK_NAMES
from groundspan_core.store import Store

LIST = Path(__file__).with_name("surface.txt")
MODULES = ["", ".conformance", ".detector", ".hallucinations", ".providers"]
MODULES += [".plugins.adapters", ".plugins.checks", ".plugins.dialects"]


def members_of(thing):
    """A model's fields, or else a callable's named parameters and a class's methods."""
    if inspect.isclass(thing) and issubclass(thing, BaseModel):
        return set(thing.model_fields)
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        parameters = []
    names = {each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}
    own = vars(thing).keys() - names if inspect.isclass(thing) else ()
    return {name for name in names if name[0] != "_"} | {f".{name}" for name in own if name[0] != "_"}


def python_names():
    for module in (import_module(f"groundspan{name}") for name in MODULES):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", members_of(getattr(module, name))
    yield "groundspan.observe", set(Options.__annotations__)


def surface():
    commands = typer.main.get_command(app).commands
    with tempfile.TemporaryDirectory() as folder:
        paths = {route.path for route in routes(Store(folder, create=True), Mock(), Mock())}
    offered = {"checks": set(CHECK_NAMES), "routes": paths}
    for name, members in python_names():
        offered.setdefault(name, set()).update(members)
    for name, command in commands.items():
        offered[f"groundspan {name}"] = {
            flag for each in command.params for flag in each.opts if flag[0] == "-"
        }
    return offered


def released():
    lines = (line.partition(":") for line in LIST.read_text().splitlines())
    return {name: set(members.split()) for name, _, members in lines}


def lacking(wanted, offered):
    return {
        name: members - offered.get(name, set())
        for name, members in wanted.items()
        if name not in offered or members - offered[name]
    }


def test_nothing_released_has_disappeared():
    assert lacking(released(), surface()) == {}


def test_everything_public_is_listed():
    assert lacking(surface(), released()) == {}


if __name__ == "__main__":
    merged = released()
    for name, members in surface().items():
        merged.setdefault(name, set()).update(members)
    LIST.write_text("".join(" ".join([f"{name}:", *sorted(merged[name])]) + "\n" for name in sorted(merged)))
