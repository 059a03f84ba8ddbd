"""The adapter for LangGraph, and for the LangChain models, tools and retrievers that it runs."""

from groundspan_adapters.langgraph.hooks import attach, install

__all__ = ["attach", "install"]
