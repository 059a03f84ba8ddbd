"""groundspan's own span attributes: what the recorder writes beyond the GenAI conventions."""

RUN_ID = "groundspan.run.id"
"""On the outermost span of an observed run. That span's subtree is the run."""

FRAMEWORK = "groundspan.framework"
"""The framework whose adapter reported the span."""

LABEL_PREFIX = "groundspan.label."
"""On the run's span, one attribute for each tag of `groundspan.label`."""

CONTENT_CAPTURED = "groundspan.content.captured"
"""False on the run's span when content capture was switched off."""

PAUSED = "groundspan.paused"
"""True on a call that waits for a person, and on its run. A pause is no failure."""

GATE_ACTION = "groundspan.gate.action"
"""`block` or `replace`, on a call whose result the gate supplied."""

GATE_REASON = "groundspan.gate.reason"
"""Why the gate blocked the call."""

NODE = "groundspan.node"
"""The name of a graph's or flow's node, on the span of one visit to it."""

GAP_KIND = "groundspan.gap.kind"
"""A `GapKind`, on a span from whose start the adapter knows that it can't see everything."""

GAP_MESSAGE = "groundspan.gap.message"
"""What the adapter can't see."""

GAP_REMEDY = "groundspan.gap.remedy"
"""The setting that would show it."""
