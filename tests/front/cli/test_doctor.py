import socket
import subprocess
import sys

import pytest

from groundspan.live import diagnosis
from groundspan_adapters import registry


def doctor(monkeypatch, *options):
    monkeypatch.setenv("GROUNDSPAN_SKIP_ADAPTERS", ",".join(registry.BUILT_IN.keys() - {"pydantic_ai"}))
    return subprocess.run(
        [sys.executable, "-m", "groundspan", "doctor", *options], capture_output=True, text=True
    )


def test_a_sound_set_up_names_its_hooks_and_its_store(monkeypatch, observed_store):
    monkeypatch.setenv("GROUNDSPAN_STORE", str(observed_store))
    done = doctor(monkeypatch, "--hooks")
    assert (done.returncode, done.stderr, observed_store.exists()) == (0, "", False)
    for words in (
        str(observed_store),
        "hooks hold",
        "pydantic_ai.Agent.iter",
        "left alone",
        "Nothing to change",
    ):
        assert words in done.stdout


def test_an_old_framework_is_named_with_the_version_to_get(monkeypatch, tmp_path):
    (folder := tmp_path / "pydantic_ai_slim-1.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: pydantic-ai-slim\nVersion: 1.0\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = doctor(monkeypatch)
    assert done.returncode == 1
    assert f"Upgrade pydantic-ai-slim to {registry.BUILT_IN['pydantic_ai'].oldest}" in done.stdout


def faults():
    return [note.text for note in diagnosis.of_settings() if note.remedy]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("MODE", "scoer", "must be score"),
        ("MODE", "export", "no endpoint"),
        ("STORE", f"{__file__}/store", "can't be written"),
        ("CAPTURE_CONTENT", "no", "unscored"),
        ("ENDPOINT", "http://:x", "no URL"),
    ],
)
def test_a_wrong_setting_is_something_to_change(monkeypatch, name, value, words):
    monkeypatch.setenv(f"GROUNDSPAN_{name}", value)
    assert [words in fault for fault in faults()] == [True]


def test_an_endpoint_is_tried_and_its_password_not_shown(monkeypatch):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GROUNDSPAN_ENDPOINT", f"http://ana:sesame@127.0.0.1:{ours.getsockname()[1]}")
        [fault] = faults()
        ours.listen()
        assert faults() == []
    assert "no connection" in fault and "sesame" not in fault
