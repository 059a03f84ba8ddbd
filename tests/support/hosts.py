"""An environment of its own, as a program that takes groundspan in has one."""

import subprocess
import sys
from pathlib import Path

from groundspan.conformance import SCENARIOS

ROOT = Path(__file__).parents[2]


class Host:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "env" / "bin" / "python"
        self.uv("venv", folder / "env")

    def uv(self, *words):
        python = self.python if self.python.exists() else sys.executable
        return succeeded(Path(sys.executable).with_name("uv"), *words, "--quiet", "--python", python).stdout

    def install(self, *requirements):
        self.uv("pip", "install", *requirements)

    def install_groundspan(self):
        """With all that the host has held to its version."""
        listed = subprocess.check_output([self.python, "-c", _LIST], text=True)
        (self.folder / "pins.txt").write_text(listed)
        self.install(ROOT, "--constraint", self.folder / "pins.txt")

    def conforms(self, framework, lacked):
        chosen = [word for name in SCENARIOS.keys() - lacked - {"mcp"} for word in ("--only", name)]
        succeeded(self.python, "-m", "groundspan.conformance", framework, *chosen, cwd=self.folder)


_LIST = "from importlib.metadata import *\nfor d in distributions(): print(f'{d.name}=={d.version}')"


def succeeded(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
    return done
