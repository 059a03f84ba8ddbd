"""A task: what the agent saw for each precondition, what it reported, and what it decided."""
