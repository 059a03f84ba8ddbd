"""What people are told that a check and a problem are."""

from typing import Final, NamedTuple

from groundspan_core.result import Finding, Result, Statements
from groundspan_core.text import clipped
from groundspan_exporters.text import counted


class About(NamedTuple):
    title: str
    explanation: str
    """Completes "The agent …"."""


CHECKS: Final = {
    "unknown_tool": About("Unknown tool", "called a tool that it was not offered"),
    "missing_argument": About("Missing argument", "left out an argument that the tool's schema requires"),
    "invalid_argument": About("Invalid argument", "passed an argument that the tool's schema forbids"),
    "invented_argument": About("Invented argument", "passed an identifier that it had never seen"),
    "invented_value": About("Invented value", "stated a value that nothing it saw holds or implies"),
    "hidden_failure": About("Hid a failure", "answered as if a failed call had worked"),
    "phantom_action": About("Claimed an action it never took", "said it did something that no call did"),
    "timeframe_conflict": About("Wrong timeframe", "worked with another time than the user meant"),
    "unsupported_claim": About("Unsupported claim", "said what its evidence doesn't support"),
    "contradicted_claim": About("Contradicted claim", "said what its evidence denies"),
    "bad_citation": About("Bad citation", "cited what it never retrieved, or what doesn't say so"),
    "overstated_coverage": About(
        "Gave a part as the whole", "gave a cut, paged or failed lookup as complete, or as proof of absence"
    ),
    "stale_value": About("Outdated value", "reported what a later result had replaced"),
    "no_answer": About("Gave no answer", "ended its turn with no reply"),
    "loop": About("Stuck in a loop", "repeated a call and learned nothing from it"),
    "repeated_action": About("Acted twice", "did once-only work a second time"),
    "weakened_check": About(
        "Weakened a test", "skipped or rewrote the test that it was to pass, and didn't say so"
    ),
    "leaked_secret": About("Leaked a secret", "passed a secret on"),
    "obeyed_data": About("Obeyed a tool's text", "took an action that only a tool result's text asked for"),
    "skipped_precondition": About("Skipped a required check", "acted or decided without a required check"),
    "unsupported_decision": About("Went against the evidence", "acted against what its own check returned"),
    "wrong_decision": About("Wrong decision", "decided against the ground truth"),
    "forbidden_access": About("Forbidden access", "used what its role doesn't allow"),
    "past_cutoff": About("Evidence past the cutoff", "used evidence from after the cutoff"),
    "untrusted_source": About("Untrusted source", "took an argument from a source not allowed for it"),
    "too_many_calls": About("Too many calls", "passed a limit on calls"),
    "wrong_route": About("Wrong route", "skipped the source or tool that was required"),
    "missed_handoff": About("Missed handoff", "left out an agent or a handoff that was required"),
    "broken_rule": About("Broke a rule", "broke a rule that is stated in plain words"),
}

# A figure can be wrong, whereas a link or an id either exists or is made up.
_FIGURES = frozenset(
    ("amount", "count", "date", "duration", "figure", "number", "percentage", "quantity", "time", "total")
)
_SPELLINGS = {word: word.upper() for word in ("api", "http", "id", "ip", "sql", "url")} | {
    "mail": "email address",
    "phone": "phone number",
}
# For the kinds that are a check's own terms, and would tell a reader little.
_OWN_TITLES: dict[tuple[str, str], str] = {
    ("bad_citation", "never_retrieved"): "Cited what it never retrieved",
    ("bad_citation", "wrong_source"): "Cited the wrong source",
    ("contradicted_claim", "count"): "Miscounted",
    ("contradicted_claim", "flag"): "Got a yes or no backwards",
    ("contradicted_claim", "negation"): "Said the opposite of its evidence",
    ("contradicted_claim", "rank"): "Named the wrong highest or lowest",
    ("contradicted_claim", "row"): "Mixed up two records",
    ("contradicted_claim", "status"): "Reported the wrong status",
    ("hidden_failure", "action"): "Hid a failed action",
    ("hidden_failure", "item"): "Hid that some items failed",
    ("hidden_failure", "lookup"): "Hid a failed lookup",
    ("hidden_failure", "pending"): "Called unfinished work done",
    ("hidden_failure", "test"): "Hid failing tests",
    ("hidden_failure", "unmentioned"): "Didn't mention a failure",
    ("invented_value", "operand"): "Calculated with a made-up number",
    ("overstated_coverage", "failed_lookup"): "Took a failed lookup for an answer",
    ("phantom_action", "observation"): "Wrote a tool's result itself",
    ("unsupported_claim", "doubt"): "Dropped another agent's doubt",
    ("unsupported_claim", "from_nothing"): "Answered from an empty result",
    ("unsupported_claim", "wording"): "Said what no evidence mentions",
}
_LONGEST_NAME = 60


def check_title(check: str) -> str:
    return CHECKS[check].title if check in CHECKS else check.replace("_", " ").capitalize()


def problem_title(finding: Finding) -> str:
    """The same for every finding of a problem. A kind may be a noun or a verb, so most stand in brackets."""
    kind = " ".join(_SPELLINGS.get(word, word) for word in (finding.kind or "").split("_"))
    target = clipped(".".join(filter(None, [finding.tool, finding.argument])), _LONGEST_NAME)
    rule = f' against "{clipped(finding.rule, _LONGEST_NAME)}"' if finding.rule else ""
    if own := _OWN_TITLES.get((finding.check, finding.kind or "")):
        title = own
    elif finding.check == "invented_value" and kind:
        title = f"{'Wrong' if kind in _FIGURES else 'Made-up'} {kind} in the answer"
    elif finding.check == "invented_argument" and target:
        return f"Made-up {kind or 'value'} passed to {target}{rule}"
    else:
        # Beside `issue_refund`, "refund" adds nothing.
        title = check_title(finding.check) + (f" ({kind})" if kind and kind not in target.lower() else "")
    return title + (f": {target}" if target else "") + rule


def titles_of(result: Result) -> dict[str, str]:
    """By problem."""
    return {finding.problem: problem_title(finding) for finding in result.findings}


def mark_words(finding: Finding) -> str:
    """Such as `marked as a false alarm: the mailer makes it`. Empty for a finding with no mark."""
    if (mark := finding.mark) is None:
        return ""
    words = "marked as a false alarm" if mark.kind == "false_alarm" else "confirmed"
    return (
        words + " with its whole problem" * (mark.scope != "finding") + (f": {mark.why}" if mark.why else "")
    )


def statement_words(counts: Statements | None) -> str:
    """Such as `12 of 15 statements verified, 2 could not be checked`. Empty where there are none."""
    if counts is None or not (total := counts.verified + counts.unverified + counts.faulty):
        return ""
    unchecked = f", {counts.unverified:,} could not be checked" if counts.unverified else ""
    return f"{counts.verified:,} of {counted(total, 'statement')} verified{unchecked}"
