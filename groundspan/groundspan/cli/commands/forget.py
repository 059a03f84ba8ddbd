"""`groundspan forget`."""

from typing import Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE, agreed, say
from groundspan.cli.options import WhereOption, chosen_runs


def forget(
    store: Annotated[str, typer.Argument(metavar="STORE", help="A store in a local folder.")],
    where: WhereOption = None,
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Such as 30d or 12h, or a date. With --where, both hold."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask.")] = False,
) -> int:
    """Delete runs for good: a user's, a conversation's, or the old ones. A server may be running."""
    from groundspan.pipeline.forgetting import find_runs, forget_runs, unfinished_orders
    from groundspan.pipeline.support import cache_at
    from groundspan_core.selection import moment_ns
    from groundspan_core.store import Store
    from groundspan_exporters.text import counted, inert

    opened = Store(store)
    if unfinished := unfinished_orders(opened.path):
        say("finishing an earlier `forget` that was cut short")
        forget_runs(opened, None, cache_at(True))
    if not (where or older_than):
        if unfinished:
            return PASSED
        raise typer.BadParameter(
            "say which runs: --where user=ID, --where conversation=ID or --older-than 30d"
        )
    found = find_runs(opened, chosen_runs(where), None if older_than is None else moment_ns(older_than))
    if not found.order.subjects:
        print(inert(f"No run in {store} matches, so nothing was deleted."))
        return PASSED
    print(inert(f"{counted(found.matching, 'run')} of {found.total:,} in {store} match."))
    if found.related:
        print(f"{found.related:,} more go with them: in the same trace or conversation, or a probe's reruns.")
    if found.runless:
        print(f"So do {counted(found.runless, 'trace')} with no agent activity.")
    if not (yes or agreed("Delete them for good?")):
        return TROUBLE
    forget_runs(opened, found.order, cache_at(True))
    print(f"Deleted {counted(found.matching + found.related, 'run')}.")
    return PASSED
