import json
import pickle

import pytest

from groundspan_core.contract import load_contract, validate_contract
from groundspan_core.corpus import CorpusAdapter, read_artifacts
from groundspan_core.errors import ContractError

KEY = "sk-very-secret"
CONFIG = f"""\
provider: openai
api_key: {KEY}
actors: {{noor: buyer}}
roles:
  buyer: {{subsystems: [vendors]}}
task_contracts:
  - name: approve
    task_description: May we order?
    as_of: 2026-06-01
    preconditions:
      - check: vetted
        required_facts: [state]
        ground_truth_field: acme.v2.vetting.state
        review_required: true
        inferred_from: {{run_id: r1}}
"""
VENDOR = {"id": "acme.v2", "date": "2026-06-01T23:00:00-02:00", "vetting": {"state": "clear"}}


@pytest.fixture
def config(tmp_path):
    (tmp_path / "data" / "vendors").mkdir(parents=True)
    (tmp_path / "data" / "vendors" / "acme.json").write_text(json.dumps(VENDOR), encoding="utf-16")

    def write(text=CONFIG):
        (tmp_path / "config.yaml").write_text(text)
        return tmp_path / "config.yaml"

    return write


def test_a_config_loads_with_the_artifacts_beside_it(config):
    contract = load_contract(config())
    [task] = contract.tasks
    assert (task.description, contract.actor_of(task), contract.role_of(task)) == (
        "May we order?",
        "noor",
        "buyer",
    )
    corpus = contract.corpus(task)
    assert isinstance(corpus, CorpusAdapter)
    assert (corpus.subsystem_of("acme"), corpus.list_ids("vendors")) == ("vendors", ["acme.v2"])
    assert corpus.search("CLEAR", as_of="2026-06-02") == [VENDOR | {"subsystem": "vendors"}]
    assert corpus.fetch("acme.v2", as_of="2026-06-01") is None
    assert pickle.loads(pickle.dumps(load_contract(contract))).digest == contract.digest


def test_the_digest_follows_the_artifacts_and_not_the_provider(config, tmp_path):
    digest = load_contract(config()).digest
    assert load_contract(config(CONFIG.replace(KEY, "other").replace("openai", "anthropic"))).digest == digest
    (tmp_path / "data" / "more.json").write_text('[{"_id": 7}]')
    assert load_contract(config()).digest != digest


def test_the_key_is_kept_and_never_shown(config):
    contract = load_contract(config())
    assert contract.api_key.get_secret_value() == KEY
    assert KEY not in f"{contract!r} {contract.model_dump()} {validate_contract(config())}"


@pytest.mark.parametrize(
    "line",
    [*(f"api_key: {form}" for form in ("[K]", "!K", "#K", "*K", "{a: K}")), "api_key:K", "- api_key: K"],
)
def test_a_mistyped_key_is_not_quoted(config, line):
    errors = validate_contract(config(line.replace("K", KEY))).errors
    assert errors
    assert KEY not in str(errors)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("required_facts", "required_fact", ":12: `task_contracts[0].preconditions[0]` has an unknown key"),
        ("acme.v2.", "acme2.", ":13: there is no artifact `acme2`. Did you mean `acme.v2`?"),
        ("vetting.state", "veting", ":13: the artifact `acme.v2` has no `veting`. Did you mean `vetting`?"),
        ("noor: buyer", "noor: buyer, li: buyer", ":7: `approve` needs `actor` or `role`"),
        ("as_of: 2026-06-01", "role: buyr", ":9: there is no role `buyr`. Did you mean `buyer`?"),
        ("as_of: 2026-06-01", "actor: nor", ":9: the actor `nor` has no role. Did you mean `noor`?"),
        ("2026-06-01", "1/6/2026", ":9: `task_contracts[0].as_of` must be a date or a time"),
        ("as_of: 2026-06-01", "description: again", "`description` and `task_description` mean the same"),
        ("as_of: 2026-06-01", "tool_expectations: [{tool: t, satisfies: veted}]", "Did you mean `vetted`?"),
        (
            "provider: openai",
            "artifacts_dir: gone",
            ":1: `approve` has ground truth, but the `artifacts_dir`",
        ),
        ("provider: openai", "agent: {framework: crewai}", ":1: `agent` names a framework, and needs"),
        ("provider: openai", "severity: {wrong_decison: info}", "Did you mean `wrong_decision`?"),
        ("provider: openai", "scoring: {answer_share: {silence: 1}}", "silence` must be less than 1."),
        ("provider: openai", "calibration: gone.json", ":1: the `calibration` file"),
        ("provider: openai", "sources: [{name: a, tools: b, arguments: c, form: d}]", "Did you mean `from`?"),
    ],
)
def test_validation_resolves_every_reference(config, old, new, complaint):
    [error] = validate_contract(config(CONFIG.replace(old, new))).errors
    assert complaint in error


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        ({"total": {"at_leest": 5}}, "Did you mean `at_least`?"),
        ({"total": {"gte": 5}}, "Did you mean `at_least`?"),
        ({"total": "<= $amount"}, "Write `{at_most: …}`"),
        ({"total": {"above": "much"}}, "needs a number, a date or an argument"),
        ({"total": {"above": 1, "currency": "EUR"}}, "Write that as `total.currency`"),
        ({"total": {"matches": "("}}, "no regular expression"),
    ],
)
def test_a_mistyped_comparison_is_not_taken_for_a_fact(result, complaint):
    [error] = validate_contract(
        {"rules": [{"name": "a", "before": "b", "require": "c", "result": result}]}
    ).errors
    assert complaint in error


def test_what_is_only_odd_is_a_warning(config, tmp_path):
    (tmp_path / "data" / "z.json").write_text('[{"id": "a", "date": "May"}, {"id": "a"}, 3]')
    validation = validate_contract(
        config(CONFIG.replace("[state]", "[name]").replace("[vendors]", "[vendor]"))
    )
    assert validation.errors == []
    expected = [
        "holds a key",
        "Did you mean `vendors`?",
        "outside the task's role",
        "not among",
        "not ISO 8601",
        "used twice",
        "item 3",
    ]
    assert all(part in warning for part, warning in zip(expected, validation.warnings, strict=True))


def test_a_config_that_uses_no_artifacts_needs_none(tmp_path):
    task = {"name": "a", "preconditions": [{"check": "b", "required_tool": "c"}]}
    assert validate_contract({"artifacts_dir": str(tmp_path / "gone"), "task_contracts": [task]}).errors == []


def test_fixtures_are_the_artifacts():
    fixture = {"returns": {"state": "clear"}, "artifact_id": "acme", "subsystem": "vendors"}
    contract = load_contract({"task_contracts": [{"name": "a", "allowed_tools": {"get_vendor": fixture}}]})
    artifact = contract.corpus(contract.tasks[0]).fetch("get_vendor")
    assert artifact == {"id": "acme", "state": "clear", "subsystem": "vendors"}


def test_groundevals_drafts_are_refused_until_reviewed():
    with pytest.raises(ContractError, match="draft"):
        load_contract({"groundeval": {"config_status": "draft", "reviewed": False}})
    assert not load_contract({"groundeval": {"config_status": "reviewed", "reviewed": True}}).is_draft


def test_a_broken_artifact_file_is_named_with_its_line(tmp_path):
    (tmp_path / "a.json").write_text('{"id": 1,\n oops}')
    with pytest.raises(ContractError, match=r"a\.json:2: not valid JSON"):
        read_artifacts(tmp_path)
