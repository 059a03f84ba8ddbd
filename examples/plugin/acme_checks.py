"""A check, for the entry point `groundspan.checks`."""

from groundspan.plugins.checks import Finding, Place


def shouting(case):
    for index, step in enumerate(case.trajectory.steps):
        if step.kind == "said" and not step.earlier and step.text.isupper():
            message = f'The agent shouted "{step.text}"'
            yield Finding(check="shouting", severity="error", message=message, at=Place(index))
