"""The probe's reasoning: what an answer used, how to vary it, and what the reruns then show."""

from groundspan_scorers.probing.conclusions import Rerun, judge_probe
from groundspan_scorers.probing.edits import Editor
from groundspan_scorers.probing.reliance import Reliance, reliance_of

__all__ = ["Editor", "Reliance", "Rerun", "judge_probe", "reliance_of"]
