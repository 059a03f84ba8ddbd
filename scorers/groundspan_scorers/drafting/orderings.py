"""Rules: what came before each action, and with which arguments."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from groundspan_core.draft import DraftTerm
from groundspan_scorers.drafting.conditions import steady_conditions
from groundspan_scorers.drafting.sample import Act, Link, Sample
from groundspan_scorers.effects.tools import action_verb
from groundspan_scorers.text.names import tool_words
from groundspan_scorers.text.words import word_set

_IDENTIFYING = word_set("id ids number no key ref reference code sku email name")
_FEWEST_CALLS_FOR_HABIT = 3

_Checks = tuple[str, ...]
"""Tools of which any one will do."""


def action_rules(sample: Sample) -> Iterator[DraftTerm]:
    """Actions that need the same thing share a rule."""
    guarded: dict[str, list[str]] = defaultdict(list)
    opening = _opening(sample)
    for tool in sorted(sample.acts):
        for needs in _needs(sample, tool, opening):
            guarded[json.dumps(needs)].append(tool)
    for key, tools in guarded.items():
        needs = json.loads(key)
        name = _name(needs, tools, is_general=len(tools) > 3 and "same" not in needs)
        entry = {"name": name, "before": one_or_many(tools), **needs}
        yield DraftTerm("rules", name, entry, sum(len(sample.acts[tool]) for tool in tools), "call")


def one_or_many(names: list[str] | tuple[str, ...]) -> str | list[str]:
    return names[0] if len(names) == 1 else list(names)


def alternatives(tools: set[str]) -> list[_Checks]:
    """Tools that differ only in what they search by, such as `find_user_by_email` and `…_by_phone`."""
    families = defaultdict(list)
    for tool in sorted(tools):
        words = tool_words(tool)
        families[words[: words.index("by")] if "by" in words[1:] else tool].append(tool)
    return list(map(tuple, families.values()))


def _needs(sample: Sample, tool: str, opening: _Checks | None) -> Iterator[dict[str, Any]]:
    acts = sample.telling_acts(tool)
    links = _links(sample, tool, acts)
    for link, others in links.items():
        pairs = [(act.call, act.linked[link]) for act in acts if link in act.linked]
        same = [k.ours if k.ours == k.theirs else {k.ours: k.theirs} for k in (link, *others)]
        yield _with_result({"require": link.tool, "same": same}, steady_conditions(sample, pairs))
    if sample.mode == "conservative":
        return
    linked = {link.tool for link in links}
    for checks in _habits(sample, tool, acts, opening, has_link=bool(links)):
        if linked.isdisjoint(checks):
            # Without a link, the latest check may be about something else, unless it is about nothing.
            is_about_nothing = len(checks) == 1 and not sample.tools[checks[0]].arguments
            pairs = [(a.call, a.after[checks[0]]) for a in acts if is_about_nothing and checks[0] in a.after]
            yield _with_result({"require": one_or_many(checks)}, steady_conditions(sample, pairs))


def _with_result(needs: dict[str, Any], conditions: dict[str, Any]) -> dict[str, Any]:
    return {**needs, "result": conditions} if conditions else needs


def _links(sample: Sample, tool: str, acts: list[Act]) -> dict[Link, list[Link]]:
    """For each check its most telling link, with the others that always led to the same call."""
    counts = Counter(link for act in acts for link in act.linked if link.tool != tool)
    steady = [link for link, held in counts.items() if sample.is_enough(held, len(acts))]
    steady.sort(key=lambda link: (not _identifies(link), -counts[link], link.ours != link.theirs, link))
    found: dict[Link, list[Link]] = {}
    for link in steady:
        first = next((known for known in found if known.tool == link.tool), None)
        if first is None:
            found[link] = []
        elif (
            _identifies(link)
            and all(link.ours != known.ours for known in (first, *found[first]))
            and all(act.linked.get(link) is act.linked[first] for act in acts if first in act.linked)
        ):
            found[first].append(link)
    return found


def _identifies(link: Link) -> bool:
    return not _IDENTIFYING.isdisjoint(tool_words(link.ours)[-1:])


def _habits(
    sample: Sample, tool: str, acts: list[Act], opening: _Checks | None, has_link: bool
) -> list[_Checks]:
    """Checks that came first without sharing an argument. Most are habit, so `standard` takes few."""
    every_check = set(filter(sample.can_be_check, sample.tools)) - {tool}
    held = {
        checks: sum(not act.after.keys().isdisjoint(checks) for act in acts)
        for checks in alternatives(every_check)
    }
    steady = [checks for checks, count in held.items() if sample.is_enough(count, len(acts))]
    is_too_rare = len(acts) < min(_FEWEST_CALLS_FOR_HABIT, len(sample.runs))
    if is_too_rare or sample.mode == "standard":
        if opening in steady or has_link or is_too_rare:
            return [checks for checks in steady if checks == opening]
        return sorted(steady, key=lambda checks: -held[checks])[:1]
    return steady


def _opening(sample: Sample) -> _Checks | None:
    """The check with which runs begin before they act, as a sign-in does."""
    firsts = Counter(next(iter(act.after), None) for acts in sample.acts.values() for act in acts)
    for checks in alternatives(set(filter(sample.can_be_check, sample.tools))):
        if sample.is_enough(sum(firsts[tool] for tool in checks), firsts.total()):
            return checks
    return None


def _name(needs: dict[str, Any], tools: list[str], is_general: bool) -> str:
    checks = needs["require"]
    check = checks if isinstance(checks, str) else "_".join(tool_words(checks[0])).partition("_by_")[0]
    state = next((value for value in needs.get("result", {}).values() if isinstance(value, str)), None)
    verbs = tools if len(tools) == 1 else dict.fromkeys(action_verb(tool) or tool for tool in tools)
    return (
        f"{check}{f' shows {state}' if state else ''} before {'acting' if is_general else ' or '.join(verbs)}"
    )
