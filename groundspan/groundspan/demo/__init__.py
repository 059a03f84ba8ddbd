"""The demo: a scripted model, a small shop with one agent for each framework, and a coding agent."""

from groundspan.demo.run import run_demo

__all__ = ["run_demo"]
