"""Hooks into agent frameworks. Each adapter reports to the one recorder, which writes the spans."""
