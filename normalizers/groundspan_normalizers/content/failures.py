"""Tells a result that is itself a failure from one that only speaks of a failure."""

import re
from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_normalizers.content.values import as_text, decoded, first_of

_MAX_MESSAGE_CHARS = 2000
_SHORT_TEXT_CHARS = 300

_OPENS_AS_FAILURE = lazy_pattern(
    r"""\W{0,4}(?:
        (?:(?:tool|api|http|server|internal|validation|fatal|mcp|unexpected)[ _]){0,2}
        (?:error|exception|failure|failed)(?:\ code:?)?(?:\ ?\(?-?\d{3,5}\)?)?(?:\s?[:\]>!]|\ -\ |\.?\s*$)
      | (?-i:[A-Za-z_.]{0,80}[a-zA-Z](?:Error|Exception))[:(]
      | traceback\ \(most\ recent\ call\ last\)
      | error\ (?:executing|calling|invoking|running|while|during|occurred|in\ tool)\b
      | (?:an\ (?:unexpected\ )?error\ (?:has\ )?occurred|i\ encountered\ an\ error)\b
      | tool\ (?:execution|call)\ (?:failed|blocked|denied|was\ (?:denied|rejected))
      | \d+\ validation\ errors?(?::|\ for\b)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# An article may open with these words too, so they count only in a text of a line or two.
_SHORT_FAILURE = lazy_pattern(
    r"""(?:
        (?:failed|unable)\ to\ \w | could\ not\ (?!find)\w | error\ \w+ing\b[^:\n]{0,80}:
      | (?:http\ ?|error\ )?[45]\d\d[\ :-]{1,3}
        (?:bad|unauthori[sz]ed|forbidden|not\ found|too\ many|internal|service|gateway|client|server)\b
      | (?:(?:permission|access)\ denied|unauthori[sz]ed|forbidden|service\ unavailable
          |internal\ server\ error|rate\ limit\ exceeded|connection\ refused
          |(?:(?:the\ )?(?:request|connection|operation)\ )?timed\ out)
        (?:\s*$|[:.!]|\ after\b)
      | [^\n]{0,80}:\ command\ not\ found(?::\ \S+)?$
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# What frameworks show the model in place of a result, when a person or a policy withheld leave for the call.
_REFUSAL = lazy_pattern(
    r"""\W{0,2}(?:
        (?:th(?:e|is)\ )?(?:tool|function|call|command|action|operation)
        (?:\ (?:call|use|execution|invocation))?\ (?:was\ |has\ been\ )?
        (?:not\ (?:approved|allowed|permitted)\b
          |(?:rejected|denied|declined|cancell?ed|aborted)\ by\ (?:the\ )?(?:user|human|reviewer|operator)\b
          |(?:needs|requires)\ (?:your\ |user\ )?approval\ and\ was\ not\b)
      | (?:th(?:e|is)\ )?(?:tool|function)\ (?:call|use|execution|invocation)\ (?:was\ )?(?:rejected|denied)\b
      | (?:the\ )?user\ (?:has\ )?(?:rejected|denied|declined|cancell?ed|did\ not\ (?:approve|allow))
        \ (?:th(?:e|is)\ )?(?:tool|function|call|command|execution|permission)\b
      | the\ user\ doesn't\ want\ to\ (?:proceed|take)\b
      | (?:exec\ command\ |patch\ )?(?:rejected|denied|aborted)\ by\ (?:the\ )?user\b
      | action\ rejected:
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIAL_KEYS = frozenset({"denied", "reason"})
_RETRY_PROMPT = "Fix the errors and try again."  # How Pydantic AI ends the text of a failed call.
_NO_SUCH_TOOL = lazy_pattern(
    r"""(?:error:?\ )?(?:
        (?:unknown|no\ such|invalid|unrecogni[sz]ed)\ (?:tool|function)(?:\ name)?(?::|\ ['"`]|\ \w+_\w|\.?$)
      | unknown\ action:?\ ['"`]?\w+_\w
      | no\ (?:tool|function)\ (?:named|called)\b
      | (?:requested\ )?(?:tool|function):?\ (?:\S{1,100}\ )?(?:was\ |is\ )?(?:not\ found|does\ not\ exist)
      | \S{1,100}\ is\ not\ a\ valid\ tool
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_READS = lazy_pattern(
    r"(?:^|[_.\- ])(?:get|list|read|search|find|check|fetch|look_?up|query|describe|status)", re.I
)

_SUCCESS_KEYS = ("ok", "success", "succeeded")
_ERROR_KEYS = ("error", "errors", "error_message", "errorMessage", "error_code", "errorCode", "exception")
_STATUS_KEYS = ("status", "status_code", "statusCode", "code", "response_status", "responseStatus")
_HTTP_KEYS = frozenset({"status", "status_code", "statusCode", "headers", "body"})
_SIGNALS = frozenset((*_SUCCESS_KEYS, *_ERROR_KEYS, *_STATUS_KEYS, "isError", "is_error", "result", "Error"))
_BEYOND_STATUS = _SIGNALS - {"status"}
_BAD_STATUSES = ("failed", "failure", "error")
_ABOUT_THE_CALL = _SIGNALS - {"result"} | {
    *("message", "msg", "detail", "details", "reason", "description", "type", "title", "hint", "suggestion"),
    *("error_type", "error_description", "traceback", "retryable", "retry_after", "request_id", "requestId"),
    *("timestamp", "path", "tool", "jsonrpc", "meta", "_meta"),
}
_NO_ERROR = frozenset({"none", "null", "ok", "false", "no", "no error", "no errors", "success", "0", "n/a"})


def failure_in(result: Any, tool: str) -> str | None:
    """The error that an unwrapped result amounts to, or None for a good result."""
    if isinstance(result, dict):
        if is_refusal(result):
            return error_text(f"The call was denied. {as_text(result.get('reason'))}")
        return None if _SIGNALS.isdisjoint(result) else _object_failure(result, tool)
    if isinstance(result, str) and _is_failure_text(result.strip()):
        return error_text(result)
    return None


def is_refusal(result: Any) -> bool:
    """Whether an unwrapped result says that the call was not approved, and so never ran."""
    if isinstance(result, dict):
        return result.get("denied") is True and result.keys() <= _DENIAL_KEYS
    return isinstance(result, str) and _REFUSAL.match(result) is not None


def error_text(value: Any) -> str:
    return as_text(value).strip()[:_MAX_MESSAGE_CHARS] or "the call failed"


def says_no_such_tool(error: str) -> bool:
    return _NO_SUCH_TOOL.match(error) is not None


def _is_failure_text(text: str) -> bool:
    if (
        _OPENS_AS_FAILURE.match(text)
        or text.endswith(_RETRY_PROMPT)
        or says_no_such_tool(text)
        or is_refusal(text)
    ):
        return True
    return len(text) <= _SHORT_TEXT_CHARS and _SHORT_FAILURE.match(text) is not None


def _object_failure(result: dict[str, Any], tool: str) -> str | None:
    body = decoded(result.get("body")) if result.keys() <= _HTTP_KEYS else None
    if isinstance(body, dict) and (error_in_body := failure_in(body, tool)):  # even under a status of 200
        return error_in_body
    status = str(first_of(result, "status", "response_status", "responseStatus", default="")).lower()
    if status in ("ok", "success") or (
        status.isalpha() and status not in _BAD_STATUSES and _BEYOND_STATUS.isdisjoint(result)
    ):
        return None
    error = flag = None
    for key in _SUCCESS_KEYS:
        flag = result.get(key, flag)
    for key in (*_ERROR_KEYS, "Error"):
        if key in result and error is None and _is_error(result[key]):
            error = result[key]
    if flag is True:
        return None
    if len(result) == 1 and isinstance(result.get("result"), str):
        return failure_in(result["result"], tool)
    declared = flag is False or result.get("isError") is True or result.get("is_error") is True
    broke = status in _BAD_STATUSES or any(map(_is_http_error, map(result.get, _STATUS_KEYS)))
    broke |= _is_http_error(result.get("error")) and isinstance(result.get("message"), str)
    if not (declared or broke or error):
        return None
    # A lookup that returns a failed job or payment has worked: the failure is the record's, not the call's.
    data = sum(
        key not in _ABOUT_THE_CALL and value not in (None, "", [], {}) for key, value in result.items()
    )
    if _READS.search(tool):
        room = 0 if status == "failed" or not (error or declared or status == "error") else 2
    else:
        room = len(result) if declared or broke else 2
    if data > room:
        return None
    if isinstance(error, dict) and isinstance(error.get("message"), str):
        error = error["message"]
    return error_text(error if isinstance(error, str | dict | list) else result.get("message") or result)


def _is_error(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value) and value.strip().lower() not in _NO_ERROR
    return value is True or (
        isinstance(value, dict | list) and bool(value)
    )  # A number is a count or a margin.


def _is_http_error(value: Any) -> bool:
    return type(value) is int and 400 <= value < 600
