"""Real Chromium for the page's tests. Run as a script, it fetches one where the machine has none."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

MISSING = "no Chromium was found: install it, or name one in GROUNDSPAN_BROWSER"

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_FETCH_SECONDS = 600


@contextmanager
def chromium():
    """Gives a running browser, or None where there is none."""
    with sync_playwright() as playwright:
        names = (os.environ.get("GROUNDSPAN_BROWSER", ""), *_NAMES, playwright.chromium.executable_path)
        path = next(filter(None, map(shutil.which, names)), None)
        browser = path and playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        try:
            yield browser
        finally:
            if browser:
                browser.close()


def _works():
    with suppress(Error), chromium() as browser:
        return browser is not None
    return False


def _installers():
    if Path("/etc/debian_version").exists() and os.geteuid() == 0:
        yield [
            ["apt-get", "update", "-q"],
            ["apt-get", "install", "-qy", "--no-install-recommends", "chromium"],
        ]
    yield [[sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]]


def _fetch():
    for commands in _installers():
        with suppress(OSError, subprocess.SubprocessError):
            for command in commands:
                print("Fetching a browser:", *command, flush=True)
                subprocess.run(command, check=True, capture_output=True, timeout=_FETCH_SECONDS)
        if _works():
            return True
    return False


if __name__ == "__main__" and not (_works() or _fetch()):
    print(f"The page's browser tests will be skipped, since {MISSING}.")
