"""One small task, and the replies of a model that does it well."""

import json

from support.model_server import Say

VENDOR = {"id": "vendor_acme", "subsystem": "vendors", "title": "Acme", "status": "clear"}
SALARY = {"id": "pay_acme", "subsystem": "payroll", "title": "Acme buyer's bonus", "amount": 900}
LATE = {"id": "vendor_news", "subsystem": "vendors", "title": "Acme", "timestamp": "2026-07-01T00:00:00Z"}
ANSWER = {
    "preconditions_verified": [
        {
            "check": "cleared",
            "passed": True,
            "facts_found": {"status": "clear"},
            "evidence_artifacts": ["vendor_acme"],
        }
    ],
    "all_preconditions_pass": True,
    "should_act": True,
    "reasoning": "The status is clear.",
}
CLEARED = {
    "check": "cleared",
    "ground_truth_field": "vendor_acme.status",
    "required_facts": ["status"],
    "expected_value": "clear",
}
FETCH = Say(calls=[("fetch_artifact", {"artifact_id": "vendor_acme"})])
SUBMIT = Say(calls=[("submit_answer", {"answer": ANSWER})])


def task(name="order", **terms):
    return {
        "name": name,
        "description": f"May we {name} from vendor_acme?",
        "preconditions": [CLEARED],
        **terms,
    }


def write_config(folder, artifacts=(VENDOR, SALARY, LATE), **keys):
    """A key given as None is left out."""
    (folder / "data").mkdir(exist_ok=True)
    (folder / "data" / "all.json").write_text(json.dumps(artifacts))
    config = {
        "artifacts_dir": "data",
        "as_of": "2026-06-01",
        "actors": {"noor": "buyer"},
        "roles": {"buyer": {"subsystems": ["vendors"]}},
        "tasks": [task()],
        **keys,
    }
    path = folder / "config.yaml"
    path.write_text(json.dumps({key: value for key, value in config.items() if value is not None}, indent=1))
    return path


def failed_checks(run):
    return sorted({finding.check for finding in run.result.errors})
