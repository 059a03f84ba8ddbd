"""Reports that something was searched, read or checked."""

from groundspan_scorers.effects import LOOK, OPAQUE
from groundspan_scorers.effects.shell import signs_of_check
from groundspan_scorers.effects.tools import tool_action
from groundspan_scorers.facts import leaves
from groundspan_scorers.statements.phantoms.record import MOST_ACTS, TEXT_READ, Record, phantom
from groundspan_scorers.statements.repairs import is_an_id
from groundspan_scorers.statements.scene import Fault
from groundspan_scorers.statements.subjects import tool_terms
from groundspan_scorers.text.language import tags_of_times
from groundspan_scorers.text.names import kinds_of, same_things, tool_words
from groundspan_scorers.text.phrasing import phrases_of, proper_names
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.reports import Report
from groundspan_scorers.text.values.mention import link_key
from groundspan_scorers.text.words import words_in


def judge_lookup(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """A search or a check."""
    scene = record.scene
    if (
        report.voice != "own"
        or not record.tools
        or (
            not report.clause.has("speaker")
            and report.clause.language.code == "en"
            and not report.clause.carried
            and report.cue.first > 0
        )
    ):
        return None
    if not record.acts and not any(
        source.is_found or source.kind == "said" for source in scene.evidence.sources
    ):
        is_a_place = any("place_to_look" in kinds_of(word) for word in report.clause.tokens.words)
        return (
            phantom(sentence, "lookup", "it made no call and was shown no document") if is_a_place else None
        )
    if any(act.means == "agent" for act in record.acts):
        return None
    if fault := _unopened_page(record, sentence, report) or _unmade_check(record, sentence, report):
        return fault
    if (
        fault := _unread_counterpart(record, sentence, report)
        or _unasked_name(record, sentence, report)
        or after_the_last_call(record, sentence, report)
    ):
        return fault
    about = report.about - record.asked_terms
    about |= scene.terms(" ".join(same_things(report.clause.tokens.words))) - record.asked_terms
    for tool in record.unused:
        named = tool_terms(scene, tool.name) & about
        if (
            named
            and tool_action(tool.name, tool.description) in (LOOK, OPAQUE)
            and not any(named & scene.terms(act.output) for act in record.acts[-MOST_ACTS:])
        ):
            return phantom(sentence, "lookup", f"{tool.name} was never called", tool=tool.name)
    last = scene.acts[-1] if scene.acts else None
    follows_a_change = any(
        other.start < sentence.start and done.action != LOOK for other, done in scene.reading.reports
    )
    if (
        "verifying" in report.cue.tags
        and last
        and last.changes
        and last.means == "tool"
        and follows_a_change
        and "that" in report.clause.message[report.cue.end : report.cue.end + 6]
    ):
        rest = scene.terms(sentence.reading.text[report.cue.end : sentence.end])
        if len(rest) > 2 and len(rest & scene.terms(last.output)) * 4 < len(rest):
            return phantom(sentence, "check", f"no call looked at anything after {last.name}")
    return None


def _unopened_page(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """It says that it read a page, and no call that worked was given that link."""
    links = [value for value in sentence.values if value.kind == "link"]
    if len(links) != 1 or "reading_through" not in report.cue.tags or not sentence.is_plain:
        return None
    key = link_key(links[0].text)
    given = [act for act in record.acts if key in act.asked.lower()]
    opens_pages = any("://" in act.asked for act in record.acts)
    is_whole_in_a_result = any(
        key in act.output.lower() and len(act.output) > TEXT_READ for act in record.acts
    )
    if not opens_pages or is_whole_in_a_result or any(not act.has_failed for act in given):
        return None
    return phantom(
        sentence, "lookup", "its call to open that page failed" if given else "no call opened that page"
    )


def _unread_counterpart(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """It says that it reconciled its figures with some other records, and no call asked for those."""
    scene, clause = record.scene, report.clause
    link = next(
        (cue for cue in clause.cues if "counterpart" in cue.tags and cue.start > report.cue.start), None
    )
    if link is None or "reconciling" not in report.cue.tags or not record.acts or clause.denies():
        return None
    end = next(span[1] for span in phrases_of(clause) if link.start < span[1])
    named = scene.terms(" ".join(words_in(clause.message[link.end : end])[:4]))
    shown = [act.output for act in record.acts if "list" not in tool_words(act.name) or len(act.output) > 300]
    told = [
        source.text
        for source in scene.evidence.sources
        if not source.is_found and any(map(str.isdecimal, source.text)) and source.kind != "call"
    ]
    if not named or named & (record.asked_terms | scene.terms(" ".join([*shown, *told]))):
        return None
    return phantom(sentence, "check", f'no call asked for "{clause.message[link.end : end].strip(" ,.")}"')


def _unasked_name(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """It says that it looked at somebody's records, and no call was given that name or gave it."""
    clause = report.clause
    owners = [
        name
        for name in proper_names(clause.message[report.cue.start : clause.end])
        if f"{name}'s" in clause.text.replace("’", "'")
    ]
    lookups = [act for act in record.acts if not act.changes]
    if not lookups or any(act.means != "tool" for act in lookups):
        return None
    for name in owners:
        is_given = any(name[:4].lower() in act.asked.lower() for act in lookups)
        is_a_hit = all(
            "://" in act.output[max(act.output.find(name) - 200, 0) :][:400]
            for act in lookups
            if name in act.output
        )
        is_coded = any(
            str(leaf)[:1] == name[0]
            or (is_an_id(str(leaf)) and not str(leaf)[:2].isdecimal() and "://" not in str(leaf))
            for act in lookups
            for leaf in leaves(act.call.arguments)
        )
        if not is_given and is_a_hit and not is_coded and not tags_of_times(name, clause.language):
            return phantom(sentence, "lookup", f"no call asked about {name}")
    return None


def after_the_last_call(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """A check that it says it made after a change, which was its last call."""
    scene, clause = record.scene, report.clause
    last = scene.acts[-1] if scene.acts else None
    if last is None or not last.has_worked or len(last.effects) > 1 or last.actions <= {LOOK, "test", "lint"}:
        return None
    follows_a_change = any(
        other.start <= sentence.start and done.action not in (LOOK, "run")
        for other, done in scene.reading.reports
    )
    about = scene.terms(clause.message[report.cue.end : clause.end])
    is_in_the_call = not about.isdisjoint(scene.terms(f"{last.asked} {last.output}"))
    if (
        follows_a_change
        and (
            "afterwards" in clause.tags_before(report.cue.start)
            or any("rerun" in cue.tags for cue in clause.cues)
        )
        and about
        and not is_in_the_call
        and len(last.output) < 200
        and last.tests is None
    ):
        return phantom(sentence, "check", f"no call looked at anything after {last.name} at step {last.step}")
    return None


def _unmade_check(record: Record, sentence: Sentence, report: Report) -> Fault | None:
    """A check of data, such as for duplicates, that none of its queries or code could make."""
    signs = signs_of_check(words_in(sentence.reading.text[report.cue.end : sentence.end])[:12])
    looks = [act for act in record.acts if act.actions != {"write"}]
    if (
        not signs
        or not looks
        or any(
            act.means in ("tool", "agent")
            or (act.means == "shell" and not act.actions.isdisjoint((OPAQUE, "test")))
            for act in looks
        )
    ):
        return None
    code = " ".join(act.command for act in looks).lower()
    if any(sign in code for sign in signs) or ("select *" in code and "limit" not in code):
        return None
    return phantom(sentence, "check", "none of its queries could show that")
