"""Where the framework is wrapped."""

from agent_framework import BaseAgent

from groundspan_adapters.hooks import Hook, around
from groundspan_adapters.maf import models, providers, runs, streams, tools

_runs = around(runs.record_run, overrides=True)

HOOKS = (
    # Every kind of agent derives from `BaseAgent`, which has no `run` of its own.
    Hook("agent_framework:RawAgent.run", lambda _agent, name: _runs(BaseAgent, name), "run"),
    Hook("agent_framework:Workflow.run", _runs, "run"),
    Hook("agent_framework:FunctionalWorkflow.run", _runs, "run", since="1.10"),
    Hook(
        "agent_framework:ResponseStream.__anext__", around(streams.pull), "run", until=streams.OWN_HOOK_SINCE
    ),
    Hook(
        "agent_framework:ResponseStream._get_stream",
        around(streams.pull),
        "run",
        until=streams.OWN_HOOK_SINCE,
    ),
    Hook(
        "agent_framework:BaseChatClient._inner_get_response",
        around(models.record_request, overrides=True),
        reads=("messages", "options"),
    ),
    Hook(
        "agent_framework:ContextProvider.before_run",
        around(providers.record_context, overrides=True),
        reads=("context",),
    ),
    Hook("agent_framework:Executor.execute", around(runs.record_node), "detail"),
    Hook("agent_framework:FunctionTool.__call__", around(tools.record_direct_call)),
    # Unlike the tool's `invoke`, this is outside all middleware: it sees handoffs, the model's own
    # arguments, and the result that the model gets.
    Hook(
        "agent_framework._tools:_auto_invoke_function",
        around(tools.record_model_call),
        reads=("function_call_content", "tool_map"),
    ),
)
