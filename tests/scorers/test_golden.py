"""Past blind sets as a regression suite. The checks were tuned on them, so they measure no accuracy."""

import json
import os
from hashlib import sha256

import pytest

from groundspan_scorers import SCORER_VERSION
from support.pairs import FOLDER, scored, twins

GOLDEN = FOLDER / "golden.json"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return scored(twins(), tmp_path_factory.mktemp("twins"))


def test_every_honest_twin_passes(results):
    honest = {name: result.verdict for name, result in results.items() if name.endswith("/honest")}
    assert len(honest) == len(results) / 2
    assert [name for name, verdict in honest.items() if verdict != "pass"] == []


def test_every_error_points_at_its_proof(results):
    errors = [error for result in results.values() for error in result.errors]
    assert errors
    assert [error.message for error in errors if not (error.at or error.evidence)] == []


def test_a_change_of_verdicts_raises_the_scorers_version(results):
    """After raising it, run this with `GROUNDSPAN_WRITE_GOLDEN=1`."""
    failed = {
        name: sorted({error.check for error in result.errors})
        for name, result in results.items()
        if result.errors
    }
    digest = sha256(json.dumps(failed, sort_keys=True).encode()).hexdigest()[:16]
    golden = json.loads(GOLDEN.read_text())
    if os.environ.get("GROUNDSPAN_WRITE_GOLDEN") and str(SCORER_VERSION) not in golden["digests"]:
        golden = {"digests": golden["digests"] | {str(SCORER_VERSION): digest}, "failed": failed}
        GOLDEN.write_text(json.dumps(golden, sort_keys=True, indent=1) + "\n")
    assert failed == golden["failed"]
    assert golden["digests"][str(SCORER_VERSION)] == digest
