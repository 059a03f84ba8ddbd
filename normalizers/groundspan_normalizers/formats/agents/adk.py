"""Google ADK's saved sessions, eval sets and eval results, with keys in either spelling."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.content.values import label
from groundspan_normalizers.formats.agents.transcript import Entry, Transcript, blocks, call, objects, usage
from groundspan_normalizers.formats.fields import Fields, as_list
from groundspan_normalizers.formats.format import Log, Reject, Shape

_OWN_CALLS = "adk_request_"  # ADK itself makes these, to ask a person for leave or for credentials.
_CONTENT = ("text", "executablecode", "codeexecutionresult", "inlinedata", "filedata")
_CASES = ("eval_cases", "evalCases", "eval_case_results", "evalCaseResults")


def _is_session(value: Entry) -> bool:
    if not isinstance(events := value.get("events"), list):
        return False
    return "app_name" in value or "appName" in value or any(map(_is_event, objects(events[:1])))


def _is_event(value: Entry) -> bool:
    return "author" in value and not value.keys().isdisjoint(("invocation_id", "invocationId", "actions"))


def _opened(run_id: Any, about: Fields) -> Transcript:
    log = Transcript("adk", run_id)
    log.agent = None
    log.fields["labels"] = {"user": about.get("userid"), "app": about.get("appname")}
    log.lacks_instructions()
    return log


def _session(value: Entry, run_id: Any = None) -> Iterator[Record]:
    session = Fields(value)
    log = _opened(run_id or session.get("id"), session)
    for event in objects(session.get("events")):
        _event(log, Fields(event))
    return log.runs()


def _event(log: Transcript, event: Fields) -> None:
    if event.get("partial") is True:
        return
    log.stamp(event.get("timestamp"))
    given = blocks(Fields(event.get("content")).get("parts"))
    parts = list(map(Fields, given))
    said = [
        {key: item for key, item in whole.items() if item is not None}
        for whole, part in zip(given, parts, strict=True)
        if part.first(*_CONTENT)
    ]
    asked = [Fields(part["functioncall"]) for part in parts if "functioncall" in part]
    calls = [_call(each) for each in asked if not each.text("name").startswith(_OWN_CALLS)]
    if event.get("author") == "user":
        log.user(said)
    else:
        tokens = Fields(event.get("usagemetadata"))
        counted = usage(tokens.get("prompttokencount"), tokens.get("candidatestokencount"))
        log.reply(said, calls, name=event.get("author"), model=event.get("modelversion"), usage=counted)
    for part in parts:
        _result(log, Fields(part.get("functionresponse")))
    if event.get("groundingmetadata"):
        log.gap("cut_content", "the pages that the provider's search found are not recorded")
    log.paused |= len(calls) < len(asked) or bool(event.get("longrunningtoolids"))
    log.error = event.text("errormessage", "errorcode") or log.error


def _call(asked: Fields) -> Entry:
    return call(asked.get("id"), asked.get("name"), asked.get("args"))


def _result(log: Transcript, reply: Fields) -> None:
    if reply and not reply.text("name").startswith(_OWN_CALLS):
        log.result(reply.get("id"), reply.get("response"), name=reply.get("name"))


def _read_cases(value: Entry, reject: Reject) -> Iterator[Record]:
    whole = Fields(value)
    for case in map(Fields, objects(whole.first("evalcases", "evalcaseresults"))):
        names = (
            whole.text("evalsetresultid", "evalsetid"),
            case.text("evalid"),
            case.text("repetitionindex"),
        )
        run_id = "/".join(filter(None, names))
        if Fields(case.get("sessiondetails")).get("events"):
            yield from _session(case["sessiondetails"], run_id)
            continue
        log = _opened(run_id, Fields(case.get("sessioninput")))
        judged = map(Fields, objects(case.get("evalmetricresultperinvocation")))
        for turn in objects(case.get("conversation") or [each.get("actualinvocation") for each in judged]):
            _invocation(log, Fields(turn))
        yield from log.runs()


def _invocation(log: Transcript, turn: Fields) -> None:
    log.stamp(turn.get("creationtimestamp"))
    _event(log, Fields({"author": "user", "content": turn.get("usercontent")}))
    between = Fields(turn.get("intermediatedata"))
    for event in objects(between.get("invocationevents")):
        _event(log, Fields(event))
    results = [Fields(each) for each in objects(between.get("toolresponses"))]
    for asked in map(Fields, objects(between.get("tooluses"))):
        log.reply(_call(asked))
        if results and results[0].get("name") == asked.get("name"):
            _result(log, results.pop(0))
    for result in results:
        _result(log, result)
    for pair in map(as_list, as_list(between.get("intermediateresponses"))):
        if len(pair) == 2:
            _event(log, Fields({"author": label(pair[0]), "content": {"parts": pair[1]}}))
    _event(log, Fields({"content": turn.get("finalresponse")}))


def _is_old_turn(value: Entry) -> bool:
    return "query" in value and "expected_tool_use" in value


def _read_old(turns: list[Entry], name: Any = None) -> Iterator[Record]:
    """Before eval sets had a schema, a test was a list of queries."""
    log = _opened(name, Fields(None))
    for turn in turns:
        log.user(turn.get("query"))
        for use in objects(turn.get("expected_tool_use")):
            log.reply(call(None, use.get("tool_name"), use.get("tool_input")))
            if "mock_tool_output" in use:
                log.result(None, use["mock_tool_output"], name=use.get("tool_name"))
        log.reply(turn.get("reference"))
    return log.runs()


SESSION = Shape(claims=_is_session, read=lambda value, reject: _session(value))
CASES = Shape(claims=lambda value: not value.keys().isdisjoint(_CASES), read=_read_cases)
OLD_CASE = Shape(
    claims=lambda value: (
        isinstance(turns := value.get("data"), list) and any(map(_is_old_turn, objects(turns[:1])))
    ),
    read=lambda value, reject: _read_old(objects(value["data"]), value.get("name")),
)
EVENTS = Log(_is_event, lambda events: _session({"events": events}))
OLD_TURNS = Log(_is_old_turn, _read_old)
