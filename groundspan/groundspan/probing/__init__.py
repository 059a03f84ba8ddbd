"""The probe: change an agent's evidence, run it again, and see whether its answer follows."""

from groundspan.probing.run import ProbeError, probe

__all__ = ["ProbeError", "probe"]
