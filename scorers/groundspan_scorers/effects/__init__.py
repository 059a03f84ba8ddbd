"""What each call did and how it ended, also inside a shell command or SQL."""

from groundspan_scorers.effects.act import Act
from groundspan_scorers.effects.effect import LOOK, OPAQUE, Cut, Effect, Setback
from groundspan_scorers.effects.history import History, history

__all__ = ["LOOK", "OPAQUE", "Act", "Cut", "Effect", "History", "Setback", "history"]
