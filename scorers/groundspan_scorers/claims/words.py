"""Words and terms. A term is the stem of a word that carries content."""

import re

from groundspan_scorers.memo import memo
from groundspan_scorers.tools import vocabulary

_FUNCTION_WORDS = vocabulary(
    "a an the and or but nor so yet if then than as at by for from in into of off on onto out over per to up "
    "with within without about after before between during through under until upon via while since because "
    "although though despite however whereas whether is are was were be been being am do does did done doing "
    "has have had having will would shall should can could may might must cannot it its itself this that "
    "these those there here he him his she her hers they them their theirs we us our you your yours i me my "
    "who whom whose which what when where why how not no yes any some all each both either neither other "
    "another such also too very just only even still again more most much many own same s t d m ll re ve n "
    "don doesn didn isn aren wasn weren hasn haven hadn couldn wouldn shouldn now well like etc"
)
# They frame a statement or join its parts, and need no support of their own.
_FRAMING = vocabulary(
    "according based given provided passage passages article text document documents context source sources "
    "data information summary summarize mention mentions mentioned state states stated says said say note "
    "notes noted additionally furthermore moreover overall finally therefore thus addition include includes "
    "including included following follows currently current specifically respectively various several "
    "details step steps answer question"
)
_ONLY_ENGLISH = vocabulary("the and are our your you yes with this that it they to from by for")
_IGNORED = _FUNCTION_WORDS | _FRAMING
_FORMS = """
    1 one first 1st, 2 two second 2nd, 3 three third 3rd, 4 four fourth 4th, 5 five fifth 5th,
    6 six sixth 6th, 7 seven seventh 7th, 8 eight eighth 8th, 9 nine ninth 9th, 10 ten tenth 10th,
    11 eleven, 12 twelve, 20 twenty, january jan, february feb, august aug, september sep sept, october oct,
    november nov, december dec, send sent, pay paid, make made, buy bought, write wrote written, win won,
    take took taken, give gave, find found, go went gone, come came, become became, begin began begun,
    lead led, hold held, leave left, lose lost, sell sold, tell told, build built, run ran, see saw seen,
    get got, know knew known, grow grew grown, keep kept, meet met, die died death dead dying, born birth,
    child children, man men, woman women, person people, use used using uses, choose chose chosen
"""
_SAME_AS = {word: forms[0] for forms in map(str.split, _FORMS.split(",")) for word in forms}
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ments?|ings?|ie[sd]|ers?|ed|es|ly|al|(?<!s)s|e|y)\Z")
_STEM_LENGTH = 6
_SPACED = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 32 for code in range(256))

# Scripts that leave no spaces are read a character at a time.
WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+")
NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no(?![.,] ?\d)|never|neither|nor|none|nothing|without|cannot|lacks?|lacking"
    r"|unavailable|unable|yet to|fail(?:s|ed)? to|avoid\w*)\b|n ?['’]t\b",
    re.I,
)
NEGATORS = vocabulary("not no never neither nor none nothing without cannot lack lacks lacking t unavailable")
"""Words that any negation holds, for a test that is cheaper than the pattern."""


def words_in(text: str) -> list[str]:
    """In lower case and in order."""
    if text.isascii():
        return text.encode().translate(_SPACED).decode().split()
    return WORD.findall(text.lower())


@memo(65_536)
def term_of(word: str) -> str:
    """The stem of a lower-case word, or nothing for one that carries no content."""
    if word in _IGNORED:
        return ""
    word = _SAME_AS.get(word, word)
    if not word.isalpha():
        return word.lstrip("0") or "0"
    stem = _ENDING.sub("", word[:30])
    return (stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem)[:_STEM_LENGTH]


def terms_in(text: str) -> list[str]:
    return [*filter(None, map(term_of, words_in(text)))]


def is_english(text: str) -> bool:
    """Whether it holds a common word that no neighbouring language shares."""
    return not _ONLY_ENGLISH.isdisjoint(words_in(text))
