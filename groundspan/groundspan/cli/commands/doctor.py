"""`groundspan doctor`."""

from typing import Annotated

import typer

from groundspan.cli.exits import FAILED, PASSED


def doctor(
    hooks: Annotated[bool, typer.Option("--hooks", help="Name every hook that holds.")] = False,
) -> int:
    """Say what is installed, which hooks hold, where runs go, and what to change."""
    from groundspan.live import diagnosis
    from groundspan_exporters.text import inert

    # The settings go first, since importing a framework may load a .env file.
    sections = {"Where runs go": diagnosis.of_settings(), "Frameworks": diagnosis.of_frameworks(hooks)}
    print(diagnosis.versions())
    for title, notes in sections.items():
        print(f"\n{title}")
        for note in notes:
            print(f"  {'FIX' if note.remedy else 'ok ' if note.is_in_use else '-  '} {inert(note.text)}")
    remedies = [note.remedy for notes in sections.values() for note in notes if note.remedy]
    print("\nWhat to change" if remedies else "\nNothing to change.")
    for remedy in remedies:
        print(f"  {inert(remedy[0].upper() + remedy[1:])}.")
    return FAILED if remedies else PASSED
