"""What both renderers draw. Lengths are points from the top left, and colours are `#rrggbb`."""

from dataclasses import dataclass
from typing import Final, NamedTuple

INK: Final = "#1c2430"
FAINT: Final = "#5b6675"
RULE: Final = "#c5ccd6"
PAPER: Final = "#ffffff"

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str | None = None
    radius: float = 4
    dashed: bool = False


class Line(NamedTuple):
    start: Point
    end: Point
    colour: str
    width: float = 0.8


class Triangle(NamedTuple):
    corners: tuple[Point, Point, Point]
    colour: str


class Label(NamedTuple):
    x: float
    y: float
    """The baseline."""
    text: str
    size: float
    colour: str = INK
    bold: bool = False


Shape = Box | Line | Triangle | Label


@dataclass
class Page:
    title: str
    width: float
    height: float
    shapes: list[Shape]

    def labels(self) -> list[Label]:
        return [shape for shape in self.shapes if isinstance(shape, Label)]
