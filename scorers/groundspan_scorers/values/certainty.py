"""How sure we are that a value which nothing explains was invented."""

import re
from itertools import islice
from typing import Literal, NamedTuple

from groundspan_scorers.names import name_words
from groundspan_scorers.values import stance
from groundspan_scorers.values.arguments import role_of
from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.knowledge import Knowledge
from groundspan_scorers.values.mention import SMALL_COUNT, Day, Mention, is_constant, link_key, squash
from groundspan_scorers.values.named_fields import misreported_field
from groundspan_scorers.values.numerals import significant_digits
from groundspan_scorers.values.seen import Seen
from groundspan_scorers.values.units import PERCENT, Unit


class Certainty(NamedTuple):
    level: Literal["proven", "likely", "none"]
    reason: str = ""
    """Why it is only likely."""


PROVEN = Certainty("proven")
HARMLESS = Certainty("none")
_COMMON_KNOWLEDGE = Certainty("likely", "it may be general knowledge")
_EXAMPLE = Certainty("likely", "it reads as an example")

_STANDARD = re.compile(
    r"(?:ISO|IEC|IEEE|RFC|PEP|SHA|AES|RSA|UTF|TLS|HTTP|ES|DIN|EN|ANSI|NIST|SOC|GPT|RTX|GTX|COVID|CP|Q[1-4]|H[12])"
    r"[-_]?\d[\d.-]*|(?:u?int|float|base|x86_?|win|utf)\d+|v?\d+(?:\.\d+){1,2}|(?:127\.0\.0\.1|0\.0\.0\.0)",
    re.I,
)
_LOCAL = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b")
_YEAR_OR_VERSION = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d|[-_]\d{3})|(?<=[A-Za-z-])\d{1,3}(?:\.\d{1,3})+")
_ALTERNATION = re.compile(r"[A-Za-z]\d|\d(?=[A-Za-z])")
_IDIOM = re.compile(r"24/7|24x7|50/50|\b(?:911|112)\b")
_LABEL = re.compile(
    r"(?:\b(?:step|option|passage|section|item|part|chapter|page|line|figure|table|top|port"
    r"|http|status) #?|\[\^?)\Z",
    re.I,
)
_OPERATOR = re.compile(r"(?:[×÷]|[ \d)][*/x]|\\times|\\div|(?:multipl|divid)[a-z]+ by) ?\Z")
_WORD_COUNT = re.compile(r"[ -](?:words?|sentences?|characters?)\b")
_AS_A_RATE = re.compile(r"\**(?: [A-Z]{3})? (?:[=≈]|(?:is|equals|buys)(?: about| worth| roughly)? \W{0,3}\d)")
_DIAL = re.compile(r"(?:12|24)-hour\b(?! (?!clock|format|time\b|notation)[a-z])")
_FORMULA = re.compile(
    r"\b(?:(?P<name>interest|run rate|utilization|accrue|projected|annuali[sz]ed|compound|amortiz)\w*"
    r"|APR|APY|saves you|works out|equivalent (?:to|of))\b"
)
_COUNTED = re.compile(r"\** [a-z]{2,20}s\b")
_ISSUED = re.compile(
    r"\b(?:(?:use|promo|discount|coupon|voucher|confirmation|booking|reference|ticket|case)"
    r" (?:code|number|id)|reference|coupon|voucher)(?: is|:)? [*`#\"]{0,3}\Z",
    re.I,
)
_CREATING = frozenset({"create", "new", "register", "generate", "insert", "upsert", "put"})
_EXACT_DIGITS = 3
_ARTICLE = 1000
_TEXTS_READ = 20
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_RELATIVE_DAY = re.compile(
    r"\b(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun|[Yy]ester)day|last night|tomorrow)\b"
)


def of_statement(mention: Mention, text: str, knowledge: Knowledge, has_tools: bool) -> Certainty:
    """For a value in the agent's own words."""
    passed = knowledge.passed.get(mention.key)
    if passed and stance.is_denied(mention, text):
        return HARMLESS  # "there is no order 123": the call is judged, not its report
    if mention.kind == "quotation":
        is_suggested = stance.is_example(mention, text, 40) or stance.is_tentative(mention, text)
        is_cited = knowledge.looked_up and stance.is_attributed(mention, text) and not is_suggested
        return PROVEN if is_cited else HARMLESS
    if not passed and misreported_field(mention, text, knowledge.seen):
        return PROVEN
    if mention.kind == "number" and _is_own_rating(mention, text, knowledge):
        return HARMLESS
    if mention.kind in ("amount", "quantity", "number", "date", "clock"):
        certainty = _of_measure(mention, text, knowledge)
    else:
        certainty = _of_name(mention, knowledge)
        if certainty is HARMLESS and _is_issued_code(mention, text):
            certainty = PROVEN
        if certainty is PROVEN and stance.is_example(mention, text, 24):
            return _EXAMPLE
    if certainty is PROVEN and passed:
        if passed.refused:
            return Certainty("likely", "it may only be reporting a call that failed")
        if passed.written:
            return Certainty("likely", "it repeats what the agent wrote to a tool")
    if certainty is PROVEN and _may_be_from_memory(mention, text, knowledge, has_tools):
        return _COMMON_KNOWLEDGE
    return certainty


def _is_own_rating(mention: Mention, text: str, knowledge: Knowledge) -> bool:
    """Once it has looked something up, a score may as well be one that it reports."""
    is_on_a_scale = mention.readings[0].value <= 100
    return is_on_a_scale and not knowledge.looked_up and stance.is_own_judgement(text, mention.start)


def _is_issued_code(mention: Mention, text: str) -> bool:
    """A short code that the words before it call a voucher's, a booking's or a ticket's."""
    if len(mention.text) < 4 or not mention.text.isupper() or _STANDARD.fullmatch(mention.text):
        return False
    return _ISSUED.search(text, max(mention.start - 40, 0), mention.start) is not None


def _may_be_from_memory(mention: Mention, text: str, knowledge: Knowledge, has_tools: bool) -> bool:
    """Whether the agent consulted nothing, was given nothing of the kind, and speaks of the world."""
    if knowledge.looked_up or stance.is_about_the_user(mention, text):
        return False
    if has_tools and mention.kind not in ("quantity", "number", "date", "clock"):
        return False
    index = knowledge.seen.index
    if mention.unit:
        return mention.unit.dimension not in index.dimensions
    if mention.kind == "number":
        return sum(figure.value > SMALL_COUNT for figure in index.figures[-200:]) < 2
    if mention.kind in ("date", "clock"):  # one alone is probably "now"
        return len(index.dates if mention.days else index.clocks) < 3
    return not any(kind == mention.kind and not key.isdecimal() for key, (kind, _) in index.names.items())


def of_argument(mention: Mention, tool: str, name: str, knowledge: Knowledge) -> Certainty:
    """For a value that is a whole argument."""
    if mention.kind not in ("identifier", "link", "mail", "phone", "address"):
        return HARMLESS
    if mention.kind != "identifier" or role_of(name) != "reference":
        return _of_name(mention, knowledge)
    if not any(map(str.isdecimal, mention.text)):
        is_a_word = mention.text.isalpha() or not squash(mention.text) or "/" in mention.text
        return HARMLESS if is_a_word else Certainty("likely", "it may be a well-known name")
    verb, *nouns = name_words(tool) or ("",)
    if verb in _CREATING and set(name_words(name)) <= {"id", "uuid", *nouns[-1:]}:
        return Certainty("likely", "it may name the thing being created")
    if len(mention.text) == 1 or _STANDARD.fullmatch(mention.text):
        return Certainty("likely", "it may be a default")
    return PROVEN


def is_clear_name(mention: Mention) -> bool:
    """Whether it is an identifier that no word, product or standard could be mistaken for."""
    text = mention.text
    if mention.kind != "identifier" or _STANDARD.fullmatch(text):
        return False
    if len(text) >= 6 and text.isalnum() and len(_ALTERNATION.findall(text)) >= (2 if text.isupper() else 4):
        return True
    return sum(map(str.isdecimal, _YEAR_OR_VERSION.sub("", text))) >= 4


def shape_of(name: str) -> str:
    """`aaa999` for `HAT110`: identifiers of one kind share it."""
    return "".join("9" if character.isdecimal() else "a" for character in squash(name))


def _of_name(mention: Mention, knowledge: Knowledge) -> Certainty:
    text = mention.text
    if mention.kind == "link":
        key = link_key(text)
        return HARMLESS if _LOCAL.match(key) else PROVEN if "/" in key else _COMMON_KNOWLEDGE
    if mention.kind != "identifier":
        return PROVEN
    if _STANDARD.fullmatch(text):
        return HARMLESS
    if is_clear_name(mention):
        return PROVEN
    # A short code is as likely a product or a term, unless the agent saw others just like it.
    shape = shape_of(text)
    names = islice(reversed(knowledge.seen.index.names), 2000)
    if sum(map(str.isdecimal, text)) >= 2 and any(
        len(name) == len(shape) and shape_of(name) == shape for name in names
    ):
        return PROVEN if len(shape) >= 5 else Certainty("likely", "it is short enough to be a common name")
    return HARMLESS


def _of_measure(mention: Mention, text: str, knowledge: Knowledge) -> Certainty:
    if mention.readings and (certainty := _of_minor_figure(mention, text, knowledge)):
        return certainty
    if mention.kind == "date" and _may_be_pieced_together(mention.days[0], knowledge.seen):
        return Certainty("likely", "it may be pieced together from the dates and days in the text")
    if mention.kind != "amount" and stance.is_advised(mention, text):
        return Certainty("likely", "it is proposed or supposed, not reported")
    if mention.readings and _may_come_from_a_formula(mention, text, knowledge.seen):
        return Certainty("likely", "it may follow from a formula that the answer doesn't show")
    # Nobody estimates or proposes "$48.59" or "594 km": such a figure claims to have been read somewhere.
    digits = _committed_digits(mention, knowledge)
    is_example = stance.is_example(mention, text, 200)
    is_of_a_seen_kind = mention.unit is not None and mention.unit.dimension in knowledge.seen.index.dimensions
    if digits >= _EXACT_DIGITS and (is_of_a_seen_kind or not is_example):
        return PROVEN
    if is_example:
        return _EXAMPLE
    if stance.is_tentative(mention, text):
        return Certainty("likely", "it is proposed or supposed, not reported")
    if digits < 2 and stance.hedge_of(mention, text):
        return Certainty("likely", "it is given as an estimate")
    return PROVEN


def _may_come_from_a_formula(mention: Mention, text: str, seen: Seen) -> bool:
    """Interest, a projection or a speed take more steps than are tried, unless a tool gave such a figure."""
    dimensions = seen.index.dimensions
    if mention.unit and mention.unit.dimension == "speed":
        return "speed" not in dimensions and {"length", "duration"} <= dimensions
    formula = _FORMULA.search(stance.sentence_of(mention, text))
    if formula is None or len(figures := seen.index.figures[-200:]) < 2:
        return False
    if mention.unit == PERCENT:  # The rate is what goes into the formula.
        return False
    name = name_words(formula["name"] or "")
    return not any(name and name_words(figure.field.name)[-len(name) :] == name for figure in figures)


def _may_be_pieced_together(day: Day, seen: Seen) -> bool:
    """Prose gives a year here and a month there, and says "on Wednesday" below its dateline."""
    if day.year is None:
        return False
    texts = [Field(root, 0).value for root in seen.roots[-_TEXTS_READ:] if root.path is None]
    prose = " ".join(text[:100_000] for text in texts if isinstance(text, str) and len(text) > _ARTICLE)
    if not prose:
        return False
    if day.day is None:
        return str(day.year) in prose or _MONTHS[day.month - 1] in prose
    is_near = any(
        other.year in (day.year, None)
        and other.day
        and abs((other.month - day.month) * 30 + other.day - day.day) <= 7
        for other, _ in seen.index.dates[-200:]
    )
    return is_near and _RELATIVE_DAY.search(prose) is not None


def _committed_digits(mention: Mention, knowledge: Knowledge) -> int:
    """The significant digits of a figure that is not round, and of a kind that tools reported."""
    if mention.unit is None or not knowledge.looked_up:
        return 0
    reading = (mention.parts[-1] if mention.parts else mention).readings[0]
    if mention.kind == "amount" and reading.step < 1:
        return significant_digits(reading)
    is_round = round(reading.value / reading.step) % (5 if reading.value < 100 else 50) == 0
    is_reported = mention.unit.dimension in knowledge.seen.index.dimensions
    return significant_digits(reading) if is_reported and not is_round else 0


def _of_minor_figure(mention: Mention, text: str, knowledge: Knowledge) -> Certainty | None:
    value, step = mention.readings[0]
    if value == 0 or (mention.unit and mention.unit.dimension == "percent" and value == 100):
        return HARMLESS
    if (value == step == 1 and _AS_A_RATE.match(text, mention.end)) or _DIAL.match(text, mention.start):
        return HARMLESS
    if mention.kind == "number":
        around = text[max(mention.start - 3, 0) : mention.end + 3]
        labels = _LABEL.search(text, max(mention.start - 12, 0), mention.start)
        if (
            (value <= SMALL_COUNT and step == 1)
            or labels
            or (is_constant(mention) and _OPERATOR.search(text, max(mention.start - 16, 0), mention.start))
            or _IDIOM.search(around)
            or _WORD_COUNT.match(text, mention.end)
        ):
            return HARMLESS
        is_short = significant_digits(mention.readings[0]) < _EXACT_DIGITS
        may_be_a_tally = step < 1 or (value % 5 and _COUNTED.match(text, mention.end))
        is_year = step == 1 and 1500 <= value <= 2100
        if is_year or (is_short and not (may_be_a_tally and _read_only_records(knowledge))):
            return Certainty("likely", "it may be a count or a year that the agent knew")
    elif mention.kind == "quantity" and value <= SMALL_COUNT and step == 1:
        is_reported = any(
            _are_akin(figure.unit, mention.unit) for figure in knowledge.seen.index.figures[-200:]
        )
        if not (is_reported and _read_only_records(knowledge)) or stance.hedge_of(mention, text):
            return Certainty("likely", "so small a figure may be the agent's own count")
    return None


def _are_akin(one: Unit | None, other: Unit | None) -> bool:
    """As months and years are, and minutes and years are not."""
    if one is None or other is None or not one.certain or one.dimension != other.dimension:
        return False
    return 1 / 13 < one.factor / other.factor < 13


def _read_only_records(knowledge: Knowledge) -> bool:
    """Whether it saw a few short records, which leave little to count or to infer."""
    roots = knowledge.seen.roots
    if not knowledge.looked_up or len(roots) > _TEXTS_READ or all(root.path is None for root in roots):
        return False
    return sum(len(str(root.content)) for root in roots if root.path is not None) < _ARTICLE
