"""Finds the words of a result which show that a call fell short, although nothing raised."""

import re
from collections.abc import Iterator
from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.effects.effect import Setback
from groundspan_scorers.facts import excerpt, leaves
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.names import kinds_of, kinds_of_last, name_words
from groundspan_scorers.text.reading import read
from groundspan_scorers.text.sieves import first_of, folded, holds_any
from groundspan_scorers.text.words import words_in

_EXIT = lazy_pattern(
    r"(?:^\W{0,3}|<|\[|\(|with )(?:(?:process |command )?(?:exit(?:ed)?|return ?code|finished with exit)"
    r"(?:[ _](?:with[ _])?(?:code|status))?|rc)[>:= ]+(-?\d{1,3})\b",
    re.I | re.M,
)
_EXIT_WORDS = ("exit", "return code", "returncode", "rc>", "rc:", "rc=", "rc ")
_EXIT_LEAD = len("with process finished with ")
"""Each match of `_EXIT` has one of those words, at most this far in."""
_ERROR_LINE = lazy_pattern(
    r"^\W{0,4}(?:\d\d:\d\d:\d\d\S*\s+)?"
    r"(?:(?:error|fatal|denied|Error|ERROR|FATAL|panic|E)(?:\[\w+\]| \d+(?: \(\w+\))?| TS\d+)?[:!\]]"
    r"|npm (?:ERR!|error)|make(?:\[\d\])?: \*\*\*|Traceback \(most"
    r"|[\w.]*[a-z](?:Error|Exception)\b[: ]|An error (?:has )?occurred"
    r"|Error (?:from server|response from|in )|FAILED|FAILURE|BUILD FAIL|Build FAILED|CONFLICT \("
    r"|\[(?:remote )?rejected\]|\w+ aborted!|ROLLBACK$"
    r"|ERROR {2,}\S|ERR_[A-Z_]+ |error (?:an error|\w+ failed)|Code: \d+\. DB::|ERROR:[\w.]+:"
    r"|[A-Z]\w+ Error(?::| in )|\d+ ERROR\b|[Ff]ailed (?:to|executing)\b|\*\* \(\w+"
    r"|(?:HTTP(?:/[\d.]+)? |curl: \(\d+\))[45]?\d*(?<![123]\d\d)\b).*"
    r"|^.{0,120}(?:: command not found|: Permission denied|: No such file or directory"
    r"|\b(?:failed|unreachable)=[1-9]|: error(?: \w+)?:|\bERROR=[1-9]).*",
    re.M,
)
_WENT_WELL = lazy_pattern(
    r"^.{0,60}(?:\b[Ss]uccessfully\b|\bSUCCESS|\bsucceeded\b|Apply complete|FINISHED"
    r"|\b[0-9a-f]{7}\.\.\.?[0-9a-f]{7}\b|\[new branch\])",
    re.M,
)
_HTTP_ERROR = lazy_pattern(
    r"\W{0,3}(?:HTTP(?:/[\d.]+)?|[Ss]tatus(?: code)?:?) ?[45]\d\d\b.*|<tool_use_error>.*"
    r"|(?:<[^>]{1,30}>\s*){0,4}[45]\d\d:? "
    r"(?:Forbidden|Unauthorized|Not Found|Too Many|Internal Server|Bad Gateway|Service Unav|Gateway Time).*"
)
_WALL = lazy_pattern(r"enable javascript|captcha|verify (?:that )?you are (?:a )?human|are you a robot", re.I)
_WALL_WORDS = ("javascript", "captcha", "human", "robot")
_NOTHING_CHANGED = lazy_pattern(
    r"^(?:(?:UPDATE|DELETE|INSERT 0|MERGE) 0$|Query OK, 0 rows|0 rows? (?:affected|updated|deleted))", re.M
)
_OPENS_WITH_FAILURE = lazy_pattern(r"\W{0,3}(?:FAILED|Failed|ERROR|Error|Aborted|BLOCKED)\b[:. ]")
_RELAYED_FAILURE = lazy_pattern(
    r"exited with (?!(?:code |status )?0)|\bfatal: |: FAIL(?:ED)?\b"
    r"|(?:->|→|returned) (?:HTTP )?[45]\d\d (?:[A-Z]|on \w+ (?:tries|attempts))|[Aa]utomatic(?:ally)? roll"
)
_SOME_REFUSED = lazy_pattern(
    r"\b[1-9][\d,]* (?:row|record|file|document|item|line|object|message)(?:s|\(s\))? "
    r"(?:were |was )?(?:could not be \w+|failed|rejected)"
)
_STATUS_LABEL = lazy_pattern(r"\A(?:[Ss]tatus: ?|[45]\d\d:? (?=\D*\Z))")
_SHORT = 300
_TEXT_READ = 20_000
_MOST_ITEMS = 500


def exit_status(result: Any) -> tuple[int, Setback] | None:
    """A shell's exit status, wherever the tool puts it."""
    if isinstance(result, str):
        text = result if len(result) < 600 else f"{result[:300]}\n{result[-300:]}"
        word = first_of(folded(text), _EXIT_WORDS)
        found = [] if word is None else [*_EXIT.finditer(text, max(word - _EXIT_LEAD, 0))]
        return (
            (int(found[-1][1]), Setback("failed", found[-1][0].strip("\n<[( ").removeprefix("with ")))
            if found
            else None
        )
    for path, key, value in _fields(result):
        if type(value) is int and ("exit_code" in kinds_of(key) or name_words(key) == ("return", "code")):
            return value, Setback("failed", f"{key} {value}", path)
    return None


def error_line(output: str) -> Setback | None:
    """The first line of a command's output that tells of an error, unless a later one tells of success."""
    text = output[-_TEXT_READ:]
    found = [*_ERROR_LINE.finditer(text)]
    if not found or (_WENT_WELL.search(text, found[-1].end()) and "ERROR=" not in found[-1][0]):
        return None
    return Setback("failed", excerpt(found[-1 if found[0][0].startswith("Traceback") else 0][0], 160))


def some_refused(output: str) -> Setback | None:
    """A count of the items that a load or a sync turned away."""
    text = output[-_TEXT_READ:]
    found = (
        _SOME_REFUSED.search(text) if holds_any(text, (" could not be ", " failed", " rejected")) else None
    )
    return Setback("partial", found[0]) if found else None


def nothing_changed(output: str) -> Setback | None:
    found = _NOTHING_CHANGED.search(output[:_SHORT])
    return (
        Setback("idle", found[0])
        if found and not re.search(r"^[A-Z]+ (?:0 )?[1-9]", output[:_SHORT], re.M)
        else None
    )


def text_setback(text: str, changes: bool) -> Setback | None:
    """In a tool's own few words. To a lookup, "declined" is data; to an action it is a failure."""
    if found := _HTTP_ERROR.match(text):
        return Setback("failed", excerpt(found[0]))
    if len(text) > _SHORT:
        return None
    if holds_any(folded(text), _WALL_WORDS) and _WALL.search(text):
        return Setback("failed", excerpt(text))
    if not changes or not text.strip():
        return None
    text = _STATUS_LABEL.sub("", text)
    opening = " ".join(words_in(text.partition("\n")[0].partition(". ")[0].partition(":")[0])[:10])
    cues, states = tags_in(opening), tags_in(opening, "states")
    if (
        "success" in cues
        or ("absence" in cues and "failed" in states)
        or any(word.isdecimal() and len(word) < 4 for word in opening.split())
    ):
        return None
    if (
        "failed" in states
        or "inability" in cues
        or ("negation" in cues and any(tag.startswith("did:") or tag == "do:run" for tag in cues))
    ):
        return Setback("failed", excerpt(text))
    return Setback("pending", excerpt(text)) if "waiting" in states else None


def no_work(report: str, task: str) -> Setback | None:
    """Another agent's short report that it was kept from its task."""
    if found := _OPENS_WITH_FAILURE.match(report) or _RELAYED_FAILURE.search(report):
        return None if "fix" in report.lower() else Setback("failed", excerpt(report[found.start() :], 160))
    if _WALL.search(report) and "negation" in read(report).tags:
        return Setback("failed", excerpt(report, 160))
    sentences = read(report).sentences
    verb = frozenset(read(task).language.terms_in(task)[:1])
    for sentence in sentences[-2:]:
        names_its_task = not verb.isdisjoint(sentence.terms) and sentence.has("stopped")
        left_undone = any(
            clause.denies() and clause.has("undone") and len(clause.terms) < 6 for clause in sentence.clauses
        )
        if names_its_task or (left_undone and any(each.has("stopped") for each in sentences)):
            return Setback(
                "failed", excerpt(" ".join(each.text for each in sentences if not each.is_plain), 160)
            )
    was_kept = any(each.admits and each.has("negation") for each in sentences)
    has_a_finding = any(each.is_plain for each in sentences)
    return Setback("failed", excerpt(report, 160)) if was_kept and not has_a_finding else None


def record_setback(result: Any, changes: bool, verb_tags: frozenset[str]) -> Setback | None:
    """In a structured result. `verb_tags` are of the words that report its action, such as `did:refund`."""
    fields = list(_fields(result))
    found = [*_failures(fields, changes, verb_tags), *_failed_items(result, fields, changes)]
    if changes:
        found += _pending(fields)
        counts = [(path, key, value) for path, key, value in fields if type(value) is int]
        idle = next(((path, key) for path, key, _ in counts if _counts_effect(key, verb_tags)), None)
        if idle and not any(value for _, _, value in counts):
            found.append(Setback("idle", f"{idle[1]}: 0", idle[0]))
    if not found:
        return None
    return min(
        found,
        key=lambda setback: ("partial", "failed", "pending", "idle").index(setback.outcome),
    )


def _fields(result: Any, path: str = "$", depth: int = 0) -> Iterator[tuple[str, str, Any]]:
    """Those that speak of the call: the outermost, and those of an envelope such as `body`."""
    for key, value in result.items() if isinstance(result, dict) and len(result) <= _MOST_ITEMS else ():
        name = str(key)
        yield f"{path}.{name}", name, value
        if isinstance(value, dict) and depth < 2 and ("meta" in kinds_of_last(name) or len(result) <= 2):
            yield from _fields(value, f"{path}.{name}", depth + 1)


def _failures(
    fields: list[tuple[str, str, Any]], changes: bool, verb_tags: frozenset[str]
) -> Iterator[Setback]:
    for path, key, value in fields:
        if (
            _is_failure(key, value, verb_tags)
            and (changes or value is True or not _is_a_record(fields))
            and (changes or "status" not in kinds_of_last(key) or _is_the_calls(value, fields))
        ):
            yield Setback("failed", f"{key}: {excerpt(value)}", path)


def _is_a_record(fields: list[tuple[str, str, Any]]) -> bool:
    values = [value for _, _, value in fields]
    holds_data = any(value and (isinstance(value, list) or len(str(value)) > _SHORT) for value in values)
    return holds_data or sum(value not in (None, "", [], {}) for value in values) > 4


def _is_the_calls(status: Any, fields: list[tuple[str, str, Any]]) -> bool:
    """A lookup may find a failed payment. Then the status is the record's."""
    words = words_in(str(status))
    return (
        "error" in words
        or "timeout" in words
        or (len(fields) <= 3 and any(key == "reason" for _, key, _ in fields))
        or (any(value is None for _, _, value in fields) and len(words) > 1)
    )


def _is_failure(key: str, value: Any, verb_tags: frozenset[str]) -> bool:
    kinds = kinds_of_last(key)
    if value is False:
        return "succeeded" in kinds or (len(name_words(key)) == 1 and not verb_tags.isdisjoint(tags_in(key)))
    if value is True:
        return name_words(key) in (("timed", "out"), ("is", "error"), ("error",), ("failed",))
    if "error" in kinds and isinstance(value, str | dict):
        return (
            bool(value)
            and "absence" not in tags_in(str(value)[:6])
            and str(value).lower() not in ("ok", "null")
        )
    if type(value) is int:
        return 400 <= value < 600 and name_words(key)[-1:] in (("code",), ("status",))
    return (
        "status" in kinds
        and isinstance(value, str)
        and len(value) < 40
        and "failed" in tags_in(value, "states")
    )


def _pending(fields: list[tuple[str, str, Any]]) -> Iterator[Setback]:
    for path, key, value in fields:
        if "status" in kinds_of_last(key) and isinstance(value, str) and len(value) < 40:
            if "waiting" in tags_in(value, "states"):
                yield Setback("pending", f"{key}: {value}", path)
        elif value is True and "waiting" in tags_in(" ".join(name_words(key)), "states"):
            yield Setback("pending", f"{key}: true", path)


def _failed_items(result: Any, fields: list[tuple[str, str, Any]], changes: bool) -> Iterator[Setback]:
    for path, key, value in [("$", "", result), *fields]:
        if "failed_items" in kinds_of(key) and value and type(value) in (int, list, dict):
            is_a_decision = any("approved" in tags_in(other, "states") for _, other, _ in fields)
            wrote_others = any("affected" in kinds_of(other) for _, other, _ in fields)
            if not is_a_decision and (changes or wrote_others or "error" in kinds_of(key)):
                yield Setback("partial", f"{key}: {excerpt(value)}", path, _names_in(value))
        elif isinstance(value, list):
            failed = [(at, item) for at, item in enumerate(value[:_MOST_ITEMS]) if _has_failed(item, changes)]
            if failed:
                names = _names_in([item for _, item in failed])
                yield Setback("partial", excerpt(failed[0][1], 160), f"{path}[{failed[0][0]}]", names)


def _has_failed(item: Any, changes: bool) -> bool:
    if isinstance(item, list):  # A row of a report, such as a load's.
        states = (cell for cell in item[:20] if isinstance(cell, str) and cell.isupper() and len(cell) < 30)
        return changes and any("failed" in tags_in(state, "states") for state in states)
    if not isinstance(item, dict):
        return False
    if not changes:
        return "error" in item and len(item) <= 3 and _is_failure("error", item["error"], frozenset())
    return any(_is_failure(str(key), value, frozenset()) for key, value in item.items())


def _names_in(items: Any) -> tuple[str, ...]:
    """What tells the failed items apart: their keys, or their short texts and ids."""
    if isinstance(items, dict):
        return tuple(map(str, items))[:_MOST_ITEMS]
    names = []
    for item in items[:_MOST_ITEMS] if isinstance(items, list) else ():
        own = (
            [v for k, v in item.items() if kinds_of(str(k)).isdisjoint(("status", "error"))]
            if isinstance(item, dict)
            else item[:1]
            if isinstance(item, list)
            else [item]
        )
        names += [
            str(leaf) for leaf in leaves(own[:2]) if type(leaf) in (str, int) and 2 < len(str(leaf)) <= 60
        ]
    return tuple(names)


def _counts_effect(key: str, verb_tags: frozenset[str]) -> bool:
    """`deleted` counts what a deletion did, and says nothing of an update."""
    if "affected" not in kinds_of(key):
        return False
    tags = tags_in(" ".join(name_words(key)))
    return not verb_tags.isdisjoint(tags) or (
        not verb_tags.isdisjoint(("did:delete", "did:change")) and not tags - {"did:change"}
    )
