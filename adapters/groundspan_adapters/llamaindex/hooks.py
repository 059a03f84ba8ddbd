"""Agents, workflows and engines, and the tool calls and retrievals that they make."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from llama_index.core.agent.workflow import AgentOutput, AgentWorkflow, BaseWorkflowAgent, ToolCall
from llama_index.core.agent.workflow.multi_agent_workflow import handoff
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import BaseTool, ToolOutput
from workflows import Context, Workflow
from workflows.errors import WorkflowCancelledByUser
from workflows.events import StopEvent
from workflows.handler import WorkflowHandler
from workflows.runtime.types.results import StepWorkerStateContextVar, WaitingForEvent

from groundspan_adapters.hooks import Hook, around, spans
from groundspan_adapters.llamaindex import models
from groundspan_adapters.plain import input_messages
from groundspan_adapters.recorder import (
    ModelSpan,
    NodeSpan,
    Opening,
    RetrievalSpan,
    RunOpener,
    ToolSpan,
    Visit,
    current_span,
    document,
    is_watched,
    leave_unrecorded,
    mark,
    open_agent,
    spanning,
)
from groundspan_adapters.recorder.content import as_text
from groundspan_adapters.turns import Team, Within
from groundspan_core.gate import Block, Replace

Arguments = dict[str, Any]

_REFUSED_HANDOFF = "Please select a valid agent to hand off to."


def attach(target: Any, open_run: RunOpener) -> bool:
    return mark(target, (Workflow, BaseQueryEngine, BaseChatEngine), open_run)


def _begin_run(workflow: Workflow, given: Arguments) -> Opening:
    start, context = given.pop("start_event", None), given.pop("ctx", None)
    values = {**dict(start.items()), **vars(start)} if start is not None else given
    if isinstance(workflow, BaseWorkflowAgent | AgentWorkflow):
        inputs = models.conversation(values.get("chat_history"), values.get("user_msg"))
    else:
        inputs = input_messages({key: value for key, value in values.items() if key != "run_id"})
    is_agent = isinstance(workflow, BaseWorkflowAgent)
    name = workflow.name if isinstance(workflow, BaseWorkflowAgent) else type(workflow).__name__
    span = open_agent(workflow, name, inputs, framework="llamaindex", workflow=not is_agent)
    if span is None:
        return None
    if context is not None:
        span.recording.resume()
    if session_id := getattr(values.get("memory"), "session_id", None):
        span.recording.set_conversation(session_id)
    return _Run(span)


class _Run(Team):
    def takes_over(self, value: Any) -> bool:
        if isinstance(value, WorkflowHandler):
            value._result_task.add_done_callback(lambda _task: self.close())  # It may never start.
        return isinstance(value, WorkflowHandler)

    def gave(self, value: Any) -> Any:
        self.span.finish(_answer(value.result))
        return value

    def raised(self, error: BaseException) -> None:
        # To go on elsewhere, a program saves the context of a run that waits, and cancels that run.
        if not isinstance(error, asyncio.CancelledError | WorkflowCancelledByUser):
            super().raised(error)


def _answer(result: object) -> str | None:
    if isinstance(result, AgentOutput):
        return result.response.content
    text = result if isinstance(result, str) else getattr(result, "__dict__", {}).get("response")
    return text if isinstance(text, str) else None


async def _prepare_step(prepare: Callable[..., Any], _module: None, args: Any, given: Arguments) -> Any:
    step = await prepare(*args, **given)
    run, workflow = _Run.current(), given.get("workflow")
    if run is None:
        return step
    visit: Visit
    if isinstance(workflow, AgentWorkflow):
        visit = run.turn(await given["context"].store.get("current_agent_name", default=workflow.root_agent))
    elif isinstance(workflow, BaseWorkflowAgent):
        visit = Within(run.span)
    else:
        visit = Visit(NodeSpan(run.span, getattr(given.get("func"), "__name__", "step")))
    return partial(_Step(run).call, visit.call, step)


class _Step(Within):
    """Ends the run with its last step, since a reader of the events may never await the handler."""

    def __init__(self, run: _Run) -> None:
        super().__init__(run.span)
        self._run = run

    def gave(self, value: Any) -> Any:
        return self._run.complete(value) if isinstance(value, StopEvent) else value


def _begin_query(engine: object, given: Arguments) -> Opening:
    name, parent = type(engine).__name__, current_span()
    if parent and parent.span.attributes.get("gen_ai.workflow.name") == name:
        return None  # One of its methods calls another.
    question = given.get("message") or given.get("str_or_query_bundle")
    inputs = models.conversation(given.get("chat_history"), getattr(question, "query_str", question))
    # As a workflow, so that what it retrieves counts for the agent that uses it.
    span = open_agent(engine, name, inputs, framework="llamaindex", workflow=True)
    return span and Visit(span, lambda response: span.finish(_answer(response)))


class _Synthesis(Within):
    """A streamed answer asks its model only when it is read, after the query has returned."""

    def gave(self, value: Any) -> Any:
        if stream := vars(value).get("response_gen"):
            value.response_gen = Within(self.span, holds_run=True).call(lambda: stream)
        return value


def _record_tool(wrapped: Callable[..., Any], tool: BaseTool, args: Any, kwargs: Any) -> Any:
    recorded = spanning(wrapped, partial(_begin_call, tool)) if current_span() else wrapped
    return recorded(*args, **kwargs)


def _begin_call(tool: BaseTool, args: tuple[Any, ...], kwargs: Arguments) -> Opening:
    parent, name = current_span(), tool.metadata.get_name()
    # Under a model's span, the tool is only the schema of a structured answer.
    if parent is None or isinstance(parent, ModelSpan):
        return None
    if isinstance(parent, ToolSpan) and parent.call.name == name:
        return None
    names = tool.metadata.get_parameters_dict().get("properties", ()) if args else ()
    given = dict(zip(names, args, strict=False)) | kwargs
    arguments = {key: value for key, value in given.items() if not isinstance(value, Context)}
    asked = getattr(StepWorkerStateContextVar.get(None), "event", None)
    call_id = asked.tool_id if isinstance(asked, ToolCall) and asked.tool_name == name else None
    target = str(arguments.get("to_agent")) if getattr(tool, "real_fn", None) is handoff else None
    span = ToolSpan(parent, name, arguments, call_id=call_id, target=target)
    decision = span.before()
    if isinstance(decision, Replace) and target and decision.like:
        return Within(span)  # A replayed handoff still hands off.
    return Replace(_output(span, decision)) if decision else _Call(span)


class _Call(Visit):
    span: ToolSpan

    def gave(self, value: Any) -> Any:
        text, failed = models.readable(value.content)
        is_refused = self.span.call.kind == "handoff" and _REFUSED_HANDOFF in text
        if failed or is_refused or value.is_error:
            self.span.fail(value.exception or text)
            return value
        is_data = isinstance(value.raw_output, dict | list) and text == str(value.raw_output)
        replacement = self.span.after(value.raw_output if is_data else text)
        return _output(self.span, replacement) if replacement else value

    def raised(self, error: BaseException) -> None:
        if isinstance(error, WaitingForEvent):
            self.span.pause()
        else:
            super().raised(error)


def _output(span: ToolSpan, decision: Block | Replace) -> ToolOutput:
    """A refusal is an error, so that a tool with `return_direct` doesn't make it the answer."""
    result = decision.reason if isinstance(decision, Block) else decision.result
    return ToolOutput(
        tool_name=span.call.name,
        content=str(result),
        raw_input=dict(span.call.arguments),
        raw_output=result,
        is_error=isinstance(decision, Block),
    )


def _begin_retrieval(retriever: BaseRetriever, given: Arguments) -> Opening:
    parent, query = current_span(), given["str_or_query_bundle"]
    if parent is None or isinstance(parent, RetrievalSpan):  # Only what the outermost gives is seen.
        return None
    span = RetrievalSpan(parent, type(retriever).__name__, str(getattr(query, "query_str", query)))
    decision = span.before()
    if decision:
        return Replace(_nodes(decision.reason if isinstance(decision, Block) else decision.result))
    return _Retrieval(span)


class _Retrieval(Visit):
    span: RetrievalSpan

    def gave(self, value: Any) -> Any:
        replacement = self.span.after([_document(found) for found in value])
        return _nodes(replacement.result) if replacement else value


def _document(found: NodeWithScore) -> dict[str, Any]:
    node = found.node
    shown = {key: value for key, value in node.metadata.items() if key not in node.excluded_llm_metadata_keys}
    return document(node.get_content(), id=node.node_id, score=found.score, metadata=shown)


def _nodes(documents: object) -> list[NodeWithScore]:
    items = documents if isinstance(documents, list) else [documents]
    return [_node(item if isinstance(item, Mapping) else {"content": item}) for item in items]


def _node(fields: Mapping[str, Any]) -> NodeWithScore:
    node = TextNode(text=as_text(fields.get("content", fields)), metadata=fields.get("metadata") or {})
    node.id_ = str(fields.get("id") or node.id_)
    score: Any = fields.get("score")
    return NodeWithScore(node=node, score=score)


_CORE = "llama_index.core"
_queries = spans(_begin_query, when=is_watched, overrides=True)
_syntheses = spans(lambda *_: (span := current_span()) and _Synthesis(span), overrides=True)
_tools = around(_record_tool, overrides=True)
_retrievals = spans(_begin_retrieval, overrides=True)

HOOKS = (
    Hook("workflows:Workflow.run", spans(_begin_run, when=is_watched), "run"),
    Hook("workflows.handler:WorkflowHandler._wait_for_result", spans(lambda *_: _Run.current()), "run"),
    Hook(
        "workflows.runtime.types.step_function:partial",
        around(_prepare_step),
        reads=("func", "workflow", "context"),
    ),
    *(
        Hook(f"{_CORE}.base.base_query_engine:BaseQueryEngine.{name}", _queries, "run")
        for name in ("query", "aquery")
    ),
    *(
        Hook(f"{_CORE}.chat_engine.types:BaseChatEngine.{name}", _queries, "run")
        for name in ("chat", "achat", "stream_chat", "astream_chat")
    ),
    Hook(f"{_CORE}.response_synthesizers:BaseSynthesizer.synthesize", _syntheses, "detail"),
    Hook(f"{_CORE}.response_synthesizers:BaseSynthesizer.asynthesize", _syntheses, "detail"),
    Hook(f"{_CORE}.tools:BaseTool.__call__", _tools),
    Hook(f"{_CORE}.tools:AsyncBaseTool.call", _tools),
    Hook(f"{_CORE}.tools:AsyncBaseTool.acall", _tools),
    Hook(f"{_CORE}.retrievers:BaseRetriever.retrieve", _retrievals, reads=("str_or_query_bundle",)),
    Hook(f"{_CORE}.retrievers:BaseRetriever.aretrieve", _retrievals, reads=("str_or_query_bundle",)),
    # It looks up tools and tables, which are no evidence, and which a varied text would not lead to.
    Hook(f"{_CORE}.objects:ObjectRetriever.retrieve", leave_unrecorded, "detail"),
    Hook(f"{_CORE}.objects:ObjectRetriever.aretrieve", leave_unrecorded, "detail"),
    *models.HOOKS,
)
