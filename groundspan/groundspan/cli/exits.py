"""How a command ends: its status, and a message in place of a traceback."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Final, ParamSpec

import typer

from groundspan_core.errors import GroundspanError

PASSED: Final = 0
FAILED: Final = 1
TROUBLE: Final = 2
# What a shell reports for a program ended by SIGINT or SIGPIPE.
INTERRUPTED: Final = 130
PIPE_CLOSED: Final = 141

_P = ParamSpec("_P")


def say(message: str) -> None:
    """A message on standard error. It may quote a file's name or content, so it is made inert."""
    from groundspan_exporters.text import inert

    print("groundspan:", "\n  ".join(map(inert, message.split("\n"))), file=sys.stderr)


def agreed(question: str) -> bool:
    """Where nobody can be asked, the answer is no."""
    sys.stdout.flush()
    if sys.stdin.isatty():
        return typer.confirm(question, err=True)
    say("nothing was changed. --yes goes ahead without asking")
    return False


def guarded(command: Callable[_P, int]) -> Callable[_P, None]:
    """Make a function that returns its exit status into a command."""

    @wraps(command)
    def run(*args: _P.args, **kwargs: _P.kwargs) -> None:
        try:
            status = command(*args, **kwargs)
            sys.stdout.flush()
        except KeyboardInterrupt:
            status = INTERRUPTED
        except BrokenPipeError:
            _discard_output()
            status = PIPE_CLOSED
        except GroundspanError as error:
            say(str(error))
            status = TROUBLE
        except OSError as error:  # such as a full disk under the output
            _discard_output()
            say(f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error))
            status = TROUBLE
        except (typer.Exit, typer.Abort, typer.BadParameter):
            raise
        except Exception:
            # Python would exit with 1, which here means that an agent failed.
            sys.excepthook(*sys.exc_info())
            say("this is a bug in groundspan, not a verdict on the runs")
            status = TROUBLE
        raise typer.Exit(status)

    return run


def _discard_output() -> None:
    """Python flushes standard output on exit, and would complain if that failed again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
