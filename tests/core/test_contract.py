import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core.contract import Contract, load_contract
from groundspan_core.errors import ContractError

TEXT = """\
contract: 1
tools:
  get_order: {subsystem: orders}
rules:
  - name: look before refunding café
    before: issue_refund   # a comment
    require: get_order
    same: [order_id]
    result: {status: delivered}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "contract.yaml"
        path.write_bytes(text.encode(encoding))
        return load_contract(path)

    return load


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_way_a_file_was_saved_changes_nothing(load, encoding, newline):
    assert load(TEXT.replace("\n", newline), encoding) == load(TEXT)


def test_the_digest_follows_meaning_and_not_layout(load):
    contract = load(TEXT)
    spelled_out = json.dumps(contract.model_dump(), indent="\t", sort_keys=True)
    assert load(spelled_out).digest == contract.digest
    assert load(TEXT.replace("delivered", "pending")).digest != contract.digest


def test_a_mapping_and_a_contract_load_too():
    contract = load_contract({"known_values": "ACME-1"})
    assert contract.known_values == ("ACME-1",)
    assert load_contract(contract) == contract


@pytest.mark.parametrize("source", [{"reviewed": False}, Contract(reviewed=False)])
def test_a_draft_is_refused_unless_allowed(source):
    with pytest.raises(ContractError, match="draft"):
        load_contract(source)
    assert load_contract(source, allow_draft=True).reviewed is False


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            TEXT.replace("require", "requires"),
            ":7: `rules[0]` has an unknown key `requires`. Did you mean `require`?",
        ),
        (
            TEXT.replace("subsystem", "subsytem"),
            ":3: `tools.get_order` has an unknown key `subsytem`. Did you",
        ),
        ("zzz: 1", ":1: the contract has an unknown key `zzz`. The keys here are actors, agent"),
        (TEXT.replace("    require: get_order\n", ""), ":5: `rules[0]` needs `require`."),
        (TEXT.replace("issue_refund", "[]"), ":6: `rules[0].before` is empty."),
        (TEXT.replace("issue_refund", "answer"), ":5: `rules[0]` has `same`, but an answer"),
        (TEXT + "rules: []", ":10: `rules` is given twice, first on line 4"),
        (TEXT + TEXT[TEXT.index("  - name") :], ":10: two rules are named"),
        ("contract: 2", ":1: this release reads `contract: 1`, not 2."),
        ("contract: 1\nreviewed: no", ":2: this contract is a draft"),
        ("rules: {name: a}", ":1: `rules` must be a list"),
        ("- a", ":1: the contract must be keys and values"),
        ("# nothing", "the contract is empty"),
        ("tools:\n\ta: {}", "Indent with spaces"),
        ("```yaml\ncontract: 1\n```", "Leave out Markdown's"),
        ("contract:\xa01\nreviewed: true", "Line 1 has a no-break space"),
        ('{"id": 1}\n{"id": 2}', "as a file of runs does"),
        ("roles:\n  a:\n    agents: [*]", "in quotes"),
        ('ignore:\n- {pattern: "a\\.b", reason: r}', "single quotes"),
        ("ignore:\n- {pattern: '(', reason: r}", ":2: `ignore[0].pattern` is no regular expression"),
        ("ignore:\n- {reason: r}", ":2: `ignore[0]` would silence every finding"),
        ("ignore:\n- {check: invented_values, reason: r}", "Did you mean `invented_value`?"),
        ("tools:\n  a: {fails_when: no}", ":2: `tools.a.fails_when` is ambiguous"),
        ("tools:\n  a: {fails_when: true}", ":2: `tools.a.fails_when` must be facts"),
        ("known_values:\n  - #W123\n", ":2: `#W123` is read as a comment"),
        (
            TEXT.replace("{status: delivered}", "\n      id: #W1\ncontract2: 1"),
            ":10: `#W1` is read as a comment",
        ),
        ("known_values: [{a: 1}]", ":1: `known_values[0]` must be text"),
        ("known_values: [!secret x]", "YAML tag"),
        ("contract: 1\n---\ncontract: 1", ":2: not valid YAML"),
        ("a: &a [*a]", "alias holds itself"),
        ("a: " + "[" * 500, "nested more than"),
        ("a: \x01", ":1: a control character"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_mistake_gets_one_line_with_its_place_and_cause(load, text, complaint):
    with pytest.raises(ContractError) as caught:
        load(text)
    [line] = str(caught.value).splitlines()
    assert "contract.yaml" in line
    assert complaint in line


def test_an_alias_bomb_is_refused(load):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(ContractError, match="each use of an alias"):
        load("\n".join(["k0: &k0 x", *levels]))


def test_unreadable_files_are_named(load, tmp_path):
    with pytest.raises(ContractError, match=r"absent\.yaml: the contract can't be read"):
        load_contract(tmp_path / "absent.yaml")
    with pytest.raises(ContractError, match=":5: the text is not UTF-8"):
        load(TEXT, "latin-1")


def test_what_yaml_would_reinterpret_stays_as_typed(load):
    values = load("known_values: [no, NO, 007, 0x1F, 2026-03-04, 12:30, 1_000, 12e4, 42, 1.5]").known_values
    assert values == ("no", "NO", "007", "0x1F", "2026-03-04", "12:30", "1_000", "12e4", 42, 1.5)


def test_anchors_merges_and_blank_sections_work(load):
    contract = load("tools:\n  a: &a {subsystem: x}\n  b: {<<: *a, scratchpad: true}\n  c:\nrules:\n")
    assert (contract.tools["b"].subsystem, contract.tools["b"].scratchpad) == ("x", True)
    assert (contract.tools["c"].subsystem, contract.rules) == (None, ())


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text() | st.integers() | st.floats(-1e20, 1e20).map(lambda x: round(x, 9))), st.booleans())
def test_json_round_trips(tmp_path_factory, values, escaped):
    path = tmp_path_factory.getbasetemp() / "round-trip.json"
    path.write_text(json.dumps({"known_values": values}, ensure_ascii=escaped), encoding="utf-8")
    assert list(load_contract(path).known_values) == values


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, len(TEXT)), st.text(":-[]{}&*!|>#%?,'\"\n\t a1", max_size=4))
def test_a_damaged_file_loads_or_is_refused_by_name(tmp_path_factory, at, noise):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_text(TEXT[:at] + noise + TEXT[at:], encoding="utf-8")
    try:
        assert load_contract(path).digest
    except ContractError as error:
        assert str(error).startswith(str(path))
