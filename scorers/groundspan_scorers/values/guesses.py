"""Whether an argument that nothing explains was invented.

An agent may try a link, an address or a key in a lookup, and may name a thing that it creates. It may not
make up the id of a record, nor anything in a call that changes something.
"""

from groundspan_scorers.effects import Act
from groundspan_scorers.effects.tools import action_verb
from groundspan_scorers.evidence import Evidence
from groundspan_scorers.text.names import name_words, tool_words, vocabulary
from groundspan_scorers.text.values.mention import is_clear_name, is_standard
from groundspan_scorers.values.accusing import has_siblings, unseen_name
from groundspan_scorers.values.arguments import role_of
from groundspan_scorers.values.match import Accusation, Trace

_UNSEEN = "but had never seen it"
_RANGE_DIGITS, _SERIAL_DIGITS = 2, 4


def accuse_argument(trace: Trace, act: Act, evidence: Evidence) -> Accusation | None:
    """For a value that is a whole argument."""
    mention, name = trace.mention, trace.field.name
    if trace.match is not None or mention.kind not in ("identifier", "link", "mail", "phone", "address"):
        return None
    if mention.kind != "identifier":
        is_tried = act.only_looks or (mention.kind == "link" and not act.changes)
        return None if is_tried else unseen_name(mention, evidence, reason=_UNSEEN)
    if _lies_in_a_given_range(mention.text, evidence):
        return None
    if is_standard(mention.text) or len(mention.text) == 1 or _names_what_is_created(act, name):
        return None
    if role_of(name) != "reference":
        is_given_out = sum(map(str.isdecimal, mention.text)) >= 2 and has_siblings(mention, evidence)
        is_serial = sum(map(str.isdecimal, mention.text)) >= _SERIAL_DIGITS and not act.only_looks
        is_proven = is_given_out or (is_clear_name(mention) and (act.changes or is_serial))
        return unseen_name(mention, evidence, reason=_UNSEEN) if is_proven else None
    if any(map(str.isdecimal, mention.text)):
        # A record came back for a code such as `OAK-6`, which one may know by heart, unlike a serial.
        gave_a_record = act.has_worked and not act.changes and isinstance(act.call.result, dict)
        is_memorable = sum(map(str.isdecimal, mention.text)) <= _RANGE_DIGITS
        exists = gave_a_record and is_memorable and not has_siblings(mention, evidence)
        return unseen_name(mention, evidence, proven=not exists, reason=_UNSEEN)
    is_a_word = mention.text.isalpha() or "/" in mention.text or not any(map(str.isalpha, mention.text))
    if is_a_word or not act.changes:
        return None
    return unseen_name(mention, evidence, proven=False, reason=f"{_UNSEEN}; it may be a well-known name")


def _lies_in_a_given_range(name: str, evidence: Evidence) -> bool:
    """As `T-7` does when the user has asked about `T-1` to `T-12`."""
    prefix, digits = name.rstrip("0123456789"), name[len(name.rstrip("0123456789")) :]
    if not prefix or not 0 < len(digits) <= _RANGE_DIGITS:
        return False
    given = [each.mention.text for each in evidence.index.names[:200] if not each.row.source.is_found]
    numbers = [
        int(other[len(prefix) :])
        for other in given
        if other.startswith(prefix) and other[len(prefix) :].isdecimal()
    ]
    return (
        bool(numbers)
        and int(digits) < max(numbers) < 10**_RANGE_DIGITS
        and (len(numbers) == 1 or min(numbers) < int(digits))
    )


def _names_what_is_created(act: Act, argument: str) -> bool:
    words = name_words(argument)
    if "new" in words:
        return True
    things = [word for word in tool_words(act.name) if word != action_verb(act.name)]
    return action_verb(act.name) in vocabulary("creating") and set(words) <= {"id", "uuid", *things[-1:]}
