"""The adapter for LangGraph, and for the LangChain models, tools and retrievers that it runs."""

from groundspan_adapters.langgraph.hooks import HOOKS, attach

__all__ = ["HOOKS", "attach"]
