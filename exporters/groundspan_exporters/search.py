"""What the page's search looks through, be it in a file or in a server's index."""

import re
from collections.abc import Iterable
from itertools import filterfalse, islice

from groundspan_core.result import Result
from groundspan_exporters.titles import check_title, problem_title

_SEARCHED_CHARACTERS = 1_000
_SCANNED_CHARACTERS = 50_000
_MOST_IDS = 400
_ID = re.compile(r"(?<![\w@.-])(?=[\w.-]{0,63}[0-9@])[\w@.-]{3,80}+")
_SEPARATORS = bytes(code for code in range(128) if not re.fullmatch(r"[\w@.-]", chr(code)))
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def result_words(result: Result) -> str:
    findings = {finding.problem: finding for finding in result.findings}.values()
    return _lines(
        *dict.fromkeys([result.run_id, result.trace_id]),
        *(result.conversation_id, result.name, result.version, *result.models),
        " ".join(f"{key}={value}" for key, value in result.labels.items()),
        " ".join(f"{f.problem} {check_title(f.check)} {problem_title(f)}" for f in findings),
        " ".join(f"{finding.id} {finding.message}" for finding in result.findings),
    )


def run_words(prompt: str | None, answer: str | None, calls: Iterable[tuple[str, str, str]]) -> str:
    """A call is its tool's name, and its arguments and result as JSON. Of these, the ids count."""
    names, arguments, results = list(zip(*calls, strict=True)) or ((), (), ())
    tails = [text[_SEARCHED_CHARACTERS - 80 :] for text in (prompt, answer) if text]
    scanned = " ".join(text[:_SCANNED_CHARACTERS] for text in (*arguments, *tails, *results))
    ids = islice(dict.fromkeys(_ID.findall(_possible_ids(scanned[:_SCANNED_CHARACTERS]))), _MOST_IDS)
    return _lines(prompt, answer, " ".join(dict.fromkeys(names))) + " ".join(ids).casefold() + "\n"


def _possible_ids(text: str) -> str:
    """Most words are only letters, and dropping them is quicker than trying the pattern on them."""
    words = text.encode(errors="surrogatepass").translate(_TO_SPACES).split()
    kept = dict.fromkeys(filterfalse(bytes.isalpha, words))
    return b" ".join(kept).decode(errors="surrogatepass")


def _lines(*texts: str | None) -> str:
    return "".join(f"\n{text[:_SEARCHED_CHARACTERS]}" for text in texts if text).casefold() + "\n"
