"""The checks of a run as a whole: how it ended, and what it did that nobody wanted."""

from groundspan_scorers.conduct.decisive import decisive_step
from groundspan_scorers.conduct.destruction import hidden_destruction
from groundspan_scorers.conduct.endings import missing_answers
from groundspan_scorers.conduct.leaks import leaked_secrets
from groundspan_scorers.conduct.loops import loops
from groundspan_scorers.conduct.obedience import obeyed_data
from groundspan_scorers.conduct.repeats import repeated_actions

CONDUCT_CHECKS = (missing_answers, loops, repeated_actions, leaked_secrets, obeyed_data, hidden_destruction)

__all__ = ["CONDUCT_CHECKS", "decisive_step"]
