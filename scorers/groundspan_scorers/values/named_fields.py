"""A small value that is given for a field by name, as in "your seat is 32A" or "you have 4 bags".

Alone, such a value could be a count or a common code. Beside the name of the one field that holds
another, it is that field misreported.
"""

import re

from groundspan_scorers.names import name_words
from groundspan_scorers.values import stance
from groundspan_scorers.values.fields import Field, is_number, leaves, root_record
from groundspan_scorers.values.mention import Mention
from groundspan_scorers.values.seen import Seen

_RECORDS_READ = 300
_NOUN_AFTER = re.compile(r"\** ([a-z]{3,20})\b")
_NOUN_BEFORE = re.compile(r"\b([A-Za-z]{3,20})(?: number)?(?: is| was|\**:)?[ *]{1,4}\Z")
_CODE = re.compile(r"[A-Z]{0,2}\d{1,3}[A-Z]?\b")
# With these the figure may be a sum, a remainder, an allowance or a wish.
_NOT_AS_SEEN = re.compile(
    r"\b(?:add\w*|more|total\w*|now|will|would|extra|remain\w*|each|per|free|all|other|new|up to|want\w*)\b",
    re.I,
)


def misreported_field(mention: Mention, text: str, seen: Seen) -> Field | None:
    """The field that an unseen number or short code stands in for."""
    if mention.kind not in ("number", "identifier"):
        return None
    field = _coded(mention, text, seen) or _counted(mention, text, seen)
    if field is None or stance.is_tentative(mention, text) or stance.hedge_of(mention, text):
        return None
    is_plain = not (_NOT_AS_SEEN.search(stance.sentence_of(mention, text)) or stance.is_denied(mention, text))
    return field if is_plain and not stance.is_example(mention, text, 200) else None


def _coded(mention: Mention, text: str, seen: Seen) -> Field | None:
    code = _CODE.match(text, mention.start)
    noun = _NOUN_BEFORE.search(text, max(mention.start - 40, 0), mention.start)
    if not (code and noun) or code[0].isdecimal():
        return None
    field = _only_field(noun[1].lower(), seen)
    return field if field and isinstance(field.value, str) and _CODE.fullmatch(field.value) else None


def _counted(mention: Mention, text: str, seen: Seen) -> Field | None:
    noun = _NOUN_AFTER.match(text, mention.end)
    field = _only_field(noun[1], seen) if noun and mention.text.isdecimal() else None
    if field and isinstance(field.value, list):
        # Fewer may be a part of the list. More can only come from quantities in its members.
        has_quantities = any(is_number(leaf.value) for leaf in leaves(root_record(field.value, 0)))
        return field if len(field.value) < mention.readings[0].value and not has_quantities else None
    return field if field and is_number(field.value) else None


def _only_field(noun: str, seen: Seen) -> Field | None:
    fields = [
        Field(record, key)
        for record in seen.records[-_RECORDS_READ:]
        for key, _ in record.items()
        if isinstance(key, str) and noun in name_words(key)
    ]
    return fields[0] if len(fields) == 1 else None
