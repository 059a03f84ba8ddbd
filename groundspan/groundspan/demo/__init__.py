"""The demo: a scripted model, a small shop, and one agent for each framework."""

from groundspan.demo.run import run_demo

__all__ = ["run_demo"]
