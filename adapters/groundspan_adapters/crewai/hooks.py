"""Where CrewAI is wrapped."""

from collections.abc import Callable
from typing import Any

from groundspan_adapters.crewai import kickoffs, knowledge, models, observed, open_calls, tool_hooks, tools
from groundspan_adapters.hooks import Hook, around, everywhere, spans
from groundspan_adapters.recorder import leave_unrecorded, safely


def _emit(emit: Callable[..., Any], _bus: Any, args: Any, kwargs: Any) -> Any:
    """Tokens and tool failures show only in events, which we read on the thread that sends them."""
    if call := open_calls.current(models.ModelCall) or open_calls.current(tools.ToolCall):
        safely(call.hear)(kwargs.get("event") or args[-1])
    return emit(*args, **kwargs)


_kickoffs = spans(kickoffs.begin, when=kickoffs.is_watched)
_native_calls = spans(tools.begin_native)
_text_calls = everywhere(spans(tools.begin_text))
_copies = around(observed.keep_mark)

_LITE_AGENT = "crewai.lite_agent:LiteAgent"
_TURNS = ("crewai.flow.conversational_mixin", "crewai.experimental.conversational_mixin")
_EXECUTORS = ("crewai.agents.agent_executor", "crewai.experimental.agent_executor")
_NATIVE_CALL = "_execute_single_native_tool_call"
_TOOL_HOOKS = "crewai.hooks.tool_hooks"

HOOKS = (
    Hook("crewai:Crew.kickoff", _kickoffs, "run"),
    Hook("crewai:Crew.kickoff_async", _kickoffs, "run"),
    Hook("crewai:Crew.akickoff", _kickoffs, "run", since="1.7.2"),
    Hook("crewai:Flow.kickoff", _kickoffs, "run"),
    Hook("crewai:Flow.kickoff_async", _kickoffs, "run"),
    Hook("crewai:Flow.resume_async", _kickoffs, "run", since="1.8.1"),
    Hook("crewai:Flow.stream_events", _kickoffs, "run", since="1.15.10"),
    Hook("crewai:Flow.astream", _kickoffs, "run", since="1.15.10"),
    Hook(
        tuple(f"{each}:_ConversationalMixin.handle_turn" for each in _TURNS), _kickoffs, "run", since="1.14.7"
    ),
    Hook(
        tuple(f"{each}:_ConversationalMixin.stream_turn" for each in _TURNS),
        _kickoffs,
        "run",
        since="1.15.10",
    ),
    Hook("crewai:Agent.kickoff", _kickoffs, "run"),
    Hook("crewai:Agent.kickoff_async", _kickoffs, "run"),
    Hook("crewai:Agent.execute_task", _kickoffs, "run", ("task",)),
    Hook("crewai:Agent.aexecute_task", _kickoffs, "run", ("task",), since="1.7.2"),
    Hook(f"{_LITE_AGENT}.kickoff", _kickoffs, "run"),
    Hook("crewai:Crew.copy", _copies, "run"),
    Hook("crewai:Agent.copy", _copies, "run"),
    *(
        Hook(f"{owner}.{name}", _copies, "detail")
        for owner in ("crewai:Crew", "crewai:Agent", _LITE_AGENT)
        for name in ("__copy__", "__deepcopy__")
    ),
    *(
        Hook(f"crewai:Flow.{name}", _copies, "detail", since="1.14.7")
        for name in ("__copy__", "__deepcopy__")
    ),
    Hook(
        "crewai:Flow._execute_method",
        spans(kickoffs.begin_step, when=kickoffs.is_watched),
        "detail",
        ("method_name",),
    ),
    Hook("crewai:BaseLLM.call", models.hook_providers, reads=("messages", "tools")),
    Hook("crewai:BaseLLM.acall", models.hook_providers, reads=("messages", "tools"), since="1.7.2"),
    Hook(
        tuple(f"{each}:AgentExecutor.{_NATIVE_CALL}" for each in _EXECUTORS),
        _native_calls,
        reads=("tool_call",),
        since="1.10.1",
    ),
    Hook(
        f"crewai.agents.crew_agent_executor:CrewAgentExecutor.{_NATIVE_CALL}",
        _native_calls,
        reads=("call_id", "func_name", "func_args"),
        is_optional=True,
    ),
    Hook(
        "crewai.utilities.agent_utils:execute_single_native_tool_call",
        everywhere(_native_calls),
        reads=("tool_call",),
        since="1.12.2",
    ),
    Hook("crewai.utilities.tool_utils:execute_tool_and_check_finality", _text_calls, reads=("agent_action",)),
    Hook(
        "crewai.utilities.tool_utils:aexecute_tool_and_check_finality",
        _text_calls,
        reads=("agent_action",),
        is_optional=True,
    ),
    # Not registered hooks: `clear_all_tool_call_hooks()` would remove the gate, and a later hook could
    # change the arguments that it had let through.
    Hook(f"{_TOOL_HOOKS}:dispatch", around(tool_hooks.around_dispatch), since="1.15.10"),
    Hook(
        f"{_TOOL_HOOKS}:get_before_tool_call_hooks", everywhere(around(tool_hooks.with_gate)), until="1.15.10"
    ),
    Hook(
        f"{_TOOL_HOOKS}:get_after_tool_call_hooks",
        everywhere(around(tool_hooks.with_reader)),
        until="1.15.10",
    ),
    Hook("crewai.events.event_bus:CrewAIEventsBus.emit", around(_emit)),
    Hook(
        "crewai:BaseLLM._track_token_usage_internal",
        spans(models.note_usage),
        "detail",
        ("usage_data",),
        until="1.14",
        is_optional=True,
    ),
    Hook("crewai:Knowledge.query", spans(knowledge.begin), reads=("query",)),
    Hook("crewai:Knowledge.aquery", spans(knowledge.begin), reads=("query",), since="1.7.2"),
    # These ask a model to draft a plan, reword a search or file a memory. Its replies are no acts of the
    # agent's, and the function through which it hands in a plan is no tool for a contract to allow.
    Hook("crewai:Agent._get_knowledge_search_query", leave_unrecorded, "detail"),
    Hook(
        "crewai.utilities.reasoning_handler:AgentReasoning.handle_agent_reasoning", leave_unrecorded, "detail"
    ),
    Hook("crewai.memory.unified_memory:Memory.extract_memories", leave_unrecorded, "detail", since="1.10.1"),
    Hook("crewai.memory.encoding_flow:EncodingFlow.kickoff", leave_unrecorded, "detail", since="1.10.1"),
    Hook("crewai.memory.recall_flow:RecallFlow.kickoff", leave_unrecorded, "detail", since="1.10.1"),
    Hook(
        "crewai.utilities.evaluators.task_evaluator:TaskEvaluator.evaluate",
        leave_unrecorded,
        "detail",
        until="1.10",
    ),
)
