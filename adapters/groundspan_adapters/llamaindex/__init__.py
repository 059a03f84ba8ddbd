"""LlamaIndex. Its dispatcher can only watch, so the gate needs the methods themselves wrapped."""

from groundspan_adapters.llamaindex.hooks import attach, install

__all__ = ["attach", "install"]
