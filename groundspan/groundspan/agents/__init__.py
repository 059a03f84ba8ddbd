"""Loads a user's agent from a dotted path, and runs it on an input."""

from groundspan.agents.inputs import AgentInput, Prompt, parse_input, read_prompts
from groundspan.agents.loading import AgentError, import_target
from groundspan.agents.runner import AgentRunner, ObservedRun

__all__ = [
    "AgentError",
    "AgentInput",
    "AgentRunner",
    "ObservedRun",
    "Prompt",
    "import_target",
    "parse_input",
    "read_prompts",
]
