"""The labels by which a run tells the contract's rules how it was run. Each is set with "true"."""

STRUCTURED_ANSWER = "structured_answer"
"""The agent was asked for a structured answer, so any other is malformed."""

BUDGET_EXCEEDED = "budget_exceeded"
"""It ran out of turns before it answered."""

INTERRUPTED = "interrupted"
"""It was ended by a failure that is not its own, so what it left undone is not held against it."""
