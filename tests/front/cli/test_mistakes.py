"""What people type first, before they have read the manual."""

from pathlib import Path

import pytest

from support.outputs import cli


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("report good.jsonl -o report.pdf", "name a .html file"),
        ("draft good.jsonl -o contract.yaml", "name a folder"),
        ("observe --agent-class a.b --output run.json", "name a folder"),
        ("task --demo -o results.json", "name a folder"),
        ("show good.jsonl last", "The run comes first"),
        ("score rule.yaml --contract two.jsonl", "as a file of runs does"),
        ("task --init good.jsonl/tasks", "groundspan: good.jsonl/tasks: Not a directory"),
        ("validate", "name the contract"),
        ("validate rule.yaml --config draft.yaml", "either"),
    ],
)
def test_a_slip_is_explained_and_writes_nothing(command, advice):
    Path("two.jsonl").write_text("{}\n{}\n")
    before = set(Path().iterdir())
    done = cli(*command.split())
    assert done.exit_code == 2
    assert advice in done.stderr
    assert set(Path().iterdir()) == before


def test_a_contract_among_the_paths_gets_one_message():
    Path("long.yaml").write_text("contract: 1\ntools:\n" + "".join(f"  t{n}: {{}}\n" for n in range(9)))
    done = cli("score", "good.jsonl", "long.yaml")
    assert done.exit_code == 2
    assert done.stderr.count("long.yaml") == 1
    assert "give it with --contract" in done.stderr
    assert "not shown" not in done.stderr


def test_from_a_draft_to_a_score_by_the_printed_commands():
    assert cli("draft", "good.jsonl", "-o", "out").exit_code == 0
    marked = cli("validate", "out/draft_config/config.yaml", "--mark-reviewed")
    _, *command = marked.stdout.splitlines()[-1].replace("PATH", "good.jsonl").split()
    assert command[0] == "score"
    assert cli(*command).exit_code == 0
