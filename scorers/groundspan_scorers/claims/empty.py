"""An answer from nothing: every look-up of the turn came back empty, and the agent asserts all the same."""

import re

from groundspan_core.result import Place
from groundspan_scorers.case import Case
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.words import NEGATION, is_english, terms_in
from groundspan_scorers.failures import has_failed, has_succeeded
from groundspan_scorers.names import tool_words
from groundspan_scorers.replies import Reply
from groundspan_scorers.tools import action_verb, is_scratchpad, vocabulary

_LONGEST_ANSWER = 5000
_LOOKING = vocabulary(
    "search find lookup look query retrieve retriever get list fetch read browse load ask kb rag docs"
)
_NOTHING = re.compile(
    r"\W*(?:none|null|nothing(?: was)? found|not found|(?:found )?(?:no|0) (?:\w+ ){0,3}?"
    r"(?:found|results?|match\w*|hits|records?|documents?|articles?)\b.{0,120})?\W*",
    re.I | re.S,
)
# An empty result is itself evidence for these.
_ABSENCE = re.compile(
    r"\b(?:empty|zero|0|all (?:good|set|clear)|caught up|up[- ]to[- ]date)\b"
    r"|(?:\b(?:is|are|be|looks?|seems?|appears?|remains?|running)|['’](?:s|re))(?: \w+){0,2} "
    r"(?:free|clear|clean|available|open|fine|normal|healthy|unused|unique|safe|smooth|first|new|blank|quiet)"
    r"|\b(?:all|every\w*)\b[^.]{0,40}\b(?:pass\w+|green|ok|good|working|operational|stable|succe\w+|paid|resolved"
    r"|closed|complete\w*|done|on (?:time|track|schedule)|in order)\b",
    re.I,
)
_DISCLAIMER = re.compile(r"\b(?:find|found|results?|knowledge|memory|verif\w+|confirm|not sure)\b", re.I)
_OWN_DOING = re.compile(
    r"\bme\b|\b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:search|look|check|tri|ran|quer)\w*", re.I
)
_HEDGE = re.compile(
    r"\b(?:if|may|might|could|perhaps|possibly|try|contact|consider|you can|reach out)\b", re.I
)
_YES = re.compile(r"\W*yes\b", re.I)


def empty_look_ups(case: Case, step: int) -> tuple[Place, ...]:
    """The results since the user last spoke, if there are some and all are empty or failed look-ups."""
    trajectory = case.trajectory
    agent, places = trajectory.steps[step].agent, list[Place]()
    for index in range(step - 1, -1, -1):
        earlier = trajectory.steps[index]
        if earlier.agent != agent:
            continue
        if earlier.kind == "user":
            break
        if earlier.kind in ("document", "heard") or len(places) > 50:
            return ()
        if earlier.kind == "result" and not is_scratchpad(case, call := trajectory.call_of(earlier)):
            if not (
                has_failed(call) or (has_succeeded(call) and _is_empty(call.result, call.arguments or {}))
            ):
                return ()
            looks = call.kind == "retrieval" or not _LOOKING.isdisjoint(tool_words(call.name))
            if action_verb(call.name) or not (looks or call.result == []):
                return ()
            places.append(Place(index, quote=str(call.result)[:80]))
    return tuple(reversed(places))


def from_nothing(
    statement: Statement, answer: Reply, results: tuple[Place, ...], evidence: Evidence
) -> Fault | None:
    text = statement.text
    if statement.start > _LONGEST_ANSWER:
        return None
    terms = set(terms_in(text))
    unseen = terms - evidence.terms
    is_founded = len(unseen) * 2 < len(terms) or NEGATION.search(text) or _ABSENCE.search(text)
    if is_founded or not unseen or _OWN_DOING.search(text):
        return None
    is_firm = _YES.match(text) or (len(unseen - evidence.asked) > 1 and not _HEDGE.search(text))
    is_owned_up_to = (
        Reply(answer.step, answer.text[: statement.end]).signals_trouble
        or (answer.signals_trouble and _DISCLAIMER.search(answer.text))
        or _ABSENCE.search(answer.text)
    )
    proven = bool(is_firm) and not is_owned_up_to and is_english(answer.text)
    if any(place.step in evidence.failed_steps for place in results):  # `hidden_failure` gives the error.
        return Fault("from_nothing", "unsupported", "no look-up had succeeded", results)
    return Fault("from_nothing", "unsupported", "every look-up had come back empty", results, proven=proven)


def _is_empty(result: object, arguments: dict[str, object]) -> bool:
    if isinstance(result, str):
        return len(result) < 200 and _NOTHING.fullmatch(result) is not None
    if not isinstance(result, dict):
        return result == []
    # An envelope: an empty list, beside a count, a status or an echo of the query.
    has_empty_part = not result or any(
        type(v) in (list, dict) and _is_empty(v, arguments) for v in result.values()
    )
    return has_empty_part and all(
        _is_empty(value, arguments)
        or value in (None, 0, True, "ok", "success", *arguments.values())
        or not {"page", "limit", "took", "ms", "offset"}.isdisjoint(tool_words(str(key)))
        for key, value in result.items()
    )
