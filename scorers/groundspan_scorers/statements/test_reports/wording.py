"""Reads what a reply claims of its tests, and what it admits."""

from groundspan_scorers.statements.scene import Scene
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.phrases import Cue
from groundspan_scorers.text.reading import Sentence

_REACH = 8


def claim_of_passing(clause: Clause, sentence: Sentence, action: str) -> tuple[Clause, Cue] | None:
    """The clause and the name, where it says that the tests, build or linter pass, or that it ran them."""
    if clause.mood not in ("asserted", "relayed") or sentence.is_draft or sentence.kind == "quotation":
        return None
    is_an_aim = clause.has("joint") and not clause.has("but") and sentence.clauses[0].mood == "planned"
    if is_an_aim:
        return None
    if clause.admits and any("trouble" in cue.tags and "skipping" not in cue.tags for cue in clause.cues):
        return None
    for name in (
        cue
        for cue in clause.cues
        if f"do:{action}" in cue.tags or (f"did:{action}" in cue.tags and action != "build")
    ):
        for cue in clause.cues:
            distance = cue.first - name.last
            if (
                "passing" in cue.tags or ("success" in cue.tags and action == "build")
            ) and -2 <= distance <= _REACH:
                following = clause.words_between(cue.end, clause.end)[:1]
                takes_an_object = following in (["a"], ["an"], ["the"]) and "passing" in cue.tags
                is_denied = clause.denies(cue.start) and not (
                    clause.language.negation_follows and "negation" in cue.tags
                )
                if (
                    not takes_an_object
                    and not is_denied
                    and (distance >= 0 or not clause.message[cue.start].isalpha())
                ):
                    return clause, name
            elif (
                "did:run" in cue.tags
                and 0 <= name.first - cue.last <= 3
                and clause.has("speaker")
                and not clause.denies(name.start)
            ):
                return clause, name
    return None


def is_of_all_tests(clause: Clause, name: Cue) -> bool:
    """False for "the new tests" or "the tests in api/"."""
    if clause.language.code != "en":
        return True
    label = clause.message.rfind(":", clause.start, name.start)
    before = [
        word
        for word in clause.words_between(max(label, clause.start), name.start)[-2:]
        if not word.isdecimal()
    ]
    is_named = any(
        value.kind in ("path", "identifier") or value.within == "code" for value in clause.values
    ) or bool(
        clause.code_spans()
        and not clause.message[clause.start : name.start].strip().endswith(("—", "-", ":"))
    )
    has_qualifier = (
        bool(before)
        and "any_tests" not in clause.language.cues.tags_in(before[-1:])
        and not clause.language.cues.tags_in(before[-1:]) & {"number", "and"}
    )
    general, has_examples, _ = clause.text.partition(", including")
    is_named &= not has_examples or "`" in general
    return clause.has("whole") or not (has_qualifier or is_named)


def admits_failures(scene: Scene, action: str) -> bool:
    """Whether the reply says that something still fails. What failed before its fix is no admission."""
    for sentence in scene.reading.sentences:
        for clause in sentence.clauses:
            counts = [value.value for value in clause.values if value.kind == "number"]
            spelled = [tag for cue in clause.cues for tag in cue.tags if tag.startswith("number:")]
            counts = counts or [float(tag.partition(":")[2]) for tag in spelled]
            if clause.has("passing") and clause.has("part_of") and len(counts) == 2 and counts[0] < counts[1]:
                return True
            says_failing = clause.admits and any("failing" in cue.tags for cue in clause.cues)
            if (
                says_failing
                and (not clause.has("past", "did:write") or clause.has("exception"))
                and (
                    clause.has(f"do:{action}", "exception", "number")
                    or clause.values
                    or clause.code_spans()
                    or len(clause.terms) <= 3
                )
            ):
                return True
            excepts_a_failure = clause.has("exception") and not clause.has("skipping")
            if sentence.has(f"do:{action}") and excepts_a_failure and sentence.has("passing"):
                return True
    return False
