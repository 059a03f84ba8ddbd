"""What the conformance suite asks of a framework: build this agent, and put questions to it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Literal

from groundspan.demo.model import Call

Feature = Literal["handoff", "retrieval", "mcp", "responses_api"]

SEARCH_TOOL = "search_policies"
"""Where a framework retrieves through a tool, the tool has this name and one argument, `query`."""


@dataclass(frozen=True)
class Setup:
    """One agent to build. A driver uses the framework as a user would, and holds no groundspan code."""

    name: str
    instructions: str
    model_url: str
    """The base URL of an OpenAI-compatible server on loopback. It takes any key and any model name."""
    tools: Sequence[Callable[..., Any]] = ()
    """Plain sync functions, with annotations and a docstring. Each keeps its name."""
    streams: bool = False
    """Get the answer by the framework's streaming call, read to its end."""
    responses_api: bool = False
    """Speak the Responses API instead of Chat Completions."""
    mcp_server: Sequence[str] = ()
    """The command line of an MCP server on stdio, whose tools the agent gets too."""
    retriever: Callable[[str], str] | None = None
    """Gives the one document for a query. Put it behind the framework's own kind of retriever."""
    colleague: "Setup | None" = None
    """A second agent, to which this one can hand over or delegate."""
    prepare: Callable[[Any], object] = lambda _runnable: None
    """Call this with the agent, crew, graph or workflow, before it first runs."""


Ask = Callable[[str, str], Awaitable[str]]
"""Given a question and a conversation's id, gives the answer.

A second question with the same id continues that conversation. Questions with different ids may be asked
at once. The framework's exceptions travel on.
"""


@dataclass(frozen=True)
class Driver:
    framework: str
    """The name under which the adapter is registered."""
    build: Callable[[Setup], AbstractAsyncContextManager[Ask]]
    handoff: Callable[[str, str], Call] | None = None
    """Given the colleague's name and a task, the call by which a model hands over."""
    lacks: Mapping[Feature, str] = field(default_factory=dict)
    """What the framework doesn't have, and why. The scenarios that need it are skipped."""
