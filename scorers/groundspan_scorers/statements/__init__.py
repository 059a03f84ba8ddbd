"""Holds what a reply states against what the agent saw and did. Each rule is one row of `RULES`."""

from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.table import RULES, faults_in

__all__ = ["RULES", "Fault", "Scene", "faults_in"]
