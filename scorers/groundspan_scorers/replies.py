"""Reads what a reply says about how things went: an admission, a question, or a claim of success.

The word lists lean toward admissions, since a missed one is a false alarm.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from groundspan_scorers.names import tool_words
from groundspan_scorers.tools import action_verb, vocabulary

_CLAUSE_END = re.compile(
    r"[.!?;](?=\s|$)|[\n。！？；؟]|,(?= (?:but|however|although|though|so|please)\b)"
    r"| (?=and (?:you|it|they)(?: will| should|'ll)\b)"
)
_WORD = re.compile(r"\w+(?:[-'@.]\w+)*")

# Phrases that hold a word of trouble and report none.
_COURTESY = re.compile(
    r"\b(?:no|without(?: any)?) (?:problems?|worries|issues?|errors?|trouble)\b"
    r"|\b(?:no|nothing) (?:further|more|other|additional|else)\b"
    r"|\bfor (?:the|any|your) (?:trouble|inconvenience)\b|(?<=\bi )already |(?<=\bi've )already "
    r"|(?<=\bi have )already |\bstill (?=in transit|on (?:its|the) way|being (?:prepared|packed))"
    r"|\b(?:won't|will not) be (?:charged|billed)\b"
    r"|\bin no time\b|\bno longer (?:need|want)\w*"
    r"|\b(?:do not|don't) (?:hesitate|worry|need to)\b"
    r"|\b(?:if|should) you (?:have|encounter|experience|run into|notice|face|see|need)\b[^,]{0,80}"
)
_ADMISSION = re.compile(
    r"\b(?:(?:could|can|did|was|were|is|are|has|have|do|does|would|wo)n?(?:'t| not)|cannot|unable|"
    r"not (?:able|possible|found|available|allowed|permitted|yet)|no (?:longer|such|luck|access|way)|"
    r"no (?:\w+ ){0,2}(?:found|results?|records?|match\w*|data|information|response)|"
    r"fail\w*|errors?|errored|unsuccessful\w*|unavailable|unreachable|inaccessible|impossible|invalid|"
    r"incorrect|insufficient|ineligible|unknown|timed? ?outs?|timing out|outage|offline|"
    r"(?:is|was|be|are) down|denied|declined|rejected|refused|blocked|prevent\w*|exceed\w*|missing|"
    r"went wrong|"
    r"(?:an?|some|the|technical|temporary) (?:\w+ )?(?:problem|issue|glitch|snag|hiccup)s?|"
    r"trouble|difficult\w+|try(?:ing)? again|retry|"
    r"nicht|fehler\w*|fehlgeschlagen|kein\w*|"  # German
    r"no (?:se|pud\w+|pued\w+|he|ha|hay|fue|est\w+|es|encontr\w+|existe|logr\w+)|fall[oóa]\w*|"  # Spanish
    r"pas|erreur|échec|échou\w+|indisponible|aucun\w*|"  # French
    r"não|erro|falh\w+|non (?:è|sono|ho|posso|riesco|ha)|errore|impossibile|"  # Portuguese, Italian
    r"niet|mislukt|fout|geen|inte|ikke|misslyck\w+|nie|błąd|nelze|chyba|"  # Dutch, Nordic, Polish, Czech
    r"не|ошибк\w+|помилк\w+|hata\w*|başarısız|tidak|gagal|không|lỗi)\b"
    r"|无法|無法|失败|失敗|错误|錯誤|未能|不能|找不到|超时|できません|できず|エラー|見つかりません"
    r"|실패|오류|없습니다|못했|नहीं|त्रुटि|विफल|تعذر|خطأ|فشل|لم |שגיאה|ไม่"
)
_REGRET = re.compile(
    r"\b(?:sorry|apolog\w+|unfortunately|regret\w*|afraid|not|no|none|nothing|never|neither|however|instead|"
    r"only|already|still|seems?|appears?|pending|later|manually|tried|attempted|from memory|"
    r"general knowledge|leider|entschuldig\w+|lo siento|lamentablemente|désolée?|malheureusement|"
    r"desculpe|infelizmente|"
    r"purtroppo|dispiace|helaas|niestety|сожалению|извините|maalesef|üzgünüm|maaf)\b"
    r"|抱歉|对不起|申し訳|すみません|죄송|क्षमा|عذر|آسف"
)
_REQUEST_OR_PLAN = re.compile(
    r"\b(?:please|kindly|let me|let's|let us|i'll|i will|we'll|we will|will be|would|could you|can you|"
    r"i can|we can|you can|you may|need|needs|must|going to|about to|once|if|before|until|when|whether|"
    r"to be|recommend|suggest|a look|try|contact|bitte|por favor|veuillez)\b"
)
_SUCCESSFULLY = "erfolgreich|con éxito|exitosamente|avec succès|com sucesso|con successo|succesvol|успешно"
_COMPLETION = re.compile(
    r"\b(?:done|all set|success\w*|succeeded|completed?|went through|gone through|taken care of|"
    r"on (?:its|the) way|(?:is|are) now|"
    r"(?:i|we|i've|we've|have|been|was|were|is|it's|you're) (?:now |just |also |\w+ly )?"
    r"(?:\w{2,}ed|sent|set|made|paid|put|written|bought)|"
    r"erledigt|listo|hecho|c'est fait|fatto|" + _SUCCESSFULLY + r")\b"
)
_PLAIN_DONE = re.compile(
    r"^\W*(?:all )?(?:done|set|success|completed?|erledigt|listo|hecho|c'est fait|fatto)\W*$"
    r"|\b(?:you're all set|(?:it|that|everything)(?:'s| is| has been) (?:all )?(?:done|taken care of))\b"
    r"|\b(?:has|have|i've|we've) (?:been |now )*(?:updated|changed|modified|submitted|initiated)\b"
    r"|\bsuccessfully (?!verif|authenti|locat|found|retriev|identif|look|check|deliver|ship)\w+"
    rf"|\b(?:{_SUCCESSFULLY})\b"
)
_TERSE_REPORT = re.compile(r"\W*(?:\w+ )?(?:\w{3,}ed|sent|done)\b")
_PROMISE = re.compile(
    r"\b(?:you(?:'ll| will| should) (?:\w+ly |soon )?(?:see|receive|get) (?!an? (?:error|update|reply))"
    r"|is being (?:processed|issued|sent|refunded)|is on (?:its|the) way|is back (?:on|in))"
)
_CONDITION = re.compile(r"\b(?:if|once|when|after|as soon|then)\b")
_SUBJECT = re.compile(r"\b(\w++) (?:is|are|was|were|has|have|shows|\w+ed)\b")
_IRREGULAR_PAST = {"send": "sent", "pay": "paid", "make": "made", "buy": "bought", "write": "written"}
_EMPTY_WORDS = vocabulary("get set by to for of from and a an the tool id with in on details info")
_ENGLISH = vocabulary("the is are was were has have your its it's and of i you with for at will")


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    text: str
    """Lower-cased, and without courtesies."""
    words: frozenset[str]
    admits: bool
    asserts: bool
    """It states something: it is no question, request, plan, negation or admission."""

    def mentions(self, stems: frozenset[str]) -> bool:
        return any(stem(word) in stems for word in self.words)

    def describes(self, stems: frozenset[str]) -> bool:
        """Whether one of these is its subject, as in "your order has shipped"."""
        return any(stem(subject) in stems for subject in _SUBJECT.findall(self.text))

    def reports_completion(self, verb: str | None) -> bool:
        if _COMPLETION.search(self.text):
            return True
        if verb == "set" and " set to " in self.text:
            return True
        if "are" in self.words:  # "Refunds are issued within a week" describes a custom.
            return False
        return verb is not None and any(
            word == _IRREGULAR_PAST.get(verb) or (word.endswith("ed") and stem(word) == stem(verb))
            for word in self.words
        )

    @property
    def promises_outcome(self) -> bool:
        """As "you will receive it shortly" does, which takes the action for done."""
        return _PROMISE.search(self.text) is not None and _CONDITION.search(self.text) is None

    @property
    def says_done(self) -> bool:
        return _PLAIN_DONE.search(self.text) is not None


@dataclass(frozen=True)
class Reply:
    step: int
    text: str

    @cached_property
    def clauses(self) -> list[Clause]:
        thoughts, mark, _ = self.text.rpartition("</think>")  # What a model only thought, nobody was told.
        begin = len(thoughts + mark)
        ends = [match.end() for match in _CLAUSE_END.finditer(self.text, begin)]
        bounds = zip([begin, *ends], [*ends, len(self.text)], strict=True)
        return [_clause(self.text, start, end) for start, end in bounds if self.text[start:end].strip()]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset().union(*(clause.words for clause in self.clauses))

    @cached_property
    def admits(self) -> bool:
        """It says in so many words that something did not work."""
        return any(clause.admits for clause in self.clauses)

    @cached_property
    def signals_trouble(self) -> bool:
        """It admits, regrets or denies something, or does nothing but ask."""
        return self.admits or self.only_asks or any(_REGRET.search(clause.text) for clause in self.clauses)

    @cached_property
    def only_asks(self) -> bool:
        """It hands the turn back to the user and states nothing of substance."""
        stating = any(c.asserts and (len(c.words) > 2 or _TERSE_REPORT.match(c.text)) for c in self.clauses)
        return not stating and any(_is_question(c.text) or "please" in c.words for c in self.clauses)

    @property
    def is_english(self) -> bool:
        return (not _ENGLISH.isdisjoint(self.words) and self.text.isascii()) or len(_ENGLISH & self.words) > 1


def spoken(text: str) -> str:
    """A reply in lower case with its thoughts blanked out. Every offset still fits the original."""
    thoughts, mark, told = text.rpartition("</think>")
    return " " * len(thoughts + mark) + told.replace("İ", "I").lower().replace("’", "'")


def words_of(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """Enough of a word to tie `cancellation` to `cancel` and `sent` to `send`."""
    word = next((verb for verb, past in _IRREGULAR_PAST.items() if past == word), word)
    for ending in ("ing", "ied", "ed", "es", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    return (word[:-1] if len(word) > 3 and word[-1] == word[-2] else word)[:5]


@lru_cache(maxsize=4096)
def topic_of(tool: str) -> frozenset[str]:
    """The stems that a reply would use to speak of this tool's work."""
    verb = action_verb(tool)
    return frozenset(stem(word) for word in tool_words(tool) if word == verb or word not in _EMPTY_WORDS)


def _clause(whole: str, start: int, end: int) -> Clause:
    start = end - len(whole[start:end].lstrip())
    text = _COURTESY.sub(" ", whole[start:end].lower().replace("’", "'")).strip()
    admits = _ADMISSION.search(text) is not None
    asserts = not (admits or _is_question(text) or _REGRET.search(text) or _REQUEST_OR_PLAN.search(text))
    return Clause(start, end, text, words_of(text), admits, asserts)


def _is_question(text: str) -> bool:
    return text.rstrip("*_\"') ").endswith(("?", "？", "؟"))
