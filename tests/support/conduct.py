"""Scores small runs, and keeps what one check found."""

from groundspan_core.contract import load_contract
from groundspan_scorers import score


def found(run, check, contract=None):
    """The severity and kind of each finding."""
    result = score(run.build(), load_contract(contract) if contract else None)
    assert not [reason for reason in result.undecided if "crashed" in reason]
    return [(finding.severity, finding.kind) for finding in result.findings if finding.check == check]


def shell(run, command, output="", exit_code=0):
    return run.call("bash", {"command": command}, {"exit_code": exit_code, "output": output})
