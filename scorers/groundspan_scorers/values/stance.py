"""How firmly a sentence puts a value forward. Most cues are English; symbols work in any language."""

import re
from typing import Literal

from groundspan_scorers.names import name_words
from groundspan_scorers.values.mention import Mention

Hedge = Literal["about", "over", "under"]

_REACH = 300
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=[\s*]|\Z)|[\n。？！]")
_HEDGE = re.compile(
    r"""(?:(?P<about>[~≈]|\b(?:about|around|approx(?:\.|imately)?|roughly|near|close\ to|some|estimated|circa
            |ca\.|etwa|rund|ungefähr|environ|unos|aproximadamente|cerca\ de)|约|約)
        |(?P<over>[>≥]|\b(?:over|above|more\ than|at\ least|exceed(?:s|ing)?|über|mehr\ als|plus\ de|más\ de))
        |(?P<under>[<≤]|\b(?:under|below|less\ than|fewer\ than|up\ to|at\ most|nearly|almost
            |knapp|fast|casi))
    )[ *]{0,3}(?:(?:an?|km|kilometer|mile)\ )?(?:[$€£]?[\d.,]{1,12}\ ?(?:[-–]|to|or|and)\ ?)?\Z""",
    re.I | re.X,
)
_HEDGE_AFTER = re.compile(r"(\+(?! ?[\d$]))|-?ish\b| or so\b")
_EXAMPLE = re.compile(
    r"\be\.g\.|\b(?:for (?:example|instance)|example|such as"
    r"|(?<!would )(?<!'d )(?<!’d )(?<!you )like|say,|format"
    r"|suppose|imagine|z\. ?b\.|par exemple|por ejemplo)(?![\w@.])",
    re.I,
)
_TENTATIVE = re.compile(
    r"\b(?:if|could|might|(?<!\d )(?-i:may)(?! \d)|maybe|perhaps|probably|likely"
    r"|suggest\w*|recommend\w*|propos\w+|assum\w+"
    r"|estimat\w+|typical\w*|usually|generally|normally|often|commonly|how about|ideal\w*|try|aim"
    r"|let's|let me|consider|you should(?! (?:\w+ly |now )?(?:receive|see|get|have|be|expect))"
    r"|(?:I|we|you)(?: can(?!['’]t)| would|['’]d)|(?:I|we)(?: will|['’]ll))\b",
    re.I,
)
_INSTRUCTS = re.compile(r"\W*(?:(?:set|keep) (?:the|your|an?)|add an?|(?:leave|start) (?:at|by)) ", re.I)
_COMMAND = re.compile(
    r"\W*(?:(?:then|next|first|also),? )?(?:raise|lower|increase|decrease|reduce|bump|consider|allow|wait)"
    r" (?!of\b|in\b|times?\b|is\b|was\b)[^:]*\b(?:to|for) \W*|.*\b(?:recommended|suggested|proposed) \w+\W+",
    re.I,
)
_POSSESSIVE = re.compile(r"\b(?:your|our|ihre?|deine?|votre)\b", re.I)
_DIRECTION = re.compile(r"[\W\d]*[A-Z][a-z]+(?<!ed) your (?:[a-z]+ ){1,2}(?:to|for|at) (?:\S+ \()?\**")
_FIELD = re.compile(r'"(\w{1,40})": ?"?\Z')
_JUDGEMENTS = frozenset(
    {"confidence", "score", "importance", "relevance", "quality", "suggested", "recommended", "proposed"}
)
_DENIAL = re.compile(r"\b(?:no|not|cannot|unable|invalid|unknown|failed|nicht|kein\w*|pas)\b|n['’]t\b", re.I)
_ATTRIBUTION = re.compile(
    r"\b(?:sa(?:ys?|id|ying)|stat(?:es?|ed|ing)|wr(?:ote|ites)|reads|quot\w+|according to|told|not(?:es|ed)"
    r"|replied|heißt es|dice|dit)\b",
    re.I,
)


def sentence_of(mention: Mention, text: str) -> str:
    return before(mention, text) + mention.text + after(mention, text)


def before(mention: Mention, text: str) -> str:
    """The sentence up to the value."""
    return _SENTENCE_END.split(text[max(mention.start - _REACH, 0) : mention.start])[-1]


def after(mention: Mention, text: str) -> str:
    end = _SENTENCE_END.search(text, mention.end, mention.end + _REACH)
    return text[mention.end : end.end() if end else mention.end + _REACH]


def hedge_of(mention: Mention, text: str) -> Hedge | None:
    """Whether the value is given as a rough one or as a bound."""
    if match := _HEDGE.search(text, max(mention.start - 40, 0), mention.start):
        return "about" if match["about"] else "over" if match["over"] else "under"
    if match := _HEDGE_AFTER.match(text, mention.end):
        return "over" if match[1] else "about"
    return None


def is_example(mention: Mention, text: str, reach: int) -> bool:
    """Whether words such as "for example" stand within `reach` characters before it."""
    return _EXAMPLE.search(before(mention, text)[-reach:]) is not None


def is_tentative(mention: Mention, text: str) -> bool:
    """Whether it is asked, proposed, supposed or offered as a rule of thumb."""
    rest = after(mention, text)
    clause = before(mention, text)[-100:] + " " + rest.partition(",")[0]
    is_a_premise = " would " in rest.partition(",")[0]  # "Paying $200 would clear it."
    return (
        rest.endswith(("?", "？"))
        or is_a_premise
        or bool(_TENTATIVE.search(clause) or _INSTRUCTS.match(clause))
    )


def is_advised(mention: Mention, text: str) -> bool:
    """Whether it is the new setting in advice, such as "Raise the limit to 768 MB"."""
    return _COMMAND.fullmatch(before(mention, text)[-100:]) is not None


def is_about_the_user(mention: Mention, text: str) -> bool:
    """The measure in a direction such as "Heat your oven to 180°C" is not."""
    if mention.kind == "quantity" and _DIRECTION.fullmatch(before(mention, text)):
        return False
    return _POSSESSIVE.search(sentence_of(mention, text)) is not None


def is_own_judgement(text: str, position: int) -> bool:
    """Whether a JSON field such as `"confidence": 0.8` or `"suggested_title": …` has its value there."""
    field = _FIELD.search(text, max(position - 60, 0), position)
    return field is not None and not _JUDGEMENTS.isdisjoint(name_words(field[1]))


def is_denied(mention: Mention, text: str) -> bool:
    return _DENIAL.search(sentence_of(mention, text)) is not None


def is_attributed(mention: Mention, text: str) -> bool:
    """Whether a quotation is given as somebody's words."""
    return _ATTRIBUTION.search(before(mention, text)[-60:] + after(mention, text)[:30]) is not None
