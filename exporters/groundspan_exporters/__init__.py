"""All that leaves groundspan: reports for people, and spans and events for other tools."""
