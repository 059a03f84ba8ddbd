"""Opens pages in the browser, and fails a test whose page raised, broke its policy or asked for anything."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from groundspan_core.contract import load_contract
from groundspan_exporters.page import PageReport
from groundspan_scorers import score
from support.browser import MISSING, chromium

_PATIENCE_MS = 60_000


def scored(run, contract=None):
    trajectory = run.build()
    return trajectory, score(trajectory, contract and load_contract(contract))


def report_of(*runs, most_runs=None):
    report = PageReport(most_runs)
    for run in runs:
        report.add(*run)
    return report.render()


@contextmanager
def required_browser():
    expect.set_options(timeout=_PATIENCE_MS)
    with chromium() as browser:
        if browser is None:
            (pytest.fail if os.environ.get("GROUNDSPAN_REQUIRE_BROWSER") else pytest.skip)(MISSING)
        context = browser.new_context(viewport={"width": 1280, "height": 800}, timezone_id="UTC")
        context.set_default_timeout(_PATIENCE_MS)
        yield context


@contextmanager
def watched_tab(browser, own="file:"):
    tab, faults = browser.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
    tab.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    try:
        yield tab
    finally:
        tab.close()
    assert faults == [], faults
