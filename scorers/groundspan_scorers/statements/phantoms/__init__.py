"""`phantom_action`: the agent says that it did something, and no call did.

A call that may have done it clears the agent. One that tried and failed is left to `hidden_failure`.
"""

from groundspan_scorers.statements.phantoms.rule import phantom_actions

__all__ = ["phantom_actions"]
