"""A fault or a definition that is placed in a source file of which the agent never heard."""

import re
from collections.abc import Iterator, Sequence

from groundspan_scorers.claims.clauses import is_reported, mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.words import NEGATION, terms_in
from groundspan_scorers.tools import vocabulary
from groundspan_scorers.values import Trace

CUES = vocabulary("py js jsx ts tsx go rs rb java kt cs cpp php swift")
"""The endings of source files. Where settings are kept is general knowledge."""

_PLACED = re.compile(
    r"\b(?:(?:bug|problem|error|issue|cause|typo|fault) (?:is|was|lies|occurs)"
    r"|(?:is|are) (?:defined|declared|implemented|located)|I found (?:\w+ ){0,3}?\w+)"
    r" (?:in|(?:on|at) line \d+ (?:of|in)) [`*]*"
    rf"(?P<path>(?:[\w.-]++/)*+(?P<name>[\w-]++)\.(?P<ending>{'|'.join(sorted(CUES))}))\b"
)
_LIBRARY = re.compile(r"[A-Z]\w+\.js")
_SOURCES_READ = 200


def unseen_files(statement: Statement, traces: Sequence[Trace], evidence: Evidence) -> Iterator[Fault]:
    text = statement.text
    placed = _PLACED.search(text)
    if placed is None or NEGATION.search(text) or not is_reported(text) or _LIBRARY.fullmatch(placed["path"]):
        return
    calls = [source.call for source in evidence.sources[-_SOURCES_READ:] if source.call]
    passed = {term for call in calls for term in terms_in(str(call.arguments)[:1000])}
    # `import pricing` tells of pricing.py, so the name's words are sought, and not the path.
    unseen = set(terms_in(placed["name"])) - evidence.terms - evidence.asked - passed
    if calls and unseen and len(evidence.sources) <= _SOURCES_READ:
        reason, at = f"it saw no file named {placed['path']}", mark(statement, *placed.span("path"))
        saw_such_files = placed["ending"] in evidence.terms or placed["ending"] in passed
        yield Fault("attribute_wrong", "unsupported", reason, (), at, proven=saw_such_files)
