"""Finds the actions that a clause reports as done."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.language import english
from groundspan_scorers.text.phrases import Cue, actions_done, actions_named

Voice = Literal["own", "news", "state"]
"""`own`: "I sent it". `news`: "it has been sent". `state`: "it was sent", which the agent may have read."""

_NAMED_BY_NOUN = (
    "refund",
    "pay",
    "book",
    "send",
    "cancel",
    "escalate",
    "backup",
    "rollback",
    "commit",
    "delete",
)
"""As in "issued a refund", where the verb says little."""
_HEADLINE = 2


class Report(NamedTuple):
    action: str
    voice: Voice
    clause: Clause
    cue: Cue
    """The words that name the action."""

    @property
    def about(self) -> frozenset[str]:
        """The terms of what it was done to: those after an active verb, and else all."""
        clause = self.clause
        start = self.cue.end if self.voice == "own" and not clause.language.negation_follows else clause.start
        return clause.language.term_set(clause.message[start : clause.end]) - self.verb

    @property
    def verb(self) -> frozenset[str]:
        return self.clause.language.term_set(self.clause.message[self.cue.start : self.cue.end])


def reports_in(clause: Clause) -> Iterator[Report]:
    # "You said that I sent it" reports nothing, but "I told them and sent it" does.
    first = clause.first("speaker", "relayed") if clause.mood == "relayed" else None
    is_asserted = clause.mood == "asserted" or (first is not None and "speaker" in first.tags)
    reported = set()
    for cue in clause.cues:
        for action in actions_done(cue.tags):
            if not (is_asserted or clause.is_asserted_at(cue)):
                break
            if (voice := _voice(clause, cue)) and not _is_denied(clause, cue):
                report = Report(_named_action(clause, cue, action, voice), voice, clause, cue)
                reported.add(report.action)
                yield report
    if is_asserted and clause.has("success", "perfect") and not clause.denies():
        for cue in clause.cues:
            for action in actions_named(cue.tags):
                if action not in reported and _is_called_done(clause, cue):
                    yield Report(action, "own" if _is_unspaced(clause, cue) else "news", clause, cue)


def _voice(clause: Clause, verb: Cue) -> Voice | None:
    if "speaker" in verb.tags:
        return "own"
    earlier = [cue for cue in clause.cues if cue.end <= verb.start]
    # A label before a colon is no subject: "`a.py`: added a guard".
    colon = clause.message.rfind(":", clause.start, verb.start)
    before = clause.words_between(max(colon, clause.start), verb.start)
    reach = 12 if clause.language.negation_follows else 3
    tags = frozenset().union(
        *[cue.tags for cue in earlier if verb.first - cue.last < reach and cue.start > colon]
    )
    if len(before) <= 1 or "and" in tags:
        tags |= clause.carried
    nearest = earlier[-1] if earlier and earlier[-1].last == verb.first else None
    if (
        nearest
        and not nearest.tags.isdisjoint(("subject", "addressee", "all", "company"))
        and "copula" not in nearest.tags
    ):
        return "own" if "speaker" in tags and clause.language.negation_follows else None  # "the updated file"
    if "speaker" in tags and "company" not in tags:
        return "own"
    if "perfect" in tags or "success" in tags or _is_followed_by(clause, verb, "success"):
        return "news"
    if "copula" in tags:
        return "state"
    opens = not before or (
        len(before) == 1 and nearest is not None and not nearest.tags.isdisjoint(("and", "joint", "courtesy"))
    )
    if opens or before == ["also"]:
        if _describes_a_noun(clause, verb):
            return None
        # Without an object it may be a value, as in "Status: cancelled" or "(optical, wired)".
        is_bare = not clause.message[verb.end : clause.end].partition(")")[0].strip("*.,;-– ")
        line = clause.message[clause.message.rfind("\n", 0, verb.start) + 1 : verb.start]
        is_a_value = clause.column or (is_bare and any(map(str.isalpha, line)))
        return "state" if is_a_value else "own"
    is_last = len(clause.words_between(verb.end, clause.end)) <= (0 if clause.language is english() else 8)
    return "news" if len(before) <= _HEADLINE and (is_last or _is_followed_by_value(clause, verb)) else None


def _describes_a_noun(clause: Clause, verb: Cue) -> bool:
    """As the first word does in "Attached volumes are billed", "Fixed-term staff" or "Paid plan: $5"."""
    rest = clause.message[verb.end : clause.end]
    label = rest.partition(":")[0] if ":" in rest.rstrip(": *") else None
    if rest[:1] == "-" or (label is not None and len(label.split()) <= 1):
        return True
    return any(
        "copula" in cue.tags and 0 < cue.first - verb.last <= 3 for cue in clause.cues if cue.start > verb.end
    ) or (clause.message[verb.start - 2 : verb.start] == "**" and len(rest.partition("**")[0].split()) == 1)


def _is_followed_by(clause: Clause, verb: Cue, tag: str) -> bool:
    return any(cue.first == verb.last and tag in cue.tags for cue in clause.cues)


def _is_followed_by_value(clause: Clause, verb: Cue) -> bool:
    """As in "Email sent to kim@example.com"."""
    value = next((value for value in clause.values if value.start > verb.end), None)
    return value is not None and len(clause.words_between(verb.end, value.start)) <= 1


def _is_denied(clause: Clause, verb: Cue) -> bool:
    """By a negation before it, or by one that is its object, as in "I sent nothing"."""
    if clause.denies(verb.start) or _is_followed_by(clause, verb, "negation"):
        return True
    return clause.words_between(verb.end, clause.end)[:1] == ["0"] or clause.words_between(
        clause.start, verb.start
    )[:1] == ["0"]


def _named_action(clause: Clause, verb: Cue, action: str, voice: Voice) -> str:
    if action == "write" and any(
        "do:backup" in cue.tags and 0 <= cue.first - verb.last <= 1 for cue in clause.cues
    ):
        return "backup"
    if action != "create":
        return action
    for cue in clause.cues:
        is_object = 0 <= cue.first - verb.last <= 3 if voice == "own" else 0 < verb.first - cue.first <= 7
        for noun in _NAMED_BY_NOUN if is_object else ():
            if f"do:{noun}" in cue.tags and noun not in ("send", "book") and not _is_modifier(clause, cue):
                return noun
    return action


def _is_modifier(clause: Clause, noun: Cue) -> bool:
    """As "refund" is in "a refund request"."""
    following = clause.words_between(noun.end, clause.end)[:1]
    is_adjacent = clause.message[noun.end : noun.end + 2].strip().isalpha()
    return (
        bool(following)
        and is_adjacent
        and bool(clause.language.term_of(following[0]))
        and not any(cue.first == noun.last for cue in clause.cues)
    )


def _is_unspaced(clause: Clause, cue: Cue) -> bool:
    return clause.message[cue.start] > "\u3040"


def _is_called_done(clause: Clause, name: Cue) -> bool:
    """As in "the rollback is complete", or with the particle that Japanese and Chinese set beside a verb."""
    for cue in clause.cues:
        after, before = cue.first - name.last, name.first - cue.last
        if _is_unspaced(clause, name):
            if not cue.tags.isdisjoint(("perfect", "success")) and (0 <= after <= 1 or 0 <= before <= 6):
                return True
        elif (
            "success" in cue.tags
            and 0 <= after <= 3
            and "do:look" not in name.tags
            and not _is_modifier(clause, name)
        ):
            return True
    return False
