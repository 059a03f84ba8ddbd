"""Plays an honest agent once for each hook of a framework, as if the next release had renamed that one.

Each play is a forked process, since hooks go in for good. It prints a line of JSON for each.
"""

import importlib
import json
import logging
import os
import sys
from contextlib import ExitStack, contextmanager
from logging.handlers import BufferingHandler

import groundspan.pipeline  # noqa: F401 - loaded once, not in each child
from groundspan.conformance import load_driver
from groundspan.conformance.careful import CAREFUL
from groundspan.conformance.stage import Stage
from groundspan_adapters import registry
from groundspan_adapters.hooks import Hook, MissingHook


@contextmanager
def hidden(hook):
    """The framework gets its member back before it runs, as it would have it under the new name."""
    with ExitStack() as restoring:
        for place in hook.places:
            try:
                owner, name = Hook(place, hook.install).locate()
            except MissingHook:
                continue
            for holder in getattr(owner, "__mro__", [owner]):
                if name in vars(holder) and getattr(holder, "__module__", None) != "builtins":
                    restoring.callback(setattr, holder, name, vars(holder)[name])
                    delattr(holder, name)
        yield


def play(driver, hook):
    log = BufferingHandler(100)
    logging.getLogger("groundspan").addHandler(log)
    with hidden(hook):
        registry.install_adapters()
    with ExitStack() as resources:
        stage = Stage(driver, resources)
        run = stage.run(stage.agent(*CAREFUL))
    return {
        "hook": hook.name,
        "role": hook.role,
        "answer": str(run.answer),
        "verdict": run.result.verdict,
        "errors": [finding.message for finding in run.result.errors],
        "gaps": [gap.message for gap in run.trajectory.gaps],
        "messages": [record.getMessage() for record in log.buffer],
    }


if __name__ == "__main__":
    driver = load_driver(sys.argv[1])
    hooks = importlib.import_module(registry.BUILT_IN[driver.framework].adapter).HOOKS
    for hook in (hook for hook in hooks if not (hook.until or hook.is_optional)):
        if os.fork() == 0:
            print(json.dumps(play(driver, hook)), flush=True)
            os._exit(0)
        if os.wait()[1]:
            sys.exit(f"the play without {hook.name} crashed")
