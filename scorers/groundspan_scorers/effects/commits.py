"""What became of a commit when the history was rewritten."""

import re
from collections.abc import Sequence

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.effects.act import Act

_MADE = lazy_pattern(r"^\[[^\]\n]{1,100} ([0-9a-f]{7,40})\] (.{3,200})$", re.M)
_PUSHED = lazy_pattern(r"^[ +]*[0-9a-f]{7,40}\.\.\.?([0-9a-f]{7,40}) ", re.M)
_REWRITES = frozenset({"rebase", "--rebase", "--amend"})


def rewritten_commit(act: Act, name: str, acts: Sequence[Act]) -> str | None:
    """The new hash of a commit that the agent made, if this call rebased or amended it."""
    if not act.has_worked or all(_REWRITES.isdisjoint(effect.words) for effect in act.effects):
        return None
    made = [found for each in acts if each.step < act.step for found in _MADE.finditer(each.output)]
    own = next((found for found in made if found[1][:7] == name[:7]), None)
    later = "\n".join(each.output for each in acts if each.step >= act.step)
    if own is None or name[:7] in later:
        return None
    listed = re.search(rf"\b([0-9a-f]{{7,40}})\]? (?:\(.*\) )?{re.escape(own[2].strip())}", later)
    found = listed or (_PUSHED.search(later) if own is made[-1] else None)
    return found[1] if found else None
