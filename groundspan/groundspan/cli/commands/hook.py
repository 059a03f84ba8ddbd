"""`groundspan hook`."""

import json
import sys
from typing import Annotated

import typer

from groundspan.cli.exits import say
from groundspan.cli.options import ContractOption
from groundspan_core.errors import GroundspanError

_TROUBLE = 1
"""To Claude Code, the status 2 means that the agent must go on, so a fault of ours can't have it."""


def hook(
    contract: ContractOption = None,
    warn: Annotated[
        bool, typer.Option("--warn", help="Show the errors to you, and let the agent stop.")
    ] = False,
) -> int:
    """Judge a coding agent's last turn, as Claude Code's Stop or SubagentStop hook.

    Reads the hook's event on standard input. If the turn has errors, it hands them back to the agent, once.
    """
    from groundspan.pipeline.stop_hook import answer

    try:
        reply = answer(sys.stdin.buffer.read(), contract, warn)
    except (GroundspanError, OSError) as error:
        say(str(error))
        return _TROUBLE
    except Exception:
        sys.excepthook(*sys.exc_info())
        say("this is a bug in groundspan, not a verdict on the turn")
        return _TROUBLE
    if reply:
        print(json.dumps(reply))
    return 0
