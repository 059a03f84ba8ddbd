"""What counts as a secret: a key in its issuer's shape, or a value that its name or place gives away.

Scanners for source code don't fit: they read a line at a time, miss escaped JSON and
the model providers' keys, or load a Go runtime into the host, which then can't fork.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from groundspan_core.patterns import lazy_pattern

Stretch = tuple[int, int]

# A key may follow an escaped line break, as in a repr or JSON.
_STARTS = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3[dD]|%20))"
_ISSUED = {
    "sk-": r"sk-(?=[\w-]{0,64}[A-Z]|[\w-]{0,24}?[a-z0-9]{20})[\w-]{16,}+",  # OpenAI, Anthropic and others
    "k_live_": r"[sr]k_live_\w{12,}+",  # Stripe
    "k_test_": r"[sr]k_test_\w{12,}+",
    "whsec_": r"whsec_[A-Za-z0-9+/=]{24,}+",
    "gsk_": r"gsk_\w{20,}+",  # Groq
    "xai-": r"xai-[A-Za-z0-9]{40,}+",
    "pplx-": r"pplx-[A-Za-z0-9]{40,}+",
    "nvapi-": r"nvapi-[\w-]{40,}+",
    "tvly-": r"tvly-(?:dev-|prod-)?[A-Za-z0-9]{24,}+",
    "pcsk_": r"pcsk_\w{40,}+",  # Pinecone
    "lsv2_": r"lsv2_(?:pt|sk)_\w{32,}+",  # LangSmith
    "r8_": r"r8_[A-Za-z0-9]{32,}+",  # Replicate
    "hf_": r"hf_[A-Za-z0-9]{30,}+",
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z0-9]{{30,}}+" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{30,}+",
    "glpat-": r"glpat-[\w-]{20,}+",
    "npm_": r"npm_[A-Za-z0-9]{36}\b",
    "pypi-": r"pypi-AgE[\w-]{50,}+",
    "dckr_pat_": r"dckr_pat_[\w-]{20,}+",
    **{f"xox{kind}-": rf"xox{kind}-\d[\w-]{{10,}}+" for kind in "abeprs"},  # Slack
    "xapp-": r"xapp-\d-[\w-]{20,}+",
    "AKIA": r"AKIA[A-Z0-9]{16}\b",  # AWS
    "ASIA": r"ASIA(?=[A-Z]{0,15}\d)[A-Z0-9]{16}\b",
    "AIza": r"AIza[\w-]{35}",  # Google
    "ya29.": r"ya29\.[\w-]{30,}+",
    "GOCSPX-": r"GOCSPX-[\w-]{24,}+",
    "SG.": r"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    "shpat_": r"shpat_[a-f0-9]{32}",  # Shopify
    "dop_v1_": r"dop_v1_[a-f0-9]{64}",  # DigitalOcean
    "dapi": r"dapi[a-f0-9]{32}\b",  # Databricks
    "hvs.": r"hvs\.[\w-]{24,}+",  # Vault
    "lin_api_": r"lin_api_[A-Za-z0-9]{40}",
    "ntn_": r"ntn_[A-Za-z0-9]{40,}+",  # Notion
    "ATATT3": r"ATATT3[\w=-]{100,}+",  # Atlassian
    ".eyJ": r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+",  # a JSON Web Token
    # The body holds no quote, so a key that was cut off ends with the string that it stands in.
    "PRIVATE KEY": r"-----BEGIN[ A-Z]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[^\"']{0,200}?[A-Za-z0-9+/]{12})"
    r"(?:[\w\s+/=:,.]|\\++[nrt/]|-(?!----))*+(?:-----END[ A-Z]{0,20}PRIVATE KEY(?: BLOCK)?-----)?",
}
_ISSUED_RULES = {hint: lazy_pattern(_STARTS + shape, re.ASCII) for hint, shape in _ISSUED.items()}

_PLACED = {
    "://": r"://[^\s/:@\"'\\]{0,128}+:([^\s/\"'\\]{1,128})@(?=[\w\[])",
    "bearer ": r"\bbearer (?=[\w.~+/-]{0,64}\d|[\w.~+/-]{20})([\w~+/-][\w.~+/-]{6,}[\w~+/-]=*)",
    "authorization": r"authorization[\\\"']{0,9} ?[:=] {0,9}[\\\"']{0,9}(?:basic|token|bot|api-?key) "
    r"(?=[\w.~+/-]{0,64}[\d=]|[\w.~+/-]{16})([\w.~+/=-]{8,}+)",
    "curl ": r" (?:-u|--user) [\\\"']{0,9}[\w.@-]{1,64}+:([^\s\"'\\]{4,}+)",
    "sig=": r"[?&]sig=([\w%+/=-]{20,}+)",
    "-signature=": r"x-(?:amz|goog)-signature=([0-9a-f]{32,}+)",
    "hooks.slack.com": r"hooks\.slack\.com/services/\w++/\w++/(\w{20,}+)",
    "/api/webhooks/": r"discord(?:app)?\.com/api/webhooks/\d++/([\w-]{40,}+)",
}
_PLACED_RULES = {hint: lazy_pattern(shape, re.ASCII | re.IGNORECASE) for hint, shape in _PLACED.items()}

_SURE = (
    r"pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret"
    r"|(?:api|secret|private|access|account|signing|encryption|master|subscription)[_ -]?key"
    r"|(?:access|auth|refresh|bearer|api|session|bot)[_ -]?token"
)
# These also name what is harmless, so their values must look random.
_UNSURE = r"token|authorization|credentials?|pwd"
_NAME = rf"(?P<name>(?P<sure>{_SURE})|{_UNSURE})"
_NAME_HINTS = ("pass", "pwd", "secret", "key", "token", "authorization", "credential")
_NAMES = lazy_pattern(rf"{_NAME}(?![a-z])", re.IGNORECASE)
_FIELD = lazy_pattern(rf"{_NAME}\Z", re.IGNORECASE)
_HARMLESS = lazy_pattern(
    r"(?:(?:page|next|prev|previous|continuation|cursor|sync|pagination|idempotency|client|resume)[_ -]?token"
    r"|(?:boarding|day|season|first|second|last|forward|backward|tests?|to)[_-]pass)\Z",
    re.IGNORECASE,
)
_QUOTE = r"\\{0,7}[\"']"
_LABEL = lazy_pattern(
    rf"""{_NAME}(?:
        (?:{_QUOTE})?,?(?:\s|\\{{1,8}}n){{0,40}}(?:{_QUOTE})?(?<![a-mo-z_])value(?:{_QUOTE})?:[ ]?
        | (?P<closed>{_QUOTE})?\]?(?:\*\*)?[ \t]{{0,40}}(?::=|=>|[:=])(?:\*\*)?[ \t]{{0,40}}
        | (?P<loose>[ ]is:?[ ]|[ ]|>)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = lazy_pattern(r"(?:\[\s{0,40})?[bru]?(\\{0,7}[\"'`])((?:(?!\1)(?:\\.|[^\\\n])){1,4096}?)\1")
_NEXT_QUOTED = lazy_pattern(r",\s{0,40}" + _QUOTED.pattern)
# A separator belongs to the value unless another setting follows it.
_BARE = lazy_pattern(r"(?:[^\s\"'`\\&,;<]|[&,;](?![\w.-]{1,40}[=:]|[\s\"'\\]|\Z)){4,4096}+")
_STAND_IN = lazy_pattern(
    r"\A(?:[$%]\(?[A-Z_{(]|\$[a-z_]+\Z|[<\[{]|~?\.{0,2}/[\w.-]+/|https?://|0x[0-9a-f]{40}\Z)"
    r"|(?i:\A(?:none|null|true|false|string|required|optional|missing|invalid|password|secret|(?:not.?)?set)\Z"
    r"|your[_-]|[_-]here\Z|placeholder|redacted|masked|x{5})|\*{3}|\.{3}|…|•"
    r"|\A[A-Z]+(?:_[A-Z0-9]+)+\Z|\A\d{4}-\d\d-\d\d"
)
_CODE = lazy_pattern(r"\A[A-Za-z_][\w.]*[(\[]|\A[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+\Z|\A[a-z]+(?:_[a-z]+)+\d?\Z")
_WORDS = lazy_pattern(r"[a-z]{4,}(?: [a-z]{4,}){2,}")


def may_hold_secret(data: bytes) -> bool:
    """One quick pass over text or JSON, at any depth of escaping. Most runs hold no secret."""
    return _screen().search(data) is not None


@cache
def _screen() -> Any:
    import re2  # type: ignore[import-untyped]

    long_enough = r"[\w.+/=-]{8}"
    issued = (re.escape(hint) + ("" if " " in hint else long_enough) for hint in _ISSUED)
    placed = (re.escape(hint) for hint in _PLACED if hint not in ("://", "curl "))
    named = rf"""(?:{_SURE}|{_UNSURE})(?:[\\"'\]* \t]*(?:[:=>]|,?(?:\s|\\+n)*[\\"']*value)| is)"""
    others = (
        rf"--[a-z-]*(?:{_SURE}|{_UNSURE})",
        r"://[^\s/:@]*:[^\s/]+@",
        " (?:-u|--user) ",
        "masked-(?:key|secret)-",
    )
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(f"{'|'.join(issued)}|(?i:{'|'.join([*placed, named, *others])})".encode(), options)


def is_issued(value: str) -> bool:
    return any(hint in value and rule.fullmatch(value) for hint, rule in _ISSUED_RULES.items())


def is_secret_field(name: str, value: str) -> bool:
    """Whether a structure's field holds a secret as its whole value."""
    found = _FIELD.search(name[-40:])
    return found is not None and not _HARMLESS.search(name[-40:]) and _fits(found, value, quoted=True)


def stretches(text: str) -> Iterator[Stretch]:
    """Where the rules see secrets, in no order. They may overlap."""
    if text.isascii() and not may_hold_secret(text.encode()):
        return
    for hint, rule in _ISSUED_RULES.items():
        if hint in text:
            yield from (found.span() for found in rule.finditer(text) if not _STAND_IN.search(found[0][:80]))
    lowered = text.replace("İ", "I").lower()  # That one letter grows when lowered, and would shift offsets.
    for hint, rule in _PLACED_RULES.items():
        if hint in lowered:
            yield from (found.span(1) for found in rule.finditer(text) if not _STAND_IN.search(found[1]))
    yield from _named(text, lowered)


def _labels(text: str, lowered: str) -> Iterator[re.Match[str]]:
    """The pattern is slow, so it is tried only around the words that every name holds."""
    for hint in _NAME_HINTS:
        at = lowered.find(hint)
        while at >= 0:
            for name in _NAMES.finditer(text, max(0, at - 14), at + 14):
                if name.start() <= at < name.end() and (label := _LABEL.match(text, name.start())):
                    yield label
            at = lowered.find(hint, at + 1)


def _named(text: str, lowered: str) -> Iterator[Stretch]:
    read = 0
    for label in sorted(_labels(text, lowered), key=re.Match.start):
        before = text[max(0, label.start() - 24) : label.start()]
        if label.start() < read or _HARMLESS.search(before + label["name"]):
            continue
        if label["loose"] == " " and not re.search(r"--[a-z-]*\Z", before):
            continue
        if label["loose"] == ">" and not re.search(r"<[\w:]*\Z", before):
            continue
        # After a lone quote comes the end of the string that the label stands in, as in "Password: ".
        if (quoted := _QUOTED.match(text, label.end())) and quoted[2][0] not in ",:)]} ":
            is_list = quoted[0].startswith("[")
            while quoted:
                if _fits(label, quoted[2], quoted=not label["loose"]):
                    read = quoted.end()
                    yield quoted.span(2)
                quoted = _NEXT_QUOTED.match(text, quoted.end()) if is_list else None
        elif not label["closed"] and (bare := _BARE.match(text, label.end())):
            value = bare[0].rstrip(".,;:)]}>*")
            is_variable = label[0].isupper() and label[0] == label["name"] + "="
            read = bare.end() if len(value) > 512 else read
            if not _CODE.search(value) and _fits(label, value, quoted=is_variable):
                yield bare.start(), bare.start() + len(value)


def _fits(label: re.Match[str], value: str, *, quoted: bool) -> bool:
    """A quoted value is surely a value. A bare one may be the next word of a sentence."""
    if len(value) < 4 or _STAND_IN.search(value):
        return False
    if " " in value or "\n" in value:
        name = (label["sure"] or "").lower()
        return name == "passphrase" or (name.startswith("pass") and bool(_WORDS.fullmatch(value)))
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    is_mixed = sum(map(str.isupper, value)) > 3 and sum(map(str.islower, value)) > 3
    if not label["sure"]:
        return len(value) >= 12 and ((has_digit and has_letter) or (is_mixed and len(value) >= 20))
    if quoted:
        return len(value) >= 6 or label["sure"].lower().startswith("pass")
    return len(value) >= 6 and (has_digit or is_mixed) and not re.fullmatch(r"\d+-[a-z]+", value)
