"""Every place where the agent saw a value that it stated."""

from itertools import islice

from groundspan_scorers.evidence import Cell
from groundspan_scorers.evidence.rows import Home
from groundspan_scorers.statements.scene import Scene
from groundspan_scorers.text.values.mention import NUMERIC
from groundspan_scorers.values import Trace
from groundspan_scorers.values.match import RESTATED
from groundspan_scorers.values.match_figures import sightings
from groundspan_scorers.values.match_times import time_sightings

_MOST = 12
"""A value that stands in more places than this belongs to none of them."""


def homes_of(trace: Trace, scene: Scene) -> list[Home]:
    """Nothing for a value that was worked out, or that stands all over."""
    if id(trace) not in scene.homes:
        scene.homes[id(trace)] = _homes(trace, scene)
    return scene.homes[id(trace)]


def _homes(trace: Trace, scene: Scene) -> list[Home]:
    mention, index = trace.mention, scene.evidence.index
    if trace.match is None or trace.match.how not in RESTATED:
        return []
    if mention.kind in NUMERIC:
        homes = [Home(f.row, f.name, f.field) for _, f in islice(sightings(trace, index), _MOST + 1) if f.row]
    elif mention.kind in ("date", "clock"):
        homes = [Home(each.row, each.cell.name, each.field) for each in time_sightings(mention, index)]
    else:
        homes = [Home(each.row, each.cell.name, each.field) for each in index.named(mention.text)]
    return homes if len(homes) <= _MOST else []


def states(scene: Scene, cell: Cell, kind: str | None = None) -> bool:
    """Whether the reply gives this cell's value anywhere. With `clock`, a timestamp's date doesn't count."""
    field = cell.field
    return any(
        home.field.record is field.record
        and home.field.key == field.key
        and (
            field.start is None
            or ((home.field.start or 0) >= field.start and (home.field.end or 0) <= (field.end or 0))
        )
        for trace in scene.traces[:100]
        if kind != "clock" or trace.mention.kind == kind
        for home in homes_of(trace, scene)
    )
