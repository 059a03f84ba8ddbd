"""LlamaIndex. Its dispatcher can only watch, so the gate needs the methods themselves wrapped."""

from groundspan_adapters.llamaindex.hooks import HOOKS, attach

__all__ = ["HOOKS", "attach"]
